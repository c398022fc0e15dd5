#include "weft/sim/histogram.h"

#include <algorithm>

namespace weft::sim {

std::uint64_t Histogram::permille(unsigned thousandths) const {
  const std::uint64_t wanted = std::max<std::uint64_t>((count_ * thousandths + 999) / 1000, 1);
  std::uint64_t seen = 0;
  for (std::size_t bin = 0; bin < bins_.size(); ++bin) {
    seen += bins_[bin];
    if (seen < wanted) continue;
    const std::size_t group = bin >> kPrecisionBits;
    const std::size_t shift = group == 0 ? 0 : group - 1;
    return std::uint64_t{bin - (shift << kPrecisionBits)} << shift;
  }
  return 0;
}

void Histogram::report(const std::string& prefix, Metrics& metrics) const {
  if (count_ == 0) return;
  metrics[prefix + ".count"] = count_;
  metrics[prefix + ".mean"] = (sum_ + count_ / 2) / count_;
  metrics[prefix + ".min"] = percentile(0);
  for (const unsigned percent : {10, 25, 50, 75, 90, 99}) {
    metrics[prefix + ".p" + std::to_string(percent)] = percentile(percent);
  }
  metrics[prefix + ".p999"] = permille(999);
  metrics[prefix + ".max"] = max_;
}

}  // namespace weft::sim
