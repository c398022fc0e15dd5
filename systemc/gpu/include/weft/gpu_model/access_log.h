#pragma once
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "weft/gpu_model/access.h"
#include "weft/sim/clock.h"
#include "weft/wire/packet.h"

namespace weft::sim {

/// Writes a run's memory accesses as it goes, as a CSV that can be replayed (docs/traces.md).
/// Its functions throw RunError if the file cannot be written.
class AccessLog {
 public:
  /// Null if `path` is empty. `clock` must outlive it.
  static std::unique_ptr<AccessLog> open(const std::string& path, const Clock& clock);
  AccessLog(const std::string& path, const Clock& clock);

  /// An access that has left a compute unit's coalescer.
  void add(unsigned gpu, unsigned unit, const Access& access);
  /// That unit has emptied its L1.
  void add_refresh(unsigned gpu, unsigned unit);
  /// A request that no compute unit made.
  void add(const wire::Packet& request);

  void finish();

 private:
  void add_row(unsigned gpu, std::string_view op, std::uint64_t address, unsigned bytes,
               std::string_view unit, unsigned owner);
  void flush();

  const Clock& clock_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string rows_ = "gpu,op,address,bytes,cycle,unit,owner\n";
};

}  // namespace weft::sim
