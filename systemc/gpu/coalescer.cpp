#include "weft/gpu_model/coalescer.h"

#include <algorithm>
#include <cstring>

namespace weft::sim {
namespace {

using Kind = Access::Kind;

/// Calls `visit(line, first byte in the line, bytes, bytes before)` for each line of a range.
template <typename Visit>
void for_each_line(std::uint64_t address, std::size_t bytes, Visit visit) {
  for (std::size_t done = 0; done < bytes;) {
    const unsigned first = (address + done) % kLineBytes;
    const auto count =
        static_cast<unsigned>(std::min<std::size_t>(kLineBytes - first, bytes - done));
    visit(address + done - first, first, count, done);
    done += count;
  }
}

std::uint64_t key_of(Kind kind, std::uint64_t line) { return line + static_cast<unsigned>(kind); }

}  // namespace

void Coalescer::begin(MemoryUnit& unit) {
  unit_ = &unit;
  accesses_.clear();
  keys_.clear();
  results_.clear();
  cycles_ = kStepCycles;
}

Access& Coalescer::add(Kind kind, std::uint64_t line) {
  Access& access = unit_->new_access(kind, line);
  accesses_.push_back(&access);
  keys_.push_back(key_of(kind, line));
  return access;
}

Access& Coalescer::merge(Kind kind, std::uint64_t line) {
  const std::uint64_t key = key_of(kind, line);
  const std::size_t oldest = keys_.size() - std::min(keys_.size(), kMergeWindow);
  for (std::size_t i = keys_.size(); i > oldest; --i) {
    if (keys_[i - 1] == key) return *accesses_[i - 1];
  }
  return add(kind, line);
}

void Coalescer::read(std::uint64_t address, void* result, std::size_t bytes, Kind kind) {
  const bool local = unit_->is_local(address);
  if (local) unit_->memory().read(AddressSpace::offset_of_virtual(address), result, bytes);
  for_each_line(
      address, bytes, [&](std::uint64_t line, unsigned first, unsigned count, std::size_t done) {
        Access& access = merge(kind, line);
        access.bytes |= byte_range(first, count);
        if (!local)
          results_.push_back({static_cast<std::byte*>(result) + done, &access.data[first], count});
      });
}

void Coalescer::write(std::uint64_t address, const void* data, std::size_t bytes) {
  const bool local = unit_->is_local(address);
  if (local) unit_->memory().write(AddressSpace::offset_of_virtual(address), data, bytes);
  for_each_line(
      address, bytes, [&](std::uint64_t line, unsigned first, unsigned count, std::size_t done) {
        Access& access = merge(Kind::kWrite, line);
        access.bytes |= byte_range(first, count);
        if (!local)
          std::memcpy(&access.data[first], static_cast<const std::byte*>(data) + done, count);
      });
}

Access& Coalescer::add_update(Kind kind, std::uint64_t address, const Update& update) {
  const unsigned first = address % kLineBytes;
  Access& access = add(kind, address - first);
  access.bytes = byte_range(first, update.bytes);
  access.operation = update.operation;
  const std::array<std::uint64_t, 2> payload{update.operand, update.compare};
  std::memcpy(access.data.data(), payload.data(), sizeof payload);
  return access;
}

void Coalescer::atomic(std::uint64_t address, const Update& update, std::uint64_t& old) {
  Access& access = add_update(Kind::kAtomic, address, update);
  if (access.remote) {
    results_.push_back({&old, access.data.data(), sizeof old});
  } else {
    old = unit_->memory().update(AddressSpace::offset_of_virtual(address), update);
  }
}

void Coalescer::signal(std::uint64_t address, const Update& update) {
  if (!add_update(Kind::kSignal, address, update).remote) {
    unit_->memory().update(AddressSpace::offset_of_virtual(address), update);
  }
}

void Coalescer::fence(Kind kind) { merge(kind, AddressSpace::virtual_address(0, 0)); }

void Coalescer::delay(Cycle cycles) { cycles_ = std::max(cycles_, cycles); }

void Coalescer::issue() {
  for (Access* const access : accesses_) {
    access->client = this;
    unit_->issue(*access);
  }
  posts_ = std::erase_if(accesses_, [](const Access* access) { return access->posted(); }) != 0;
  unfinished_ = accesses_.size() + 1;
  EventWheel& wheel = unit_->context().wheel;
  wheel.at<&Coalescer::elapsed>(std::max(wheel.now(), unit_->busy_until()) + cycles_, *this,
                                *unit_);
}

void Coalescer::completed() {
  if (--unfinished_ != 0) return;
  // All at once, so that the host's cache misses overlap.
  for (const Result& result : results_) {
    __builtin_prefetch(result.from);
    __builtin_prefetch(result.to);
  }
  for (const Result& result : results_) std::memcpy(result.to, result.from, result.bytes);
  for (Access* const access : accesses_) unit_->give_back(*access);
  if (posts_ && unit_->posted_full()) {
    unit_->stall(*this);
  } else {
    finished();
  }
}

}  // namespace weft::sim
