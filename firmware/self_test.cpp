#include "weft/firmware/self_test.h"

#include "accesses.h"

namespace weft::firmware {
namespace {

using Unit = Fault::Unit;

constexpr std::uint32_t kAllTypes = ((1U << wire::kNumTypes) - 1) << 1U;
constexpr std::uint32_t kPacketsEach = 1000;
constexpr std::uint32_t kNoLimit = ~0U;
constexpr std::uint32_t kUnmapped = 0x7fc;

Policy every_mechanism(Board& board) { return Policy::with(board.shape().mechanisms); }

bool has_logged(Board& board, Status status) {
  for (const Fault& fault : board.log().first()) {
    if (fault.status == status) return true;
  }
  return false;
}

/// Requires the log to hold `status`, and forgets all that the test has caused.
Status expect_logged(Board& board, Status status) {
  const bool was_logged = has_logged(board, status);
  board.log().clear();
  return was_logged ? Status::kOk : Status::kFaultUnnoticed;
}

/// The first word in which the packet that the checker kept differs from `sent`, or else from the
/// pattern. No fault if there is none.
Fault diagnose(Board& board, unsigned port, const wire::Packet* sent = nullptr) {
  wire::Packet found;
  std::span<std::uint32_t> words(found.words);
  if (const Status status = board.tester(port).take(words); status != Status::kOk) return {status};
  wire::Packet expected = sent != nullptr ? *sent : Tester::pattern(found.words[0]);
  expected.set_destination(port / board.shape().ports);
  for (std::uint32_t word = 0; word < expected.size_words(); ++word) {
    if (found.words[word] == expected.words[word]) continue;
    return {Status::kWrongPacket, Unit::kPort,      static_cast<std::uint8_t>(port), word,
            expected.words[word], found.words[word]};
  }
  return {};
}

/// Each port sends every type, to every GPU or to those of the other cluster.
Status start_traffic(Board& board, std::uint32_t limit, bool remote_only = false) {
  const std::uint32_t cluster = (1U << board.shape().gpus) - 1;
  const std::uint32_t everyone = cluster << board.shape().gpus | cluster;
  for (unsigned port = 0; port < board.ports(); ++port) {
    const std::uint32_t near = port < board.shape().first_lane() ? cluster : everyone & ~cluster;
    WEFT_TRY(board.tester(port).set_mode(Tester::Mode::kCheck));
    WEFT_TRY(
        board.tester(port).generate(kAllTypes, remote_only ? everyone & ~near : everyone, limit));
  }
  return board.run_testers(true);
}

/// Waits until nothing more arrives, and sums the testers' counts. Fails on a wrong packet.
Status settle(Board& board, Tester::Counts& sum) {
  sum = {};
  for (std::uint32_t before = kNoLimit; sum.received != before;) {
    before = sum.received;
    sum = {};
    WEFT_TRY(board.pause());
    for (unsigned port = 0; port < board.ports(); ++port) {
      Tester::Counts counts;
      WEFT_TRY(board.tester(port).read_counts(counts));
      if (counts.wrong != 0) {
        WEFT_TRY(board.log().note(diagnose(board, port)));
        return board.log().note(
            {Status::kWrongPacket, Unit::kPort, static_cast<std::uint8_t>(port)});
      }
      sum.sent += counts.sent;
      sum.received += counts.received;
    }
    // A packet that is repeated for ever must not keep this waiting.
    if (sum.received > sum.sent && sum.received - sum.sent > kPacketsEach * board.ports()) break;
  }
  return Status::kOk;
}

Status sum_counter(Board& board, unsigned output, regs::Counter counter, std::uint32_t& sum) {
  for (unsigned cluster = 0; cluster < Board::kSwitches; ++cluster) {
    std::uint64_t value = 0;
    WEFT_TRY(board.supervisor(cluster).driver().read_counter(output, counter, value));
    sum += static_cast<std::uint32_t>(value);
  }
  return Status::kOk;
}

Status require_equal(Board& board, Status status, std::uint32_t expected, std::uint32_t found) {
  return found == expected
             ? Status::kOk
             : board.log().note({.status = status, .expected = expected, .found = found});
}

/// Fails with what the supervisors have to report, if anything.
Status require_no_news(Board& board) {
  const Status status = board.wait_for_trunk();
  return board.log().count() != 0 ? board.log().first()[0].status : status;
}

/// Sends a fixed number of packets from each port, and accounts for every one.
Status pass_traffic(Board& board, const Policy& policy, bool remote_only) {
  WEFT_TRY(board.boot(policy));
  WEFT_TRY(start_traffic(board, kPacketsEach, remote_only));
  Tester::Counts sum;
  WEFT_TRY(settle(board, sum));
  WEFT_TRY(require_no_news(board));
  WEFT_TRY(
      require_equal(board, Status::kPacketsMissing, kPacketsEach * board.ports(), sum.received));
  std::uint32_t counted = 0;
  for (unsigned port = 0; port < board.shape().first_lane(); ++port) {
    WEFT_TRY(sum_counter(board, port, regs::Counter::kPackets, counted));
  }
  return require_equal(board, Status::kWrongCount, sum.received, counted);
}

Status test_registers(Board& board) {
  WEFT_TRY(board.take_over());
  for (const std::uint32_t page :
       {0U, Page::of_switch(0), Page::of_port(0), Page::of_port(board.ports())}) {
    std::uint32_t value = 0;
    const Status status = board.bus().read(page + kUnmapped, value);
    if (status == Status::kBusError) continue;
    return board.log().note({.status = status == Status::kOk ? Status::kErrorNotReported : status,
                             .where = page + kUnmapped,
                             .found = value});
  }
  return Status::kOk;
}

Status test_clocks(Board& board) {
  std::uint32_t cycles = 0;
  return board.measure_trunk_clock(cycles);
}

Status test_loopback(Board& board) { return board.boot({}, /*loopback=*/true); }

Status test_trunk(Board& board) {
  WEFT_TRY(board.boot({}));
  return require_no_news(board);
}

Status test_checkers(Board& board) {
  for (unsigned port = 0; port < board.ports(); ++port) {
    const unsigned gpu = port / board.shape().ports;
    const unsigned word = 1 + (port % (wire::kMaxWords - 1));
    wire::Packet packet = Tester::pattern(
        wire::make_request(wire::PacketType::kWriteRequest, gpu, gpu, port, 0).words[0]);
    packet.words[word] ^= 1U << (port % 32);
    std::span<const std::uint32_t> words(packet.words);
    Tester tester = board.tester(port);
    Tester::Counts counts;
    WEFT_TRY(tester.set_mode(Tester::Mode::kCheck));
    WEFT_TRY(tester.play(words));
    WEFT_TRY(board.run_testers(true));
    WEFT_TRY(board.pause());
    WEFT_TRY(tester.read_counts(counts));
    const auto number = static_cast<std::uint8_t>(port);
    if (counts.received != 1)
      return board.log().note(
          {Status::kPacketsMissing, Unit::kPort, number, 0, 1, counts.received});
    if (counts.wrong != 1) return board.log().note({Status::kFaultUnnoticed, Unit::kPort, number});
    WEFT_TRY(board.log().note(diagnose(board, port, &packet)));
  }
  return Status::kOk;
}

Status test_baseline(Board& board) { return pass_traffic(board, {}, /*remote_only=*/false); }

Status test_mechanisms(Board& board) {
  Policy policy = every_mechanism(board);
  policy.pack = false;  // It would take the place of stitching. The next step turns it on.
  WEFT_TRY(pass_traffic(board, policy, /*remote_only=*/true));
  struct Sign {
    bool is_on;
    regs::Counter counter;
  };
  for (const Sign sign :
       {Sign{policy.stitch, regs::Counter::kStitched}, Sign{policy.trim, regs::Counter::kTrimmed},
        Sign{policy.sequence, regs::Counter::kUrgent}}) {
    std::uint32_t count = 0;
    WEFT_TRY(sum_counter(board, board.shape().first_lane(), sign.counter, count));
    if (sign.is_on && count == 0) {
      return board.log().note(
          {.status = Status::kMechanismIdle, .where = static_cast<std::uint32_t>(sign.counter)});
    }
  }
  return Status::kOk;
}

Status test_changes(Board& board) {
  WEFT_TRY(board.boot({}));
  WEFT_TRY(start_traffic(board, kNoLimit));
  Supervisor& first = board.supervisor(0);
  const unsigned far_gpu = board.shape().gpus;
  WEFT_TRY(first.set_policy(every_mechanism(board)));
  WEFT_TRY(first.set_route(far_gpu, kNoLink));
  WEFT_TRY(board.pause());
  WEFT_TRY(first.set_route(far_gpu, board.shape().usual_link(0, far_gpu)));
  WEFT_TRY(board.wait_for_trunk());
  WEFT_TRY(expect_logged(board, Status::kPacketDropped));

  WEFT_TRY(board.supervisor(1).set_policy(every_mechanism(board)));
  WEFT_TRY(board.cut_trunk(true));
  WEFT_TRY(board.wait_for_trunk(/*up=*/false));
  WEFT_TRY(first.set_policy({}));
  WEFT_TRY(board.cut_trunk(false));
  WEFT_TRY(board.wait_for_trunk());
  WEFT_TRY(expect_logged(board, Status::kTrunkDown));

  WEFT_TRY(board.run_testers(false));
  Tester::Counts sum;
  WEFT_TRY(settle(board, sum));
  WEFT_TRY(sum_counter(board, board.shape().drop_sink(), regs::Counter::kPackets, sum.received));
  return require_equal(board, Status::kPacketsMissing, sum.sent, sum.received);
}

Status test_recovery(Board& board) {
  WEFT_TRY(board.boot(every_mechanism(board)));
  WEFT_TRY(board.reset(0b10));
  WEFT_TRY(board.wait_for_trunk());
  WEFT_TRY(board.wait_for_trunk());  // So that the first switch has been asked since.
  if (!has_logged(board, Status::kSwitchWasReset)) board.log().clear();
  WEFT_TRY(expect_logged(board, Status::kPeerWasReset));
  WEFT_TRY(start_traffic(board, kPacketsEach));
  Tester::Counts sum;
  WEFT_TRY(settle(board, sum));
  return require_equal(board, Status::kPacketsMissing, kPacketsEach * board.ports(), sum.received);
}

}  // namespace

Status SelfTestStep::run(Board& board) const {
  board.log().clear();
  const Status status = test(board);
  if (board.log().count() == 0) board.log().note({.status = status});
  return status;
}

const std::array<SelfTestStep, 9> kSelfTest{{
    {"registers", "identities, versions, every data bit, and errors for unmapped addresses",
     test_registers},
    {"clocks", "both clocks run", test_clocks},
    {"loopback", "each lane hears itself through its clock crossings", test_loopback},
    {"trunk", "the switches hear each other without errors", test_trunk},
    {"checkers", "each port's checker finds a planted wrong bit", test_checkers},
    {"baseline", "every type reaches every GPU unchanged, and is counted", test_baseline},
    {"mechanisms", "the same across the trunk, with crafting", test_mechanisms},
    {"changes", "under load, a new policy, a closed route and a cut trunk lose nothing",
     test_changes},
    {"recovery", "a switch that was reset is booted again and carries traffic", test_recovery},
}};

}  // namespace weft::firmware
