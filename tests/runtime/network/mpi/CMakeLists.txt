if(NOT TARGET weft_network_mpi OR NOT WEFT_MPIRUN)
  return()
endif()
find_package(MPI QUIET COMPONENTS CXX)

add_executable(mpi_wire_test wire_test.cpp)
set_target_properties(mpi_wire_test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_compile_options(mpi_wire_test PRIVATE -O0)
target_compile_definitions(mpi_wire_test PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX
  WEFT_MPI_MODULE="$<TARGET_FILE:weft_network_mpi>")
target_link_libraries(mpi_wire_test PRIVATE
  weft_nic_interfaces MPI::MPI_CXX GTest::gmock GTest::gtest_main ${CMAKE_DL_LIBS})
add_dependencies(mpi_wire_test weft_network_mpi)

foreach(filter MpiWire.* MpiWireInAProgram.RefusesALowThreadLevel
    MpiWireInAProgram.StopsWhenTheProgramEndsMpi)
  string(REPLACE * All name ${filter})
  add_test(NAME ${name}
    COMMAND ${WEFT_MPIRUN} -n 3 $<TARGET_FILE:mpi_wire_test> --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${local_mpi}" TIMEOUT 120)
endforeach()

if(TARGET weft_cpu)
  add_test(NAME Conformance.mpi_proxy COMMAND conformance_test cpu 3 ${WEFT_MPIRUN}
    --set gpus_per_cluster=2 --set transport=proxy --set nic.provider=mpi)
  set_tests_properties(Conformance.mpi_proxy PROPERTIES ENVIRONMENT "${local_mpi}" TIMEOUT 300)
endif()
