// One kernel of an Accel-Sim trace: a .traceg file.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "trace_file.h"
#include "weft/system/spelling.h"
#include "weft/system/whole_number.h"

namespace weft::input {
namespace {

using Op = TraceAccess::Op;
using Triple = std::array<std::uint64_t, 3>;

constexpr std::uint64_t kWarpLanes = 32;
constexpr std::uint64_t kMostBlockThreads = 2048;
constexpr std::uint64_t kMostGridSide = 65'535;
constexpr std::uint64_t kMostLaneBytes = 128;
/// Of shared memory, and of local memory, among generic addresses.
constexpr std::uint64_t kWindowBytes = 16U << 20U;

struct GlobalOpcode {
  std::string_view name;
  Op op;
  bool generic = false;  ///< Its address says which memory it means.
};

constexpr std::array<GlobalOpcode, 9> kGlobalOpcodes{{{"LDG", Op::kRead},
                                                      {"LDGSTS", Op::kRead},
                                                      {"STG", Op::kWrite},
                                                      {"ATOMG", Op::kAtomic},
                                                      {"RED", Op::kAtomic},
                                                      {"REDG", Op::kAtomic},
                                                      {"LD", Op::kRead, true},
                                                      {"ST", Op::kWrite, true},
                                                      {"ATOM", Op::kAtomic, true}}};

constexpr std::array<std::string_view, 9> kOnChipOpcodes{"LDS", "STS", "LDSM", "STSM", "ATOMS",
                                                         "LDL", "STL", "LDC",  "ULDC"};

/// The size in a modifier such as .128, .U8 or .F64, which old tracers did not put in the width.
std::optional<std::uint64_t> bytes_in_opcode(std::string_view opcode) {
  for (std::size_t dot = 0; (dot = opcode.find('.')) != opcode.npos;) {
    opcode.remove_prefix(dot + 1);
    std::string_view modifier = opcode.substr(0, opcode.find('.'));
    if (modifier.find_first_of("USF") == 0) modifier.remove_prefix(1);
    if (const auto bits = whole_number(modifier); bits && *bits >= 8) return *bits / 8;
  }
  return std::nullopt;
}

class KernelReader {
 public:
  KernelReader(TraceFile& file, Trace& trace) : file_(file), trace_(trace) {}

  void read() {
    read_header();
    const std::uint64_t first = trace_.blocks.size();
    do {
      if (is("#BEGIN_TB")) {
        read_block();
      } else if (!word(0).starts_with('#') || is("#END_TB")) {
        unexpected("#BEGIN_TB");
      }
    } while (file_.next());
    const Extent blocks = trace_.blocks.since(first);
    // The tracer leaves out blocks that it saw nothing of, so only the end can be missed.
    const std::uint64_t expected = grid_[0] * grid_[1] * grid_[2];
    if (blocks.count < expected && !saw_last_block_) {
      file_.fail(
          fmt::format("the trace is truncated: it ends after {} of the grid's {} thread blocks",
                      blocks.count, expected));
    }
    trace_.kernels.push({blocks, static_cast<unsigned>(threads_)});
    if (left_out_ == 0) return;
    trace_.warnings.push_back(fmt::format(
        "{}: left out {} memory instructions of kinds that are not modelled, such as {}",
        file_.path(), left_out_, in_quotes(left_out_opcode_)));
  }

 private:
  [[nodiscard]] std::string_view word(std::size_t index) const {
    return file_.line().words()[index];
  }
  [[nodiscard]] bool is(std::string_view mark) const { return word(0) == mark; }

  /// The two sides of the line's "=".
  [[nodiscard]] std::pair<std::string_view, std::string_view> setting() const {
    const std::string_view text = file_.line().text();
    const std::size_t equals = text.find('=');
    if (equals == text.npos) return {};
    return {trim(text.substr(0, equals)), trim(text.substr(equals + 1))};
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    file_.fail(
        fmt::format("expected {}, but found {}", wanted, in_quotes(trim(file_.line().text()))));
  }

  [[nodiscard]] std::uint64_t number(std::string_view text, int base = 10) const {
    const std::optional<std::uint64_t> value = whole_number(trim(text), base);
    if (!value) unexpected("a whole number after '='");
    return *value;
  }

