#pragma once
#include <cstdio>
#include <memory>
#include <streambuf>
#include <string>
#include <string_view>
#include <vector>

#include "xz_decoder.h"

namespace weft::input {

/// The bytes of a file or a pipe, unpacked if they are xz. They end where any damage starts.
class XzBuffer final : public std::streambuf {
 public:
  /// Throws InputError if `path` cannot be opened.
  explicit XzBuffer(const std::string& path);
  XzBuffer(const XzBuffer&) = delete;
  XzBuffer& operator=(const XzBuffer&) = delete;

  /// Why the bytes end early; empty unless that has been found.
  [[nodiscard]] const std::string& damage() const { return damage_; }

 private:
  int_type underflow() override;
  void read_file();
  std::size_t unpack();

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::vector<char> from_file_;
  std::string_view unused_;        ///< Of `from_file_`.
  std::unique_ptr<XzDecoder> xz_;  ///< Null for a plain file.
  std::vector<char> unpacked_;
  bool ended_ = false;
  std::string damage_;
};

}  // namespace weft::input
