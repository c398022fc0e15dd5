#pragma once
// Start-up, the end of a job, and queries about the library.
#include <cstring>

#include "weft/nvshmem/forms.h"

// NOLINTBEGIN(readability-identifier-naming): NVSHMEM chose the names.
struct nvshmemx_uniqueid_t {
  unsigned char bytes[sizeof(weft::UniqueId)];
};

struct nvshmemx_init_attr_t {
  void* mpi_comm;  ///< Points to an MPI_Comm.
  // nvshmemx_set_attr_uniqueid_args() sets the rest.
  const nvshmemx_uniqueid_t* id;
  int rank;
  int size;
};
// NOLINTEND(readability-identifier-naming)

#define NVSHMEMX_UNIQUEID_INITIALIZER (nvshmemx_uniqueid_t{})
#define NVSHMEMX_INIT_ATTR_INITIALIZER (nvshmemx_init_attr_t{})

// The calls that start the runtime are static, so that each gives its own file's ABI version.

/// Programs seldom look at the result, so a failure ends the job.
static inline int nvshmemx_init_attr(unsigned flags, nvshmemx_init_attr_t* attributes) {
  weft::nvshmem::or_exit([&] {
    weft::InitOptions options;
    weft::UniqueId id;
    options.on_gpu = weft::nvshmem::kIsForGpu;
    const bool given = attributes != nullptr;
    if (flags == NVSHMEMX_INIT_WITH_MPI_COMM && given && attributes->mpi_comm != nullptr) {
      options.mpi_comm = attributes->mpi_comm;
    } else if (flags == NVSHMEMX_INIT_WITH_UNIQUEID && given && attributes->id != nullptr) {
      std::memcpy(id.bytes.data(), attributes->id->bytes, id.bytes.size());
      options.unique_id = &id;
      options.rank = attributes->rank;
      options.size = attributes->size;
    } else if (flags != 0) {
      throw weft::InputError(
          "nvshmemx_init_attr() takes no flag, NVSHMEMX_INIT_WITH_MPI_COMM with a communicator, or "
          "NVSHMEMX_INIT_WITH_UNIQUEID with an id; it cannot join an OpenSHMEM job");
    }
    weft::init(options);
  });
  return NVSHMEMX_SUCCESS;
}

static inline void nvshmem_init() { nvshmemx_init_attr(0, nullptr); }

inline void nvshmem_query_thread(int* provided) { *provided = NVSHMEM_THREAD_SERIALIZED; }

static inline int nvshmem_init_thread(int /*requested*/, int* provided) {
  nvshmem_query_thread(provided);
  return nvshmemx_init_attr(0, nullptr);
}

static inline int nvshmemx_hostlib_init_attr(unsigned flags, nvshmemx_init_attr_t* attributes) {
  return nvshmemx_init_attr(flags, attributes);
}

inline void nvshmem_finalize() { weft::nvshmem::or_exit(weft::finalize); }
inline void nvshmemx_hostlib_finalize() { nvshmem_finalize(); }

inline int nvshmemx_init_status() {
  const weft::Pe* const pe = weft::current_pe();
  if (pe == nullptr) return NVSHMEM_STATUS_NOT_INITIALIZED;
  return pe->has_started() ? NVSHMEM_STATUS_IS_INITIALIZED : NVSHMEM_STATUS_IS_BOOTSTRAPPED;
}

inline int nvshmemx_get_uniqueid(nvshmemx_uniqueid_t* id) {
  return weft::nvshmem::status_of(
      [&] { std::memcpy(id->bytes, weft::make_unique_id().bytes.data(), sizeof id->bytes); });
}

/// `id` must last until nvshmemx_init_attr().
inline int nvshmemx_set_attr_uniqueid_args(int rank, int nranks, const nvshmemx_uniqueid_t* id,
                                           nvshmemx_init_attr_t* attributes) {
  if (id == nullptr || attributes == nullptr) return NVSHMEMX_ERROR_INVALID_VALUE;
  attributes->id = id;
  attributes->rank = rank;
  attributes->size = nranks;
  return NVSHMEMX_SUCCESS;
}

inline int nvshmemx_set_attr_mpi_comm_args(void* mpi_comm, nvshmemx_init_attr_t* attributes) {
  if (mpi_comm == nullptr || attributes == nullptr) return NVSHMEMX_ERROR_INVALID_VALUE;
  attributes->mpi_comm = mpi_comm;
  return NVSHMEMX_SUCCESS;
}

WEFT_HOST_DEVICE void nvshmem_global_exit(int status) {
  WEFT_NVSHMEM_EITHER(weft::device::layer::fail({weft::device::Fault::Kind::kExit, status}),
                      weft::exit_job(status));
}

WEFT_HOST_DEVICE void nvshmem_info_get_version(int* major, int* minor) {
  *major = NVSHMEM_MAJOR_VERSION;
  *minor = NVSHMEM_MINOR_VERSION;
}

WEFT_HOST_DEVICE void nvshmemx_vendor_get_version_info(int* major, int* minor, int* patch) {
  *major = NVSHMEM_VENDOR_MAJOR_VERSION;
  *minor = NVSHMEM_VENDOR_MINOR_VERSION;
  *patch = NVSHMEM_VENDOR_PATCH_VERSION;
}

WEFT_HOST_DEVICE void nvshmem_info_get_name(char* name) {
  std::memcpy(name, NVSHMEM_VENDOR_STRING, sizeof NVSHMEM_VENDOR_STRING);
}
