find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

set(version_file ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(weft_version
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
          -DOUTPUT=${version_file} -P ${CMAKE_CURRENT_SOURCE_DIR}/version.cmake
  BYPRODUCTS ${version_file}
  COMMENT "Noting the commit")

# How `weft info` shows paths, which the cluster check shares.
add_library(weft_paths STATIC paths.cpp record.cpp table.cpp)
target_include_directories(weft_paths PUBLIC .)
target_link_libraries(weft_paths
  PUBLIC weft_network PRIVATE weft_topology fmt::fmt nlohmann_json::nlohmann_json)
target_compile_options(weft_paths PRIVATE -O0)

# What the command reads besides its input: journals and programs. The fuzz tests share it.
add_library(weft_command_readers STATIC journal.cpp program.cpp)
target_include_directories(weft_command_readers PUBLIC .)
target_link_libraries(weft_command_readers
  PUBLIC weft_testbench weft_bench weft_board weft_program weft_runtime
  PRIVATE weft_system_text fmt::fmt nlohmann_json::nlohmann_json)
target_compile_options(weft_command_readers PRIVATE -O0)

# It links no CUDA, MPI or SystemC: those come with the modules that it loads.
add_executable(weft
  access_recording.cpp flags.cpp runner_checks.cpp workload_flags.cpp
  arguments.cpp bench_command.cpp bench_job.cpp compare_command.cpp info_command.cpp
  board_command.cpp board_registers.cpp board_session.cpp board_tests.cpp
  installation.cpp junit.cpp launcher.cpp
  machine.cpp main.cpp output_file.cpp program_on_gpu.cpp program_on_model.cpp
  regress_command.cpp regress_report.cpp results.cpp run_command.cpp runner.cpp tune_command.cpp
  csv.cpp fingerprint.cpp grid.cpp limit.cpp spread.cpp study.cpp study_runner.cpp
  study_warnings.cpp sweep_command.cpp synth_command.cpp synthesis.cpp
  report/area.cpp report/html.cpp report/latency.cpp report/limits.cpp report/report.cpp
  report/speedup.cpp report/trunk.cpp
  ${version_file})
target_include_directories(weft PRIVATE .)
target_link_libraries(weft PRIVATE
  weft_testbench weft_bench weft_input weft_program weft_system_text weft_runtime weft_mps weft_paths
  weft_board weft_isolation weft_wire CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS}
  weft_command_readers)
# Nothing here is hot, and optimizing CLI11 and the JSON library triples their compile time.
target_compile_options(weft PRIVATE -O0)
