#pragma once
#include <cstdint>

#include "weft/gpu_model/access.h"
#include "weft/gpu_model/access_order.h"
#include "weft/gpu_model/context.h"
#include "weft/gpu_model/l1_cache.h"
#include "weft/gpu_model/memory.h"
#include "weft/gpu_model/mmu.h"
#include "weft/gpu_model/pool.h"
#include "weft/gpu_model/port.h"

namespace weft::sim {

/// One compute unit's way to memory. An access passes the order check, the L1 TLB, the L1 and a
/// miss register, and goes on to the GPU's own L2 or into the fabric.
///
/// Only a remote access carries data. A local one has been carried out by its issuer already, and
/// comes here for its timing.
class MemoryUnit {
 public:
  /// The parts of the GPU that its compute units share.
  struct Shared {
    Context& context;
    unsigned gpu;
    Memory& memory;
    Mmu& mmu;
    Port& port;
    Pool<Access>& accesses;
  };

  /// A warp that is held up because the unit has too many posted accesses in flight.
  class Stalled {
   public:
    virtual void unstall() = 0;

    Stalled* next = nullptr;

   protected:
    ~Stalled() = default;
  };

  MemoryUnit(const Shared& shared, unsigned index);
  MemoryUnit(const MemoryUnit&) = delete;
  MemoryUnit& operator=(const MemoryUnit&) = delete;

  [[nodiscard]] Context& context() const { return shared_.context; }
  [[nodiscard]] Memory& memory() const { return shared_.memory; }
  [[nodiscard]] bool is_local(std::uint64_t address) const {
    return AddressSpace::gpu_of_virtual(address) == shared_.gpu;
  }

  /// An access of no bytes yet, which must be given to issue().
  Access& new_access(Access::Kind kind, std::uint64_t line);

  /// Takes one access a cycle. The client hears of its end later, never from inside this call.
  void issue(Access& access);

  /// Takes back an access that was not posted, once it has ended and its data has been used.
  void give_back(Access& access) { shared_.accesses.give_back(access); }

  /// The cycle in which the last access so far enters the pipeline.
  [[nodiscard]] Cycle busy_until() const { return issue_free_; }

  [[nodiscard]] bool posted_full() const { return posted_count_ >= kMaxPosted; }
  /// Calls `warp.unstall()` once posted_full() has become false.
  void stall(Stalled& warp) { stalled_.push(warp); }

  /// Later reads see nothing older than this moment.
  void invalidate_l1();

  /// Starts to bring what resume_translated() will touch into the host's cache.
  void prefetch(const Access& access) const {
    l1_.prefetch(access.line);
    tlb_.prefetch(access.line >> kPageBits);
  }

  /// From the MMU: `page` is the physical address of the access's page.
  void resume_translated(Access& access, std::uint64_t page);

 private:
  static constexpr unsigned kMaxPosted = 256;
  /// One remote write at a time may be held back, so that a missing fence shows.
  static constexpr unsigned kHoldOneIn = 2;
  static constexpr unsigned kMaxHoldCycles = 512;

  void translate(Access& access);
  void look_up(Access& access);
  void fetch(Access& access);
  void fetch_following_lines(const Access& missed);
  void leave_l1(Access& access);
  void release_held(Access& access);
  void send(Access& access);
  void send_write(Access& access);
  [[nodiscard]] wire::Packet request(wire::PacketType type, std::uint64_t physical) const;
  void on_response(Access& access, const wire::Packet& response);
  void on_local_fill(Access& access);
  void free_miss_register();
  void leave_order(Access& access);
  void complete(Access& access);
  void append_posted(Access& access);
  void remove_posted(Access& access);

  Shared shared_;
  EventWheel& wheel_;
  unsigned index_;
  bool logged_read_ = false;  ///< Since the L1 was last emptied.
  Cycle issue_free_ = 0;
  unsigned free_miss_registers_;
  unsigned posted_count_ = 0;
  Fifo<Access> waiting_for_register_;
  Fifo<Stalled> stalled_;
  /// Posted accesses in flight and the fences behind them, in the order of issue.
  Access* oldest_posted_ = nullptr;
  Access* newest_posted_ = nullptr;
  Access* held_ = nullptr;
  Cycle held_until_ = 0;
  unsigned fences_ = 0;
  TagArray<std::uint64_t> tlb_;
  L1Cache l1_;
  AccessOrder order_;
};

}  // namespace weft::sim
