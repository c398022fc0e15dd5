#include "weft/gpu_model/port.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "weft/system/error.h"

namespace weft::sim {

using wire::PacketType;

namespace {

std::string name(PacketType type) {
  const std::string_view known = wire::info(type).name;
  return known.empty() ? fmt::format("packet of type {}", static_cast<unsigned>(type))
                       : std::string(known);
}

}  // namespace

std::string describe(const wire::Packet& packet) {
  return fmt::format("{} from GPU {} to GPU {} with tag {}", name(packet.type()), packet.source(),
                     packet.destination(), packet.tag());
}

Port::Port(Context& context, unsigned gpu)
    : context_(context),
      gpu_(gpu),
      tags_for_walks_(context.system.gpu.walkers),
      mix_(context.system.coherence.invalidate_percent) {
  std::iota(free_tags_.begin(), free_tags_.end(), 0);
}

void Port::submit(const wire::Packet& packet, const Reply& reply) {
  if (packet.type() == PacketType::kWalkRequest ||
      (waiting_.empty() && free_count_ > tags_for_walks_)) {
    send(packet, reply);
  } else {
    waiting_.push_back({packet, reply});
  }
}

void Port::invalidate_after(const wire::Packet& request) {
  const auto answered = [](void* context, void* /*item*/, const wire::Packet& /*response*/) {
    static_cast<Context*>(context)->invalidation_answered();
  };
  context_.invalidation_sent();
  submit(wire::make_request(PacketType::kInvalidate, gpu_, request.destination(), 0,
                            request.address() / kLineBytes * kLineBytes),
         {answered, &context_, nullptr});
}

void Port::send(wire::Packet packet, const Reply& reply) {
  const std::uint16_t tag = free_tags_[first_free_];
  first_free_ = (first_free_ + 1) % kTags;
  --free_count_;
  packet.set_tag(tag);
  sent_[tag] = {.reply = reply,
                .address = packet.address(),
                .type = packet.type(),
                .destination = static_cast<std::uint8_t>(packet.destination()),
                .sector = static_cast<std::uint8_t>(packet.sector()),
                .trim = packet.trim()};
  context_.fabric.send(packet);
}

bool Port::answers(const wire::Packet& response, const Sent& sent) {
  if (response.source() != sent.destination) return false;
  switch (response.type()) {
    case PacketType::kReadResponse:
      return sent.type == PacketType::kReadRequest;
    case PacketType::kTrimmedResponse:
      return sent.type == PacketType::kReadRequest && sent.trim && response.sector() == sent.sector;
    case PacketType::kWriteResponse:
      return sent.type == PacketType::kWriteRequest || sent.type == PacketType::kPartialWrite ||
             sent.type == PacketType::kSignal;
    case PacketType::kAtomicResponse:
      return sent.type == PacketType::kAtomicRequest;
    case PacketType::kWalkResponse:
      return sent.type == PacketType::kWalkRequest;
    case PacketType::kInvalidateResponse:
      return sent.type == PacketType::kInvalidate;
    default:
      return false;
  }
}

std::string Port::describe_request(const Sent& sent) {
  return fmt::format("{} to GPU {} for address {:#x}", name(sent.type), sent.destination,
                     sent.address);
}

void Port::receive(const wire::Packet& response) {
  Sent& sent = sent_[response.tag()];
  if (sent.reply.call == nullptr) {
    throw RunError(fmt::format("GPU {} received a {}, but has no request with that tag", gpu_,
                               describe(response)));
  }
  if (response.error() || !answers(response, sent)) {
    throw RunError(fmt::format("GPU {} received a {}, which {} its {}", gpu_, describe(response),
                               response.error() ? "reports an error for" : "does not answer",
                               describe_request(sent)));
  }
  const Reply reply = std::exchange(sent.reply, {});
  free_tags_[(first_free_ + free_count_++) % kTags] = static_cast<std::uint16_t>(response.tag());
  if (!waiting_.empty() && free_count_ > tags_for_walks_) {
    send(waiting_.front().packet, waiting_.front().reply);
    waiting_.pop_front();
  }
  reply.call(reply.owner, reply.item, response);
}

std::string Port::describe_unanswered() const {
  const auto* const sent =
      std::ranges::find_if(sent_, [](const Sent& s) { return s.reply.call != nullptr; });
  if (sent == sent_.end()) return {};
  return fmt::format("GPU {} waits for the answers to {} requests, among them a {}", gpu_,
                     kTags - free_count_, describe_request(*sent));
}

}  // namespace weft::sim
