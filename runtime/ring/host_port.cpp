#include "host_port.h"

#include <fmt/core.h>

#include "weft/device/host_words.h"
#include "weft/system/error.h"

namespace weft::ring::detail {
namespace {

constexpr unsigned kPairs = sizeof(Slot) / 16;

}  // namespace

HostPort::HostPort(const Wiring& wiring, const RingMemory& memory, int pe)
    : wiring_(wiring), pe_(pe), depth_(wiring.options().depth) {
  std::byte* const start = memory.host().get();
  for (const auto& [edge, place] : wiring.rings()) {
    if (edge.from != kHost && edge.to != kHost) continue;
    const Address peer = edge.from == kHost ? edge.to : edge.from;
    if (wiring.find(peer)->pe != pe) continue;
    const End end{reinterpret_cast<std::uint64_t>(start + place.ring),
                  reinterpret_cast<std::uint64_t*>(start + place.credit), peer, place.pair_stride};
    if (edge.from == kHost) {
      outputs_.emplace(std::pair(peer, edge.priority), end);
    } else {
      inputs_[static_cast<unsigned>(edge.priority)].ends.push_back(end);
    }
  }
}

bool HostPort::try_send(Address actor, Message message, Priority priority, std::uint64_t now_ns) {
  const auto found = outputs_.find({actor, priority});
  if (found == outputs_.end()) {
    if (const Wiring::Actor* const far = wiring_.find(actor); far != nullptr && far->pe != pe_) {
      throw InputError(
          fmt::format("the host of PE {} cannot send to {}, which is on PE {}; let that host send, "
                      "or an actor of this PE",
                      pe_, wiring_.describe(actor), far->pe));
    }
    throw InputError(
        fmt::format("the host of PE {} has no ring of {} priority to {}; connect() "
                    "kHost to an actor of that PE",
                    pe_, name_of(priority), wiring_.describe(actor)));
  }
  End& end = found->second;
  if (end.count - end.credited >= depth_) {
    end.credited = static_cast<std::uint32_t>(acquire(*end.credit));
    if (end.count - end.credited >= depth_) return false;
  }
  message.clock = clock_.tick(now_ns);
  const Slot slot = seal(message, lap_of(end.count, depth_));
  for (unsigned i = 0; i < kPairs; ++i)
    device::store_words_at(end.pair(i, depth_), &slot.at[2 * i], 2);
  ++end.count;
  ++sent_;
  return true;
}

std::optional<Message> HostPort::take(Priority priority, std::uint64_t now_ns) {
  Inputs& inputs = inputs_[static_cast<unsigned>(priority)];
  for (std::size_t turn = 0; turn < inputs.ends.size(); ++turn) {
    End& end = inputs.ends[inputs.next];
    if (++inputs.next == inputs.ends.size()) inputs.next = 0;
    Slot slot;
    for (unsigned i = 0; i < kPairs; ++i)
      device::load_words_at(end.pair(i, depth_), &slot.at[2 * i], 2);
    if (!is_whole(slot, lap_of(end.count, depth_))) continue;
    release(*end.credit, ++end.count);
    ++taken_;
    const Message message = open(slot, end.peer, priority);
    clock_.receive(message.clock, now_ns);
    return message;
  }
  return std::nullopt;
}

std::optional<Message> HostPort::try_receive(std::uint64_t now_ns) {
  for (const Priority priority : {Priority::kHigh, Priority::kNormal}) {
    if (auto& kept = inputs_[static_cast<unsigned>(priority)].kept; !kept.empty()) {
      const Message message = kept.front();
      kept.pop_front();
      return message;
    }
    if (const auto message = take(priority, now_ns)) return message;
  }
  return std::nullopt;
}

void HostPort::make_room(std::uint64_t now_ns) {
  for (const Priority priority : {Priority::kHigh, Priority::kNormal}) {
    Inputs& inputs = inputs_[static_cast<unsigned>(priority)];
    // No more than the rings hold, since actors may fill them as fast as this empties them.
    for (std::size_t left = inputs.ends.size() * depth_; left > 0; --left) {
      const auto message = take(priority, now_ns);
      if (!message) break;
      inputs.kept.push_back(*message);
    }
  }
}

}  // namespace weft::ring::detail
