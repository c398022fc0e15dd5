#include "weft/gpu_model/access_log.h"

#include <fmt/core.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <iterator>

#include "weft/system/error.h"

namespace weft::sim {
namespace {

constexpr std::size_t kFlushBytes = 1U << 16U;

[[noreturn]] void fail() {
  throw RunError(
      fmt::format("cannot record the run's accesses: {}; set TMPDIR to a folder with room",
                  std::strerror(errno)));
}

/// Empty for those that only wait.
std::string_view name_of(Access::Kind kind) {
  switch (kind) {
    case Access::Kind::kRead:
      return "read";
    case Access::Kind::kFreshRead:
      return "fresh_read";
    case Access::Kind::kAtomic:
      return "atomic";
    case Access::Kind::kWrite:
      return "write";
    case Access::Kind::kSignal:
      return "signal";
    default:
      return {};
  }
}

}  // namespace

std::unique_ptr<AccessLog> AccessLog::open(const std::string& path, const Clock& clock) {
  return path.empty() ? nullptr : std::make_unique<AccessLog>(path, clock);
}

AccessLog::AccessLog(const std::string& path, const Clock& clock)
    : clock_(clock), file_(std::fopen(path.c_str(), "we"), std::fclose) {
  if (!file_) fail();
}

void AccessLog::add(unsigned gpu, unsigned unit, const Access& access) {
  const std::string_view op = name_of(access.kind);
  if (op.empty()) return;
  for (ByteMask bytes = access.bytes; bytes != 0;) {
    const unsigned first = std::countr_zero(bytes);
    const unsigned count = std::countr_one(bytes >> first);
    add_row(gpu, op, access.line + first, count, std::to_string(unit),
            AddressSpace::gpu_of_virtual(access.line));
    bytes &= ~byte_range(first, count);
  }
}

void AccessLog::add_refresh(unsigned gpu, unsigned unit) {
  add_row(gpu, "refresh", 0, 0, std::to_string(unit), gpu);
}

void AccessLog::add(const wire::Packet& request) {
  const auto row = [&](std::string_view op, unsigned first, unsigned bytes) {
    add_row(request.source(), op, request.address() + first, bytes, "port", request.destination());
  };
  switch (request.type()) {
    case wire::PacketType::kReadRequest:
      return request.trim() ? row("read", request.sector() * kSectorBytes, kSectorBytes)
                            : row("read", 0, kLineBytes);
    case wire::PacketType::kWriteRequest:
      return row("write", 0, kLineBytes);
    case wire::PacketType::kPartialWrite:
      // One row is one packet, so it spans any gaps in the mask.
      return row("write", 0, std::bit_width(request.byte_mask()));
    case wire::PacketType::kAtomicRequest:
      return row("atomic", 0, request.wide() ? 8 : 4);
    case wire::PacketType::kSignal:
      return row("signal", 0, 8);
    case wire::PacketType::kWalkRequest:
      return row("walk", 0, 8);
    default:  // Invalidations come from the machine, not from the work.
      return;
  }
}

void AccessLog::add_row(unsigned gpu, std::string_view op, std::uint64_t address, unsigned bytes,
                        std::string_view unit, unsigned owner) {
  fmt::format_to(std::back_inserter(rows_), "{},{},{:#x},{},{},{},{}\n", gpu, op, address, bytes,
                 clock_.now(), unit, owner);
  if (rows_.size() >= kFlushBytes) flush();
}

void AccessLog::flush() {
  if (std::fwrite(rows_.data(), 1, rows_.size(), file_.get()) != rows_.size()) fail();
  rows_.clear();
}

void AccessLog::finish() {
  flush();
  if (std::fflush(file_.get()) != 0) fail();
}

}  // namespace weft::sim
