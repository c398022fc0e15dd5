#include "xz_buffer.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "weft/system/error.h"

namespace weft::input {
namespace {

constexpr std::size_t kBlockBytes = 1U << 16U;

}  // namespace

XzBuffer::XzBuffer(const std::string& path)
    : file_(std::fopen(path.c_str(), "rbe"), std::fclose), from_file_(kBlockBytes) {
  if (!file_) throw InputError(fmt::format("{}: cannot open it: {}", path, std::strerror(errno)));
  read_file();
  if (!unused_.starts_with("\xfd\x37zXZ")) return;
  xz_ = make_xz_decoder(path);
  unpacked_.resize(kBlockBytes);
}

void XzBuffer::read_file() {
  unused_ = {from_file_.data(), std::fread(from_file_.data(), 1, from_file_.size(), file_.get())};
  if (std::ferror(file_.get()) != 0) {
    damage_ = fmt::format("cannot read it: {}", std::strerror(errno));
  }
}

std::size_t XzBuffer::unpack() {
  std::size_t bytes = 0;
  while (bytes != unpacked_.size() && !ended_ && damage_.empty()) {
    if (unused_.empty()) read_file();
    const XzDecoder::Step step = xz_->unpack(unused_, std::span(unpacked_).subspan(bytes));
    bytes += step.bytes;
    ended_ = step.has_ended;
    if (damage_.empty()) damage_ = step.damage;
  }
  return bytes;
}

XzBuffer::int_type XzBuffer::underflow() {
  const bool plain = !xz_;
  if (plain && unused_.empty() && damage_.empty()) read_file();
  const std::size_t bytes = plain ? std::exchange(unused_, {}).size() : unpack();
  char* const first = plain ? from_file_.data() : unpacked_.data();
  setg(first, first, first + bytes);
  return bytes == 0 ? traits_type::eof() : traits_type::to_int_type(*first);
}

}  // namespace weft::input
