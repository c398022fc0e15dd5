#include "ring_memory.h"

#include <algorithm>

namespace weft::ring::detail {

RingMemory::RingMemory(Pe& pe, const Wiring& wiring, const Wiring::Compiled& tables)
    : pe_(pe),
      wiring_(wiring),
      part_(wiring.part(pe.rank())),
      heap_(pe.allocate<std::byte>(wiring.heap_bytes())),
      host_(pe.map_host_memory(part_.host_bytes)) {
  std::vector<std::byte> image(part_.written_bytes);
  for (const Wiring::Actor* const actor : part_.actors) {
    const Setup fixed = setup_of(*actor);
    std::memcpy(&image[Wiring::kMeetingBytes + actor->index * sizeof fixed], &fixed, sizeof fixed);
    std::vector<Link> links;
    links.reserve(actor->inputs.size() + 2 * actor->queues.size());
    for (const Edge& edge : actor->inputs) links.push_back(link_of(edge, edge.from));
    for (const Address peer : actor->queues) {
      links.push_back(link_of({actor->address, peer, Priority::kNormal}, peer));
      links.push_back(link_of({actor->address, peer, Priority::kHigh}, peer));
    }
    std::byte* const first = &image[actor->checkpoints + 16 + sizeof(Progress)];
    std::ranges::copy(actor->initial,
                      std::ranges::copy(std::as_bytes(std::span(links)), first).out);
  }
  pe.copy_in(heap_, image);
  write_tables(tables, 0);
  pe.barrier();
}

Setup RingMemory::setup_of(const Wiring::Actor& actor) const {
  const ActorOptions& options = wiring_.options();
  const Topology& machine = pe_.topology();
  return {
      .checkpoints = heap_.address(actor.checkpoints),
      .log = heap_.address(actor.log),
      .routes = in_heap<std::uint32_t>(part_.routes).address(actor.index * options.route_slots),
      .subscriptions = heap_.address(part_.subscriptions),
      .orders = reinterpret_cast<std::uint64_t>(&orders(actor.index)),
      .report = reinterpret_cast<std::uint64_t>(&report(actor.index)),
      .heartbeat_ns = options.heartbeat_ns,
      // Fibers end with their process, but a kernel under MPS does not.
      .orphan_ns = machine.runs_cuda ? static_cast<std::uint64_t>(machine.wait_limit_us * 1000) : 0,
      .route_slots = options.route_slots,
      .route_stride = static_cast<std::uint32_t>(part_.actors.size() * options.route_slots),
      .subscription_slots = options.subscription_slots,
      .depth = options.depth,
      .checkpoint_interval = options.checkpoint_interval,
      .checkpoint_bytes = static_cast<std::uint32_t>(actor.checkpoint_bytes()),
      .inputs = static_cast<std::uint16_t>(actor.inputs.size()),
      .high_inputs = static_cast<std::uint16_t>(
          std::ranges::count(actor.inputs, Priority::kHigh, &Edge::priority)),
      .queues = static_cast<std::uint16_t>(actor.queues.size()),
      .address = actor.address};
}

Link RingMemory::link_of(const Edge& edge, Address peer) const {
  Link link{};
  link.peer = peer;
  link.pe = Link::kResolved;
  const auto found = wiring_.rings().find(edge);
  if (found == wiring_.rings().end()) {
    link.credited = 1U << 31U;  // It looks full, so that only a send that must wait asks further.
    return link;
  }
  const std::uint64_t start =
      peer == kHost ? reinterpret_cast<std::uint64_t>(host_.get()) : heap_.address();
  link.ring = start + found->second.ring;
  link.credit = start + found->second.credit;
  link.pair_stride = found->second.pair_stride;
  if (peer != kHost) link.pe = static_cast<std::int16_t>(wiring_.find(peer)->pe);
  return link;
}

void RingMemory::write_tables(const Wiring::Compiled& tables, std::uint32_t generation) {
  const std::size_t copy = generation % 2;
  pe_.copy_in(in_heap<std::uint32_t>(part_.routes) + copy * tables.routes.size(), tables.routes);
  pe_.copy_in(in_heap<Subscription>(part_.subscriptions) + copy * tables.subscriptions.size(),
              tables.subscriptions);
}

void RingMemory::read_state(const Wiring::Actor& actor, std::span<std::byte> object) {
  const std::uint64_t copy = pe_.copy_out(in_heap<std::uint64_t>(actor.checkpoints), 1)[0];
  const std::uint64_t start = actor.checkpoints + 16 + copy * actor.checkpoint_bytes();
  std::ranges::copy(pe_.copy_out(heap_ + (start + actor.own_state_offset()), object.size()),
                    object.begin());
}

}  // namespace weft::ring::detail
