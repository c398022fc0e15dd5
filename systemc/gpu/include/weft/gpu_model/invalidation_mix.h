#pragma once

namespace weft::sim {

/// Chooses which of a GPU's requests an invalidation follows: exactly `percent` of each 100, at
/// random places among them.
class InvalidationMix {
 public:
  explicit InvalidationMix(unsigned percent) : percent_(percent) {}

  /// Call once a request. `below(n)` draws a number under n, and is not called at 0 percent.
  template <typename Below>
  bool follows_request(Below below) {
    if (percent_ == 0) return false;
    if (requests_left_ == 0) {
      requests_left_ = 100;
      owed_ = percent_;
    }
    if (below(requests_left_--) >= owed_) return false;
    --owed_;
    return true;
  }

 private:
  unsigned percent_;
  unsigned requests_left_ = 0;
  unsigned owed_ = 0;
};

}  // namespace weft::sim
