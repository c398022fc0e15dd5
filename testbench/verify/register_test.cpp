// The table of docs/registers.md, on a switch that has just been reset.
#include <map>

#include "tests.h"

namespace weft::testbench::verify {
namespace {

constexpr std::uint32_t kSevenMechanisms = 0x7f;

using firmware::Status;

constexpr std::uint32_t kAddressSpace = 1U << 12U;

struct Word {
  std::uint32_t value;
  std::uint32_t writable_bits;
};

/// By address.
using Words = std::map<std::uint32_t, Word>;

Words after_reset(const sim::Shape& shape) {
  Words words;
  for (const regs::Register& entry : regs::kRegisters) {
    for (unsigned n = 0; n < entry.count; ++n) {
      words[entry.address + (4 * n)] = {entry.reset, entry.writable_bits};
    }
  }
  words[regs::shape::kAddress].value =
      regs::shape::kClusters.make(shape.clusters) | regs::shape::kGpus.make(shape.gpus) |
      regs::shape::kPorts.make(shape.ports) | regs::shape::kLanes.make(shape.lanes) |
      regs::shape::kFlitBytes.make(shape.flit_bytes) |
      regs::shape::kMechanisms.make(kSevenMechanisms);
  words[regs::buffers::kAddress].value = regs::buffers::kPackets.make(shape.buffer_packets) |
                                         regs::buffers::kUrgentPackets.make(shape.urgent_packets) |
                                         regs::buffers::kReplayFlits.make(shape.replay_flits);
  words[regs::cluster_queue::kAddress].value = shape.queue_entries;
  return words;
}

void expect_all(const Registers& registers, const Words& words, const char* cause) {
  for (const auto& [address, word] : words) registers.expect(address, word.value, cause);
}

void require_refused(const Bench& bench, Status status, const char* access, std::uint32_t address) {
  if (status != Status::kBusError) {
    fail(bench.now(), "bad register access accepted", "{} of {:#x}", access, address);
  }
}

void write_all(Bench& bench, const Registers& registers, Words& words, std::uint32_t fixed,
               std::uint32_t random_bits) {
  for (auto& [address, word] : words) {
    std::uint32_t value = fixed ^ (bench.dice.word() & random_bits);
    if (word.writable_bits == 0) {
      require_refused(bench, registers.firmware.bus.write(address, value), "a write", address);
      continue;
    }
    // A time-out that this test does not outlast keeps the lanes from starting without routes.
    if (address == regs::trunk::kAddress && regs::trunk::kEnable.get(value) != 0)
      value |= 1U << 31U;
    if (bench.dice.one_in(2)) {
      registers.write(address, value);
    } else if (registers.firmware.write_bytes(address, value, 0xf) != Status::kOk) {
      fail(bench.now(), "register access refused", "a slow write of {:#x}", address);
    }
    word.value = value & word.writable_bits;
  }
  expect_all(registers, words, "wrong writable bits");
}

void try_bad_accesses(Bench& bench, const Registers& registers, const Words& words) {
  const sim::FabricControl::Firmware& firmware = registers.firmware;
  const auto try_address = [&](std::uint32_t address) {
    if (words.contains(address)) return;
    std::uint32_t value = 0;
    require_refused(bench, firmware.bus.read(address, value), "a read", address);
    require_refused(bench, firmware.bus.write(address, bench.dice.word()), "a write", address);
  };
  for (std::uint32_t address = 0; address < words.rbegin()->first + 16; ++address) {
    try_address(address);
  }
  for (const auto& [address, word] : words) {
    for (std::uint32_t bit = 0x100; bit < kAddressSpace; bit *= 2) try_address(address | bit);
    const unsigned strobe = bench.dice.below(0xf);
    require_refused(bench, firmware.write_bytes(address, ~word.value, strobe), "a partial write",
                    address);
  }
  expect_all(registers, words, "refused write takes effect");
}

/// The copy of a counter stands still, and a counter that does not exist reads zero.
void check_snapshots(Bench& bench, const Registers& registers) {
  const std::uint64_t copy = registers.counter(0, Counter::kPackets);
  while (bench.stimulus.busy()) {
    registers.expect(regs::counter_low::kAddress, copy, "counter copy changes");
    registers.write(regs::scratch::kAddress, bench.dice.word());
  }
  const auto require_zero = [&](unsigned output, unsigned index) {
    if (const std::uint64_t value = registers.counter(output, static_cast<Counter>(index))) {
      fail(bench.now(), "missing counter not zero", "counter {} of output {} reads {}", index,
           output, value);
    }
  };
  const unsigned outputs = bench.shape.ports_per_switch() + bench.shape.lanes_per_switch() + 1;
  for (unsigned output = 0; output <= regs::counter_select::kPort.max(); ++output) {
    require_zero(output, output < outputs ? regs::kNumCounters : 0);
  }
  static_cast<void>(registers.counter(0, Counter::kPackets));  // For the reset to clear.
}

}  // namespace

void register_test(Bench& bench) {
  const unsigned cluster = bench.dice.below(bench.shape.clusters);
  for (const bool thorough : {true, false}) {
    bench.stimulus.start([&] { return random_phase(bench); }, bench.share(0.05));
    bench.firmware(cluster, [&](const Registers& registers) { check_snapshots(bench, registers); });
    bench.run();
    bench.fabric->control().reset_idle_switch(cluster, [&](const auto& firmware) {
      const Registers registers(firmware, bench.monitor);
      Words words = after_reset(bench.shape);
      expect_all(registers, words, "wrong reset value");
      if (!thorough) return;
      write_all(bench, registers, words, ~0U, 0);
      write_all(bench, registers, words, 0, 0);
      for (unsigned round = 0; round < 4; ++round) write_all(bench, registers, words, 0, ~0U);
      try_bad_accesses(bench, registers, words);
      registers.write(regs::trunk::kAddress, 0);
    });
    bench.run();
  }
  bench.stimulus.start([&] { return random_phase(bench); }, bench.share(0.05));
  bench.run();
}

}  // namespace weft::testbench::verify
