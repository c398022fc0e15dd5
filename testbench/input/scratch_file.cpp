#include "weft/input/scratch_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "weft/system/error.h"

namespace weft::input {

ScratchFile::ScratchFile() {
  const char* const folder = std::getenv("TMPDIR");
  folder_ = folder != nullptr && *folder != '\0' ? folder : "/tmp";
  std::string name = folder_ + "/weft-XXXXXX";
  file_ = mkostemp(name.data(), O_CLOEXEC);
  if (file_ < 0) fail();
  unlink(name.c_str());
}

ScratchFile::~ScratchFile() { close(file_); }

std::string ScratchFile::path() const { return fmt::format("/proc/self/fd/{}", file_); }

void ScratchFile::append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      fail();
    }
  }
}

std::size_t ScratchFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t got =
        pread(file_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got > 0) {
      done += static_cast<std::size_t>(got);
    } else if (errno != EINTR) {
      fail();
    }
  }
  return done;
}

void ScratchFile::fail() const {
  throw UnavailableError(
      fmt::format("cannot keep a scratch file in {}: {}; set TMPDIR to a folder with room", folder_,
                  std::strerror(errno)));
}

}  // namespace weft::input
