#include "gpu_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "weft/device/host_words.h"

namespace weft::flow {
namespace {

/// Of words with announced signals. Each wait searches them.
constexpr std::size_t kMostAnnounced = 256;
/// Up to this many keep their place while none is on its way.
constexpr std::size_t kKeptAnnounced = 16;

/// Whether a range reaches into the aligned 8 bytes around `watched`.
bool touches(std::uint64_t offset, std::uint64_t bytes, std::uint64_t watched) {
  return (watched | 7U) >= offset && (watched & ~std::uint64_t{7}) < offset + bytes;
}

}  // namespace

GpuMemory::GpuMemory(Timeline& timeline, unsigned cluster, std::uint64_t bytes)
    : timeline_(timeline), cluster_(cluster), mapping_(bytes) {
  heap_ = mapping_.data();
  madvise(heap_, bytes, MADV_NOHUGEPAGE);  // Or each flag would cost thousands of PEs 2 MiB each.
}

void GpuMemory::read(std::uint64_t offset, void* value, std::size_t bytes) {
  catch_up();
  std::memcpy(value, at(offset), bytes);
}

void GpuMemory::write(std::uint64_t offset, const void* value, std::size_t bytes) {
  catch_up();
  std::memcpy(at(offset), value, bytes);
  notify(offset, bytes);
}

std::uint64_t GpuMemory::apply(std::uint64_t offset, const device::Atomic& atomic) {
  std::uint64_t old = 0;
  read(offset, &old, atomic.bytes);
  const std::uint64_t word = atomic.apply(old);
  write(offset, &word, atomic.bytes);
  return old;
}

void GpuMemory::clear(std::uint64_t offset, std::uint64_t bytes) {
  catch_up();
  const auto page = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  const std::uint64_t end = offset + bytes;
  const std::uint64_t first = std::min((offset + page - 1) / page * page, end);
  const std::uint64_t last = std::max(end / page * page, first);
  std::memset(at(offset), 0, first - offset);
  std::memset(at(last), 0, end - last);
  // Whole pages go back to the host, and return as zeros if they are ever touched.
  if (last > first && madvise(at(first), last - first, MADV_DONTNEED) != 0) {
    std::memset(at(first), 0, last - first);
  }
  notify(offset, bytes);
}

template <class Word>
void GpuMemory::land_store(const Timeline::Event& event) {
  auto& self = *static_cast<GpuMemory*>(event.owner);
  self.write(self.offset_of(event), &event.value, sizeof(Word));
}

void GpuMemory::land_add(const Timeline::Event& event) {
  auto& self = *static_cast<GpuMemory*>(event.owner);
  self.apply(self.offset_of(event), {.operand = event.value});
}

void GpuMemory::store_at(Picoseconds time, std::uint64_t offset, const void* value,
                         unsigned bytes) {
  constexpr std::array kLandings = {&land_store<std::uint8_t>, &land_store<std::uint16_t>,
                                    &land_store<std::uint32_t>, &land_store<std::uint64_t>};
  const unsigned piece = std::min(bytes, 8U);
  for (unsigned done = 0; done < bytes; done += piece) {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const std::byte*>(value) + done, piece);
    timeline_.at(time, {kLandings[std::countr_zero(piece)], this, at(offset + done), word});
  }
}

void GpuMemory::signal_at(Picoseconds time, const device::Notice& notice) {
  timeline_.at(time, {notice.op == SignalOp::kAdd ? &land_add : &land_store<std::uint64_t>, this,
                      at(notice.address.offset), notice.value});
}

void GpuMemory::show_at(Picoseconds time, std::uint64_t offset, std::uint64_t bytes) {
  const auto is_hit = [&](std::uint64_t watched) { return touches(offset, bytes, watched); };
  if (std::ranges::none_of(watched_, is_hit)) return;
  const auto show = [](const Timeline::Event& event) {
    auto& self = *static_cast<GpuMemory*>(event.owner);
    self.notify(self.offset_of(event), event.value);
  };
  timeline_.at(time, {show, this, at(offset), bytes});
}

GpuMemory::Announced* GpuMemory::find_announced(std::uint64_t offset) {
  const auto found = std::ranges::find(announced_, offset, &Announced::offset);
  return found == announced_.end() ? nullptr : &*found;
}

