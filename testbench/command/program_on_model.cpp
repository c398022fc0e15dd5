#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <deque>
#include <fstream>
#include <sstream>

#include "program.h"
#include "weft/runtime/pe.h"
#include "weft/system/error.h"
#include "weft/weftcc/program.h"

namespace weft::testbench {
namespace {

/// FNV-1a.
struct Digest {
  void add(std::string_view bytes) {
    for (const char byte : bytes) value = (value ^ static_cast<std::uint8_t>(byte)) * 0x100000001b3;
  }

  std::uint64_t value = 0xcbf29ce484222325;
};

/// The loader shares the globals of a file that is loaded twice, so each PE gets a file of its own.
/// It has no name, and leaves nothing behind however this process ends.
class Copy {
 public:
  Copy(const std::string& path, const std::string& image)
      : file_(memfd_create("weft-program", MFD_CLOEXEC)) {
    if (write(file_, image.data(), image.size()) != static_cast<ssize_t>(image.size())) {
      throw UnavailableError(fmt::format("cannot copy {}: {}", path, std::strerror(errno)));
    }
    // Copies stay loaded, and the loader knows them by path, so a descriptor that is used again
    // needs another spelling. With the process's number in it, a debugger can open it too.
    static std::map<int, std::size_t> uses;
    const std::string name =
        fmt::format("/proc/{}/fd/{}{}", getpid(), std::string(uses[file_]++, '/'), file_);
    void* const module = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* const symbol = module == nullptr ? nullptr : dlsym(module, weftcc::kProgramMainName);
    if (symbol == nullptr) throw InputError(fmt::format("cannot load {}: {}", path, dlerror()));
    main = reinterpret_cast<weftcc::ProgramMain>(symbol);
  }
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;
  ~Copy() { close(file_); }

  weftcc::ProgramMain main = nullptr;
  std::optional<weftcc::Process> process;

 private:
  int file_;
};

struct Summary {
  Digest output;
  double time_us = 0;
};

/// One write for each batch of lines, so that those of PEs in other processes do not cut in.
void show(int descriptor, std::string_view lines) {
  std::FILE* const stream = descriptor == STDOUT_FILENO ? stdout : stderr;
  std::fwrite(lines.data(), 1, lines.size(), stream);
  std::fflush(stream);
}

}  // namespace

Result run_on_model(Backend& backend, const Job& job, const std::vector<std::string>& program,
                    bool quiet) {
  std::ostringstream bytes;
  bytes << std::ifstream(program.front(), std::ios::binary).rdbuf();
  const std::string image = bytes.str();
  const bool alone = backend.process_per_pe();
  std::deque<Copy> copies;
  for (int i = 0; i < (alone ? 1 : job.pes); ++i) copies.emplace_back(program.front(), image);

  std::vector<Summary> summaries(copies.size());
  JobResult ran = backend.run(job, [&](Pe& pe) {
    Copy& copy = copies[alone ? 0 : pe.rank()];
    Summary& summary = summaries[alone ? 0 : pe.rank()];
    const auto take = [&summary, quiet](int descriptor, std::string_view lines) {
      if (descriptor == STDOUT_FILENO) summary.output.add(lines);
      if (!quiet || descriptor != STDOUT_FILENO) show(descriptor, lines);
    };
    const double start_us = pe.now_us();
    const int status =
        copy.main(copy.process.emplace(weftcc::Process{pe, job.system, program, take}));
    if (status != 0) throw RunError(fmt::format("PE {} exited with status {}", pe.rank(), status));
    summary.time_us = pe.now_us() - start_us;
  });
  // In a job of its own, so that a PE that ends early does not seem to make a collective call.
  if (alone) backend.run(job, [&](Pe& pe) { summaries = pe.all_gather(summaries); });

  Result result;
  Digest all;
  for (const Summary& summary : summaries) {
    all.add(std::to_string(summary.output.value) + '\n');
    result.time_us = std::max(result.time_us, summary.time_us);
  }
  result.outcome.verified = true;
  result.outcome.digest = all.value;
  result.clock = ran.clock;
  result.metrics = std::move(ran.metrics);
  result.series = std::move(ran.series);
  return result;
}

}  // namespace weft::testbench
