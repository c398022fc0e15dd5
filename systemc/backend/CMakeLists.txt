find_package(fmt REQUIRED)

# The host code and streams of simulated PEs, whatever runs their kernels.
add_library(weft_sim_hosts STATIC host_platform.cpp)
target_include_directories(weft_sim_hosts PUBLIC include)
target_link_libraries(weft_sim_hosts PUBLIC weft_fiber weft_gpu_model
  PRIVATE weft_operations_fiber fmt::fmt)

# Runs a job's host code and kernels on simulated GPUs, around any fabric.
add_library(weft_sim_backend STATIC
  deferred_copies.cpp kernel_hooks.cpp kernel_runner.cpp simulate.cpp simulated_nic.cpp
  simulated_platform.cpp switch_wire.cpp warp_scheduler.cpp)
target_include_directories(weft_sim_backend PUBLIC include)
target_link_libraries(weft_sim_backend PUBLIC weft_runtime weft_sim
  PRIVATE weft_sim_hosts weft_network weft_operations_fiber fmt::fmt)

set_target_properties(weft_sim_hosts weft_sim_backend PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

foreach(name rtl systemc)
  weft_add_module(weft_backend_${name} ${name}_backend.cpp)
  target_link_libraries(weft_backend_${name} PRIVATE weft_sim_backend)
endforeach()
