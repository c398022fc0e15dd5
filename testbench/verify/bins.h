#pragma once
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "rules.h"

namespace weft::testbench::verify {

/// The bins that stand alone. bins.cpp names them, in this order.
enum class Bin : std::uint8_t {
  kRouteSelf,
  kRouteLocal,
  kRouteTrunk,
  kRouteLaterTrunk,
  kRouteLaterLane,
  kRouteLaterPort,
  kOvertaken,
  kTrimNotAsked,
  kTrimOff,
  kTrimLocal,
  kTrimAtChange,
  kDropType,
  kDropUrgent,
  kDropRouteOff,
  kDropNoLink,
  kDropTrunkToTrunk,
  kCrossbarContended,
  kCrossbarDataAfterEight,
  kCrossbarTurnKept,
  kFaultCorrupt,
  kFaultLinkDown,
  kFaultStall,
  kFaultPolicy,
  kFaultReset,
  kResetLostRequest,
  kResetLostResponse,
  kResetLostAtGpu,
  kResetSurvived,
  kReplayAsked,
  kReplayTimedOut,
  kReplayBufferFull,
  kPeerReset,
  kRestartMidPacket,
  kTwin,
  kWinnerRides,
  kSeveralPartners,
  kUrgentFirst,
  kDataAfterEight,
  kTurnKept,
  kPoolPartnerCame,
  kPoolTwinCame,
  kPoolWindowEnded,
  kPoolQueueFilled,
  kPoolUrgent,
  kPoolExempt,
  kPoolWouldIdle,
  kPackStarts,
  kPackEnds,
  kPackPadded,
  kPackThreeStart,
  kAdaptCleared,
  kUrgentSync,
  kCount,
};

/// Functional coverage: how often each thing worth seeing was seen.
struct Bins {
  using ByType = std::array<std::uint64_t, kTypeCodes>;
  using ByChannel = std::array<std::uint64_t, wire::kNumChannels>;

  void hit(Bin bin, std::uint64_t times = 1) { single[static_cast<unsigned>(bin)] += times; }

  /// The bins that were hit, in a machine with this flit size.
  [[nodiscard]] std::map<std::string, std::uint64_t> report(unsigned flit_bytes) const;

  /// Every bin, over all flit sizes.
  static std::vector<std::string> names();

  std::array<std::uint64_t, static_cast<unsigned>(Bin::kCount)> single{};
  std::array<std::uint64_t, 16>
      craft{};  ///< Packets that crossed a trunk, by the paper's four bits.
  std::array<std::uint64_t, 4> trim_sector{};
  ByType data{};
  ByType urgent{};
  ByType queue_full{};
  std::array<std::array<std::uint64_t, kMaxFlitWords>, kTypeCodes>
      packed{};                             ///< By the word where it starts.
  std::array<ByType, kTypeCodes> stitch{};  ///< By parent, then rider.
  ByChannel input_full{};
  ByChannel output_blocked{};
  ByChannel lane_blocked{};
};

}  // namespace weft::testbench::verify
