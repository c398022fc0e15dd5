if(NOT TARGET weft_network_verbs)
  return()
endif()
add_compile_options(-O0)

add_library(stand_in_verbs SHARED stand_in.cpp)
set_target_properties(stand_in_verbs PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/verbs)
target_link_libraries(stand_in_verbs PRIVATE weft_nic)

add_library(verbs_carrier_cases OBJECT carrier_test.cpp)
target_link_libraries(verbs_carrier_cases PUBLIC weft_nic_interfaces GTest::gmock)

add_executable(verbs_test provider_test.cpp)
target_compile_definitions(verbs_test PRIVATE
  WEFT_TWO_SOCKETS="${CMAKE_CURRENT_SOURCE_DIR}/two_sockets.xml")
target_link_libraries(verbs_test PRIVATE stand_in_verbs)
gtest_discover_tests(verbs_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)

add_executable(soft_roce_test)
target_link_libraries(soft_roce_test PRIVATE ${WEFT_VERBS_LIBRARY} ${WEFT_MLX5_LIBRARY})

foreach(test verbs_test soft_roce_test)
  set_target_properties(${test} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_link_libraries(${test} PRIVATE verbs_carrier_cases weft_verbs_objects GTest::gtest_main)
endforeach()

if(NOT TARGET weft_cpu)
  return()
endif()
set(conformance $<TARGET_FILE:conformance_test>)
set(two_cliques --gtest_brief=1 --set gpus_per_cluster=1 --set nic.provider=verbs)

# The stand-in's devices reach each other only within a process, so these PEs are threads.
add_test(NAME Conformance.mlx5_stand_in
  COMMAND ${CMAKE_COMMAND} -E env LD_PRELOAD=$<TARGET_FILE:stand_in_verbs>
          ${conformance} threads 2 ${two_cliques} --set transport=ibgda --set ibgda.doorbell=gpu)
set_tests_properties(Conformance.mlx5_stand_in PROPERTIES TIMEOUT 300)

# Both programs share a guest, which takes seconds to start.
if(WEFT_MPIRUN)
  add_test(NAME Conformance.soft_roce
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/soft-roce sh -c [["$0" --gtest_brief=1 && "$@"]]
            $<TARGET_FILE:soft_roce_test>
            ${WEFT_MPIRUN} -n 2 ${conformance} cpu 2 ${two_cliques} --set transport=proxy)
  set_tests_properties(Conformance.soft_roce PROPERTIES ENVIRONMENT "${local_mpi}"
    SKIP_REGULAR_EXPRESSION "soft-roce: cannot run here" TIMEOUT 600)
endif()
