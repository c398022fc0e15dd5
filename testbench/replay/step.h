#pragma once
#include <cstdint>
#include <vector>

#include "stage.h"
#include "weft/gpu_model/coalescer.h"

namespace weft::testbench {

/// The bytes that an atomic or a signal acts on.
inline unsigned word_bytes(const input::TraceAccess& access) {
  return access.op == input::TraceAccess::Op::kSignal || access.bytes >= 8 ? 8 : 4;
}

/// Accesses of a trace that a compute unit coalesces and issues together. What they load is
/// checked before ended(), after which it may be used again.
class Step : private sim::Coalescer {
 public:
  void add(Stage& stage, input::TraceAccess access);
  void start(Stage& stage, sim::MemoryUnit& unit);

 protected:
  virtual void ended() = 0;

 private:
  /// Within one page. `word` is its place in `data_`.
  struct Piece {
    std::uint64_t address;
    std::size_t word;
    std::uint32_t bytes;
    input::TraceAccess::Op op;
  };

  void add_piece(std::uint64_t address, std::uint32_t bytes, input::TraceAccess::Op op);
  std::span<std::byte> data_of(const Piece& piece) {
    return std::as_writable_bytes(std::span(data_).subspan(piece.word)).first(piece.bytes);
  }
  void finished() final;

  Stage* stage_ = nullptr;
  std::vector<Piece> pieces_;
  std::vector<std::uint64_t> data_;
};

}  // namespace weft::testbench
