#pragma once
// Where a function can run, for nvcc and for the host compiler.
#ifdef __CUDACC__
#define WEFT_DEVICE __device__ __forceinline__
#define WEFT_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define WEFT_DEVICE inline
#define WEFT_HOST_DEVICE inline
#endif

// For a function that is never called, and only limits the registers of those that it calls. With
// relocatable device code, nvcc keeps a function within the limit of each kernel that calls it.
#if defined(__CUDACC_RDC__)
#define WEFT_REGISTER_LIMIT(count) [[maybe_unused]] static __global__ void __maxnreg__(count)
#else
#define WEFT_REGISTER_LIMIT(count) WEFT_DEVICE void
#endif
