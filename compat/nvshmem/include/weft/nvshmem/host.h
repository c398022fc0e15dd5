#pragma once
// What the face's host calls share: the Pe, streams, and what becomes of an error.
#include <string>

#include "weft/collectives/teams.h"
#include "weft/nvshmem/constants.h"
#include "weft/nvshmem/target.h"

namespace weft::nvshmem {

/// For a call that can return an error. A RunError still ends the job, as in or_exit().
template <class Call>
int status_of(Call call, int refused = NVSHMEMX_ERROR_INVALID_VALUE) {
  return or_exit([&]() -> int {
    try {
      call();
      return NVSHMEMX_SUCCESS;
    } catch (const InputError& error) {
      report(error);
      return refused;
    } catch (const UnavailableError& error) {
      report(error);
      return NVSHMEMX_ERROR_NOT_SUPPORTED;
    }
  });
}

inline Pe& this_pe() {
  Pe* const pe = current_pe();
  if (pe == nullptr) {
    throw RunError("an NVSHMEM call comes before nvshmem_init() or after nvshmem_finalize()");
  }
  return *pe;
}

inline collectives::Teams& team_communicators() { return collectives::Teams::of(this_pe()); }

template <class T>
Symmetric<T> on_host(const volatile void* pointer) {
  return this_pe().symmetric(static_cast<const T*>(const_cast<const void*>(pointer)));
}

/// Where a host call's work goes: to the program's stream, or by default to the PE's own.
class Queue {
 public:
  Queue() = default;
  explicit Queue(cudaStream_t stream) : stream_(stream), own_(false) {}

  [[nodiscard]] bool is_own() const { return own_; }

  /// Calls `work(pe, stream)`.
  template <class Work>
  void post(Work work) const {
    or_exit([&] {
      Pe& pe = this_pe();
      work(pe, own_ ? Stream{} : native_stream(stream_));
    });
  }

  /// Waits for the PE's own stream, but never for the program's.
  void finish() const {
    if (own_) or_exit([] { this_pe().synchronize(); });
  }

  template <class Work>
  void run(Work work) const {
    post(work);
    finish();
  }

 private:
  cudaStream_t stream_ = nullptr;
  bool own_ = true;
};

[[noreturn]] inline void refuse_operator(int code) {
  throw RunError("PE " + std::to_string(this_pe().rank()) + " (on the host) passes " +
                 std::to_string(code) + " where a comparison or a signal operator belongs");
}

}  // namespace weft::nvshmem
