#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <set>

#include "bench_job.h"
#include "commands.h"
#include "launcher.h"
#include "results.h"
#include "weft/runtime/names.h"
#include "weft/system/error.h"
#include "weft/system/keys.h"
#include "weft/system/quantity.h"

namespace weft::testbench {
namespace {

using bench::Point;
using bench::Timing;

constexpr Bounds kAsNcclTests{32U << 20U, 32U << 20U};
constexpr Bounds kForFlits{64U << 10U, 64U << 10U};
constexpr std::uint64_t kUsualStepBytes = 1U << 20U;
constexpr std::size_t kMostSizes = 100'000;

std::vector<std::uint64_t> list_sizes(const BenchOptions& options, const Bounds& usual) {
  const auto [first, last] = choose_bounds(options, usual);
  const std::uint64_t step = options.step_bytes.value_or(kUsualStepBytes);
  const unsigned factor = options.step_factor;
  std::vector<std::uint64_t> sizes;
  for (std::uint64_t size = first; size <= last;
       size = factor > 1 ? std::max<std::uint64_t>(size * factor, 1) : size + step) {
    sizes.push_back(size);
    if (sizes.size() <= kMostSizes) continue;
    throw InputError(fmt::format("steps of {} make more than {} sizes; try -f 2",
                                 format_quantity(step, Dimension::kSize), kMostSizes));
  }
  return sizes;
}

std::string name_of(bench::Memory memory) {
  return std::string(bench::kMemoryNames.at(static_cast<std::size_t>(memory)));
}

/// Size by size, so that what is compared is measured at nearly the same time.
std::vector<Point> list_points(const BenchOptions& options, const Bounds& usual, int pes) {
  if (options.root >= static_cast<unsigned>(pes)) {
    throw InputError(fmt::format("-r needs a rank from 0 to {}, not {}", pes - 1, options.root));
  }
  Point point{.collective = options.collectives.front(), .root = static_cast<int>(options.root)};
  std::vector<Point> points;
  const auto add_sizes = [&] {
    for (const std::uint64_t size : list_sizes(options, usual)) {
      point.fit(size, pes);
      for (const bench::Memory memory : options.memories) {
        for (const Algorithm algorithm : options.algorithms) {
          point.memory = memory;
          point.algorithm = algorithm;
          points.push_back(point);
        }
      }
    }
  };
  for (const DataType type : options.types) {
    point.type = type;
    for (const Reduction reduction :
         point.reduces() ? options.reductions : std::vector{Reduction::kSum}) {
      point.reduction = reduction;
      if (reduction < Reduction::kAnd || is_integer(type)) add_sizes();
    }
  }
  if (points.empty()) throw InputError("-o: and, or and xor need integers; try -d int32");
  return points;
}

/// A point's figures, out of place or in place or both.
struct Row {
  Point point;
  Algorithm chosen;
  std::vector<std::optional<Timing>> timings;  ///< Empty where the algorithm has no such form.
};

/// Prints rows as they come, in the columns of nccl-tests, and keeps them for the result file.
class Report {
 public:
  Report(const Arguments& arguments, const Job& job, const bench::Method& method,
         std::vector<bool> places)
      : arguments_(arguments), job_(job), method_(method), places_(std::move(places)) {}

  void begin(bool is_simulated, std::uint64_t workspace_bytes, std::optional<double> copy_gbps,
             unsigned pes_per_gpu) {
    is_simulated_ = is_simulated;
    workspace_bytes_ = workspace_bytes;
    copy_gbps_ = copy_gbps;
    pes_per_gpu_ = pes_per_gpu;
  }

  void note_load(double load) { load_ = load; }

