# The parts of a regression that need no switch.
add_library(weft_regress_parts STATIC coverage.cpp)
target_include_directories(weft_regress_parts PUBLIC .)
target_link_libraries(weft_regress_parts
  PUBLIC weft_isolation weft_testbench PRIVATE weft_system_text fmt::fmt)

weft_add_module(weft_regress case.cpp module.cpp plan.cpp shapes.cpp tally.cpp)
target_link_libraries(weft_regress PRIVATE
  weft_regress_parts weft_sim_backend weft_system_text fmt::fmt)

set_target_properties(weft_regress_parts PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# Nothing here is hot.
target_compile_options(weft_regress PRIVATE -O0)
target_compile_options(weft_regress_parts PRIVATE -O0)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  weft_add_module(weft_regress_mpi mpi_team.cpp)
  target_link_libraries(weft_regress_mpi PRIVATE weft_testbench MPI::MPI_CXX)
endif()
