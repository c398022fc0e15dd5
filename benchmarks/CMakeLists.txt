# scripts/benchmark-nvshmem makes its own builds. This one keeps the source compiling.
weft_add_program(nvshmem_basics nvshmem_basics.cu FOR gpu)

if(WEFT_HAS_CUDA)
  add_executable(posting_rate posting_rate.cu)
  set_target_properties(posting_rate PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs/gpu)
  target_link_libraries(posting_rate PRIVATE weft_network)
  weft_configure_cuda_target(posting_rate)

  add_executable(ring_kernels ring_kernels.cu)
  set_target_properties(ring_kernels PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs/gpu)
  target_link_libraries(ring_kernels PRIVATE weft_ring_tables weft_runtime
    $<LINK_LIBRARY:WHOLE_ARCHIVE,weft_gpu_program>) # As weftcc would, so that `weft run` takes it.
  target_link_options(ring_kernels PRIVATE $<HOST_LINK:LINKER:--wrap=cudaSetDevice>)
  weft_configure_cuda_target(ring_kernels)
endif()

if(WEFT_MODELS)
  weft_add_program(saturate saturate.cu FOR model)
endif()
