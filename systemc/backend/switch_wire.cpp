#include "switch_wire.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "weft/system/error.h"

namespace weft::sim {
namespace {

// Within the window, an address holds a message's number, its length, and an offset into it.
constexpr unsigned kFieldBits = 13;
constexpr unsigned kFieldEnd = 1U << kFieldBits;
static_assert(AddressSpace::kNicWindowBits == 3 * kFieldBits);

}  // namespace

SwitchWire::SwitchWire(Context& context, Gpu& gpu, unsigned index, std::function<void()> on_arrival)
    : context_(context),
      gpu_(gpu),
      index_(index),
      on_arrival_(std::move(on_arrival)),
      peers_(context.system.gpus()) {
  gpu.attach_nic(this);
}

void SwitchWire::send(int pe, nic::Bytes message) {
  Peer& peer = peers_[pe];
  const std::uint64_t start =
      AddressSpace::nic_window(pe) +
      ((std::uint64_t{peer.next_out} << kFieldBits | message.size()) << kFieldBits);
  peer.next_out = (peer.next_out + 1) % kFieldEnd;
  for (std::size_t done = 0; done < message.size();) {
    // Two partial writes take fewer flits than a line, and three take more.
    const std::size_t left = message.size() - done;
    const bool as_line = left > 2 * kSectorBytes;
    wire::Packet packet = wire::make_request(
        as_line ? wire::PacketType::kWriteRequest : wire::PacketType::kPartialWrite, index_, pe, 0,
        start + done);
    const std::size_t bytes = std::min(left, packet.payload().size());
    if (!as_line) packet.set_byte_mask(static_cast<std::uint16_t>((1U << bytes) - 1));
    std::memcpy(packet.payload().data(), &message[done], bytes);
    if (context_.log != nullptr) context_.log->add(packet);
    gpu_.port().request<&SwitchWire::acknowledged>(packet, *this, peer);
    done += bytes;
  }
}

void SwitchWire::deliver(const wire::Packet& packet) {
  const std::uint64_t address = packet.address();
  const std::size_t offset = address % kFieldEnd;
  const std::size_t length = (address >> kFieldBits) % kFieldEnd;
  Peer& peer = peers_.at(packet.source());
  Partial& partial = peer.partials[(address >> 2 * kFieldBits) % kFieldEnd];
  if (partial.arrived == 0) partial.bytes.resize(length);
  if (partial.bytes.size() != length || offset >= length || partial.arrived >= length) {
    throw RunError(fmt::format("the NIC of GPU {} received a corrupted {} for address {:#x}",
                               index_, describe(packet), address));
  }
  const std::size_t bytes = std::min(length - offset, packet.payload().size());
  std::memcpy(&partial.bytes[offset], packet.payload().data(), bytes);
  partial.arrived += bytes;
  context_.fabric.send(wire::make_response(packet));

  for (auto next = peer.partials.find(peer.next_in);
       next != peer.partials.end() && next->second.arrived == next->second.bytes.size();
       next = peer.partials.find(peer.next_in)) {
    whole_.push_back(std::move(next->second.bytes));
    peer.partials.erase(next);
    peer.next_in = (peer.next_in + 1) % kFieldEnd;
    on_arrival_();
  }
}

bool SwitchWire::receive(nic::Bytes& message) {
  if (whole_.empty()) return false;
  message = std::move(whole_.front());
  whole_.pop_front();
  return true;
}

}  // namespace weft::sim
