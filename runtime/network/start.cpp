#include "weft/network/start.h"

#include <algorithm>

#include "weft/nic/faults.h"
#include "weft/nic/modules.h"
#include "weft/nic/soft_carrier.h"
#include "weft/process/backoff.h"
#include "weft/runtime/plugins.h"

namespace weft::network {
namespace {

using nic::Picoseconds;

constexpr Picoseconds kMicrosecond = 1'000'000;
constexpr Picoseconds kSecond = 1'000'000 * kMicrosecond;

enum class Mode : std::uint8_t { kGpuRings, kCpuRings, kProxy };

struct Choice {
  Mode mode;
  NicProvider provider;
};

std::string name_of(Mode mode) {
  if (mode == Mode::kProxy) return "a CPU proxy";
  return mode == Mode::kGpuRings ? "IBGDA, rung by the GPU" : "IBGDA, rung by the CPU";
}

std::string name_of(const Choice& choice) {
  if (choice.mode != Mode::kProxy || choice.provider == NicProvider::kModel) {
    return name_of(choice.mode);
  }
  return choice.provider == NicProvider::kMpi ? "a CPU proxy over MPI" : "a CPU proxy over verbs";
}

/// Best first.
std::vector<Mode> modes_of(const System& system) {
  if (system.transport == Transport::kProxy) return {Mode::kProxy};
  if (system.ibgda.doorbell == Doorbell::kGpu) return {Mode::kGpuRings};
  if (system.ibgda.doorbell == Doorbell::kCpu) return {Mode::kCpuRings};
  if (system.transport == Transport::kIbgda) return {Mode::kGpuRings, Mode::kCpuRings};
  return {Mode::kGpuRings, Mode::kCpuRings, Mode::kProxy};
}

std::vector<Choice> choices_of(const Setup& setup) {
  const NicProvider asked =
      setup.simulated_clock != nullptr ? NicProvider::kModel : setup.job.system.nic.provider;
  std::vector<Choice> choices;
  for (const Mode mode : modes_of(setup.job.system)) {
    if (asked == NicProvider::kModel) choices.push_back({mode, asked});
    for (const NicProvider real : {NicProvider::kVerbs, NicProvider::kMpi}) {
      const bool suits = real == NicProvider::kVerbs || mode == Mode::kProxy;
      if (suits && (asked == real || asked == NicProvider::kAuto)) choices.push_back({mode, real});
    }
  }
  if (choices.empty()) {
    throw InputError("only a proxy can use this nic.provider; set transport to proxy");
  }
  return choices;
}

class WallClock final : public nic::Clock {
 public:
  virtual ~WallClock() = default;

  Picoseconds now() override {
    return std::chrono::nanoseconds(process::WallClock::now() - start_).count() * Picoseconds{1000};
  }

 private:
  process::WallClock::time_point start_ = process::WallClock::now();
};

/// Makes the NIC of one choice.
class Opener {
 public:
  Opener(const Setup& setup, const nic::Shape& shape)
      : setup_(setup), system_(setup.job.system), shape_(shape) {
    const std::vector<std::string> gpus = setup.meeting.exchange_text(setup.site.pci_address());
    const Settings& settings = setup.job.settings;
    verbs_ = {shape,
              {},
              static_cast<int>(std::ranges::find(setup.node, setup.rank) - setup.node.begin()),
              settings.nics,
              settings.gid_index,
              settings.service_level,
              settings.traffic_class,
              settings.use_dma_buf};
    verbs_.patience = std::chrono::nanoseconds(system_.limits.wait_ns / 2);
    for (const int pe : setup.node) verbs_.host_gpus.push_back(gpus[pe]);
  }

