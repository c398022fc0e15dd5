#include "vendor.h"

#include <fmt/core.h>

#include <climits>

#include "vendor_mpi.h"
#include "vendor_nccl.h"
#include "weft/runtime/names.h"
#include "weft/runtime/plugins.h"
#include "weft/runtime/settings.h"
#include "weft/system/error.h"

namespace weft::collectives {
namespace {

/// Found once, since every call asks.
struct Mpi {
  Mpi() {
    const Launcher::Kind launcher = read_launcher().kind;
    if (launcher != Launcher::Kind::kPmix && launcher != Launcher::Kind::kMpi) return;
    try {
      open = reinterpret_cast<OpenMpi>(find_in_module("weft-vendor-mpi", kOpenMpiSymbol));
    } catch (const UnavailableError& error) {
      problem = fmt::format("vendor needs a build with MPI: {}", error.what());
    }
  }

  OpenMpi open = nullptr;
  std::string problem = "vendor is MPI on cpu, and needs a job that mpirun or srun has started";
};

const Mpi& mpi() {
  static const Mpi found;
  return found;
}

std::string lacks(std::string_view library, const Call& call) {
  return fmt::format("{} has no {} of {}", library, name_of(call.reduction), name_of(call.type));
}

std::string why_absent(Pe& pe) {
  if (pe.topology().is_simulated)
    return "vendor is NCCL on gpu and MPI on cpu, and is not simulated";
  if (pe.topology().runs_cuda) return why_no_nccl();
  return mpi().open == nullptr ? mpi().problem : "";
}

}  // namespace

std::string Vendor::why_unfit(Pe& pe, const Call& call) {
  if (pe.topology().runs_cuda) {
    const bool is_short = call.type == DataType::kInt16 || call.type == DataType::kUint16;
    if (device::reduces(call.collective) && (is_short || call.reduction >= Reduction::kAnd))
      return lacks("NCCL", call);
    const bool swaps_in_place = call.collective == Collective::kAllToAll && call.count != 0 &&
                                call.source.address == call.destination.address;
    return swaps_in_place ? "NCCL has no alltoall in place" : "";
  }
  const bool is_short = call.type == DataType::kHalf || call.type == DataType::kBfloat16;
  if (device::reduces(call.collective) && (is_short || call.reduction == Reduction::kAverage)) {
    return lacks("MPI", call);
  }
  const std::uint64_t parts = call.collective == Collective::kReduceScatter ? pe.size() : 1;
  return call.count > INT_MAX / parts ? "MPI counts elements in 31 bits" : "";
}

std::string Vendor::why_not(Pe& pe, const Call& call) {
  const std::string absent = why_absent(pe);
  return absent.empty() ? why_unfit(pe, call) : absent;
}

std::unique_ptr<Vendor> Vendor::open(Pe& pe, std::span<const int> members,
                                     const Broadcast& broadcast) {
  if (pe.topology().runs_cuda) return open_nccl(pe, members, broadcast);
  return std::unique_ptr<Vendor>(mpi().open(pe, members));
}

}  // namespace weft::collectives
