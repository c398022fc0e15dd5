#pragma once
// Makes the barriers that kernels wait in, and starts kernels that wait for each other.
#include <functional>
#include <vector>

#include "weft/device/ring/barrier.h"
#include "weft/runtime/pe.h"
#include "weft/system/error.h"

namespace weft::ring {

namespace detail {
[[gnu::visibility("default")]] void check_parties(Pe& pe, Reach where, unsigned parties);
}  // namespace detail

/// Collective. For kGpu each PE gets a barrier of its own; for kJob, `parties` counts all PEs'.
/// If any PE's count cannot be used, all throw InputError.
template <Reach Where>
  requires(Where != Reach::kBlock)
[[nodiscard]] Barrier<Where> make_barrier(Pe& pe, unsigned parties) {
  detail::check_parties(pe, Where, parties);
  return {pe.allocate<std::uint64_t>(1).address(), parties};
}

/// Kernels of one PE that must all be resident at once. Each gets a stream of its own.
class [[gnu::visibility("default")]] Together {
 public:
  explicit Together(Pe& pe) : pe_(pe) {}
  Together(const Together&) = delete;
  Together& operator=(const Together&) = delete;

  template <class... Parameters>
  void add(void (*kernel)(Parameters...), const Launch& how,
           std::type_identity_t<Parameters>... arguments) {
    members_.push_back({how, pe_.largest_collective_grid(kernel, how),
                        [=](Pe& pe, const Launch& now) { pe.launch(kernel, now, arguments...); }});
  }

  /// Waits for the PE's own stream and starts them all. Throws InputError, and starts none, unless
  /// they are sure to fit.
  void start();
  /// Returns once all have ended and their writes have landed. They can then be started again.
  void wait();

 private:
  struct Member {
    Launch how;
    unsigned most_blocks;
    std::function<void(Pe&, const Launch&)> launch;
  };

  Pe& pe_;
  std::vector<Member> members_;
  std::vector<Stream> streams_;
};

}  // namespace weft::ring
