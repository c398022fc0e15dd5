#include "checks.h"

#include <fmt/core.h>

#include "weft/runtime/names.h"
#include "weft/system/error.h"

namespace weft::collectives {
namespace {

template <class... Arguments>
[[noreturn]] void refuse(Pe& pe, const Call& call, fmt::format_string<Arguments...> text,
                         Arguments&&... arguments) {
  throw InputError(fmt::format("{} on PE {} {}", name_of(call.collective), pe.rank(),
                               fmt::format(text, std::forward<Arguments>(arguments)...)));
}

template <class Enum>
bool is_named(Enum value, std::span<const std::string_view> names) {
  return static_cast<std::size_t>(value) < names.size();
}

void check_buffer(Pe& pe, const Call& call, const char* name, Buffer buffer, std::uint64_t bytes) {
  if (buffer.address == 0) refuse(pe, call, "has no {}", name);
  if (buffer.address % size_of(call.type) != 0) {
    refuse(pe, call, "has a {} that is not aligned to its {} elements", name, name_of(call.type));
  }
  if (buffer.is_symmetric) pe.check(Symmetric<std::byte>(buffer.address), bytes);
}

}  // namespace

void check_call(Pe& pe, const Call& call, int rank, int size) {
  if (!is_named(call.collective, kCollectiveNames) || !is_named(call.type, kDataTypeNames) ||
      !is_named(call.reduction, kReductionNames) || !is_named(call.algorithm, kAlgorithmNames)) {
    throw InputError("a call names a collective, type, operator or algorithm that does not exist");
  }
  if (rank < 0) refuse(pe, call, "uses a communicator of which it is no member");
  if (device::has_root(call.collective) && (call.root < 0 || call.root >= size)) {
    refuse(pe, call, "names root {}, but the ranks are 0 to {}", call.root, size - 1);
  }
  if (device::reduces(call.collective) && call.reduction >= Reduction::kAnd &&
      !is_integer(call.type)) {
    refuse(pe, call, "cannot take {} of {}; it is for integers", name_of(call.reduction),
           name_of(call.type));
  }
  constexpr std::uint64_t kMostBytes = std::uint64_t{1} << (device::CallSummary::kCountBits - 1);
  if (call.count > kMostBytes / size_of(call.type) / static_cast<unsigned>(size)) {
    refuse(pe, call, "has a count of {}, which no memory holds", call.count);
  }
  if (call.count == 0) return;

  const std::uint64_t part = call.count * size_of(call.type);
  const std::uint64_t to_bytes =
      device::destination_has_parts(call.collective) ? part * size : part;
  const std::uint64_t from_bytes = device::source_has_parts(call.collective) ? part * size : part;
  check_buffer(pe, call, "destination", call.destination, to_bytes);
  if (call.collective == Collective::kBroadcast && rank != call.root) return;
  check_buffer(pe, call, "source", call.source, from_bytes);

  const std::uint64_t to = call.destination.address;
  const std::uint64_t from = call.source.address;
  // In place, the smaller buffer is the caller's own part of the larger.
  const bool is_in_place = to + (to_bytes > from_bytes ? part * rank : 0) ==
                           from + (from_bytes > to_bytes ? part * rank : 0);
  if (!is_in_place && to < from + from_bytes && from < to + to_bytes) {
    refuse(pe, call, "has buffers that overlap, but are not in place");
  }
}

}  // namespace weft::collectives
