#pragma once
#include <cstdint>

#include "weft/device/ring/words.h"

namespace weft::ring {

inline constexpr unsigned kMostTaskPriority = 1000;
inline constexpr unsigned kTaskArgumentBytes = 40;
inline constexpr std::size_t kMostTaskDataBytes = std::size_t{1} << 20U;

/// Bytes in the heap of the PE that makes a task. They are not copied, so they must last.
struct TaskData {
  TaskData() = default;
  template <class T>
  WEFT_HOST_DEVICE TaskData(Symmetric<T> array, std::size_t count)
      : address(array.address()), bytes(Symmetric<T>::bytes_of(count)) {}

  std::uint64_t address = 0;
  std::size_t bytes = 0;
};

/// Whether a task was taken, or why not.
enum class Spawn : std::uint8_t { kQueued, kNoRoom, kDataTooLarge, kPriorityTooHigh };

struct alignas(16) Task {
  template <class T>
  [[nodiscard]] WEFT_HOST_DEVICE T as() const {
    return detail::value_of<T>(arguments);
  }

  /// Its TaskData, wherever that is. Read it with load_fresh(), or copy() it.
  template <class T>
  [[nodiscard]] WEFT_DEVICE Global<T> data() const {
    const auto [pe, offset] = device::RemoteAddress::unpack(data_place);
    return Symmetric<T>(device::layer::heap_address(offset)).on(pe, data_bytes / sizeof(T));
  }

  detail::Words<kTaskArgumentBytes / 8> arguments;
  std::uint64_t clock;       ///< The Clock of the worker or host that made it.
  std::uint64_t data_place;  ///< As a RemoteAddress.
  std::uint32_t data_bytes;
  std::uint16_t priority;
  std::uint16_t origin;  ///< The number of that worker in the job.
};
static_assert(sizeof(Task) == 64);

namespace detail {

WEFT_HOST_DEVICE Spawn check_task(unsigned priority, const TaskData& data) {
  if (priority > kMostTaskPriority) return Spawn::kPriorityTooHigh;
  return data.bytes > kMostTaskDataBytes ? Spawn::kDataTooLarge : Spawn::kQueued;
}

/// Task::data_place. `heap` is the address of the first byte of the heap of `pe`.
WEFT_HOST_DEVICE std::uint64_t place_of(const TaskData& data, std::uint64_t heap, int pe) {
  return device::RemoteAddress{pe, data.bytes == 0 ? 0 : data.address - heap}.pack();
}

}  // namespace detail
}  // namespace weft::ring
