find_package(fmt REQUIRED)

add_subdirectory(input)
add_subdirectory(isolation)

# What the `weft` command and the modules that it loads agree on.
add_library(weft_testbench INTERFACE)
target_include_directories(weft_testbench INTERFACE include input/include)
target_link_libraries(weft_testbench INTERFACE weft_firmware weft_system)

add_subdirectory(bench)
add_subdirectory(board)
add_subdirectory(command)
add_subdirectory(workloads)

if(WEFT_MODELS)
  add_subdirectory(regress)
  add_subdirectory(replay)
  add_subdirectory(synth)
  add_subdirectory(traffic)
  add_subdirectory(verify)

  # All that a run on `rtl`, `systemc` or `flow` loads.
  add_custom_target(weft_demo)
  add_dependencies(weft_demo
    weft weft_backend_rtl weft_backend_systemc weft_backend_flow weft_traffic weft_workloads_fiber)
endif()
