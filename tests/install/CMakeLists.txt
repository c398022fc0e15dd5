# These install, package and embed Weft as a user does, outside the checkout and not as root.
if(WEFT_SANITIZERS) # They make builds of their own, with no sanitizer.
  return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(tests RuntimeAlone)
if(WEFT_MODELS)
  list(APPEND tests DebianPackage FetchContent)
endif()
# The locale is part of the keys of ccache, so Python must not set one that the build lacked.
foreach(test IN LISTS tests)
  add_test(NAME Install.${test} COMMAND Python3::Interpreter -B -m unittest -v test_install.${test}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Install.${test} PROPERTIES
    ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};WERROR=${WEFT_WERROR};PYTHONCOERCECLOCALE=0;${local_mpi}"
    SKIP_REGULAR_EXPRESSION "\nRan 0 tests[^\n]*\n\nOK \\(skipped" TIMEOUT 1800)
endforeach()
