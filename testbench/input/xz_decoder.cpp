#include "xz_decoder.h"

#include <fmt/core.h>
#include <lzma.h>

#include <cstdint>
#include <new>

namespace weft::input {
namespace {

/// The decoder allocates the dictionary that the header names. That of `xz -9` has 64 MiB.
constexpr std::uint64_t kMostDecoderBytes = 256U << 20U;

class Lzma final : public XzDecoder {
 public:
  Lzma() {
    if (lzma_stream_decoder(&xz_, kMostDecoderBytes, LZMA_CONCATENATED) != LZMA_OK) {
      throw std::bad_alloc();
    }
  }
  ~Lzma() override { lzma_end(&xz_); }
  Lzma(const Lzma&) = delete;
  Lzma& operator=(const Lzma&) = delete;

  Step unpack(std::string_view& packed, std::span<char> unpacked) override {
    xz_.next_in = reinterpret_cast<const std::uint8_t*>(packed.data());
    xz_.avail_in = packed.size();
    xz_.next_out = reinterpret_cast<std::uint8_t*>(unpacked.data());
    xz_.avail_out = unpacked.size();
    const lzma_ret status = lzma_code(&xz_, packed.empty() ? LZMA_FINISH : LZMA_RUN);
    packed.remove_prefix(packed.size() - xz_.avail_in);
    return {unpacked.size() - xz_.avail_out, status == LZMA_STREAM_END, damage_of(status)};
  }

 private:
  [[nodiscard]] std::string damage_of(lzma_ret status) const {
    if (status == LZMA_OK || status == LZMA_STREAM_END) return "";
    if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
    if (status == LZMA_MEMLIMIT_ERROR) {
      return fmt::format("the xz data needs {} MiB to unpack, and the limit is {}; use xz -d first",
                         lzma_memusage(&xz_) >> 20U, kMostDecoderBytes >> 20U);
    }
    return status == LZMA_BUF_ERROR ? "the xz data is truncated; copy the file again"
                                    : "the xz data is corrupt; copy the file again";
  }

  lzma_stream xz_{};
};

}  // namespace

std::unique_ptr<XzDecoder> make_xz_decoder(const std::string& /*path*/) {
  return std::make_unique<Lzma>();
}

}  // namespace weft::input
