# The build folder is laid out as an installation is, so programs find their files in the same way
# in both: relative to their own path. docs/install.md shows the tree.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/weft)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # For a CUDA or an MPI outside the usual folders.

# Links to files that have gone would stop the build.
foreach(folder include lib/weftcc/include lib/weftcc/weftcc_driver share/weft)
  file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/${folder})
endforeach()

# weft_ship(FOLDER DESTINATION pattern...)
# Installs the files under FOLDER that match, and links to them from the same place in the build.
function(weft_ship folder destination)
  cmake_path(ABSOLUTE_PATH folder)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${folder} ${patterns})
  foreach(file IN LISTS files)
    cmake_path(SET link NORMALIZE ${destination}/${file})
    cmake_path(GET link PARENT_PATH parent)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${parent})
    file(CREATE_LINK ${folder}/${file} ${PROJECT_BINARY_DIR}/${link} SYMBOLIC)
    if(NOT SKBUILD)
      install(FILES ${folder}/${file} DESTINATION ${parent})
    endif()
  endforeach()
endfunction()

# weft_make_public(TARGET FILE_NAME)
# A shared library that users link. Its version is the ABI's.
function(weft_make_public target file_name)
  file(READ ${PROJECT_SOURCE_DIR}/device/include/weft/device/version.h header)
  string(REGEX MATCH "define WEFT_ABI_MAJOR ([0-9]+).*define WEFT_ABI_MINOR ([0-9]+)" _ "${header}")
  set(symbols ${PROJECT_SOURCE_DIR}/cmake/symbols.map)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file_name} SOVERSION ${CMAKE_MATCH_1}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${symbols}
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(NOT SKBUILD) # A wheel holds no links, so there the soname is the file.
    set_target_properties(${target} PROPERTIES VERSION ${CMAKE_MATCH_1}.${CMAKE_MATCH_2})
  endif()
  target_link_options(${target} PRIVATE
    LINKER:--no-undefined LINKER:--exclude-libs,ALL LINKER:--version-script=${symbols})
endfunction()

# weft_add_module(NAME source...)
# A module for dlopen that exports only what it marks: weft_backend_cpu is
# lib/weft/weft-backend-cpu.so. It is installed unless it belongs to the tests.
function(weft_add_module name)
  add_library(${name} MODULE ${ARGN})
  string(REPLACE _ - file_name ${name})
  set_target_properties(${name} PROPERTIES PREFIX "" OUTPUT_NAME ${file_name}
    CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_link_options(${name} PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
  set_property(GLOBAL APPEND PROPERTY WEFT_MODULES ${name})
endfunction()