  void add(const Row& row) {
    if (rows_.empty()) print_head();
    const Point& point = row.point;
    const bool has_root = device::has_root(point.collective);
    const std::string reduction(point.reduces() ? name_of(point.reduction) : "none");
    std::string line = fmt::format("{:12}{:14}{:>10}{:>8}{:8}", point.bytes(job_.pes), point.count,
                                   name_of(point.type), reduction, has_root ? point.root : -1);
    Record record;
    record.add("bytes", point.bytes(job_.pes));
    record.add("count", point.count);
    record.add("type", std::string(name_of(point.type)));
    record.add("op", reduction);
    if (has_root) record.add("root", static_cast<std::uint64_t>(point.root));
    record.add("algo", std::string(name_of(point.algorithm)));
    record.add("chosen", std::string(name_of(row.chosen)));
    record.add("buffers", name_of(point.memory));
    record.add("place", std::string(places_.front() ? "in" : "out"));
    for (std::size_t place = 0; place < places_.size(); ++place) {
      const std::optional<Timing>& timing = row.timings[place];
      line += timing ? add_timing(record, place == 0 ? "" : "in_place.", point, *timing)
                     : fmt::format("{0:>11}{0:>9}{0:>9}{0:>8}", "N/A");
    }
    if (copy_gbps_) {
      const double floor_us =
          pes_per_gpu_ * point.least_traffic_bytes(job_.pes) / (2 * *copy_gbps_) / 1e3;
      record.add("floor_us", floor_us);
      line += fmt::format("{:10.2f}", floor_us);
    }
    const std::string choice =
        row.chosen == point.algorithm ? "" : fmt::format(":{}", name_of(row.chosen));
    fmt::print("{}  {:<9}  {}{}\n", line, name_of(point.memory), name_of(point.algorithm), choice);
    std::fflush(stdout);
    rows_.push_back(std::move(record));
  }

  void note_skip(const Point& point, const std::string& why) {
    const std::string note = fmt::format("leaving out {}: {}", name_of(point.algorithm), why);
    if (notes_.insert(note).second) fmt::print(stderr, "weft: {}\n", note);
  }

  /// Throws RunError if any element was wrong.
  void end(const ResultFiles& files, double wall_s) const {
    if (rows_.empty()) throw InputError("none of these algorithms can run here; try --algo auto");
    fmt::print("# Out of bounds values : {}\n",
               method_.checks == 0 ? "not checked"
                                   : fmt::format("{} {}", wrong_, wrong_ == 0 ? "OK" : "FAILED"));
    fmt::print("# Avg bus bandwidth    : {:.6g}\n", total_busbw_gbps_ / timings_);
    Record record;
    record.add("collective", std::string(name_of(arguments_.bench.collectives.front())));
    record.add("on", arguments_.on);
    record.add("pes", static_cast<std::uint64_t>(job_.pes));
    record.add("clock", std::string(is_simulated_ ? "simulated" : "wall"));
    record.add("craft", to_string(job_.craft));
    record.add("payloads", job_.payloads);
    record.add("warmups", std::uint64_t{method_.warmups});
    record.add("iterations", std::uint64_t{method_.iterations});
    record.add("graph_launches", std::uint64_t{method_.graph_launches});
    record.add("background", std::uint64_t{method_.background_streams});
    if (load_) record.add("load", *load_);
    record.add("workspace_bytes", workspace_bytes_);
    if (copy_gbps_) record.add("copy_gbps", *copy_gbps_);
    record.add("rows", rows_);
    files.write_json(record, job_.system, wall_s);
    if (wrong_ != 0) throw RunError(fmt::format("{} elements were wrong", wrong_));
  }

 private:
  void print_head() const {
    fmt::print("# {} on {}: {} PE{}, workspace {}, seed {}{}\n",
               name_of(arguments_.bench.collectives.front()), arguments_.on, job_.pes,
               job_.pes == 1 ? "" : "s", format_quantity(workspace_bytes_, Dimension::kSize),
               job_.seed, job_.payloads ? "" : ", without payloads");
    fmt::print(
        "# {} time of the slowest PE; warm-up {}, iterations {}, graph launches {}, checks {}, "
        "background streams {}\n",
        is_simulated_ ? "simulated" : "wall", method_.warmups, method_.iterations,
        method_.graph_launches, method_.checks, method_.background_streams);
    if (load_) fmt::print("# observed link load {:.2f}\n", *load_);
    if (copy_gbps_) {
      fmt::print("# device copy {:.0f} GB/s of payload; the floor is for {} PE{} on a GPU\n",
                 *copy_gbps_, pes_per_gpu_, pes_per_gpu_ == 1 ? "" : "s");
    }
    std::string places = fmt::format("#{:51}", "");
    std::string names =
        fmt::format("#{:>11}{:>14}{:>10}{:>8}{:>8}", "size", "count", "type", "redop", "root");
    std::string units = fmt::format("#{:>11}{:>14}{:26}", "(B)", "(elements)", "");
    for (const bool in_place : places_) {
      places += fmt::format("{:>26}{:11}", in_place ? "in-place" : "out-of-place", "");
      names += fmt::format("{:>11}{:>9}{:>9}{:>8}", "time", "algbw", "busbw", "#wrong");
      units += fmt::format("{:>11}{:>9}{:>9}{:8}", "(us)", "(GB/s)", "(GB/s)", "");
    }
    if (copy_gbps_) {
      names += fmt::format("{:>10}", "floor");
      units += fmt::format("{:>10}", "(us)");
    }
    names += "  buffers    algo";
    for (const std::string& line : {std::string("#"), places, names, units}) {
      fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
    }
  }

