#include "weft/sim/recorder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "fst_check.h"
#include "partial_file.h"
#include "weft/sim/shape.h"
#include "weft/system/error.h"

namespace weft::sim {
namespace {

std::string json_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    const bool plain = c != '"' && c != '\\' && static_cast<unsigned char>(c) >= ' ';
    result += plain ? std::string(1, c) : fmt::format("\\u{:04x}", static_cast<int>(c));
  }
  return result + '"';
}

class Tapping final : public Probe {
 public:
  explicit Tapping(PacketTap& tap) : tap_(tap) {}

  void packet_in(Time /*time*/, unsigned port, const wire::Packet& packet) override {
    tap_.entered(port, std::span(packet.words).first(packet.size_words()));
  }
  void packet_out(Time /*time*/, unsigned port, const wire::Packet& packet) override {
    tap_.left(port, std::span(packet.words).first(packet.size_words()));
  }

 private:
  PacketTap& tap_;
};

/// A file in the array form of Chrome's trace format, whose readers do not need the closing
/// bracket. Only whole events are written, so even a process that is killed leaves a usable draft.
class EventFile {
 public:
  explicit EventFile(const std::string& path)
      : output_("--trace", path), file_(std::fopen(output_.draft().c_str(), "we")) {
    if (file_ == nullptr) throw InputError(output_.complaint(std::strerror(errno)));
    std::setvbuf(file_, nullptr, _IONBF, 0);
    flush();
  }
  ~EventFile() {
    if (file_ != nullptr) std::fclose(file_);
  }
  EventFile(const EventFile&) = delete;
  EventFile& operator=(const EventFile&) = delete;

  void add(const std::string& fields) {
    buffer_.append(separator_).append("{").append(fields).append("}");
    separator_ = ",\n";
    if (buffer_.size() >= kBufferBytes) flush();
  }

  /// Returns as PartialFile::settle() does.
  [[nodiscard]] std::string close() {
    if (file_ == nullptr) return "";
    buffer_ += "\n]\n";
    flush();
    if (std::fclose(std::exchange(file_, nullptr)) != 0 && error_ == 0) error_ = errno;
    return output_.settle(error_ == 0 ? "" : std::strerror(error_));
  }

 private:
  static constexpr std::size_t kBufferBytes = 16'384;

  void flush() {
    if (file_ != nullptr && error_ == 0 &&
        std::fwrite(buffer_.data(), 1, buffer_.size(), file_) != buffer_.size()) {
      error_ = errno;
    }
    buffer_.clear();
  }

  PartialFile output_;
  std::FILE* file_;
  std::string buffer_ = "[";
  const char* separator_ = "\n";
  int error_ = 0;
};

std::vector<PartialFile> waves_of(const Recording& recording, const System& system) {
  std::vector<PartialFile> files;
  for (unsigned cluster = 0; !recording.waves_prefix.empty() && cluster < system.clusters;
       ++cluster) {
    files.emplace_back("--waves", fmt::format("{}.{}.fst", recording.waves_prefix, cluster));
  }
  return files;
}

}  // namespace

/// Spans are on the tracks of one process, and each GPU's packets are a process of their own.
class Recorder::Trace final : public Probe {
 public:
  Trace(const Recording& recording, const System& system)
      : file_(recording.trace_path),
        first_(recording.first_cycle),
        last_(recording.last_cycle),
        cycle_us_(static_cast<double>(system.period_ps()) / 1e6),
        ports_(Shape(system).ports),
        rows_(system.gpus()) {
    name_process(kMachine, "machine");
    for (unsigned gpu = 0; gpu < system.gpus(); ++gpu) {
      name_process(kFirstGpu + gpu, fmt::format("packets from GPU {}", gpu));
    }
  }

  void packet_in(Time time, unsigned port, const wire::Packet& packet) override {
    now_ = time;
    if (time > last_) return;
    // A tag comes back into use without its packet having left if a switch dropped or lost it.
    if (const auto earlier = flights_.find(key(packet)); earlier != flights_.end()) {
      land(earlier, R"("delivered":false)");
    }
    Rows& rows = rows_.at(port / ports_);
    if (rows.idle.empty()) rows.idle.push_back(rows.count++);
    flights_.emplace(key(packet), Flight{time, port / ports_, rows.idle.back(), packet});
    rows.idle.pop_back();
  }

  void packet_out(Time time, unsigned /*port*/, const wire::Packet& packet) override {
    now_ = time;
    const auto flight = flights_.find(key(packet));
    if (flight == flights_.end()) return;
    land(flight, packet.type() == flight->second.packet.type()
                     ? R"("delivered":true)"
                     : R"("delivered":true,"trimmed":true)");
  }

  void register_written(Time time, unsigned cluster, std::uint32_t address,
                        std::uint32_t value) override {
    span(time, time, fmt::format("registers {}", cluster),
         fmt::format("{:#05x} = {:#x}", address, value));
  }

  void switch_reset(Time time, unsigned cluster) override {
    span(time, time, fmt::format("registers {}", cluster), "reset");
  }

  void span(Time begin, Time end, std::string_view track, std::string_view name) override {
    now_ = std::max(now_, end);
    if (end < first_ || begin > last_) return;
    file_.add(fmt::format(R"("ph":"X","pid":{},"tid":{},"ts":{:.6f},"dur":{:.6f},"name":{},)"
                          R"("args":{{"first_cycle":{},"last_cycle":{}}})",
                          kMachine, thread_for(track, begin, end), us(begin), us(end) - us(begin),
                          json_string(name), begin, end));
  }

