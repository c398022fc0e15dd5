#include "weft/firmware/tester.h"

#include "accesses.h"
#include "weft/regs/tester.h"

namespace weft::firmware {
namespace {

namespace map = regs::tester;

constexpr std::uint32_t kRingAddress = 0x800;
constexpr std::uint32_t kRingWords = 512;

/// Calls `move(address, part)` for the one or two parts of `words`, which start at `count` in a
/// ring.
template <typename Word>
Status around_ring(std::uint32_t count, std::span<Word> words, auto move) {
  const std::uint32_t place = count % kRingWords;
  const std::size_t first = words.size() < kRingWords - place ? words.size() : kRingWords - place;
  WEFT_TRY(move(kRingAddress + (kRegisterBytes * place), words.first(first)));
  return move(kRingAddress, words.subspan(first));
}

}  // namespace

Status Tester::set_mode(Mode mode) {
  return page_.write(map::mode::kAddress, static_cast<std::uint32_t>(mode));
}

Status Tester::generate(std::uint32_t types, std::uint32_t gpus, std::uint32_t limit) {
  Accesses bus(page_);
  bus.write(map::limit::kAddress, limit);
  bus.write(map::traffic::kAddress,
            map::traffic::kTypes.make(types) | map::traffic::kDestinations.make(gpus));
  return bus.status();
}

Status Tester::read_counts(Counts& counts) {
  static_assert(map::wrong::kAddress == map::sent::kAddress + (2 * kRegisterBytes));
  std::array<std::uint32_t, 3> words{};
  WEFT_TRY(page_.read_block(map::sent::kAddress, words));
  counts = {words[0], words[1], words[2]};
  return Status::kOk;
}

Status Tester::play(std::span<const std::uint32_t>& words) {
  std::array<std::uint32_t, 2> sides{};
  WEFT_TRY(page_.read_block(map::host_side::kAddress, sides));
  const std::uint32_t written = map::host_side::kWritten.get(sides[0]);
  const std::uint32_t waiting =
      (written - map::port_side::kPlayed.get(sides[1])) % (2 * kRingWords);
  const std::size_t room = waiting < kRingWords ? kRingWords - waiting : 0;
  const auto part = words.first(words.size() < room ? words.size() : room);
  if (part.empty()) return Status::kOk;
  WEFT_TRY(around_ring(written, part, [this](std::uint32_t address, auto some) {
    return page_.write_block(address, some);
  }));
  WEFT_TRY(page_.write(map::host_side::kAddress,
                       map::host_side::kWritten.with(sides[0], written + part.size())));
  words = words.subspan(part.size());
  return Status::kOk;
}

Status Tester::take(std::span<std::uint32_t>& words) {
  std::array<std::uint32_t, 2> sides{};
  WEFT_TRY(page_.read_block(map::host_side::kAddress, sides));
  const std::uint32_t taken = map::host_side::kTaken.get(sides[0]);
  const std::uint32_t waiting =
      (map::port_side::kCaptured.get(sides[1]) - taken) % (2 * kRingWords);
  if (waiting > kRingWords) return Status::kWrongCount;
  words = words.first(words.size() < waiting ? words.size() : waiting);
  if (words.empty()) return Status::kOk;
  WEFT_TRY(around_ring(taken, words, [this](std::uint32_t address, auto some) {
    return page_.read_block(address, some);
  }));
  return page_.write(map::host_side::kAddress,
                     map::host_side::kTaken.with(sides[0], taken + words.size()));
}

wire::Packet Tester::pattern(std::uint32_t header) {
  wire::Packet packet;
  packet.words[0] = header;
  const std::uint32_t tag = packet.tag();
  const std::uint32_t seed = tag << 20U | (~tag & 0xfffU) << 8U | ((tag & 0xffU) ^ packet.source());
  const bool is_trimmed = packet.type() == wire::PacketType::kTrimmedResponse;
  const unsigned skipped = is_trimmed ? packet.sector() * wire::kSectorBytes / 4 : 0;
  for (unsigned n = 1; n < packet.size_words(); ++n)
    packet.words[n] = seed ^ ((n + skipped) * 0x9e37'79b9U);
  return packet;
}

}  // namespace weft::firmware
