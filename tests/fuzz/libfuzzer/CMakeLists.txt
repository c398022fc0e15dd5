# The parsers alone, under libFuzzer and the sanitizers. scripts/fuzz builds and runs this.
cmake_minimum_required(VERSION 3.25)
project(WeftFuzz LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
find_package(fmt REQUIRED)
find_package(LibLZMA REQUIRED)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../../)
file(GLOB input_sources CONFIGURE_DEPENDS RELATIVE ${root} ${root}testbench/input/*.cpp)
list(FILTER input_sources EXCLUDE REGEX _absent)
set(sources ${input_sources}
  collectives/model.cpp collectives/model_file.cpp
  runtime/core/settings.cpp runtime/network/verbs/port_filter.cpp runtime/nic/decoder.cpp
  runtime/system/builder.cpp runtime/system/keys.cpp runtime/system/quantity.cpp
  runtime/system/real.cpp runtime/system/spelling.cpp runtime/system/toml_file.cpp
  testbench/board/register_names.cpp testbench/command/journal.cpp testbench/command/program.cpp
  tests/fuzz/targets.cpp)
set(folders
  collectives collectives/include compat/weftcc/include device/include firmware/include rtl/include
  runtime/core/include runtime/network/verbs runtime/nic/include runtime/system/include
  testbench/bench/include testbench/board/include testbench/command testbench/include
  testbench/input/include tests/fuzz)
list(TRANSFORM sources PREPEND ${root})
list(TRANSFORM folders PREPEND ${root})

add_executable(fuzzer main.cpp ${sources})
target_include_directories(fuzzer PRIVATE ${folders})
target_link_libraries(fuzzer PRIVATE fmt::fmt LibLZMA::LibLZMA)
target_compile_definitions(fuzzer PRIVATE _GLIBCXX_ASSERTIONS TOML_ENABLE_FORMATTERS=0)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
# Warnings are the main build's business.
target_compile_options(fuzzer PRIVATE ${sanitizers} -O1 -gline-tables-only -w)
target_link_options(fuzzer PRIVATE ${sanitizers})
