find_package(GTest REQUIRED)
include(GoogleTest)

# weft_add_test(NAME SOURCES file... [LIBRARIES target...])
# Each GoogleTest case runs in a process of its own, which SystemC needs.
function(weft_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main ${arg_LIBRARIES})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
endfunction()

# Keeps Open MPI on this host, with any number of cores and any user.
set(local_mpi
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_plm=isolated OMPI_MCA_oob_tcp_if_include=lo
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none)
find_program(WEFT_MPIRUN mpirun)

# The network's modes, as flags.
set(gpu_rings --set transport=ibgda --set ibgda.doorbell=gpu)
set(cpu_rings --set transport=ibgda --set ibgda.doorbell=cpu)
set(proxy --set transport=proxy)

foreach(folder runtime/system rtl/formal rtl/netlist firmware runtime ring
    collectives systemc compat testbench install fuzz)
  add_subdirectory(${folder})
endforeach()
