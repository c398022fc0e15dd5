# Readers of users' input files.
add_library(weft_input STATIC accel_sim.cpp cells.cpp edge_list.cpp line_reader.cpp
  matrix_market.cpp read_matrix.cpp scratch_file.cpp trace.cpp trace_csv.cpp xz_buffer.cpp)
target_include_directories(weft_input PUBLIC include)
target_link_libraries(weft_input PRIVATE weft_system_text fmt::fmt)

find_package(LibLZMA QUIET)
if(LibLZMA_FOUND)
  target_sources(weft_input PRIVATE xz_decoder.cpp)
  target_link_libraries(weft_input PRIVATE LibLZMA::LibLZMA)
else()
  message(STATUS "No liblzma: traces must be unpacked first")
  target_sources(weft_input PRIVATE xz_decoder_absent.cpp)
endif()
