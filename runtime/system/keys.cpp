#include "weft/system/keys.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "weft/system/error.h"
#include "weft/system/quantity.h"
#include "weft/system/spelling.h"

namespace weft {
namespace {

using Words = std::vector<std::string>;

struct Key {
  std::string_view name;
  std::variant<unsigned*, std::uint64_t*, Transport*, Doorbell*, NicProvider*, NicFault*, Fill*,
               Words*, std::string*>
      member;
  Dimension dimension = Dimension::kCount;
  std::uint64_t least = 0;
  std::uint64_t most = 0;
};

constexpr std::uint64_t kMega = 1'000'000;
constexpr std::uint64_t kGiga = 1'000'000'000;
constexpr std::uint64_t kMaxBandwidth = 100'000 * kGiga;
constexpr std::uint64_t kMaxLatency = 100'000;
constexpr unsigned kMaxGpus = 65'536;
constexpr unsigned kLineBytes = 64;
constexpr unsigned kWarpThreads = 32;

/// The one list of keys. The ranges are what any back end could mean; each may accept less.
std::vector<Key> keys_of(System& s) {
  using enum Dimension;
  System::Gpu& gpu = s.gpu;
  System::Network& net = s.network;
  return {
      {"clusters", &s.clusters, kCount, 1, kMaxGpus},
      {"gpus_per_cluster", &s.gpus_per_cluster, kCount, 1, 1024},
      {"clock", &s.clock_hz, kFrequency, kMega, 10 * kGiga},
      {"flit_bytes", &s.flit_bytes, kCount, 8, 32},
      {"transport", &s.transport},
      {"local.bandwidth", &s.local.bytes_per_second, kBandwidth, kMega, kMaxBandwidth},
      {"local.latency_cycles", &s.local.latency_cycles, kCycles, 1, kMaxLatency},
      {"local.peer_bandwidth", &s.local.peer_bytes_per_second, kBandwidth, 0, kMaxBandwidth},
      {"local.twin_bandwidth", &s.local.twin_bytes_per_second, kBandwidth, 0, kMaxBandwidth},
      {"trunk.bandwidth", &s.trunk.bytes_per_second, kBandwidth, kMega, kMaxBandwidth},
      {"trunk.latency_cycles", &s.trunk.latency_cycles, kCycles, 1, kMaxLatency},
      {"trunk.queue_entries", &s.trunk.queue_entries, kCount, 1, 65'536},
      {"trunk.replay_flits", &s.trunk.replay_flits, kCount, 1, 65'536},
      {"network.nics", &net.nics, kCount, 0, 1024},
      {"network.bandwidth", &net.bytes_per_second, kBandwidth, kMega, kMaxBandwidth},
      {"network.requests_per_second", &net.requests_per_second, kCount, 1000, 10 * kGiga},
      {"network.latency", &net.latency_ns, kTime, 1, kGiga},
      {"network.signal_time", &net.signal_time_ns, kTime, 0, kGiga},
      {"network.group_clusters", &net.group_clusters, kCount, 0, kMaxGpus},
      {"network.group_bandwidth", &net.group_bytes_per_second, kBandwidth, kMega, kMaxBandwidth},
      {"network.quantum", &net.quantum_ns, kTime, 0, kGiga},
      {"buffers.packets", &s.buffers.packets, kCount, 1, 4096},
      {"buffers.urgent_packets", &s.buffers.urgent_packets, kCount, 1, 4096},
      {"pool.window_cycles", &s.pool.window_cycles, kCycles, 0, 1023},
      {"sequence.urgent", &s.sequence.urgent},
      {"coherence.invalidate_percent", &s.coherence.invalidate_percent, kCount, 0, 100},
      {"ibgda.doorbell", &s.ibgda.doorbell},
      {"nic.provider", &s.nic.provider},
      {"nic.queues_per_peer", &s.nic.queues_per_peer, kCount, 1, 256},
      {"nic.queue_depth", &s.nic.queue_depth, kCount, 128, 32'768},
      {"nic.memory_latency", &s.nic.memory_latency_ns, kTime, 1, kMega},
      {"nic.cpu_doorbell_latency", &s.nic.cpu_doorbell_latency_ns, kTime, 1, kMega},
      {"nic.ibgda.latency", &s.nic.ibgda.latency_ns, kTime, 1, kMega},
      {"nic.ibgda.requests_per_second", &s.nic.ibgda.requests_per_second, kCount, 1000, 10 * kGiga},
      {"nic.proxy.latency", &s.nic.proxy.latency_ns, kTime, 1, kMega},
      {"nic.proxy.requests_per_second", &s.nic.proxy.requests_per_second, kCount, 1000, 10 * kGiga},
      {"dispatch.model", &s.dispatch.model},
      {"limits.simulated_time", &s.limits.simulated_time_ns, kTime, 1, 3600 * kGiga},
      {"limits.wait", &s.limits.wait_ns, kTime, kMega, 86'400 * kGiga},
      {"limits.heap", &s.limits.heap_bytes, kSize, 1ULL << 20U, 1ULL << 40U},
      {"faults.corrupt_one_in", &s.faults.corrupt_one_in, kCount, 0, kGiga},
      {"faults.link_down_period_cycles", &s.faults.link_down_period_cycles, kCycles, 0, kGiga},
      {"faults.stall_period_cycles", &s.faults.stall_period_cycles, kCycles, 0, kGiga},
      {"faults.policy_period_cycles", &s.faults.policy_period_cycles, kCycles, 0, kGiga},
      {"faults.reset_period_cycles", &s.faults.reset_period_cycles, kCycles, 0, kGiga},
      {"faults.nic", &s.faults.nic},
      {"gpu.compute_units", &gpu.compute_units, kCount, 1, 256},
      {"gpu.threads_per_unit", &gpu.threads_per_unit, kCount, kWarpThreads, 2048},
      {"gpu.miss_registers", &gpu.miss_registers, kCount, 1, 1024},
      {"gpu.fill", &gpu.fill},
      {"gpu.prefetch_lines", &gpu.prefetch_lines, kCount, 0, 8},
      {"gpu.walkers", &gpu.walkers, kCount, 1, 256},
      {"gpu.walk_cache_entries", &gpu.walk_cache_entries, kCount, 1, 4096},
      {"gpu.launch_latency", &gpu.launch_latency_ns, kTime, 0, kGiga},
      {"gpu.l1.size", &gpu.l1.size_bytes, kSize, 1ULL << 10U, 4ULL << 20U},
      {"gpu.l1.ways", &gpu.l1.ways, kCount, 1, 64},
      {"gpu.l1.latency_cycles", &gpu.l1.latency_cycles, kCycles, 1, kMaxLatency},
      {"gpu.l2.size", &gpu.l2.size_bytes, kSize, 1ULL << 10U, 1ULL << 30U},
      {"gpu.l2.ways", &gpu.l2.ways, kCount, 1, 64},
      {"gpu.l2.latency_cycles", &gpu.l2.latency_cycles, kCycles, 1, kMaxLatency},
      {"gpu.dram.bandwidth", &gpu.dram.bytes_per_second, kBandwidth, kMega, kMaxBandwidth},
      {"gpu.dram.latency_cycles", &gpu.dram.latency_cycles, kCycles, 1, kMaxLatency},
      {"gpu.l1_tlb.entries", &gpu.l1_tlb.entries, kCount, 1, 4096},
      {"gpu.l1_tlb.latency_cycles", &gpu.l1_tlb.latency_cycles, kCycles, 1, kMaxLatency},
      {"gpu.l2_tlb.entries", &gpu.l2_tlb.entries, kCount, 1, 65'536},
      {"gpu.l2_tlb.latency_cycles", &gpu.l2_tlb.latency_cycles, kCycles, 1, kMaxLatency},
  };
}

/// In the order of the enumerators.
Words names_of(Transport /*unused*/) { return {"auto", "direct", "ibgda", "proxy"}; }
Words names_of(Doorbell /*unused*/) { return {"auto", "gpu", "cpu"}; }
Words names_of(NicProvider /*unused*/) { return {"auto", "verbs", "mpi", "model"}; }
Words names_of(Fill /*unused*/) { return {"line", "sector"}; }
Words names_of(NicFault /*unused*/) { return {"none", "bad-key", "dead-link", "stall"}; }

/// Takes a list as TOML spells it too, since people paste that after --set.
Words split_list(std::string_view text) {
  Words words(1);
  for (const char c : lower(text)) {
    if (std::string_view(", \t[]\"'").find(c) == std::string_view::npos) {
      words.back() += c;
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

std::string_view without_quotes(std::string_view text) {
  const bool has_quotes =
      text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return has_quotes ? text.substr(1, text.size() - 2) : text;
}

template <typename Member>
void assign(Member& member, const Key& key, std::string_view text) {
  if constexpr (std::is_same_v<Member, Words>) {
    member = split_list(text);
  } else if constexpr (std::is_same_v<Member, std::string>) {
    if (text.empty()) throw InputError("the value is empty");
    member = text;
  } else if constexpr (std::is_enum_v<Member>) {
    const Words names = names_of(member);
    const auto found = std::ranges::find(names, lower(trim(text)));
    if (found == names.end()) {
      throw InputError(fmt::format("{} is not one of {}", in_quotes(text), join(names)));
    }
    member = static_cast<Member>(found - names.begin());
  } else {
    const std::uint64_t value = parse_quantity(text, key.dimension);
    if (value < key.least || value > key.most) {
      throw InputError(fmt::format("{} is outside {} to {}", in_quotes(text),
                                   format_quantity(key.least, key.dimension),
                                   format_quantity(key.most, key.dimension)));
    }
    member = static_cast<Member>(value);
  }
}

template <typename Member>
decltype(Setting::value) value_of(const Member& member, const Key& key) {
  if constexpr (std::is_same_v<Member, Words> || std::is_same_v<Member, std::string>) {
    return member;
  } else if constexpr (std::is_enum_v<Member>) {
    return names_of(member)[static_cast<std::size_t>(member)];
  } else {
    if (key.dimension == Dimension::kCount || key.dimension == Dimension::kCycles) {
      return std::uint64_t{member};
    }
    return format_quantity(member, key.dimension);
  }
}

void check_cache(const System::Cache& cache, std::string_view table) {
  if (cache.size_bytes % (kLineBytes * cache.ways) == 0) return;
  throw InputError(
      fmt::format("{0}.size ({1}) must be a multiple of {0}.ways ({2}) lines of {3} bytes", table,
                  format_quantity(cache.size_bytes, Dimension::kSize), cache.ways, kLineBytes));
}

void check_optional_link(std::uint64_t bytes_per_second, std::string_view key) {
  if (bytes_per_second == 0 || bytes_per_second >= kMega) return;
  throw InputError(fmt::format("{} is {}; use at least 1 MB/s, or 0 B/s for none", key,
                               format_quantity(bytes_per_second, Dimension::kBandwidth)));
}

void check_network(const System& system) {
  if (system.gpus_per_cluster % system.network.nics != 0) {
    throw InputError(fmt::format(
        "gpus_per_cluster ({}) must be a multiple of network.nics ({}), since neighbours share "
        "each NIC",
        system.gpus_per_cluster, system.network.nics));
  }
}

struct Mechanism {
  const char* name;
  bool Craft::* on;
};

constexpr Mechanism kMechanisms[] = {{"stitch", &Craft::stitch}, {"pool", &Craft::pool},
                                     {"trim", &Craft::trim},     {"sequence", &Craft::sequence},
                                     {"pack", &Craft::pack},     {"adapt", &Craft::adapt},
                                     {"urgent", &Craft::urgent}};

}  // namespace

std::vector<Setting> settings_of(const System& system) {
  System copy = system;
  std::vector<Setting> settings;
  for (const Key& key : keys_of(copy)) {
    settings.push_back(
        {std::string(key.name),
         std::visit([&](auto* member) { return value_of(*member, key); }, key.member)});
  }
  return settings;
}

void set_key(System& system, std::string_view key, std::string_view text) {
  const std::vector<Key> keys = keys_of(system);
  const auto found = std::ranges::find(keys, key, &Key::name);
  if (found == keys.end()) {
    Words names;
    for (const Key& known : keys) names.emplace_back(known.name);
    throw InputError(
        fmt::format("unknown key {}; the nearest is '{}'", in_quotes(key), nearest(key, names)));
  }
  try {
    std::visit([&](auto* member) { assign(*member, *found, without_quotes(trim(text))); },
               found->member);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", key, error.what()));
  }
}

void check_system(const System& system) {
  if (system.gpus() > kMaxGpus) {
    throw InputError(fmt::format("clusters times gpus_per_cluster is {}; the limit is {}",
                                 system.gpus(), kMaxGpus));
  }
  if (!std::has_single_bit(system.flit_bytes)) {
    throw InputError(fmt::format("flit_bytes is {}; use 8, 16 or 32", system.flit_bytes));
  }
  if (!std::has_single_bit(system.nic.queue_depth)) {
    throw InputError(
        fmt::format("nic.queue_depth is {}; use a power of two", system.nic.queue_depth));
  }
  check_optional_link(system.local.peer_bytes_per_second, "local.peer_bandwidth");
  check_optional_link(system.local.twin_bytes_per_second, "local.twin_bandwidth");
  if (system.has_network()) {
    check_network(system);
  } else if (system.trunk.bytes_per_second > system.local.bytes_per_second) {
    throw InputError(
        fmt::format("trunk.bandwidth ({}) may be at most local.bandwidth ({})",
                    format_quantity(system.trunk.bytes_per_second, Dimension::kBandwidth),
                    format_quantity(system.local.bytes_per_second, Dimension::kBandwidth)));
  }
  if (system.gpu.threads_per_unit % kWarpThreads != 0) {
    throw InputError(fmt::format("gpu.threads_per_unit ({}) must be a multiple of a warp's {}",
                                 system.gpu.threads_per_unit, kWarpThreads));
  }
  check_cache(system.gpu.l1, "gpu.l1");
  check_cache(system.gpu.l2, "gpu.l2");
}

Craft parse_craft(std::string_view text) {
  const Words words = split_list(text);
  if (words == Words{"none"}) return {};
  const auto refuse = [](std::string_view word) {
    Words names;
    for (const Mechanism& mechanism : kMechanisms) names.emplace_back(mechanism.name);
    return InputError(fmt::format("{} is not a mechanism; use all, best, none, or some of {}",
                                  in_quotes(word), join(names, ",")));
  };
  if (words.empty()) throw refuse(text);
  Craft craft;
  for (const std::string& word : words) {
    if (word == "none") {
      throw InputError("'none' stands alone; use it or a list of mechanisms, not both");
    }
    if (word == "all" || word == "best") {
      const Craft set = word == "all" ? Craft::all() : Craft::best();
      for (const Mechanism& mechanism : kMechanisms) craft.*mechanism.on |= set.*mechanism.on;
      continue;
    }
    const auto* found = std::ranges::find(kMechanisms, word, &Mechanism::name);
    if (found == std::end(kMechanisms)) throw refuse(word);
    craft.*found->on = true;
  }
  return craft;
}

std::vector<std::string> mechanisms_of(Craft craft) {
  Words names;
  for (const Mechanism& mechanism : kMechanisms) {
    if (craft.*mechanism.on) names.emplace_back(mechanism.name);
  }
  return names;
}

std::string to_string(Craft craft) {
  if (craft == Craft::all()) return "all";
  if (craft == Craft::best()) return "best";
  return craft == Craft{} ? "none" : join(mechanisms_of(craft), ",");
}

}  // namespace weft
