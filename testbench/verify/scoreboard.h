#pragma once
#include <array>
#include <cstdint>
#include <vector>

#include "bins.h"
#include "counters.h"
#include "shadow.h"
#include "weft/sim/ring.h"

namespace weft::testbench::verify {

/// Follows each packet from the port where it enters to the port where it leaves, and each port's
/// credits. Its memory is bounded by the packets under way.
class Scoreboard {
 public:
  static constexpr unsigned kNoLane = ~0U;

  /// A packet that has crossed its first crossbar, as its credit shows.
  struct Grant {
    unsigned cluster;
    unsigned lane;    ///< kNoLane unless it went to one.
    PacketType type;  ///< After trimming, if the policy has not changed since it entered.
    bool urgent;
    std::uint32_t header;
  };

  /// `machine` and `bins` must outlive this.
  Scoreboard(const Machine& machine, Bins& bins);

  /// Returns the output that the packet must take from its first crossbar.
  unsigned packet_in(Time time, unsigned port, const Packet& packet);
  void packet_out(Time time, unsigned port, const Packet& packet);
  void credit_in(Time time, unsigned port, unsigned channels);
  Grant credit_out(Time time, unsigned port, unsigned channels);
  void switch_reset(unsigned cluster);

  /// A lane has sent `packet` for the first time. If `for_good`, the far side is in step and must
  /// take it. Returns when the packet entered.
  Time crossed(Time time, unsigned cluster, unsigned lane, const Packet& packet, bool for_good);

  /// A GPU hands `packet` to its link, which marks it urgent or not from now on.
  void sent(Time time, const Packet& packet) { sent_at_[key(packet)] = time; }

  /// A requester got an error for the request that it sent to `responder` at `sent`.
  void failed(Time time, unsigned requester, unsigned responder, unsigned tag, Time sent);

  void require_empty(Time time) const;
  void require_credits_back(Time time) const;
  void expect(ExpectedCounters& counters) const;

  [[nodiscard]] bool busy() const { return records_.size() > free_.size() + 1; }
  [[nodiscard]] std::uint64_t delivered() const { return delivered_; }

 private:
  using Id = std::uint32_t;
  static constexpr Id kNobody = 0;

  struct Record {
    Packet packet;
    Time entered = 0;
    Time granted = kFarAhead;
    std::uint64_t serial = 0;  ///< 0 while the record is free.
    std::uint8_t cluster = 0;
    std::uint8_t output = 0;  ///< Of the first crossbar.
    std::uint8_t last_cluster = 0;
    std::uint8_t last_output = 0;  ///< Of the last.
    bool crossed = false;
    bool may_be_lost = false;
  };

  struct Port {
    std::array<sim::Ring<Id>, wire::kNumChannels> input;
    std::array<unsigned, wire::kNumChannels> owed{};  ///< Credits that the GPU has not returned.
  };

  /// What one crossbar output has been given since its switch's reset.
  struct Output {
    std::uint64_t packets = 0;
    std::uint64_t flit_hops = 0;
    std::uint64_t words = 0;
    std::uint64_t urgent = 0;
    std::uint64_t trimmable = 0;
    std::uint64_t trimmed = 0;
    std::uint64_t flagged_reads = 0;
    std::uint64_t untrimmed = 0;
    bool restarting = false;  ///< A lane whose far switch was reset, until a newer packet arrives.
  };

  static std::size_t key(unsigned requester, unsigned tag, bool response) {
    return (((std::size_t{requester} * 2) + (response ? 1 : 0)) * wire::kNumTags) + tag;
  }
  static std::size_t key(const Packet& packet) {
    const bool response = packet.is_response();
    return key(response ? packet.destination() : packet.source(), packet.tag(), response);
  }

  [[nodiscard]] bool is_lane(unsigned output) const {
    return output >= shape_.ports_per_switch() && output < drop_sink_;
  }
  Output& output(unsigned cluster, unsigned index) {
    return outputs_[(cluster * (drop_sink_ + 1)) + index];
  }
  unsigned route(unsigned cluster, const Packet& packet, bool from_trunk);
  void count(unsigned cluster, unsigned index, const Packet& packet);
  Id find(Time time, const Packet& packet, const char* where, unsigned number) const;
  void check_marking(Time time, unsigned cluster, const Packet& packet) const;
  void check_contents(Time time, const Record& record, const Packet& seen) const;
  void check_order(Time time, const Record& record, const Packet& seen);
  void cover(const Record& record, const Packet& seen);
  void retire(Id id);

  const Machine& machine_;
  const sim::Shape& shape_;
  Bins& bins_;
  unsigned gpus_;
  unsigned drop_sink_;
  unsigned order_classes_;
  std::array<unsigned, wire::kTypes.size()> flits_{};
  std::vector<Record> records_;
  std::vector<Id> free_;
  std::vector<Id> by_key_;
  std::vector<Time> sent_at_;
  std::vector<std::uint64_t> last_in_order_;  ///< The newest serial delivered, by ordering class.
  std::vector<std::uint64_t> last_of_pair_;   ///< The same, by source and destination.
  std::vector<Port> ports_;
  std::vector<Output> outputs_;
  std::uint64_t entered_ = 0;
  std::uint64_t delivered_ = 0;
  bool was_reset_ = false;
};

}  // namespace weft::testbench::verify
