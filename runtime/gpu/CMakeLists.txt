add_library(weft_descriptor_post STATIC descriptor_post.cpp)
target_include_directories(weft_descriptor_post PUBLIC .)
target_link_libraries(weft_descriptor_post PUBLIC weft_sockets PRIVATE fmt::fmt)

if(WEFT_HAS_CUDA)
  # It links neither the driver nor NVML, so it loads on a machine that has none.
  weft_add_module(weft_backend_gpu copier.cpp device.cpp device_states.cpp driver.cpp
    gpu_backend.cpp gpu_platform.cpp gpu_site.cpp growing_heap.cpp host_calls.cpp kernel_watch.cpp
    launching.cpp static_heaps.cpp survey.cpp symmetric_heap.cpp)
  target_link_libraries(weft_backend_gpu PRIVATE weft_descriptor_post weft_operations_cuda
    weft_network weft_topology CUDA::cudart fmt::fmt ${CMAKE_DL_LIBS})
endif()
