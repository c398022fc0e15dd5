#include "weft/board/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>

#include "weft/board/explain.h"
#include "weft/system/error.h"

namespace weft::testbench::board {
namespace {

using firmware::Tester;
using Span = std::span<const std::uint32_t>;

constexpr std::uint64_t kMostWords = 1U << 28U;
constexpr unsigned kIdleRounds = 3;

wire::Packet with_header(std::uint32_t header) {
  wire::Packet packet;
  packet.words[0] = header;
  return packet;
}

std::string name_of(const wire::Packet& packet) {
  return fmt::format(
      "the {} from GPU {} to GPU {} with tag {}",
      packet.size_words() == 0 ? "packet of no known type" : wire::info(packet.type()).name,
      packet.source(), packet.destination(), packet.tag());
}

/// What one port has still to give.
class Expected {
 public:
  Expected(unsigned port, Span words, bool adapts) : port_(port), adapts_(adapts) {
    while (!words.empty()) {
      const wire::Packet packet = with_header(words[0]);
      flows_[flow_of(packet)].push_back(words.first(packet.size_words()));
      words = words.subspan(packet.size_words());
    }
  }

  /// Returns how many packets these words complete.
  unsigned match(Span words) {
    unsigned packets = 0;
    for (const std::uint32_t word : words) {
      arriving_.words.at(arrived_words_++) = word;
      if (arrived_words_ < arriving_.size_words()) continue;
      compare();
      arrived_words_ = 0;
      ++packets;
    }
    return packets;
  }

  void require_all() const {
    for (const auto& [flow, packets] : flows_) {
      if (!packets.empty()) fail(with_header(packets.front()[0]), "never came out");
    }
  }

 private:
  using Flow = std::tuple<wire::PacketType, unsigned, bool>;

  static Flow flow_of(const wire::Packet& packet) {
    return {packet.type(), packet.source(), packet.urgent()};
  }

  [[noreturn]] void fail(const wire::Packet& packet, const std::string& what) const {
    throw RunError(fmt::format("port {}: {} {}", port_, name_of(packet), what));
  }

  void compare() {
    std::deque<Span>& flow = flows_[flow_of(arriving_)];
    if (flow.empty()) fail(arriving_, "came out of the board, but not of rtl");
    const Span expected = flow.front();
    flow.pop_front();
    // Which reads `adapt` leaves whole depends on their timing.
    if (adapts_ && arriving_.type() == wire::PacketType::kReadRequest)
      arriving_.set_trim(with_header(expected[0]).trim());
    const auto [wanted, found] = std::ranges::mismatch(expected, arriving_.words);
    if (wanted == expected.end()) return;
    fail(with_header(expected[0]), fmt::format("has {:#010x} in word {}, and on rtl {:#010x}",
                                               *found, wanted - expected.begin(), *wanted));
  }

  unsigned port_;
  bool adapts_;
  std::map<Flow, std::deque<Span>> flows_;
  wire::Packet arriving_;
  unsigned arrived_words_ = 0;
};

}  // namespace

void Traffic::entered(unsigned port, Span words) {
  words_in += words.size();
  if (words_in > kMostWords)
    throw InputError("the run sends over 1 GiB of packets; choose a smaller --size");
  in.at(port).insert(in[port].end(), words.begin(), words.end());
  ++packets;
}

void Traffic::left(unsigned port, Span words) {
  out.at(port).insert(out[port].end(), words.begin(), words.end());
}

void replay(firmware::Board& board, const firmware::Policy& policy, const Traffic& traffic,
            const std::function<void(std::uint64_t)>& progress) {
  const auto check = [&](firmware::Status status) { require(status, board.log()); };
  std::vector<Span> unsent(traffic.in.begin(), traffic.in.end());
  std::vector<Expected> expected;
  for (unsigned port = 0; port < board.ports(); ++port) {
    expected.emplace_back(port, traffic.out.at(port), policy.adapt);
    check(board.tester(port).set_mode(Tester::Mode::kCapture));
  }

  // The bus is far slower than the ports. So the rings are filled while the players stand still,
  // and then all send at once, which makes packets meet.
  std::uint64_t matched = 0;
  std::array<std::uint32_t, 512> buffer{};
  for (unsigned idle_rounds = 0; idle_rounds < kIdleRounds;) {
    std::size_t moved = 0;
    check(board.run_testers(false));
    for (unsigned port = 0; port < board.ports(); ++port) {
      const std::size_t before = unsent[port].size();
      if (before != 0) check(board.tester(port).play(unsent[port]));
      moved += before - unsent[port].size();
    }
    check(board.run_testers(true));
    check(board.pause());
    for (unsigned port = 0; port < board.ports(); ++port) {
      std::span<std::uint32_t> words(buffer);
      check(board.tester(port).take(words));
      matched += expected[port].match(words);
      moved += words.size();
    }
    idle_rounds = moved == 0 ? idle_rounds + 1 : 0;
    progress(matched);
  }
  for (const Expected& port : expected) port.require_all();
}

}  // namespace weft::testbench::board
