#include "row_player.h"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "contents.h"

namespace weft::testbench {
namespace {

using input::TraceAccess;
using sim::AddressSpace;
using sim::kLineBytes;
using sim::kSectorBytes;
using wire::PacketType;
using Op = TraceAccess::Op;

/// The physical address of the leaf entry that maps `address`.
std::uint64_t leaf_entry(AddressSpace& space, std::uint64_t address) {
  space.map(address);
  std::uint64_t table = AddressSpace::root();
  for (unsigned level = AddressSpace::kLevels - 1; level > 0; --level) {
    table = AddressSpace::target(*space.entry(AddressSpace::gpu_of_physical(table),
                                              AddressSpace::entry_address(table, address, level)));
  }
  return AddressSpace::entry_address(table, address, 0);
}

}  // namespace

RowPlayer::RowPlayer(Stage& stage, const input::Trace& trace, unsigned gpu, Pace pace,
                     std::function<void()> on_end)
    : stage_(stage),
      trace_(trace),
      gpu_(gpu),
      port_(stage.context.system.gpu.compute_units),
      paced_(pace == Pace::kCycles),
      on_end_(std::move(on_end)),
      rows_(trace.accesses.read(trace.accesses.since(0))),
      lines_in_flight_(port_ + 1) {
  stage.context.wheel.at<&RowPlayer::wake>(stage.context.wheel.now(), *this, stage);
}

bool RowPlayer::has_row() {
  while (!row_ && rows_.peek() != nullptr) {
    if (const TraceAccess& row = *rows_.take(); row.gpu == gpu_) row_ = row;
  }
  return row_.has_value();
}

unsigned RowPlayer::unit_of(const TraceAccess& row) const {
  if (row.unit == TraceAccess::kPort) return port_;
  // A page keeps to one unit, so that its rows stay in order and share an L1.
  return (trace_.has_units ? row.unit : scramble(row.address / sim::kPageBytes)) % port_;
}

void RowPlayer::wake(Stage& /*stage*/) {
  asleep_ = false;
  issue_rows();
}

void RowPlayer::issue_rows() {
  sim::EventWheel& wheel = stage_.context.wheel;
  while (has_row()) {
    const sim::Cycle due = row_->cycle - std::min(row_->cycle, trace_.first_cycle);
    if (paced_ && due > wheel.now()) {
      asleep_ = true;
      wheel.at<&RowPlayer::wake>(std::min(due, stage_.context.system.limit_cycles() + 1), *this,
                                 stage_);
      return;
    }
    const unsigned unit = unit_of(*row_);
    if (row_->op == Op::kRefresh) {
      for (unsigned each = 0; each < port_; ++each) {
        if (each == unit || !trace_.has_units) stage_.gpus[gpu_].unit(each).invalidate_l1();
      }
      row_.reset();
    } else if (lines_in_flight_[unit] <
               (unit == port_ ? wire::kNumTags : stage_.context.system.gpu.threads_per_unit)) {
      issue(unit);
    } else {
      return;
    }
  }
  if (flying_ == 0) on_end_();
}

void RowPlayer::issue(unsigned unit) {
  Flight& flight = flights_.take();
  flight.player = this;
  flight.unit = unit;
  ++flying_;
  const TraceAccess part = take_page(*row_);
  if (row_->bytes == 0) row_.reset();
  if (unit == port_) return send(flight, part);

  flight.lines = (part.address % kLineBytes + part.bytes + kLineBytes - 1) / kLineBytes;
  lines_in_flight_[unit] += flight.lines;
  flight.add(stage_, part);
  while (!row_ && rows_.peek() != nullptr && rows_.peek()->joins) flight.add(stage_, *rows_.take());
  flight.start(stage_, stage_.gpus[gpu_].unit(unit));
}

void RowPlayer::send(Flight& flight, const TraceAccess& row) {
  AddressSpace& space = stage_.context.space;
  flight.lines = 0;
  flight.address = stage_.placement.locate(row);
  if (row.op == Op::kAtomic || row.op == Op::kSignal) {
    flight.address -= flight.address % word_bytes(row);
  }
  const std::uint64_t entry_address = leaf_entry(space, flight.address);
  flight.entry = *space.entry(row.owner, entry_address);
  const std::uint64_t physical =
      AddressSpace::target(flight.entry) + flight.address % sim::kPageBytes;
  const unsigned first = physical % kLineBytes;
  wire::Packet packet = wire::make_request(PacketType::kNone, gpu_, row.owner, 0, physical);
  switch (row.op) {
    case Op::kWrite:
      return send_writes(flight, packet, row.bytes);
    case Op::kWalk:
      packet.set_type(PacketType::kWalkRequest);
      packet.set_address(entry_address);
      break;
    case Op::kAtomic:
    case Op::kSignal:
      packet.set_type(row.op == Op::kAtomic ? PacketType::kAtomicRequest : PacketType::kSignal);
      packet.set_wide(word_bytes(row) == 8);
      break;
    default:
      packet.set_type(PacketType::kReadRequest);
      packet.set_address(physical - first);
      packet.set_trim(first % kSectorBytes + row.bytes <= kSectorBytes);
      packet.set_sector(packet.trim() ? first / kSectorBytes : 0);
  }
  flight.bytes = row.op == Op::kAtomic ? word_bytes(row) : row.bytes;
  request(flight, packet);
}

void RowPlayer::send_writes(Flight& flight, wire::Packet packet, unsigned bytes) {
  const unsigned first = flight.address % kLineBytes;
  const std::uint64_t line = packet.address() - first;
  std::array<std::byte, kLineBytes> data{};
  stage_.fill_store(flight.address, std::span(data).subspan(first, bytes));
  packet.set_type(bytes == kLineBytes ? PacketType::kWriteRequest : PacketType::kPartialWrite);
  const auto size = static_cast<unsigned>(packet.payload().size());
  for (unsigned at = first - first % size; at < first + bytes; at += size) {
    packet.set_address(line + at);
    if (size == kSectorBytes) {
      packet.set_byte_mask(sim::bytes_in_sector(sim::byte_range(first, bytes), at / kSectorBytes));
    }
    std::memcpy(packet.payload().data(), &data[at], size);
    request(flight, packet);
  }
}

void RowPlayer::request(Flight& flight, const wire::Packet& packet) {
  ++flight.lines;
  ++lines_in_flight_[port_];
  if (stage_.context.log != nullptr) stage_.context.log->add(packet);
  stage_.gpus[gpu_].port().request<&RowPlayer::answered>(packet, *this, flight);
}

void RowPlayer::answered(Flight& flight, const wire::Packet& response) {
  const std::span<const std::byte> payload = response.payload();
  if (response.type() == PacketType::kWalkResponse) {
    if (std::memcmp(payload.data(), &flight.entry, sizeof flight.entry) != 0) {
      stage_.fail(fmt::format("a {} has a wrong entry", sim::describe(response)));
    }
  } else if (response.type() != PacketType::kWriteResponse) {
    const bool is_read = response.type() != PacketType::kAtomicResponse;
    stage_.check_load(flight.address,
                      payload.subspan(is_read ? flight.address % payload.size() : 0, flight.bytes));
  }
  --lines_in_flight_[port_];
  if (--flight.lines == 0) land(flight);
}

void RowPlayer::land(Flight& flight) {
  lines_in_flight_[flight.unit] -= flight.lines;
  --flying_;
  flights_.give_back(flight);
  if (!asleep_) issue_rows();
}

}  // namespace weft::testbench