  /// Returns its columns.
  std::string add_timing(Record& record, const std::string& prefix, const Point& point,
                         const Timing& timing) {
    const auto bytes = static_cast<double>(point.bytes(job_.pes));
    const double algbw_gbps = timing.time_us > 0 ? bytes / timing.time_us / 1e3 : 0;
    const double busbw_gbps = algbw_gbps * point.bus_factor(job_.pes);
    record.add(prefix + "time_us", timing.time_us);
    record.add(prefix + "algbw_gbps", algbw_gbps);
    record.add(prefix + "busbw_gbps", busbw_gbps);
    record.add(prefix + "wrong", timing.wrong ? Record::Value(*timing.wrong) : nullptr);
    total_busbw_gbps_ += busbw_gbps;
    ++timings_;
    wrong_ += timing.wrong.value_or(0);
    return fmt::format(" {:10.2f} {:8.2f} {:8.2f} {:>7}", timing.time_us, algbw_gbps, busbw_gbps,
                       timing.wrong ? std::to_string(*timing.wrong) : "N/A");
  }

  const Arguments& arguments_;
  const Job& job_;
  bench::Method method_;
  std::vector<bool> places_;
  bool is_simulated_ = false;
  std::uint64_t workspace_bytes_ = 0;
  std::optional<double> copy_gbps_;
  std::optional<double> load_;
  unsigned pes_per_gpu_ = 1;
  std::vector<Record> rows_;
  std::set<std::string> notes_;
  std::uint64_t wrong_ = 0;
  double total_busbw_gbps_ = 0;
  unsigned timings_ = 0;
};

}  // namespace

void bench_command(const Arguments& arguments) {
  const BenchOptions& options = arguments.bench;
  const std::optional<Rank> rank = launched_rank();
  std::optional<ResultFiles> files;
  if (!rank || rank->index == 0) files.emplace(arguments);

  Runner runner(arguments);
  const auto pes = static_cast<int>(runner.pes());
  const bench::Method method = choose_method(arguments, runner);
  const std::vector<Point> points =
      list_points(options, runner.has_switch() ? kForFlits : kAsNcclTests, pes);
  std::vector<bool> places = options.in_place;
  if (places.empty()) {
    places = has_payloads(arguments) ? std::vector{false, true} : std::vector<bool>(1, false);
  }
  bench::Room room{.workspace_bytes = options.workspace_bytes};
  if (method.background_streams != 0) room.background_put_bytes = background_put_bytes(arguments);
  for (Point point : points) {
    point.in_place = places.front();
    room.add(point, pes);
  }
  const Job job = fit_job(arguments, runner, room, pes);
  runner.prepare(job);
  if (runner.process_per_pe() && !rank) return runner.launch_pes();

  Report report(arguments, job, method, places);
  bench::Patterns patterns(job.seed, pes);
  const bool may_skip =
      options.algorithms.size() > 1 || options.types.size() > 1 || options.reductions.size() > 1;
  const auto start = std::chrono::steady_clock::now();
  runner.run(job, [&](Pe& pe) {
    bench::Meter meter(pe, {0, pes, 1}, room, patterns);
    Communicator& communicator = meter.communicator();
    report.begin(pe.topology().is_simulated, communicator.workspace().bytes, meter.copy_gbps(),
                 runner.pes_per_gpu());
    if (method.background_streams != 0) {
      meter.observe_load(0);
      report.note_load(meter.observe_load(method.background_streams).load);
    }
    for (std::size_t turn = 0; turn < options.cycles * points.size(); ++turn) {
      Point point = points[turn % points.size()];
      point.in_place = places.front();
      const Call call = meter.call_for(point);
      // Where the user named one call, enqueue() refuses it with the right exit status.
      if (const std::string why = may_skip ? communicator.why_not(call) : ""; !why.empty()) {
        if (pe.rank() == 0) report.note_skip(point, why);
        continue;
      }
      Row row{point, communicator.choose(call), {}};
      for (const bool in_place : places) {
        point.in_place = in_place;
        const bool can_run =
            row.timings.empty() || communicator.why_not(meter.call_for(point)).empty();
        row.timings.push_back(can_run ? std::optional(meter.measure(point, method)) : std::nullopt);
      }
      if (pe.rank() == 0) report.add(row);
    }
  });
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  if (files) report.end(*files, wall.count());
}

}  // namespace weft::testbench
