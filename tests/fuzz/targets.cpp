#include "targets.h"

#include <elf.h>
#include <lzma.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "journal.h"
#include "model.h"
#include "port_filter.h"
#include "program.h"
#include "samples.h"
#include "weft/board/register_names.h"
#include "weft/input/read_matrix.h"
#include "weft/input/trace.h"
#include "weft/nic/decoder.h"
#include "weft/runtime/settings.h"
#include "weft/system/builder.h"
#include "weft/system/error.h"
#include "weft/system/keys.h"
#include "weft/system/quantity.h"
#include "weft/system/spelling.h"
#include "weft/weftcc/program.h"

namespace weft::fuzz {
namespace {

void require(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error("a broken promise: " + promise);
}

template <class... Values>
std::string spell(const Values&... values) {
  std::ostringstream text;
  text.precision(17);
  ((text << values << ' '), ...);
  return text.str();
}

template <class Plain>
std::string bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// For the parsers that take a path. The file is beside a kernel, which it may list.
std::string file_with(std::string_view bytes) {
  static const struct Folder {
    Folder() {
      require(mkdtemp(path.data()) != nullptr, "a scratch folder can be made");
      std::ofstream(path + "/kernel-1.traceg") << kKernel;
    }
    ~Folder() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
    std::string path = std::filesystem::temp_directory_path() / "weft-fuzz-XXXXXX";
  } folder;
  std::string path = folder.path + "/input";
  unlink(path.c_str());  // File systems flush a file that is overwritten.
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string spell_system(const System& system) {
  std::string text;
  for (const auto& [key, value] : settings_of(system)) {
    const auto* const number = std::get_if<std::uint64_t>(&value);
    const auto* const words = std::get_if<std::vector<std::string>>(&value);
    text += number ? std::to_string(*number) : words ? join(*words) : std::get<std::string>(value);
    text += '\n';
  }
  return text;
}

std::string read_system(std::string_view bytes) {
  SystemBuilder builder;
  builder.read_file(file_with(bytes));
  const System system = builder.build();
  require(system.gpus() >= 1 && system.gpus() <= 65'536, "a machine has 1 to 65,536 GPUs");
  return spell_system(system);
}

/// The first byte picks the dimension.
std::string read_quantity(std::string_view bytes) {
  if (bytes.empty()) throw InputError("there is no dimension");
  const auto dimension = static_cast<Dimension>(static_cast<unsigned char>(bytes[0]) % 6);
  const std::uint64_t value = parse_quantity(bytes.substr(1), dimension);
  const std::string text = format_quantity(value, dimension);
  constexpr std::uint64_t kPastEveryKey = 1'000'000'000'000'000;
  require(value >= kPastEveryKey || parse_quantity(text, dimension) == value, text + " reads back");
  return text;
}

std::string read_craft(std::string_view bytes) {
  const Craft craft = parse_craft(bytes);
  require(parse_craft(to_string(craft)) == craft, "a craft reads back");
  return to_string(craft);
}

std::string read_matrix(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  std::vector<std::string> warnings;
  const input::SparseMatrix matrix = input::read_matrix(stream, "input", warnings);
  const std::vector<std::uint32_t>& starts = matrix.row_start;
  require(starts.size() == matrix.rows + 1 && starts.front() == 0 &&
              starts.back() == matrix.value.size() && starts.back() == matrix.column.size(),
          "the rows span the entries");
  std::string text = spell(matrix.rows, matrix.columns);
  for (std::uint32_t k = 0; k < matrix.value.size(); ++k) {
    const auto row = std::upper_bound(starts.begin(), starts.end(), k) - starts.begin() - 1;
    require(matrix.column[k] < matrix.columns, "a column is inside the matrix");
    require(k == starts[row] || matrix.column[k - 1] < matrix.column[k], "a row's columns ascend");
    text += spell(row, matrix.column[k], matrix.value[k]);
  }
  return text;
}

/// Checks that the extents of `parts` follow each other and cover `count` items.
template <class Part, class Projection>
void require_cover(const input::Spool<Part>& parts, Projection extent_of, std::uint64_t count) {
  std::uint64_t next = 0;
  for (auto cursor = parts.read(parts.since(0)); const Part* const part = cursor.take();) {
    const input::Extent extent = std::invoke(extent_of, *part);
    require(std::exchange(next, next + extent.count) == extent.first, "extents leave no gap");
  }
  require(next == count, "extents cover what they divide");
}

std::string read_trace(std::string_view bytes) {
  const auto trace = input::read_trace(file_with(bytes));
  require_cover(trace->kernels, &input::Trace::Kernel::blocks, trace->blocks.size());
  require_cover(trace->blocks, std::identity{}, trace->warps.size());
  require_cover(trace->warps, std::identity{}, trace->is_csv() ? 0 : trace->accesses.size());
  std::string text = spell(trace->kernels.size(), trace->blocks.size(), trace->warps.size());
  auto cursor = trace->accesses.read(trace->accesses.since(0));
  while (const input::TraceAccess* const each = cursor.take()) {
    require(each->op == input::TraceAccess::Op::kRefresh ||
                (each->bytes >= 1 && each->bytes <= 1U << 30U &&
                 each->address + (each->bytes - 1) >= each->address),
            "an access has 1 byte to 1 GiB, and does not wrap");
    require(std::max(each->gpu, each->owner) <= trace->highest_gpu, "the highest GPU is known");
    text += spell(+each->gpu, static_cast<int>(each->op), each->address, each->bytes, each->cycle,
                  each->unit, +each->owner, each->joins);
  }
  return text;
}

std::string packed(std::string_view text) {
  std::vector<std::uint8_t> xz(lzma_stream_buffer_bound(text.size()));
  std::size_t size = 0;
  require(lzma_easy_buffer_encode(0, LZMA_CHECK_NONE, nullptr,
                                  reinterpret_cast<const std::uint8_t*>(text.data()), text.size(),
                                  xz.data(), &size, xz.size()) == LZMA_OK,
          "a sample can be packed");
  return {reinterpret_cast<const char*>(xz.data()), size};
}

std::string read_model(std::string_view bytes) {
  using namespace collectives;  // NOLINT(google-build-using-namespace)
  const DispatchModel model = parse_model(bytes, "input");
  for (const auto& [collective, machines] : model.machines) {
    const auto ranking = model.rank({collective, 1U << 20U, false, model.probes.front().shape});
    require(!ranking.empty() && std::ranges::is_permutation(ranking, machines.algorithms),
            "a model ranks each of its algorithms");
  }
  std::string text = format_model(model, "");
  try {
    require(format_model(parse_model(text, "output"), "") == text, "a model reads back");
  } catch (const InputError& error) {
    require(false, error.what());
  }
  return text;
}

std::string read_journal(std::string_view bytes) {
  const std::optional<testbench::Result> result =
      testbench::Journal(file_with(bytes), {"a"}).take("a");
  if (!result) throw InputError("the journal has no such run");
  std::string line = testbench::encode(*result);
  const std::optional<testbench::Result> again = testbench::decode(line);
  require(again && testbench::encode(*again) == line, "a result reads back");
  return line;
}

/// While it lives, the environment is the lines of a text.
class Environment {
 public:
  explicit Environment(std::string_view text) : text_(text) {
    for (std::size_t at = 0; at < text_.size();) {
      variables_.push_back(&text_[at]);
      at = std::min(text_.find('\n', at), text_.size());
      text_[at++] = '\0';
    }
    variables_.push_back(nullptr);
    before_ = std::exchange(environ, variables_.data());
  }
  ~Environment() { environ = before_; }
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;

 private:
  std::string text_;
  std::vector<char*> variables_;
  char** before_ = nullptr;
};

std::string read_environment(std::string_view bytes) {
  const Environment environment(bytes);
  const Settings settings = read_settings();
  const Launcher launcher = read_launcher();
  require(launcher.rank == 0 || (launcher.rank > 0 && launcher.rank < launcher.size),
          "a rank is below the size");
  System system;
  for (const Settings::Override& each : settings.overrides) set_key(system, each.key, each.value);
  return spell(settings.heap_bytes.value_or(0), settings.wait_ns.value_or(0),
               settings.use_peer_access, verbs::PortFilter(settings.nics).allows("mlx5_1", 2),
               launcher.rank, launcher.size, spell_system(system));
}

std::string read_register(std::string_view bytes) {
  return spell(testbench::board::read_word(std::string(bytes)));
}

std::string read_program(std::string_view bytes) {
  testbench::Arguments arguments;
  arguments.program = {file_with(bytes)};
  testbench::check_program(arguments);
  require(bytes.find(bytes_of(weftcc::Note::Header{})) != bytes.npos, "a program has our note");
  return "a program";
}

std::string smallest_program() {
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3}, .e_phoff = sizeof(Elf64_Ehdr), .e_phnum = 1};
  const Elf64_Phdr notes{.p_type = PT_NOTE,
                         .p_offset = sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr),
                         .p_filesz = sizeof(weftcc::Note)};
  return bytes_of(header) + bytes_of(notes) + bytes_of(weftcc::Note{});
}

constexpr std::size_t kBlockBytes = 64;
constexpr std::size_t kUnitBytes = 16;
constexpr char kQueueNumber = 7;

/// The request starts in the last block of a ring of two, so a long one wraps.
std::string decode(std::string blocks, unsigned rung) {
  std::rotate(blocks.begin(), blocks.begin() + kBlockBytes, blocks.end());
  const nic::DecodedRequest decoded(
      {.number = kQueueNumber, .blocks = reinterpret_cast<std::byte*>(blocks.data()), .depth = 2},
      1, 1 + rung);
  if (decoded.flaw() != nic::Flaw::kNone) return {};
  const nic::Request& request = decoded.request();
  require(decoded.blocks() >= 1 && decoded.blocks() <= rung, "a request ends by the doorbell");
  require(request.bytes >= 1 && request.bytes <= 1U << 30U, "a request has 1 byte to 1 GiB");
  require(request.kind != nic::Request::Kind::kAtomic || request.bytes == 4 || request.bytes == 8,
          "an atomic has 4 or 8 bytes");
  require(
      request.payload.empty() || (request.payload.size() == request.bytes && request.bytes <= 92),
      "an inline write has all of its bytes, and at most 92");
  return spell(static_cast<int>(request.kind), request.bytes, request.remote.address,
               request.remote.key, request.local.address, request.local.key, request.atomic.value,
               request.atomic.mask, request.atomic.compare, request.atomic.compare_mask,
               std::string_view(reinterpret_cast<const char*>(request.payload.data()),
                                request.payload.size()));
}

/// The doorbell covers as many blocks as `bytes` reaches into.
std::string read_request(std::string_view bytes) {
  const unsigned rung = bytes.size() > kBlockBytes ? 2 : 1;
  std::string blocks(bytes);
  blocks.resize(2 * kBlockBytes);
  std::string text = decode(blocks, rung);
  if (text.empty()) throw InputError("the request has a flaw");
  const std::size_t own_bytes = static_cast<unsigned char>(blocks[7]) * kUnitBytes;
  for (std::size_t at = own_bytes; at < blocks.size(); ++at) blocks[at] ^= '\x55';
  require(decode(blocks, rung) == text, "what follows a request does not change it");
  return text;
}

/// `length` is the byte count that starts the unit `length_unit`.
std::string request(char opcode, char modifier, char units, unsigned length_unit,
                    std::uint32_t length) {
  std::string bytes{modifier, 0, 1, opcode, 0, 0, kQueueNumber, units};
  bytes.resize(2 * kUnitBytes);
  bytes.resize(units * kUnitBytes, 'x');
  return bytes.replace(length_unit * kUnitBytes, sizeof length, bytes_of(htobe32(length)));
}

}  // namespace

