#include "xz_buffer.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <new>
#include <string_view>
#include <utility>

#include "weft/system/error.h"

namespace weft::input {
namespace {

constexpr std::size_t kBlockBytes = 1U << 16U;
/// The decoder allocates the dictionary that the header names. That of `xz -9` has 64 MiB.
constexpr std::uint64_t kMostDecoderBytes = 256U << 20U;

}  // namespace

XzBuffer::XzBuffer(const std::string& path)
    : file_(std::fopen(path.c_str(), "rbe"), std::fclose), from_file_(kBlockBytes) {
  if (!file_) throw InputError(fmt::format("{}: cannot open it: {}", path, std::strerror(errno)));
  read_file();
  if (!std::string_view(from_file_.data(), xz_.avail_in).starts_with("\xfd\x37zXZ")) return;
  if (lzma_stream_decoder(&xz_, kMostDecoderBytes, LZMA_CONCATENATED) != LZMA_OK) {
    throw std::bad_alloc();
  }
  unpacked_.resize(kBlockBytes);
}

void XzBuffer::read_file() {
  xz_.next_in = reinterpret_cast<const std::uint8_t*>(from_file_.data());
  xz_.avail_in = std::fread(from_file_.data(), 1, from_file_.size(), file_.get());
  if (std::ferror(file_.get()) != 0) {
    damage_ = fmt::format("cannot read it: {}", std::strerror(errno));
  }
}

std::size_t XzBuffer::unpack() {
  xz_.next_out = reinterpret_cast<std::uint8_t*>(unpacked_.data());
  xz_.avail_out = unpacked_.size();
  while (xz_.avail_out != 0 && !ended_ && damage_.empty()) {
    if (xz_.avail_in == 0) read_file();
    const lzma_ret status = lzma_code(&xz_, xz_.avail_in == 0 ? LZMA_FINISH : LZMA_RUN);
    if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
    if (status == LZMA_STREAM_END) {
      ended_ = true;
    } else if (status == LZMA_MEMLIMIT_ERROR) {
      damage_ =
          fmt::format("the xz data needs {} MiB to unpack, and the limit is {}; use xz -d first",
                      lzma_memusage(&xz_) >> 20U, kMostDecoderBytes >> 20U);
    } else if (status != LZMA_OK && damage_.empty()) {
      damage_ = status == LZMA_BUF_ERROR ? "the xz data is truncated; copy the file again"
                                         : "the xz data is corrupt; copy the file again";
    }
  }
  return unpacked_.size() - xz_.avail_out;
}

XzBuffer::int_type XzBuffer::underflow() {
  const bool plain = unpacked_.empty();
  if (plain && xz_.avail_in == 0 && damage_.empty()) read_file();
  const std::size_t bytes = plain ? std::exchange(xz_.avail_in, 0) : unpack();
  char* const first = plain ? from_file_.data() : unpacked_.data();
  setg(first, first, first + bytes);
  return bytes == 0 ? traits_type::eof() : traits_type::to_int_type(*first);
}

}  // namespace weft::input