  /// Collective.
  [[nodiscard]] std::unique_ptr<nic::Nic> open(const Choice& choice) const {
    std::unique_ptr<nic::Nic> result;
    if (choice.provider == NicProvider::kVerbs) {
      setup_.meeting.agree([&] {
        if (choice.mode == Mode::kProxy) {
          const auto entry = find<decltype(weft_open_verbs)>("verbs", "weft_open_verbs");
          result = in_software(std::unique_ptr<nic::Carrier>(entry(verbs_)), choice.mode);
        } else {
          result.reset(find<decltype(weft_open_mlx5)>("verbs", "weft_open_mlx5")(verbs_));
        }
      });
      return result;
    }
    std::unique_ptr<nic::Wire> wire =
        choice.provider == NicProvider::kMpi ? open_mpi() : setup_.make_wire();
    if (has_fault(NicFault::kDeadLink)) wire = std::make_unique<nic::DeadWire>(std::move(wire));
    setup_.meeting.agree([&] {
      setup_.site.prepare_to_copy();
      result = in_software(
          nic::make_soft_carrier(shape_, std::move(wire), setup_.site, clock(), carrier_options()),
          choice.mode);
    });
    return result;
  }

 private:
  template <class Function>
  static Function* find(const std::string& module, const char* name) {
    return reinterpret_cast<Function*>(find_in_module("weft-network-" + module, name));
  }

  [[nodiscard]] std::unique_ptr<nic::Wire> open_mpi() const {
    decltype(weft_open_mpi)* entry = nullptr;
    setup_.meeting.agree([&] {
      if (!setup_.can_use_mpi) throw UnavailableError("the job was not started by an MPI launcher");
      entry = find<decltype(weft_open_mpi)>("mpi", "weft_open_mpi");
    });
    std::unique_ptr<nic::Wire> wire;
    setup_.meeting.agree([&] { wire.reset(entry(shape_)); });
    return wire;
  }

  [[nodiscard]] bool is_simulated() const { return setup_.simulated_clock != nullptr; }

  [[nodiscard]] nic::Clock& clock() const {
    static WallClock wall;
    return is_simulated() ? *setup_.simulated_clock : wall;
  }

  [[nodiscard]] bool has_fault(NicFault fault) const {
    return setup_.rank == 0 && system_.faults.nic == fault;
  }

  /// A link is called dead before the waits that depend on it give up.
  [[nodiscard]] nic::CarrierOptions carrier_options() const {
    if (!is_simulated()) return {.timeout = system_.limits.wait_ns * 500};
    return {.timeout = std::max(system_.limits.simulated_time_ns * 100, 100 * kMicrosecond),
            .memory_latency = system_.nic.memory_latency_ns * 1000};
  }

  [[nodiscard]] std::unique_ptr<nic::Nic> in_software(std::unique_ptr<nic::Carrier> carrier,
                                                      Mode mode) const {
    if (has_fault(NicFault::kBadKey) || has_fault(NicFault::kStall)) {
      const Picoseconds stall = is_simulated() ? 500 * kMicrosecond : kSecond / 4;
      carrier = std::make_unique<nic::FaultyCarrier>(std::move(carrier), clock(),
                                                     has_fault(NicFault::kBadKey),
                                                     has_fault(NicFault::kStall) ? stall : 0);
    }
    nic::SoftNic::Options options{.has_mailboxes = mode == Mode::kProxy};
    if (is_simulated()) {
      const System::Nic& timing = system_.nic;
      const System::Nic::Path& path = mode == Mode::kProxy ? timing.proxy : timing.ibgda;
      const std::uint64_t relay_ns = mode == Mode::kCpuRings ? timing.cpu_doorbell_latency_ns : 0;
      options.latency = (path.latency_ns + relay_ns) * 1000;
      options.interval = kSecond / path.requests_per_second;
    }
    return std::make_unique<nic::SoftNic>(shape_, std::move(carrier), clock(), options);
  }

