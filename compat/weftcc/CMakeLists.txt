add_library(weft_program INTERFACE)
target_include_directories(weft_program INTERFACE include)

add_library(weft_gpu_program STATIC gpu_program.cpp)
target_link_libraries(weft_gpu_program PRIVATE weft_program weft_runtime)
set_target_properties(weft_gpu_program PROPERTIES
  OUTPUT_NAME weft-gpu-program ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Lays out the files under `source` in the build folder as an installation would have them.
function(weft_link_files source destination)
  set(source ${PROJECT_SOURCE_DIR}/${source})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${source} ${source}/*.h ${source}/*.py)
  foreach(file IN LISTS files)
    set(link ${PROJECT_BINARY_DIR}/${destination}/${file})
    cmake_path(GET link PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${source}/${file} ${link} SYMBOLIC)
  endforeach()
endfunction()

# Links to headers that have gone would stop the build.
file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/include)
foreach(part device runtime/core runtime/ring runtime/system collectives compat/nvshmem)
  weft_link_files(${part}/include include)
endforeach()
weft_link_files(compat/model/include lib/weftcc/include)
weft_link_files(compat/weftcc/weftcc_driver lib/weftcc/weftcc_driver)
configure_file(weftcc ${PROJECT_BINARY_DIR}/bin/weftcc COPYONLY)

# All that bin/weftcc links with.
add_custom_target(weftcc)
add_dependencies(weftcc weft_gpu_program weft_model weft_collectives)
