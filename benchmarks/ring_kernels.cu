// The rates and latencies of ring kernels, each beside its ceiling. One PE measures all that takes
// a whole GPU, and several measure their barrier. scripts/benchmark-ring-kernels runs both.
#include "ring_latencies.h"
#include "ring_rates.h"
#include "weft/runtime/init.h"

int main() {
  namespace all = weft::ring_benchmark;
  try {
    weft::Pe& pe = weft::init();
    if (pe.size() == 1) {
      all::route_lookups(pe);
      all::topic_matches(pe);
      all::deque_operations(pe);
      all::delivered_messages(pe);
      all::health_checks(pe);
      all::round_trip_between_kernels(pe);
      all::round_trip_from_the_host(pe);
      all::barrier_between_kernels(pe);
    } else {
      all::barrier_across_pes(pe);
    }
    weft::finalize();
  } catch (const weft::Error& error) {
    std::fprintf(stderr, "ring_kernels: %s\n", error.what());
    return static_cast<int>(error.status());
  }
}
