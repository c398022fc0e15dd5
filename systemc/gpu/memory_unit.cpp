#include "weft/gpu_model/memory_unit.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <utility>

namespace weft::sim {
namespace {

using Kind = Access::Kind;
using wire::PacketType;

constexpr ByteMask sector_bytes(unsigned sector) {
  return byte_range(sector * kSectorBytes, kSectorBytes);
}

/// The sector that holds all of `bytes`, if one does.
std::optional<unsigned> only_sector(ByteMask bytes) {
  const unsigned sector = std::countr_zero(bytes) / kSectorBytes;
  return (bytes & ~sector_bytes(sector)) == 0 ? std::optional(sector) : std::nullopt;
}

}  // namespace

MemoryUnit::MemoryUnit(const Shared& shared, unsigned index)
    : shared_(shared),
      wheel_(shared.context.wheel),
      index_(index),
      free_miss_registers_(shared.context.system.gpu.miss_registers),
      tlb_(shared.context.system.gpu.l1_tlb.entries, shared.context.system.gpu.l1_tlb.entries,
           shared.context.arena),
      l1_(shared.context.system.gpu.l1, shared.context.arena) {}

Access& MemoryUnit::new_access(Kind kind, std::uint64_t line) {
  order_.prefetch(line);
  shared_.mmu.prefetch(line);
  Access& access = shared_.accesses.take();
  access.line = line;
  access.bytes = 0;
  access.kind = kind;
  access.unit = this;
  access.remote = !is_local(line);
  access.ordered = false;
  access.refetch = false;
  return access;
}

void MemoryUnit::invalidate_l1() {
  l1_.invalidate_all();
  if (std::exchange(logged_read_, false)) context().log->add_refresh(shared_.gpu, index_);
}

void MemoryUnit::issue(Access& access) {
  if (context().log != nullptr) [[unlikely]] {
    context().log->add(shared_.gpu, index_, access);
    logged_read_ = logged_read_ || access.kind == Kind::kRead;
  }
  issue_free_ = std::max(issue_free_ + 1, wheel_.now());
  access.ready = issue_free_ + context().system.gpu.l1_tlb.latency_cycles;
  if (access.kind == Kind::kFence || access.kind == Kind::kDrain) {
    if (oldest_posted_ == nullptr) {
      wheel_.at<&MemoryUnit::complete>(access.ready, *this, access);
      return;
    }
    append_posted(access);
    if (access.kind == Kind::kFence && held_ != nullptr) send(*std::exchange(held_, nullptr));
    return;
  }
  if (access.posted()) append_posted(access);
  access.ordered = access.remote || access.kind == Kind::kRead;
  if (!access.ordered || order_.add(access)) translate(access);
}

void MemoryUnit::translate(Access& access) {
  if (const std::uint64_t* const page = tlb_.find(access.line >> kPageBits)) {
    ++context().counters.l1_tlb.hits;
    access.physical = *page + access.line % kPageBytes;
    look_up(access);
  } else {
    ++context().counters.l1_tlb.misses;
    shared_.mmu.translate(access);
  }
}

void MemoryUnit::resume_translated(Access& access, std::uint64_t page) {
  tlb_.put(access.line >> kPageBits, page);
  access.physical = page + access.line % kPageBytes;
  access.ready = std::max(access.ready, wheel_.now());
  look_up(access);
}

void MemoryUnit::look_up(Access& access) {
  access.ready = std::max(access.ready + context().system.gpu.l1.latency_cycles, wheel_.now());
  if (access.kind != Kind::kRead) {
    if (access.remote && access.kind == Kind::kWrite) {
      l1_.write(access.line, access.bytes, access.data.data());
    } else if (access.remote) {
      l1_.invalidate(access.line);
    }
    leave_l1(access);
  } else if (const L1Cache::Found found = l1_.read(access.line, access.bytes);
             found.data != nullptr) {
    ++context().counters.l1.hits;
    if (found.prefetched) ++context().counters.prefetch_hits;
    if (access.remote) std::memcpy(access.data.data(), found.data, kLineBytes);
    leave_order(access);
    wheel_.at<&MemoryUnit::complete>(access.ready, *this, access);
  } else {
    ++context().counters.l1.misses;
    access.refetch = found.other_sectors;
    if (access.refetch) ++context().counters.refetches;
    if (free_miss_registers_ == 0) {
      waiting_for_register_.push(access);
    } else {
      --free_miss_registers_;
      fetch(access);
      if (context().system.gpu.prefetch_lines != 0) fetch_following_lines(access);
    }
  }
}

void MemoryUnit::fetch(Access& access) {
  access.l1_epoch = l1_.epoch();
  access.ready = std::max(access.ready, wheel_.now());
  if (access.remote) {
    wheel_.at<&MemoryUnit::send>(access.ready, *this, access);
    return;
  }
  // From here on, a local read's bytes are those that it fills.
  const std::optional<unsigned> sector = context().system.gpu.fill == Fill::kSector
                                             ? only_sector(AccessOrder::wanted_with(access))
                                             : std::nullopt;
  access.bytes = sector ? sector_bytes(*sector) : kWholeLine;
  wheel_.at<&MemoryUnit::on_local_fill>(memory().timing().read(access.ready, access.physical),
                                        *this, access);
}

// A prefetch is a read that no thread waits for. It takes its place in the order and its epoch as
// any read does, so it can bring nothing that a thread's own read could not have.
void MemoryUnit::fetch_following_lines(const Access& missed) {
  for (unsigned i = 1; i <= context().system.gpu.prefetch_lines; ++i) {
    const std::uint64_t ahead = std::uint64_t{i} * kLineBytes;
    const std::uint64_t line = missed.line + ahead;
    if (line % kPageBytes == 0 || free_miss_registers_ == 0) return;
    if (l1_.holds(line) || order_.has(line)) continue;
    Access& access = new_access(Kind::kRead, line);
    access.bytes = kWholeLine;
    access.client = nullptr;
    access.physical = missed.physical + ahead;
    access.ready = missed.ready;
    access.ordered = order_.add(access);
    ++context().counters.prefetches;
    --free_miss_registers_;
    fetch(access);
  }
}

void MemoryUnit::leave_l1(Access& access) {
  if (!access.remote) {
    MemoryTiming& timing = memory().timing();
    const Cycle done = access.kind == Kind::kWrite ? timing.write(access.ready, access.physical)
                                                   : timing.read(access.ready, access.physical);
    wheel_.at<&MemoryUnit::complete>(done, *this, access);
  } else if (access.kind == Kind::kWrite && held_ == nullptr && fences_ == 0 &&
             context().random(kHoldOneIn) == 0) {
    held_ = &access;
    held_until_ = access.ready + context().random(kMaxHoldCycles);
    wheel_.at<&MemoryUnit::release_held>(held_until_, *this, access);
  } else {
    wheel_.at<&MemoryUnit::send>(access.ready, *this, access);
  }
}

void MemoryUnit::release_held(Access& access) {
  // A fence may have sent it early, and the object may be held again as another write.
  if (held_ == &access && wheel_.now() >= held_until_) send(*std::exchange(held_, nullptr));
}

wire::Packet MemoryUnit::request(PacketType type, std::uint64_t physical) const {
  return wire::make_request(type, shared_.gpu, AddressSpace::gpu_of_physical(physical), 0,
                            physical);
}

void MemoryUnit::send(Access& access) {
  if (access.kind == Kind::kWrite) {
    send_write(access);
    return;
  }
  wire::Packet packet;
  if (access.kind == Kind::kRead || access.kind == Kind::kFreshRead) {
    packet = request(PacketType::kReadRequest, access.physical);
    packet.set_refetch(access.refetch);
    const ByteMask wanted =
        access.kind == Kind::kRead ? AccessOrder::wanted_with(access) : access.bytes;
    if (const std::optional<unsigned> sector = only_sector(wanted)) {
      packet.set_trim(true);
      packet.set_sector(*sector);
    }
  } else {
    packet = request(access.posted() ? PacketType::kSignal : PacketType::kAtomicRequest,
                     access.physical + std::countr_zero(access.bytes));
    packet.set_operation(access.operation);
    packet.set_wide(std::popcount(access.bytes) == sizeof(std::uint64_t));
    std::memcpy(packet.payload().data(), access.data.data(), packet.payload().size());
  }
  access.unanswered = 1;
  shared_.port.request<&MemoryUnit::on_response>(packet, *this, access);
}

void MemoryUnit::send_write(Access& access) {
  if (access.bytes == kWholeLine) {
    wire::Packet packet = request(PacketType::kWriteRequest, access.physical);
    std::memcpy(packet.payload().data(), access.data.data(), kLineBytes);
    access.unanswered = 1;
    shared_.port.request<&MemoryUnit::on_response>(packet, *this, access);
    return;
  }
  access.unanswered = 0;
  for (unsigned sector = 0; sector < kSectorsPerLine; ++sector) {
    const std::uint16_t mask = bytes_in_sector(access.bytes, sector);
    if (mask == 0) continue;
    const unsigned first = sector * kSectorBytes;
    wire::Packet packet = request(PacketType::kPartialWrite, access.physical + first);
    packet.set_byte_mask(mask);
    copy_masked(packet.payload().data(), &access.data[first], mask);
    ++access.unanswered;
    shared_.port.request<&MemoryUnit::on_response>(packet, *this, access);
  }
}

void MemoryUnit::on_response(Access& access, const wire::Packet& response) {
  __builtin_prefetch(&access.l1_epoch);
  const bool trimmed = response.type() == PacketType::kTrimmedResponse;
  const unsigned first = trimmed ? response.sector() * kSectorBytes : 0;
  const std::span<const std::byte> payload = response.payload();
  std::memcpy(&access.data[first], payload.data(), payload.size());
  if (access.kind == Kind::kRead) {
    if (access.l1_epoch == l1_.epoch()) {
      std::byte* const line =
          l1_.fill(access.line, byte_range(first, payload.size()), access.client == nullptr);
      std::memcpy(line + first, payload.data(), payload.size());
    }
    free_miss_register();
  }
  if (--access.unanswered == 0) complete(access);
}

void MemoryUnit::on_local_fill(Access& access) {
  if (access.l1_epoch == l1_.epoch()) l1_.fill(access.line, access.bytes, access.client == nullptr);
  free_miss_register();
  complete(access);
}

void MemoryUnit::free_miss_register() {
  if (waiting_for_register_.empty()) {
    ++free_miss_registers_;
  } else {
    fetch(waiting_for_register_.pop());
  }
}

void MemoryUnit::leave_order(Access& access) {
  access.ordered = false;
  order_.remove(access, [&](Access& released) {
    released.physical = access.physical;
    wheel_.at<&MemoryUnit::look_up>(wheel_.now(), *this, released);
  });
}

void MemoryUnit::complete(Access& access) {
  if (access.ordered) leave_order(access);
  if (access.posted()) {
    remove_posted(access);
    give_back(access);
  } else if (access.client == nullptr) {
    give_back(access);
  } else {
    access.client->completed();
  }
}

void MemoryUnit::append_posted(Access& access) {
  access.older_posted = std::exchange(newest_posted_, &access);
  access.newer_posted = nullptr;
  (access.older_posted != nullptr ? access.older_posted->newer_posted : oldest_posted_) = &access;
  if (access.posted()) ++posted_count_;
  if (access.kind == Kind::kFence) ++fences_;
}

void MemoryUnit::remove_posted(Access& access) {
  const auto unlink = [this](const Access& item) {
    (item.older_posted != nullptr ? item.older_posted->newer_posted : oldest_posted_) =
        item.newer_posted;
    (item.newer_posted != nullptr ? item.newer_posted->older_posted : newest_posted_) =
        item.older_posted;
  };
  unlink(access);
  --posted_count_;
  while (oldest_posted_ != nullptr && !oldest_posted_->posted()) {
    Access& fence = *oldest_posted_;
    unlink(fence);
    if (fence.kind == Kind::kFence) --fences_;
    wheel_.at<&MemoryUnit::complete>(fence.ready, *this, fence);
  }
  while (!posted_full() && !stalled_.empty()) stalled_.pop().unstall();
}

}  // namespace weft::sim
