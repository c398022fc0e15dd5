#include "access_recording.h"

#include <fmt/core.h>

#include "weft/system/error.h"
#include "weft/system/spelling.h"

namespace weft::testbench {

AccessRecording::AccessRecording(const Arguments& arguments) : arguments_(arguments) {
  std::string& path = arguments_.recording.accesses_path;
  if (path.empty()) return;
  if (arguments.on != "rtl" && arguments.on != "systemc") {
    throw InputError("--record: only simulated GPUs see each access; use --on rtl or systemc");
  }
  for (const char* const ending : {".xz", ".gz", ".bz2", ".zst", ".zip"}) {
    if (!lower(path).ends_with(ending)) continue;
    throw InputError(
        fmt::format("--record writes plain text; leave {} out of the name, and compress the file "
                    "with xz afterwards",
                    ending));
  }
  file_.emplace("--record", path);
  path = scratch_.emplace().path();
}

void AccessRecording::keep() const {
  if (!file_ || !scratch_) return;
  std::string piece(std::size_t{1} << 20U, '\0');
  std::uint64_t done = 0;
  file_->write_pieces([&] {
    const std::size_t bytes = scratch_->read(done, std::as_writable_bytes(std::span(piece)));
    done += bytes;
    return std::string_view(piece).substr(0, bytes);
  });
}

}  // namespace weft::testbench