  /// Packets that are still inside end with the run.
  [[nodiscard]] std::string close() {
    while (!flights_.empty()) land(flights_.begin(), R"("delivered":false)");
    return file_.close();
  }

 private:
  static constexpr unsigned kMachine = 1;
  static constexpr unsigned kFirstGpu = 2;
  static constexpr unsigned kFirstThread = kFirstGpu + wire::kMaxGpus;

  struct Flight {
    Time entered;
    unsigned gpu;
    unsigned row;
    wire::Packet packet;
  };
  using Flights = std::map<unsigned, Flight>;

  /// The IDs of a GPU's packets. Viewers make a track of each, so they are used again.
  struct Rows {
    unsigned count = 0;
    std::vector<unsigned> idle;
  };

  struct Thread {
    unsigned id;
    Time busy_until;
  };

  /// What tells apart the packets that are under way, and survives trimming.
  static unsigned key(const wire::Packet& packet) {
    const unsigned pair = (packet.source() * wire::kMaxGpus) + packet.destination();
    return (((pair * wire::kNumTags) + packet.tag()) * 2) + (packet.is_response() ? 1 : 0);
  }

  /// Viewers drop negative times, so the boot shows at cycle 0.
  [[nodiscard]] double us(Time time) const { return std::max<Time>(time, 0) * cycle_us_; }

  void name_process(unsigned process, std::string_view name) {
    file_.add(fmt::format(R"("ph":"M","pid":{},"name":"process_name","args":{{"name":{}}})",
                          process, json_string(name)));
  }

  /// Spans of one thread must not overlap, so a track has as many as it needs.
  unsigned thread_for(std::string_view track, Time begin, Time end) {
    std::vector<Thread>& threads = tracks_[std::string(track)];
    for (Thread& thread : threads) {
      if (thread.busy_until > std::max<Time>(begin, 0)) continue;
      thread.busy_until = end;
      return thread.id;
    }
    threads.push_back({next_thread_, end});
    file_.add(fmt::format(R"("ph":"M","pid":{},"tid":{},"name":"thread_name","args":{{"name":{}}})",
                          kMachine, next_thread_, json_string(track)));
    return next_thread_++;
  }

  void land(Flights::iterator entry, std::string_view outcome) {
    const auto& [entered, gpu, row, packet] = entry->second;
    if (now_ >= first_) {
      const std::string_view type = wire::info(packet.type()).name;
      const std::string common =
          fmt::format(R"("cat":"packet","pid":{},"id2":{{"local":"{:#x}"}},"name":"{}")",
                      kFirstGpu + gpu, row, type.empty() ? "unknown" : type);
      file_.add(
          fmt::format(R"("ph":"b",{},"ts":{:.6f},"args":{{"destination":{},"tag":{},"urgent":{},)"
                      R"("first_cycle":{},"last_cycle":{},{}}})",
                      common, us(entered), packet.destination(), packet.tag(), packet.urgent(),
                      entered, now_, outcome));
      file_.add(fmt::format(R"("ph":"e",{},"ts":{:.6f})", common, us(now_)));
    }
    rows_[gpu].idle.push_back(row);
    flights_.erase(entry);
  }

  EventFile file_;
  Time first_;
  Time last_;
  double cycle_us_;
  unsigned ports_;  ///< Of each GPU.
  Time now_ = 0;
  Flights flights_;
  std::vector<Rows> rows_;
  std::map<std::string, std::vector<Thread>> tracks_;
  unsigned next_thread_ = kFirstThread;
};

Instruments wave_instruments(const Recording& recording, const System& system) {
  Instruments instruments;
  for (const PartialFile& file : waves_of(recording, system)) {
    instruments.waves_files.push_back(file.draft());
  }
  instruments.waves_first = recording.first_cycle;
  instruments.waves_last = recording.last_cycle;
  return instruments;
}

Recorder::Recorder(const Recording& recording, const System& system)
    : waves_(waves_of(recording, system)), instruments_(wave_instruments(recording, system)) {
  if (recording.tap != nullptr) {
    tap_ = std::make_unique<Tapping>(*recording.tap);
    instruments_.probes.push_back(tap_.get());
  }
  if (recording.trace_path.empty()) return;
  trace_ = std::make_unique<Trace>(recording, system);
  instruments_.probes.push_back(trace_.get());
}

// The run has failed, and its own error is on the way.
Recorder::~Recorder() {
  const std::string complaint = settle();
  if (!complaint.empty()) std::fprintf(stderr, "weft: %s\n", complaint.c_str());
}

void Recorder::finish() {
  if (const std::string complaint = settle(); !complaint.empty()) throw RunError(complaint);
}

std::string Recorder::settle() {
  std::string first = trace_ ? trace_->close() : "";
  for (const PartialFile& file : std::exchange(waves_, {})) {
    // There is no draft if the switches were never built, or write to a pipe.
    if (std::error_code ignored; !std::filesystem::is_regular_file(file.draft(), ignored)) continue;
    std::string complaint =
        file.settle(is_whole_fst(file.draft()) ? "" : "it was cut short; is the disk full?");
    if (first.empty()) first = std::move(complaint);
  }
  return first;
}

}  // namespace weft::sim