  [[nodiscard]] Triple triple(std::string_view text, std::uint64_t least) const {
    if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
    if (std::ranges::count(text, ',') != 2) unexpected("x,y,z");
    Triple values{};
    for (std::uint64_t& value : values) {
      const std::size_t comma = std::min(text.find(','), text.size());
      value = number(text.substr(0, comma));
      if (value < least || value > std::numeric_limits<std::int32_t>::max()) {
        unexpected("dimensions that a GPU can have");
      }
      text.remove_prefix(std::min(comma + 1, text.size()));
    }
    return values;
  }

  void read_header() {
    std::optional<std::uint64_t> version;
    bool lists_block_ids = false;
    bool has_line_numbers = false;
    while (!is("#BEGIN_TB")) {
      const auto [key, value] = setting();
      if (key == "-grid dim") {
        grid_ = triple(value, 1);
        if (std::max(grid_[1], grid_[2]) > kMostGridSide)
          unexpected("a y and a z of at most 65535");
      } else if (key == "-block dim") {
        const Triple block = triple(value, 1);
        threads_ = std::min(block[0] * block[1], kMostBlockThreads + 1) * block[2];
        if (threads_ > kMostBlockThreads) unexpected("a block of at most 2048 threads");
      } else if (key == "-shmem base_addr") {
        shared_base_ = number(value, 16);
      } else if (key == "-local mem base_addr") {
        local_base_ = number(value, 16);
      } else if (key == "-accelsim tracer version") {
        version = number(value.substr(0, value.find('.')));
      } else if (key == "-enable lineinfo") {
        has_line_numbers = number(value) != 0;
      } else if (key == "#traces format") {
        lists_block_ids = value.starts_with("threadblock_x");
      } else if (word(0).find_first_of("-#") != 0) {
        unexpected(threads_ == 0 ? "an Accel-Sim header such as '-kernel name = ...'"
                                 : "#BEGIN_TB, which post-traces-processing adds to a raw .trace");
      }
      if (!file_.next())
        file_.fail("the trace is truncated: it ends before its first thread block");
    }
    if (grid_[0] == 0 || threads_ == 0) file_.fail("'-grid dim' or '-block dim' is missing above");
    // Before version 3, each instruction repeats its block's and its warp's numbers.
    words_before_pc_ =
        ((version ? *version < 3 : lists_block_ids) ? 4 : 0) + (has_line_numbers ? 1 : 0);
  }

  void next_in_block() {
    if (file_.next()) return;
    file_.fail(fmt::format("the trace is truncated: it ends inside the thread block of line {}",
                           block_line_));
  }

  [[nodiscard]] std::string_view value_of(std::string_view wanted, const char* or_else = "") const {
    const auto [key, value] = setting();
    if (key != wanted) unexpected(fmt::format("'{} = ...'{}", wanted, or_else));
    return value;
  }

  void read_block() {
    block_line_ = file_.line().number();
    next_in_block();
    const Triple id = triple(value_of("thread block"), 0);
    if (!std::ranges::equal(id, grid_, std::less{})) unexpected("a block inside the grid");
    saw_last_block_ = saw_last_block_ || id == Triple{grid_[0] - 1, grid_[1] - 1, grid_[2] - 1};
    const std::uint64_t most_warps = (threads_ + kWarpLanes - 1) / kWarpLanes;
    const std::uint64_t first = trace_.warps.size();
    for (next_in_block(); !is("#END_TB"); next_in_block()) {
      if (number(value_of("warp", " or #END_TB")) >= most_warps ||
          trace_.warps.size() - first == most_warps) {
        unexpected(fmt::format("at most {} warps in a block of {} threads", most_warps, threads_));
      }
      read_warp();
    }
    trace_.blocks.push(trace_.warps.since(first));
  }

  void read_warp() {
    next_in_block();
    const std::uint64_t count = number(value_of("insts"));
    const std::uint64_t first = trace_.accesses.size();
    for (std::uint64_t done = 0; done < count; ++done) {
      next_in_block();
      if (word(0).starts_with('#') || is("warp")) {
        file_.fail(
            fmt::format("the warp is cut short: it has {} of its {} instructions", done, count));
      }
      read_instruction();
    }
    trace_.warps.push(trace_.accesses.since(first));
  }

