#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "weft/device/heap_layout.h"
#include "weft/runtime/pe.h"
#include "weft/runtime/platform.h"
#include "weft/system/error.h"
#include "weft/topology/plan.h"

namespace weft::topology {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Lists = std::vector<std::vector<int>>;

/// One PE's GPU, with NVML's numbers for it.
struct Slot {
  int host = 0;
  int cluster = 0;
  int state = 3;
  int status = 0;
  int clique = 7;
};

/// A PE whose heap is a vector, and that can do no more than start.
class StartOnlyPlatform final : public Platform {
 public:
  StartOnlyPlatform(Place place, std::vector<int> clique)
      : place_(std::move(place)),
        clique_(std::move(clique)),
        heap_(device::reserved_heap_bytes(place_.size)) {}

  /// The shared team, as this PE's kernels read it.
  [[nodiscard]] std::vector<int> kernels_shared_team() const {
    const device::TeamSlot slot(static_cast<int>(Team::kShared), place_.size);
    device::TeamRecord record;
    std::memcpy(&record, &heap_[slot.record()], sizeof record);
    std::vector<int> members(record.size);
    std::memcpy(members.data(), &heap_[slot.members()], members.size() * sizeof(int));
    for (int i = 0; record.stride != 0 && i < record.size; ++i) {
      members[i] = record.first + i * record.stride;
    }
    return members;
  }

  [[nodiscard]] Place place() const override { return place_; }
  Heap start() override { return {0, heap_.size(), 256, clique_}; }
  void write_heap(std::uint64_t offset, std::span<const std::byte> bytes) override {
    std::ranges::copy(bytes, &heap_.at(offset));
  }

  std::vector<Bytes> exchange(std::string_view, Bytes) override { refuse(); }
  double now_us() override { refuse(); }
  std::byte* heap_pointer(int) override { refuse(); }
  void read_heap(std::uint64_t, std::span<std::byte>) override { refuse(); }
  void clear_heap(std::uint64_t, std::uint64_t) override { refuse(); }
  unsigned resident_blocks(unsigned) override { refuse(); }
  unsigned largest_collective_grid(void*, const LaunchShape&) override { refuse(); }
  void enqueue(Pe&, const detail::Operation&, Stream) override { refuse(); }
  Stream create_stream() override { refuse(); }
  void destroy_stream(Stream) override { refuse(); }
  void call(std::function<void()>, Stream) override { refuse(); }
  Event record(Stream) override { refuse(); }
  void wait_for(const Event&, Stream) override { refuse(); }
  bool reached(const Event&) override { refuse(); }
  double elapsed_us(const Event&, const Event&) override { refuse(); }
  void synchronize(Stream) override { refuse(); }
  void synchronize_event(const Event&) override { refuse(); }
  void synchronize_all_streams() override { refuse(); }
  bool is_idle(Stream) override { refuse(); }
  void pause(double) override { refuse(); }

 private:
  [[noreturn]] static void refuse() { throw RunError("the test's platform cannot do that"); }

  Place place_;
  std::vector<int> clique_;
  Bytes heap_;
};

class Topology : public testing::Test {
 protected:
  /// Gives each slot a GPU, and reads its fabric from the stand-in.
  void build(const std::vector<Slot>& slots) {
    std::string table;
    facts.gpus.assign(slots.size(), {});
    for (std::size_t pe = 0; pe < slots.size(); ++pe) {
      Gpu& gpu = facts.gpus[pe];
      const Slot& slot = slots[pe];
      gpu.host = slot.host;
      gpu.uuid[0] = static_cast<std::uint8_t>(pe);
      table += "0000:" + std::to_string(10 + pe) + ":00.0";
      table.copy(gpu.pci_address.data(), 12, table.size() - 12);
      for (const int word : {slot.state, slot.status, slot.cluster, slot.clique}) {
        table += " " + std::to_string(word) + " ";
      }
    }
    setenv("STAND_IN_NVML", table.c_str(), 1);
    for (Gpu& gpu : facts.gpus) gpu.fabric = read_fabric(gpu.pci_address.data());
    facts.access.assign(slots.size(), std::vector(slots.size(), Access::kFull));
  }