const std::vector<Target>& targets() {
  static const std::vector<Target> all = {
      {"system", read_system, {kSystem}},
      {"quantity", read_quantity, {"01_024", "21.5 MiB", "31.6D+01 Gb/s", "4800MHz", "52.5 µs"}},
      {"craft", read_craft, {"all,adapt", "[\"Trim\", pack]"}},
      {"matrix", read_matrix, {kCoordinates, kArray}},
      {"edges", read_matrix, {kSpacedEdges, kSpreadsheetEdges}},
      {"csv", read_trace, {kAccesses}},
      {"accelsim", read_trace, {kKernel, kKernelList}},
      {"xz", read_trace, {packed(kAccesses), packed(kKernel) + packed("\n")}},
      {"model", read_model, {kModel}},
      {"journal", read_journal, {kJournal}},
      {"environment", read_environment, {kSettings, kLaunchers}},
      {"register", read_register, {"31", "0xdead_BEEF"}},
      {"program", read_program, {smallest_program()}},
      {"request",
       read_request,
       {request(0x08, 0, 3, 2, 4096),         // A write,
        request(0x08, 0, 8, 2, 0x8000'005c),  // one with 92 bytes inline,
        request(0x10, 0, 3, 2, 64),           // a read,
        request(0x12, 0, 4, 3, 8),            // an add,
        request(0x15, 8, 4, 3, 4),            // one of 4 bytes,
        request(0x14, 9, 5, 4, 8)}},          // and a masked swap.
  };
  return all;
}

const Target& target_named(std::string_view name) {
  for (const Target& target : targets()) {
    if (target.name == name) return target;
  }
  throw std::out_of_range("there is no fuzz target " + in_quotes(name));
}

std::optional<std::string> feed(const Target& target, std::string_view bytes) {
  try {
    return target.read(bytes);
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const auto is_control = [](unsigned char c) { return c < ' ' || c == '\x7f'; };
    require(error.status() != ExitStatus::kRunFailed && !message.empty() && message.size() < 1000 &&
                std::ranges::none_of(message, is_control),
            "a refusal is one line of plain text, unlike " + std::string(message));
    return std::nullopt;
  }
}

}  // namespace weft::fuzz