  std::string_view take(const char* what) {
    if (next_word_ >= file_.line().words().size()) {
      file_.fail(fmt::format("the instruction is truncated: it ends before its {}", what));
    }
    return word(next_word_++);
  }

  template <typename Number = std::uint64_t>
  Number take_number(const char* what, int base = 10) {
    const std::string_view text = take(what);
    const std::optional<Number> value = whole_number<Number>(text, base);
    if (!value) file_.fail(fmt::format("{} is not an instruction's {}", in_quotes(text), what));
    return *value;
  }

  void read_instruction() {
    next_word_ = words_before_pc_;
    take_number("PC", 16);
    const int lanes = std::popcount(take_number<std::uint32_t>("mask", 16));
    const std::size_t destinations = take_number<std::uint8_t>("number of destinations");
    next_word_ += destinations;
    const std::string_view opcode = take("opcode");
    const std::size_t sources = take_number<std::uint8_t>("number of sources");
    next_word_ += sources;
    const std::uint64_t width = take_number("width");
    if (width == 0 || lanes == 0) return;

    const std::string_view name = opcode.substr(0, opcode.find('.'));
    const auto* const global = std::ranges::find(kGlobalOpcodes, name, &GlobalOpcode::name);
    if (global == kGlobalOpcodes.end()) {
      if (std::ranges::count(kOnChipOpcodes, name) == 0 && left_out_++ == 0)
        left_out_opcode_ = name;
      return;
    }
    const std::uint64_t bytes = bytes_in_opcode(opcode).value_or(width);
    if (bytes > kMostLaneBytes) file_.fail(fmt::format("no lane accesses {} bytes at once", bytes));
    const bool skips_l1 = global->op == Op::kRead && (opcode.find(".STRONG.GPU") != opcode.npos ||
                                                      opcode.find(".STRONG.SYS") != opcode.npos);
    read_addresses(lanes, skips_l1 ? Op::kFreshRead : global->op, static_cast<std::uint32_t>(bytes),
                   global->generic);
  }

  /// Without the two bases, generic accesses count as shared, as they do in Accel-Sim.
  [[nodiscard]] bool is_on_chip(std::uint64_t address) const {
    return shared_base_ == 0 || local_base_ == 0 || address - shared_base_ < kWindowBytes ||
           address - local_base_ < kWindowBytes;
  }

  void read_addresses(int lanes, Op op, std::uint32_t bytes, bool generic) {
    enum Mode : std::uint8_t { kList, kStride, kDeltas };
    const std::uint64_t mode = take_number("address mode");
    if (mode > kDeltas) file_.fail(fmt::format("the address mode is {}, not 0, 1 or 2", mode));
    std::uint64_t address = take_number("address", 16);
    const std::int64_t stride = mode == kStride ? take_number<std::int64_t>("stride") : 0;
    TraceAccess run{.op = op};
    for (int lane = 0; lane < lanes; ++lane) {
      if (lane != 0 && mode == kList) {
        address = take_number("next address", 16);
      } else if (lane != 0) {
        address += mode == kStride ? stride : take_number<std::int64_t>("next delta");
      }
      if (generic && is_on_chip(address)) continue;
      if (address + bytes < address) {
        file_.fail(fmt::format("the access at {:#x} reaches the last address", address));
      }
      if (run.bytes != 0 && op != Op::kAtomic && address == run.address + run.bytes) {
        run.bytes += bytes;
        continue;
      }
      if (run.bytes != 0) trace_.accesses.push(run);
      run = {.address = address, .bytes = bytes, .op = op, .joins = run.bytes != 0};
    }
    if (run.bytes != 0) trace_.accesses.push(run);
  }

  TraceFile& file_;
  Trace& trace_;
  Triple grid_{};
  std::uint64_t threads_ = 0;
  std::uint64_t shared_base_ = 0;
  std::uint64_t local_base_ = 0;
  std::size_t words_before_pc_ = 0;
  std::size_t next_word_ = 0;
  std::uint64_t block_line_ = 0;
  bool saw_last_block_ = false;
  std::uint64_t left_out_ = 0;
  std::string left_out_opcode_;
};

}  // namespace

void read_accel_sim_kernel(TraceFile& file, Trace& trace) { KernelReader(file, trace).read(); }

}  // namespace weft::input