  /// Three hosts of two GPUs in one rack, and two such hosts in another.
  static std::vector<Slot> two_racks() {
    return {{0, 1}, {0, 1}, {1, 1}, {1, 1}, {2, 1}, {2, 1}, {3, 2}, {3, 2}, {4, 2}, {4, 2}};
  }

  void decide() {
    plan = make_plan(facts, [&](Sharing sharing, const Lists& peers) {
      trials.push_back(sharing);
      std::vector<Attempt> attempts(peers.size());
      for (int pe = 0; pe < std::ssize(peers); ++pe) {
        Attempt& attempt = attempts[pe];
        attempt.made = makes(sharing, pe);
        if (!attempt.made) attempt.failure = "cannot make it";
        for (const int peer : peers[pe]) {
          if (!attempt.made || !makes(sharing, peer)) continue;
          if (maps(sharing, pe, peer)) {
            attempt.mapped.push_back(peer);
          } else {
            attempt.failure = "cannot import it";
          }
        }
      }
      return attempts;
    });
    paths = describe(facts, plan);
  }

  /// Checks the cliques, each PE's shared team, and that each pair has one path of the right kind.
  void expect_cliques(const Lists& cliques) {
    EXPECT_EQ(paths.cliques, cliques);
    const int pes = static_cast<int>(facts.gpus.size());
    for (const std::vector<int>& clique : cliques) {
      for (const int rank : clique) {
        StartOnlyPlatform platform({rank, pes, 1, {rank}}, plan.clique_of(rank).members);
        Pe pe(platform);
        EXPECT_THAT(pe.members(Team::kShared), testing::ElementsAreArray(clique));
        EXPECT_EQ(clique.at(pe.rank(Team::kShared)), rank);
        EXPECT_EQ(platform.kernels_shared_team(), clique);
        for (int to = 0; to < pes; ++to) {
          if (to == rank) continue;
          EXPECT_THAT(path(rank, to),
                      testing::StartsWith(std::ranges::count(clique, to) ? "direct" : "network"));
        }
      }
    }
  }

  [[nodiscard]] std::string path(int from, int to) const {
    std::vector<std::string> found;
    for (const Paths::Route& route : paths.routes) {
      if (std::ranges::count(route.from, from) == 0 || std::ranges::count(route.to, to) == 0)
        continue;
      found.push_back((route.direct ? "direct: " : "network: ") + route.why);
    }
    return found.size() == 1 ? found[0] : std::to_string(found.size()) + " routes";
  }

