# These drive the `weft` command as a user does. Each class in them is one CTest test.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

foreach(module test_bench test_board test_docs test_edited_rtl test_flow test_input test_mechanisms
    test_model test_mutate test_network test_paper test_paths test_processes test_recording
    test_regress test_report test_ring_kernels test_script_outputs test_sweep test_synth test_traces
    test_training test_tune test_workloads)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${module}.py)
  file(STRINGS ${module}.py classes REGEX "^class ")
  list(TRANSFORM classes REPLACE "^class ([A-Za-z]+).*" "\\1")
  foreach(class IN LISTS classes)
    add_test(NAME Command.${class} COMMAND Python3::Interpreter -B -m unittest -v ${module}.${class}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(Command.${class} PROPERTIES
      ENVIRONMENT WEFT=$<TARGET_FILE:weft> SKIP_REGULAR_EXPRESSION "\nOK \\(skipped" TIMEOUT 900)
  endforeach()
endforeach()
