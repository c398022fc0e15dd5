# How tables are made, which their benchmark shares.
add_library(weft_ring_tables STATIC tables.cpp)
target_include_directories(weft_ring_tables PUBLIC . PRIVATE include ../core/include)
target_link_libraries(weft_ring_tables PRIVATE weft_device weft_system fmt::fmt)

# The hosts' side of ring kernels, which is part of libweft.so.
add_library(weft_ring_objects OBJECT actors.cpp agreement.cpp barrier.cpp graph.cpp host_port.cpp
  residency.cpp ring_memory.cpp supervisor.cpp task_pool.cpp wiring.cpp)
target_include_directories(weft_ring_objects PRIVATE include)
target_link_libraries(weft_ring_objects PRIVATE weft_ring_tables weft_runtime_objects
  Threads::Threads)
weft_ship(include include *.h)