  const Setup& setup_;
  const System& system_;
  nic::Shape shape_;
  nic::VerbsOptions verbs_;
};

void check_size(const nic::Shape& shape, int pes_in_process) {
  constexpr std::uint64_t kMostMebibytes = 2048;
  const std::uint64_t mebibytes =
      std::uint64_t{shape.queues()} * shape.depth * pes_in_process *
          (device::mlx5::kBlockBytes + device::mlx5::kCompletionBytes) >>
      20U;
  if (mebibytes <= kMostMebibytes) return;
  throw InputError(
      fmt::format("the queues would take {} MiB in one process, and the limit is {}; "
                  "lower nic.queues_per_peer or nic.queue_depth",
                  mebibytes, kMostMebibytes));
}

/// Choices that failed for one reason share a line.
class Refusals {
 public:
  void add(const Choice& choice, const std::string& why) {
    if (entries_.empty() || entries_.back().why != why) {
      entries_.push_back({name_of(choice), why});
    } else {
      entries_.back().names += ", nor " + name_of(choice);
    }
  }

  [[nodiscard]] std::vector<std::string> lines() const {
    std::vector<std::string> result;
    result.reserve(entries_.size());
    for (const auto& [names, why] : entries_) {
      result.push_back(fmt::format("cannot use {}: {}", names, why));
    }
    return result;
  }

 private:
  struct Entry {
    std::string names;
    std::string why;
  };

  std::vector<Entry> entries_;
};

}  // namespace

std::string describe_first_choice(const System& system) {
  return name_of(modes_of(system).front());
}

Started start(const Setup& setup) {
  const System& system = setup.job.system;
  if (setup.cliques == 1 && !is_forced(system)) return {};
  const std::string no_path = fmt::format(
      "the PEs form {} cliques, and there is no network path: naming a PE of another clique is an "
      "error",
      setup.cliques);
  if (system.transport == Transport::kDirect)
    return {.network = {}, .description = {}, .nics = {}, .warnings = {no_path}};
  if (setup.job.pes > device::RemoteAddress::kMaxPes) {
    throw InputError(fmt::format("the network takes up to {} PEs, not {}",
                                 device::RemoteAddress::kMaxPes, setup.job.pes));
  }

  const nic::Shape shape{setup.rank, setup.job.pes, system.nic.queues_per_peer,
                         system.nic.queue_depth};
  check_size(shape, setup.simulated_clock != nullptr ? shape.pes : 1);
  const Opener opener(setup, shape);
  Refusals refusals;
  for (const Choice& choice : choices_of(setup)) {
    try {
      auto network = std::make_unique<Network>(
          opener.open(choice), shape, choice.mode == Mode::kCpuRings,
          choice.provider == NicProvider::kVerbs, setup.site, setup.meeting);
      network->regions().cover(setup.heap);
      if (setup.simulated_clock == nullptr) network->start_thread();
      std::vector<std::string> nics = setup.meeting.exchange_text(network->description());
      const bool are_alike = std::ranges::count(nics, nics[0]) == std::ssize(nics);
      std::string description =
          name_of(choice.mode) + ", on " + (are_alike ? nics[0] : "each PE's own port");
      if (are_alike) nics.clear();
      return {std::move(network), std::move(description), std::move(nics), refusals.lines()};
    } catch (const UnavailableError& error) {
      refusals.add(choice, error.what());
    }
  }

  std::vector<std::string> lines = refusals.lines();
  if (!is_forced(system) && system.ibgda.doorbell == Doorbell::kAuto &&
      system.nic.provider == NicProvider::kAuto) {
    lines.push_back(no_path);
    return {.network = {}, .description = {}, .nics = {}, .warnings = std::move(lines)};
  }
  if (system.nic.provider != NicProvider::kModel) {
    lines.emplace_back("To try it without a NIC, set nic.provider=model (WEFT_NIC_PROVIDER)");
  }
  std::string message;
  for (const std::string& line : lines) message += (message.empty() ? "" : ". ") + line;
  throw UnavailableError(message);
}

}  // namespace weft::network
