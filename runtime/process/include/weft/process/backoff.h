#pragma once
#include <algorithm>
#include <chrono>
#include <thread>

namespace weft::process {

using WallClock = std::chrono::steady_clock;

inline double wall_clock_us() {
  return std::chrono::duration<double, std::micro>(WallClock::now().time_since_epoch()).count();
}

/// Paces a polling loop. It first yields, then sleeps for a small share of the time it has waited,
/// so a short wait stays short and a long one leaves the core to other PEs.
class Backoff {
 public:
  [[nodiscard]] WallClock::duration waited() const { return WallClock::now() - start_; }

  void relax() const { relax_after(waited()); }

  static void relax_after(WallClock::duration so_far) {
    using std::chrono_literals::operator""us;
    if (so_far < 1000us) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<WallClock::duration>(so_far / 64, 1000us));
    }
  }

 private:
  WallClock::time_point start_ = WallClock::now();
};

}  // namespace weft::process
