#pragma once
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace weft::input {

class XzDecoder {
 public:
  struct Step {
    std::size_t bytes = 0;
    bool has_ended = false;
    std::string damage{};
  };

  virtual ~XzDecoder() = default;

  /// Unpacks some of `packed`, and removes that from its front. Empty means the end of the file.
  virtual Step unpack(std::string_view& packed, std::span<char> unpacked) = 0;
};

/// Throws UnavailableError, which names `path`, in a build without liblzma.
std::unique_ptr<XzDecoder> make_xz_decoder(const std::string& path);

}  // namespace weft::input
