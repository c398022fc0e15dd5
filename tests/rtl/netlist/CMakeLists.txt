find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_test(NAME Bitstream.Checks COMMAND Python3::Interpreter -B -m unittest -v test_checks
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
