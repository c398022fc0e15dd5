# The simulated GPUs' memory systems. They know nothing of kernels or fibers.
add_library(weft_gpu_model STATIC
  access_log.cpp address_space.cpp coalescer.cpp event_wheel.cpp host_memory.cpp memory.cpp
  memory_timing.cpp memory_unit.cpp mmu.cpp port.cpp)
set_target_properties(weft_gpu_model PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(weft_gpu_model PUBLIC include)
find_package(fmt REQUIRED)
target_link_libraries(weft_gpu_model PUBLIC weft_sim PRIVATE fmt::fmt)
