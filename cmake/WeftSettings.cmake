# Options, language level and warnings shared by every target.

option(WEFT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_MODELS "Build the simulated back ends (needs SystemC)" ON)
option(WEFT_COMMAND "Build the weft command (needs CLI11 and nlohmann-json)" ON)
option(WEFT_WERROR "Treat compiler warnings as errors" OFF)
if(WEFT_TESTS AND NOT WEFT_COMMAND)
  message(FATAL_ERROR "The tests drive the weft command: turn WEFT_TESTS off, or WEFT_COMMAND on")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

string(REGEX MATCH "-fsanitize=[^ ]+" WEFT_SANITIZERS "${CMAKE_CXX_FLAGS}")

find_program(WEFT_CCACHE ccache)
if(WEFT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${WEFT_CCACHE})
endif()

# Digests must agree between back ends, so the compiler may not fuse a multiply and an add.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-ffp-contract=off>")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 sees overlaps that cannot happen in std::string's insert and operator+.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>")
endif()
if(WEFT_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Werror>")
endif()
