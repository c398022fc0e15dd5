find_package(fmt REQUIRED)

# How calls are planned and algorithms chosen, which `weft tune` shares.
add_library(weft_dispatch STATIC dispatch.cpp model.cpp model_file.cpp planner.cpp shape.cpp)
set_target_properties(weft_dispatch PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(weft_dispatch PUBLIC . include)
target_link_libraries(weft_dispatch PUBLIC weft_runtime PRIVATE weft_system_text fmt::fmt)

weft_ship(include include *.h)
weft_ship(models share/weft/models *.model)

# libweft-collectives.so has only host code. It loads the kernels that its PE's back end runs.
add_library(weft_collectives SHARED
  checks.cpp communicator.cpp dispatcher.cpp teams.cpp vendor.cpp vendor_nccl.cpp)
weft_make_public(weft_collectives weft-collectives)
target_include_directories(weft_collectives PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(weft_collectives PUBLIC weft_runtime
  PRIVATE weft_dispatch $<BUILD_INTERFACE:fmt::fmt> ${CMAKE_DL_LIBS})

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  weft_add_module(weft_vendor_mpi vendor_mpi.cpp)
  target_link_libraries(weft_vendor_mpi PRIVATE
    weft_bootstrap weft_collective_headers weft_runtime fmt::fmt MPI::MPI_CXX)
  add_dependencies(weft_collectives weft_vendor_mpi)
endif()

add_library(weft_collective_headers INTERFACE)
target_include_directories(weft_collective_headers INTERFACE include)
weft_add_kernel_modules(weft_collective_kernels SOURCES kernels.cpp LIBRARIES weft_collective_headers)
add_dependencies(weft_collectives weft_collective_kernels_fiber)
if(WEFT_HAS_CUDA)
  add_dependencies(weft_collectives weft_collective_kernels_cuda)
endif()
