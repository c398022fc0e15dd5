# The seeded tests. scripts/fuzz gives the same targets to libFuzzer, by the project in libfuzzer/.
find_package(LibLZMA QUIET)
if(WEFT_TOML_INCLUDE_DIR AND LibLZMA_FOUND)
  set(verbs ${PROJECT_SOURCE_DIR}/runtime/network/verbs)
  weft_add_test(property_test SOURCES property_test.cpp targets.cpp ${verbs}/port_filter.cpp
    LIBRARIES weft_command_readers weft_dispatch weft_input weft_nic weft_system_text
      LibLZMA::LibLZMA)
  target_include_directories(property_test PRIVATE ${verbs})
  target_compile_options(property_test PRIVATE -O0 -Wno-missing-field-initializers)
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME Parsers.Weftcc COMMAND Python3::Interpreter -B -m unittest test_rewriter
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(Parsers.Weftcc PROPERTIES TIMEOUT 60)
