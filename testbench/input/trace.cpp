#include "weft/input/trace.h"

#include <fmt/core.h>

#include <filesystem>

#include "trace_file.h"
#include "weft/system/error.h"
#include "weft/system/spelling.h"

namespace weft::input {
namespace {

namespace fs = std::filesystem;

/// `path`, or else its packed or unpacked twin. Empty if there is neither.
std::string find_plain_or_packed(fs::path path) {
  std::error_code missing;
  if (fs::is_regular_file(path, missing)) return path;
  if (path.extension() == ".xz") {
    path.replace_extension();
  } else {
    path += ".xz";
  }
  return fs::is_regular_file(path, missing) ? path : "";
}

bool names_a_kernel(std::string_view line) {
  return line.ends_with(".traceg") || line.ends_with(".traceg.xz") ||
         (line.starts_with("kernel") && (line.ends_with(".trace") || line.ends_with(".trace.xz")));
}

/// Copies between host and GPU cross no switch.
bool is_copy(std::string_view line) { return line.starts_with("Memcpy"); }

bool is_kernel_header(const LineReader& line) {
  const std::string_view text = trim(line.text());
  return text.size() > 1 && text[0] == '-' && text[1] >= 'a' && text[1] <= 'z' &&
         text.find('=') != text.npos;
}

void read_kernel_list(TraceFile& list, Trace& trace) {
  do {
    const std::string_view line = trim(list.line().text());
    if (is_copy(line) || line.starts_with('#')) continue;
    if (!names_a_kernel(line)) {
      list.fail(
          fmt::format("{} is neither a .traceg file nor a Memcpy line; is the list cut short?",
                      in_quotes(line)));
    }
    const std::string path = find_plain_or_packed(fs::path(list.path()).parent_path() / line);
    if (path.empty())
      list.fail(fmt::format("there is no file {} beside the list", in_quotes(line)));
    TraceFile kernel(trace.files.emplace_back(path));
    read_accel_sim_kernel(kernel, trace);
  } while (list.next());
  if (trace.kernels.size() == 0) list.fail("the list names no kernel");
}

std::string list_in(const fs::path& folder) {
  for (const char* const name : {"kernelslist.g", "traces/kernelslist.g"}) {
    if (std::string path = find_plain_or_packed(folder / name); !path.empty()) return path;
  }
  throw InputError(fmt::format("{}: the folder has no kernelslist.g; name a .traceg or a CSV file",
                               folder.string()));
}

}  // namespace

void Trace::check_fits(unsigned gpus) const {
  if (highest_gpu < gpus) return;
  throw InputError(
      fmt::format("{}: GPU {} is not among the machine's 0 to {}; raise clusters or "
                  "gpus_per_cluster with --set",
                  highest_gpu_at, highest_gpu, gpus - 1));
}

std::unique_ptr<const Trace> read_trace(const std::string& path) {
  std::error_code missing;
  const bool is_folder = fs::is_directory(path, missing);
  TraceFile file(is_folder ? list_in(path) : path);
  auto trace = std::make_unique<Trace>();
  trace->files.push_back(file.path());
  const std::string_view first = trim(file.line().text());
  if (is_folder || first.starts_with("MemcpyHtoD,0x") || fs::path(path).extension() == ".g" ||
      (names_a_kernel(first) && file.line().words().size() == 1)) {
    read_kernel_list(file, *trace);
  } else if (is_kernel_header(file.line()) || names_a_kernel(path)) {
    read_accel_sim_kernel(file, *trace);
  } else {
    read_csv(file, *trace);
  }
  trace->kernels.flush();
  trace->blocks.flush();
  trace->warps.flush();
  trace->accesses.flush();
  return trace;
}

}  // namespace weft::input
