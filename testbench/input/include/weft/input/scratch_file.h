#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace weft::input {

/// A file without a name in $TMPDIR, which leaves nothing behind however the process ends.
/// Its functions throw UnavailableError if that folder is missing or full.
class ScratchFile {
 public:
  ScratchFile();
  ~ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  /// By which this process can open it again.
  [[nodiscard]] std::string path() const;

  void append(std::span<const std::byte> bytes);

  /// Returns how many bytes there were. Threads and forked processes may read at once.
  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  [[noreturn]] void fail() const;

  std::string folder_;
  int file_;
};

}  // namespace weft::input