bool GpuMemory::announce(Picoseconds time, const device::Notice& notice) {
  if (notice.op != SignalOp::kSet || is_exposed_) return false;
  catch_up();
  const std::uint64_t offset = notice.address.offset;
  Announced* word = find_announced(offset);
  if (word == nullptr) {
    if (announced_.size() == kMostAnnounced) return false;
    word = &announced_.emplace_back(Announced{offset, {}});
  }
  const Sight sight{notice.value, time};
  word->signals.push_back(sight);
  first_landing_ = std::min(first_landing_, time);
  for (std::size_t i = watched_.size(); i-- > 0;) {
    if (!touches(offset, sizeof sight.word, watched_[i])) continue;
    if (!sleepers_[i].foresees) {
      catch_up_at(time);
    } else if (sleepers_[i].wait.satisfied_by(sight.word)) {
      timeline_.give_turn(cluster_, end_sleep(i, sight), time);
    }
  }
  return true;
}

bool GpuMemory::expects_signal(std::uint64_t offset, std::uint64_t bytes) {
  catch_up();
  return std::ranges::any_of(announced_, [&](const Announced& word) {
    return !word.signals.empty() && touches(offset, bytes, word.offset);
  });
}

void GpuMemory::catch_up_at(Picoseconds time) {
  const auto fire = [](const Timeline::Event& event) {
    static_cast<GpuMemory*>(event.owner)->catch_up();
  };
  timeline_.at(time, {fire, this});
}

void GpuMemory::land_announced(Picoseconds until) {
  first_landing_ = kNever;
  for (Announced& word : announced_) {
    std::erase_if(word.signals, [&](const Sight& signal) {
      if (signal.time > until) {
        first_landing_ = std::min(first_landing_, signal.time);
        return false;
      }
      std::memcpy(at(word.offset), &signal.word, sizeof signal.word);
      notify(word.offset, sizeof signal.word);
      return true;
    });
  }
  if (announced_.size() > kKeptAnnounced) {
    std::erase_if(announced_, [](const Announced& word) { return word.signals.empty(); });
  }
}

std::optional<GpuMemory::Sight> GpuMemory::foresee(const device::Wait& wait, Picoseconds time) {
  Sight sight;
  if (wait.compare != Compare::kGreaterEqual || wait.bytes != sizeof sight.word || wait.is_signed) {
    return std::nullopt;
  }
  read(wait.offset, &sight.word, sizeof sight.word);
  const Announced* const word = find_announced(wait.offset);
  if (word == nullptr) return sight;
  for (const Sight& signal : word->signals) {
    if (sight.word >= wait.value && signal.time > time) break;
    if (signal.word < sight.word) return std::nullopt;
    sight = signal;
  }
  return sight;
}

GpuMemory::Sight GpuMemory::sleep(device::Thread& thread, const device::Wait& wait, bool foresees) {
  if (const Announced* word =
          foresees ? nullptr : find_announced(wait.offset & ~std::uint64_t{7})) {
    for (const Sight& signal : word->signals) catch_up_at(signal.time);
  }
  Sight sight;
  watched_.push_back(wait.offset);
  sleepers_.push_back({wait, &thread, &sight, foresees});
  timeline_.suspend(thread);
  return sight;
}

device::Thread& GpuMemory::end_sleep(std::size_t index, Sight sight) {
  device::Thread& thread = *sleepers_[index].thread;
  *sleepers_[index].sight = sight;
  sleepers_[index] = sleepers_.back();
  sleepers_.pop_back();
  watched_[index] = watched_.back();
  watched_.pop_back();
  return thread;
}

void GpuMemory::notify(std::uint64_t offset, std::uint64_t bytes) {
  for (std::size_t i = watched_.size(); i-- > 0;) {
    if (!touches(offset, bytes, watched_[i])) continue;
    const device::Wait& wait = sleepers_[i].wait;
    const std::uint64_t word = device::acquire_integer(at(wait.offset), wait.bytes);
    if (wait.satisfied_by(word)) timeline_.wake(end_sleep(i, {word}));
  }
}

std::byte* GpuMemory::expose() {
  if (!is_exposed_) land_all();
  is_exposed_ = true;
  look_soon();
  return heap_;
}

void GpuMemory::schedule_look() {
  look_is_due_ = true;
  const auto look = [](const Timeline::Event& event) {
    auto& self = *static_cast<GpuMemory*>(event.owner);
    self.look_is_due_ = false;
    self.notify(0, std::numeric_limits<std::uint64_t>::max());
  };
  timeline_.at(timeline_.now() + 1, {look, this});
}

}  // namespace weft::flow
