find_package(fmt REQUIRED)
find_package(Boost REQUIRED)

# Kernels on fibers, and their bytes as whole messages on shared links.
weft_add_module(weft_backend_flow
  flow_backend.cpp flow_platform.cpp gpu_memory.cpp kernel_hooks.cpp links.cpp sockets.cpp
  stitcher.cpp timeline.cpp)
target_link_libraries(weft_backend_flow PRIVATE weft_sim_hosts weft_network Boost::headers fmt::fmt
  PkgConfig::SystemC)
target_compile_options(weft_backend_flow PRIVATE -flto=auto)
target_link_options(weft_backend_flow PRIVATE -flto=auto)
