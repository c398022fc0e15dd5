if(TARGET weft_cpu)
  weft_add_test(workloads_test SOURCES references_test.cpp workloads_test.cpp
    LIBRARIES weft_cpu weft_workload_support)
  target_include_directories(workloads_test PRIVATE ${PROJECT_SOURCE_DIR}/testbench/workloads)
endif()
