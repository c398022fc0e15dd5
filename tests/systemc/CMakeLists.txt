if(NOT WEFT_MODELS)
  return()
endif()

add_subdirectory(board)
add_subdirectory(gpu)
add_subdirectory(fabric)
add_subdirectory(flow)
