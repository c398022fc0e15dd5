#include "weft/gpu_model/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

#include "weft/gpu_model/port.h"
#include "weft/system/error.h"

namespace weft::sim {
namespace {

using wire::Operation;
using wire::PacketType;

template <typename Word>
Word combine(Operation operation, Word old, Word operand, Word compare) {
  using Signed = std::make_signed_t<Word>;
  switch (operation) {
    case Operation::kAdd:
      return old + operand;
    case Operation::kAnd:
      return old & operand;
    case Operation::kOr:
      return old | operand;
    case Operation::kXor:
      return old ^ operand;
    case Operation::kSwap:
      return operand;
    case Operation::kCompareSwap:
      return old == compare ? operand : old;
    case Operation::kMin:
      return std::min<Signed>(old, operand);
    case Operation::kMax:
      return std::max<Signed>(old, operand);
    case Operation::kMinUnsigned:
      return std::min(old, operand);
    case Operation::kMaxUnsigned:
      return std::max(old, operand);
  }
  return old;
}

}  // namespace

Memory::Memory(Context& context, unsigned gpu)
    : context_(context),
      gpu_(gpu),
      heap_(context.space.heap(gpu)),
      timing_(context.system, context.counters, context.arena) {}

std::uint64_t Memory::word(std::uint64_t offset) const {
  std::uint64_t value = 0;
  std::memcpy(&value, heap_ + offset, sizeof value);
  return value;
}

void Memory::write(std::uint64_t offset, const void* data, std::size_t bytes) {
  if (backing_ != nullptr) {
    backing_->write(AddressSpace::virtual_address(gpu_, offset),
                    {static_cast<const std::byte*>(data), bytes});
    return;
  }
  std::memcpy(heap_ + offset, data, bytes);
  if (watched()) notify(offset, bytes);
}

std::uint64_t Memory::update(std::uint64_t offset, const Update& update) {
  std::uint64_t old = 0;
  read(offset, &old, update.bytes);
  const std::uint64_t value =
      update.bytes == sizeof(std::uint64_t)
          ? combine<std::uint64_t>(update.operation, old, update.operand, update.compare)
          : combine<std::uint32_t>(update.operation, old, update.operand, update.compare);
  if (value != old) write(offset, &value, update.bytes);
  return old;
}

void Memory::notify(std::uint64_t offset, std::size_t bytes) {
  auto entry = watchers_.lower_bound(offset - offset % sizeof(std::uint64_t));
  while (entry != watchers_.end() && entry->first < offset + bytes) {
    const std::uint64_t value = word(entry->first);
    for (Fifo<Watcher> asleep = std::exchange(entry->second, {}); !asleep.empty();) {
      Watcher& watcher = asleep.pop();
      if (!watcher.sees(value)) entry->second.push(watcher);
    }
    entry = entry->second.empty() ? watchers_.erase(entry) : std::next(entry);
  }
}

void Memory::refuse(const wire::Packet& request, const char* reason) const {
  throw RunError(fmt::format("GPU {} received a corrupted {} for address {:#x}: {}", gpu_,
                             describe(request), request.address(), reason));
}

std::uint64_t Memory::checked_offset(const wire::Packet& request, unsigned bytes) const {
  const std::byte* const data = context_.space.data(gpu_, request.address());
  if (data == nullptr) refuse(request, "the address is not in its heap");
  if (request.address() % bytes != 0) refuse(request, "the address is not aligned");
  return data - heap_;
}

std::uint64_t Memory::serve_update(const wire::Packet& request, unsigned bytes) {
  if (request.operation() > Operation::kMaxUnsigned) refuse(request, "there is no such operation");
  std::array<std::uint64_t, 2> operands{};
  std::memcpy(operands.data(), request.payload().data(), request.payload().size());
  return update(checked_offset(request, bytes),
                {request.operation(), bytes, operands[0], operands[1]});
}

void Memory::serve(const wire::Packet& request) {
  // The first of the L2's cycles passes here, while the host fetches what the request touches.
  __builtin_prefetch(context_.space.data(gpu_, request.address()));
  timing_.prefetch(request.address());
  wire::Packet& packet = packets_.take();
  packet = request;
  context_.wheel.at<&Memory::carry_out>(context_.wheel.now() + 1, *this, packet);
}

void Memory::carry_out(wire::Packet& packet) {
  const wire::Packet request = packet;
  if (request.destination() != gpu_) refuse(request, "it is for another GPU");
  if (request.source() == gpu_ || request.source() >= context_.system.gpus()) {
    refuse(request, "its source is no other GPU");
  }
  packet = wire::make_response(request);
  std::byte* const result = packet.payload().data();
  bool reads = true;
  switch (request.type()) {
    case PacketType::kReadRequest: {
      const std::uint64_t line = checked_offset(request, kLineBytes);
      if (request.trim() && context_.system.gpu.fill == Fill::kSector) {
        packet.set_type(PacketType::kTrimmedResponse);
        read(line + std::uint64_t{request.sector()} * kSectorBytes, result, kSectorBytes);
      } else {
        read(line, result, kLineBytes);
      }
      break;
    }
    case PacketType::kInvalidate:
      // It is synthetic, so it takes the L2's time and touches nothing.
      context_.wheel.at<&Memory::respond>(
          context_.wheel.now() - 1 + context_.system.gpu.l2.latency_cycles, *this, packet);
      return;
    case PacketType::kWriteRequest:
      write(checked_offset(request, kLineBytes), request.payload().data(), kLineBytes);
      reads = false;
      break;
    case PacketType::kPartialWrite: {
      const std::uint64_t offset = checked_offset(request, kSectorBytes);
      std::array<std::byte, kSectorBytes> sector{};
      read(offset, sector.data(), kSectorBytes);
      copy_masked(sector.data(), request.payload().data(), request.byte_mask());
      write(offset, sector.data(), kSectorBytes);
      reads = false;
      break;
    }
    case PacketType::kSignal:
      serve_update(request, sizeof(std::uint64_t));
      break;
    case PacketType::kAtomicRequest: {
      const std::uint64_t old = serve_update(request, request.wide() ? 8 : 4);
      std::memcpy(result, &old, sizeof old);
      break;
    }
    case PacketType::kWalkRequest: {
      const std::uint64_t* const entry = context_.space.entry(gpu_, request.address());
      if (entry == nullptr) refuse(request, "the address is not in its page tables");
      std::memcpy(result, entry, sizeof *entry);
      break;
    }
    default:
      refuse(request, "that is no request");
  }
  const Cycle arrival = context_.wheel.now() - 1;
  const Cycle done =
      reads ? timing_.read(arrival, request.address()) : timing_.write(arrival, request.address());
  context_.wheel.at<&Memory::respond>(done, *this, packet);
}

void Memory::respond(wire::Packet& response) {
  context_.fabric.send(response);
  packets_.give_back(response);
}

}  // namespace weft::sim
