# What the workloads share on the host. It holds no kernel, so one build serves both modules.
add_library(weft_workload_support STATIC
  gpt.cpp graph.cpp neural_net.cpp neural_reference.cpp support.cpp)
# At -O2, GCC leaves its inner loops scalar.
set_source_files_properties(neural_reference.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
target_link_libraries(weft_workload_support
  PUBLIC weft_collectives weft_device weft_testbench PRIVATE fmt::fmt)

weft_add_kernel_modules(weft_workloads SOURCES workloads.cpp LIBRARIES weft_workload_support)
