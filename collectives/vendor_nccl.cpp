// NCCL, through dlopen. What is declared here has been the same since NCCL 2.10, so the build needs
// neither its header nor CUDA's.
#include "vendor_nccl.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <exception>

#include "weft/runtime/settings.h"
#include "weft/system/error.h"

namespace weft::collectives {
namespace {

constexpr int kLeastVersion = 2'13'00;  // For ncclGetLastError.
constexpr int kSharingVersion = 2'30'00;
constexpr int kBytes = 0;  // ncclInt8
/// By DataType and by Reduction. why_unfit() has refused those that NCCL lacks.
constexpr std::array kTypes = {0, 1, -1, -1, 2, 3, 4, 5, 6, 9, 7, 8};
constexpr std::array kOperators = {0, 1, 3, 2, 4};

using UniqueId = std::array<std::byte, 128>;
using Handle = void*;

class Library {
 public:
  Library() {
    const std::string named = read_settings().nccl;
    const std::string path = named.empty() ? "libnccl.so.2" : named;
    handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) {
      problem = fmt::format("vendor needs NCCL, which WEFT_NCCL can name: {}", dlerror());
      return;
    }
    int (*get_version)(int*) = nullptr;
    find(get_version, "ncclGetVersion");
    if (get_version == nullptr || get_version(&version) != 0 || version < kLeastVersion) {
      problem = fmt::format("{} is not NCCL 2.13 or later; set WEFT_NCCL to one that is", path);
      return;
    }
    find(get_unique_id, "ncclGetUniqueId");
    find(init_rank, "ncclCommInitRank");
    find(destroy, "ncclCommDestroy");
    find(abort, "ncclCommAbort");
    find(error_string, "ncclGetErrorString");
    find(last_error, "ncclGetLastError");
    find(all_gather, "ncclAllGather");
    find(reduce_scatter, "ncclReduceScatter");
    find(all_reduce, "ncclAllReduce");
    find(broadcast, "ncclBroadcast");
    find(send, "ncclSend");
    find(receive, "ncclRecv");
    find(group_start, "ncclGroupStart");
    find(group_end, "ncclGroupEnd");
  }

  std::string problem;
  int version = 0;
  int (*get_unique_id)(UniqueId*) = nullptr;
  int (*init_rank)(Handle*, int size, UniqueId, int rank) = nullptr;
  int (*destroy)(Handle) = nullptr;
  int (*abort)(Handle) = nullptr;
  const char* (*error_string)(int) = nullptr;
  const char* (*last_error)(Handle) = nullptr;
  int (*all_gather)(const void*, void*, std::size_t, int type, Handle, void* stream) = nullptr;
  /// The int after the type is an operator, or a root.
  using Rooted = int (*)(const void*, void*, std::size_t, int type, int, Handle, void* stream);
  Rooted reduce_scatter = nullptr;
  Rooted all_reduce = nullptr;
  Rooted broadcast = nullptr;
  int (*send)(const void*, std::size_t, int type, int peer, Handle, void* stream) = nullptr;
  int (*receive)(void*, std::size_t, int type, int peer, Handle, void* stream) = nullptr;
  int (*group_start)() = nullptr;
  int (*group_end)() = nullptr;

 private:
  template <class Function>
  void find(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle_, name));
    if (function == nullptr) problem = fmt::format("the NCCL that was loaded has no {}", name);
  }

  void* handle_ = nullptr;
};

const Library& nccl() {
  static const Library loaded;
  return loaded;
}

std::string describe(int status, Handle handle) {
  return fmt::format("{}: {}", nccl().error_string(status), nccl().last_error(handle));
}

class Nccl final : public Vendor {
 public:
  Nccl(Pe& pe, std::span<const int> members, const Broadcast& broadcast)
      : pe_(pe), size_(static_cast<int>(members.size())), stand_in_(pe.create_stream()) {
    const auto rank = static_cast<int>(std::ranges::find(members, pe.rank()) - members.begin());
    struct {
      UniqueId id{};
      int status = 0;
    } first;
    if (rank == 0) first.status = nccl().get_unique_id(&first.id);
    broadcast(std::as_writable_bytes(std::span(&first, 1)));
    const int status =
        first.status != 0 ? first.status : nccl().init_rank(&handle_, size_, first.id, rank);
    if (status == 0) return;
    const int version = nccl().version;
    throw UnavailableError(
        fmt::format("NCCL {}.{}.{} cannot start ({}). PEs that share a GPU need {}",
                    version / 10'000, version / 100 % 100, version % 100, describe(status, nullptr),
                    version < kSharingVersion ? "2.30 or later; see WEFT_NCCL"
                                              : "NCCL_MULTI_RANK_GPU_ENABLE=1"));
  }
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;
  /// After a failure, the peers may never finish what is queued.
  ~Nccl() override { (std::uncaught_exceptions() == 0 ? nccl().destroy : nccl().abort)(handle_); }

  void enqueue(const Call& call, Stream stream) override {
    if (call.count == 0) return;
    if (stream.handle != nullptr) return check(queue(call, stream.handle));
    // Only the runtime has the handle of the PE's own stream.
    pe_.wait_for(pe_.record(), stand_in_);
    check(queue(call, stand_in_.handle));
    pe_.wait_for(pe_.record(stand_in_));
  }

 private:
  void check(int status) const {
    if (status == 0) return;
    throw RunError(fmt::format("NCCL failed on PE {}: {}", pe_.rank(), describe(status, handle_)));
  }

  int queue(const Call& call, void* stream) const {
    // On `gpu`, a handle holds its own PE's pointer.
    auto* const to = reinterpret_cast<std::byte*>(call.destination.address);
    const auto* const from = reinterpret_cast<const std::byte*>(call.source.address);
    const std::size_t bytes = call.count * size_of(call.type);
    switch (call.collective) {
      case Collective::kAllGather:
        return nccl().all_gather(from, to, bytes, kBytes, handle_, stream);
      case Collective::kBroadcast:
        return nccl().broadcast(from, to, bytes, kBytes, call.root, handle_, stream);
      case Collective::kAllToAll:
        return all_to_all(to, from, bytes, stream);
      case Collective::kAllReduce:
      case Collective::kReduceScatter:
        break;
    }
    return (call.collective == Collective::kAllReduce ? nccl().all_reduce : nccl().reduce_scatter)(
        from, to, call.count, kTypes.at(static_cast<std::size_t>(call.type)),
        kOperators.at(static_cast<std::size_t>(call.reduction)), handle_, stream);
  }

  int all_to_all(std::byte* to, const std::byte* from, std::size_t bytes, void* stream) const {
    check(nccl().group_start());
    // The group's end reports any error inside it.
    for (int peer = 0; peer < size_; ++peer) {
      nccl().send(from + peer * bytes, bytes, kBytes, peer, handle_, stream);
      nccl().receive(to + peer * bytes, bytes, kBytes, peer, handle_, stream);
    }
    return nccl().group_end();
  }

  Pe& pe_;
  int size_;
  Stream stand_in_;
  Handle handle_ = nullptr;
};

}  // namespace

std::string why_no_nccl() { return nccl().problem; }

std::unique_ptr<Vendor> open_nccl(Pe& pe, std::span<const int> members,
                                  const Vendor::Broadcast& broadcast) {
  return std::make_unique<Nccl>(pe, members, broadcast);
}

}  // namespace weft::collectives
