#pragma once
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "dice.h"
#include "scoreboard.h"
#include "weft/sim/fabric.h"

namespace weft::testbench::verify {

/// What one GPU sends for a while.
struct Mix {
  std::vector<PacketType> types;       ///< Each request is one of these, to one of those.
  std::vector<unsigned> destinations;  ///< If empty, the GPU only answers.
  unsigned outstanding = 1;            ///< At most kMostOutstanding.
  unsigned burst = 1;                  ///< Requests sent at once.
  unsigned gap_cycles = 0;             ///< Up to this many pass between bursts.
  unsigned service_cycles = 0;         ///< And before an answer; at most kLongestService.
  unsigned trim_in_four = 2;
  unsigned refetch_in_four = 2;
  unsigned tag_mask = wire::kNumTags - 1;
  std::optional<std::uint64_t> address{};  ///< Of every request; otherwise any.
  std::uint64_t free_address_bits = 0;     ///< Those that may differ from `address`.

  static constexpr unsigned kMostOutstanding = 224;
  static constexpr unsigned kLongestService = 63;
  static constexpr unsigned kOneLane = 0xff0;  ///< A tag mask, which also keeps to one port.
};

/// A mix for each GPU.
struct Phase {
  std::vector<Mix> mixes;
  sim::Cycle cycles = sim::kNever;
};

/// The GPUs of a test. They send requests with random contents, answer each other's, and check that
/// every request gets one answer.
class Stimulus final : private sim::Clocked, private sim::Endpoint {
 public:
  struct Limits {
    sim::Cycle cycles = sim::kNever;
    std::uint64_t requests = ~std::uint64_t{0};
  };

  /// All references must outlive this.
  Stimulus(const Machine& machine, sim::Clock& clock, sim::Fabric& fabric, Scoreboard& scoreboard,
           std::uint64_t seed);

  /// Sends one phase after another, once the clock runs, until it reaches either limit.
  void start(std::function<Phase()> next_phase, Limits limits);

  /// A header of this type and these addresses, with every other bit random.
  Packet random_packet(PacketType type, unsigned source, unsigned destination, unsigned tag);

  void require_answered() const;

  [[nodiscard]] bool busy() const { return requests_left_ != 0 || unanswered_ != 0; }
  [[nodiscard]] std::uint64_t failed_requests() const { return failed_; }

  /// From sending to delivery, of the response that arrived last.
  [[nodiscard]] sim::Cycle response_latency() const { return response_latency_; }
  [[nodiscard]] sim::Cycle last_answer_at() const { return last_answer_at_; }

 private:
  enum class Stage : std::uint8_t { kFree, kAsked, kInService, kAnswered };

  struct Transaction {
    Stage stage = Stage::kFree;
    std::uint32_t header = 0;
    sim::Cycle sent = 0;
    sim::Cycle answered = 0;
  };

  struct Gpu {
    std::vector<Transaction> by_tag = std::vector<Transaction>(wire::kNumTags);
    unsigned unanswered = 0;
    sim::Cycle next_burst = 0;
  };

  void tick(sim::Cycle now) override;
  void deliver(const Packet& packet) override;
  void send(const Packet& packet);
  void ask(unsigned source, const Mix& mix);
  void answer(const Packet& request);
  void take_answer(const Packet& response);
  [[nodiscard]] Time now() const { return static_cast<Time>(clock_.now()); }

  sim::Clock& clock_;
  sim::Fabric& fabric_;
  Scoreboard& scoreboard_;
  Dice dice_;
  bool has_resets_;
  std::vector<Gpu> gpus_;
  std::function<Phase()> next_phase_;
  Phase phase_;
  sim::Cycle phase_left_ = 0;
  sim::Cycle cycles_left_ = 0;
  std::uint64_t requests_left_ = 0;
  std::array<std::vector<std::uint32_t>, Mix::kLongestService + 1> due_;  ///< Headers, by cycle.
  std::uint64_t in_service_ = 0;
  std::uint64_t unanswered_ = 0;
  std::uint64_t failed_ = 0;
  sim::Cycle response_latency_ = 0;
  sim::Cycle last_answer_at_ = 0;
};

}  // namespace weft::testbench::verify
