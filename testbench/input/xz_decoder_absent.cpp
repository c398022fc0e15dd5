#include "weft/system/error.h"
#include "xz_decoder.h"

namespace weft::input {

std::unique_ptr<XzDecoder> make_xz_decoder(const std::string& path) {
  throw UnavailableError("cannot read " + path +
                         ": this build has no liblzma; install it and build again, or use xz -d");
}

}  // namespace weft::input