  std::function<bool(Sharing, int)> makes = [](Sharing, int) { return true; };
  std::function<bool(Sharing, int, int)> maps = [](Sharing, int, int) { return true; };
  Facts facts;
  Plan plan;
  Paths paths;
  std::vector<Sharing> trials;
};

TEST_F(Topology, TwoRacksOfUnequalSizeAreTwoCliques) {
  build(two_racks());
  decide();
  expect_cliques({{0, 1, 2, 3, 4, 5}, {6, 7, 8, 9}});
  EXPECT_EQ(path(0, 1), "direct: peer access");
  EXPECT_EQ(path(0, 5), "direct: one NVLink fabric, by fabric handles");
  EXPECT_EQ(path(9, 5), "network: another NVLink fabric");
  EXPECT_EQ(paths.heap, "growing device memory, shared by fabric handles");
  EXPECT_THAT(plan.fallbacks, IsEmpty());
  EXPECT_THAT(paths.warnings, testing::IsEmpty());
}

TEST_F(Topology, InterleavedRanksKeepTheirWholeRack) {
  build({{0, 1}, {1, 2}, {2, 1}, {3, 2}, {4, 1}, {0, 1}, {1, 2}, {2, 1}, {3, 2}, {4, 1}});
  decide();
  expect_cliques({{0, 2, 4, 5, 7, 9}, {1, 3, 6, 8}});
  EXPECT_EQ(path(0, 5), "direct: peer access");
}

TEST_F(Topology, PartitionsOfOneFabricStayApart) {
  build({{0, 1}, {1, 1}, {.host = 2, .cluster = 1, .clique = 8}});
  decide();
  expect_cliques({{0, 1}, {2}});
  EXPECT_EQ(path(0, 2), "network: another partition of the NVLink fabric");
}

TEST_F(Topology, AHostWhoseFabricIsNotReadyIsACliqueOfItsOwn) {
  std::vector<Slot> slots = two_racks();
  slots[2].state = slots[3].state = 2;
  slots[8].status = slots[9].status = 999;
  build(slots);
  decide();
  expect_cliques({{0, 1, 4, 5}, {2, 3}, {6, 7}, {8, 9}});
  EXPECT_THAT(path(0, 2), HasSubstr("not ready"));
  EXPECT_THAT(path(6, 8), HasSubstr("reports an error"));
  EXPECT_THAT(plan.fallbacks, ElementsAre(HasSubstr("not ready for PE 2-3"),
                                          HasSubstr("reports an error for PE 8-9")));
  EXPECT_EQ(plan.clique_of(0).sharing, Sharing::kFabricHandles);
  EXPECT_EQ(plan.clique_of(2).sharing, Sharing::kDescriptors);
}

TEST_F(Topology, ARackWhoseImportsFailFallsBackToItsHosts) {
  build(two_racks());
  maps = [](Sharing sharing, int from, int to) {
    return sharing != Sharing::kFabricHandles || from < 8 || to >= 8;
  };
  decide();
  expect_cliques({{0, 1, 2, 3, 4, 5}, {6, 7}, {8, 9}});
  EXPECT_EQ(path(6, 8), "network: one NVLink fabric, but an import failed");
  EXPECT_EQ(plan.clique_of(6).sharing, Sharing::kDescriptors);
  EXPECT_THAT(plan.fallbacks,
              ElementsAre(AllOf(HasSubstr("fabric handles"), HasSubstr("PE 8 cannot import it"))));
}

TEST_F(Topology, AHostThatCannotMakeFabricHandlesLeavesTheRestOfItsRackWhole) {
  build(two_racks());
  makes = [](Sharing sharing, int pe) { return sharing != Sharing::kFabricHandles || pe / 2 != 1; };
  decide();
  expect_cliques({{0, 1, 4, 5}, {2, 3}, {6, 7, 8, 9}});
  EXPECT_THAT(plan.fallbacks, ElementsAre(HasSubstr("PE 2 cannot make it")));
}

TEST_F(Topology, HostsWithSwitchesOfTheirOwnAreNoFabric) {
  build({{0, 0}, {0, 0}, {1, 0}, {.host = 2, .cluster = 1, .state = 0}});
  decide();
  expect_cliques({{0, 1}, {2}, {3}});
  EXPECT_EQ(path(0, 2), "network: another host, and no NVLink fabric");
  EXPECT_THAT(trials, ElementsAre(Sharing::kDescriptors));
}

TEST_F(Topology, NvmlThatCannotAnswerMeansNoFabric) {
  build({{0, 1}});
  EXPECT_EQ(facts.gpus[0].fabric.state, Fabric::State::kReady);
  EXPECT_EQ(read_fabric("0000:99:00.0").state, Fabric::State::kNoNvml);
  unsetenv("STAND_IN_NVML");
  EXPECT_EQ(read_fabric("0000:10:00.0").state, Fabric::State::kNoNvml);
}

TEST_F(Topology, SettingsSwitchOffTheFabricAndPeerAccess) {
  build({{0, 1}, {0, 1}, {1, 1}});
  facts.settings.use_fabric = false;
  decide();
  expect_cliques({{0, 1}, {2}});
  EXPECT_THAT(path(0, 2), HasSubstr("its use is switched off"));

  facts.settings = {};
  facts.settings.use_peer_access = false;
  decide();
  expect_cliques({{0}, {1}, {2}});
  EXPECT_EQ(path(0, 1), "network: peer access is switched off");
}

TEST_F(Topology, PeerAccessThatIsNotTransitiveStillGivesCliques) {
  build({{}, {}, {}});
  facts.access[0][2] = Access::kNone;
  facts.access[0][1] = facts.access[1][0] = Access::kNoAtomics;
  decide();
  expect_cliques({{0, 1}, {2}});
  EXPECT_EQ(path(2, 0), "network: no peer access");
  EXPECT_THAT(path(1, 2), HasSubstr("not all PEs of the two cliques"));
  EXPECT_THAT(paths.warnings, Contains(HasSubstr("lack native atomics")));
}

TEST_F(Topology, OnePeWithoutAGrowingHeapMakesAllStatic) {
  build({{0, 1}, {0, 1}, {1, 1}});
  makes = [](Sharing sharing, int pe) { return sharing == Sharing::kIpc || pe != 2; };
  decide();
  EXPECT_EQ(plan.heap, HeapKind::kStatic);
  expect_cliques({{0, 1}, {2}});
  EXPECT_THAT(plan.fallbacks, ElementsAre("the heap is static, not growing: PE 2 cannot make it"));

  facts.settings.heap_kind = HeapKind::kGrowing;
  EXPECT_THAT([&] { decide(); },
              testing::ThrowsMessage<UnavailableError>(HasSubstr("PE 2 cannot make it")));
}

TEST_F(Topology, GpusOutOfSightGetTheHeapThatJoinsThem) {
  build({{}, {}});
  facts.access[0][1] = facts.access[1][0] = Access::kUnseen;
  maps = [](Sharing sharing, int, int) { return sharing == Sharing::kIpc; };
  decide();
  EXPECT_EQ(plan.heap, HeapKind::kStatic);
  expect_cliques({{0, 1}});

  maps = [](Sharing, int, int) { return false; };
  decide();
  EXPECT_EQ(plan.heap, HeapKind::kGrowing);
  expect_cliques({{0}, {1}});
  EXPECT_THAT(plan.fallbacks, ElementsAre(HasSubstr("PE 0 cannot import it")));
}

TEST_F(Topology, AHostHeapNeedsNoPeerAccessAndEndsAtTheHost) {
  build({{0, 1}, {0, 1}, {1, 1}});
  facts.access[0][1] = facts.access[1][0] = Access::kNone;
  facts.settings.heap_kind = HeapKind::kHost;
  decide();
  expect_cliques({{0, 1}, {2}});
  EXPECT_EQ(path(0, 1), "direct: host memory, without native atomics");
}

TEST_F(Topology, PesThatShareAGpuShareItsMultiprocessors) {
  build({{}, {}, {}, {}, {}});
  for (Gpu& gpu : facts.gpus) gpu.multiprocessors = 132;
  const auto sharers = std::span(facts.gpus).first(4);
  for (Gpu& gpu : sharers) gpu.uuid = {};
  decide();
  EXPECT_EQ(path(0, 3), "direct: the same GPU");
  EXPECT_THAT(paths.warnings, ElementsAre(HasSubstr("PEs 0-3 share GPUs without MPS")));
  EXPECT_EQ(smallest_share(facts.gpus), 33U);

  const auto share_under_mps = [&](double percentage, unsigned counted) {
    for (Gpu& gpu : sharers) {
      gpu.uses_mps = true;
      gpu.mps_percentage = percentage;
      gpu.multiprocessors = counted;
    }
    return smallest_share(facts.gpus);
  };
  EXPECT_EQ(share_under_mps(100, 132), 33U);
  EXPECT_EQ(share_under_mps(50, 66), 33U);
  EXPECT_EQ(share_under_mps(10, 12), 12U);
  decide();
  EXPECT_THAT(paths.warnings, IsEmpty());
}

}  // namespace
}  // namespace weft::topology
