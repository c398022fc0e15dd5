# Finds CUDA, and builds one source for both kinds of back end.

option(WEFT_CUDA "Build the gpu back end if nvcc is found" ON)

set(WEFT_HAS_CUDA OFF)
if(WEFT_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(WEFT_CUDA AND CMAKE_CUDA_COMPILER)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for Hopper; the driver compiles the PTX for any other GPU from Turing on.
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real)
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  enable_language(CUDA)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.4)
    set(WEFT_HAS_CUDA ON)
    find_package(CUDAToolkit REQUIRED)
    # CMake before 3.25.2 does not know that nvcc has C++20.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA_STANDARD 20)
    set(CMAKE_CUDA_FLAGS_RELEASE -O2)
    if(WEFT_CCACHE AND NOT CMAKE_CUDA_COMPILER_LAUNCHER)
      set(CMAKE_CUDA_COMPILER_LAUNCHER ${WEFT_CCACHE})
    endif()
  endif()
endif()
if(NOT WEFT_HAS_CUDA)
  message(STATUS "No CUDA 12.4 or later, or WEFT_CUDA is off: the gpu back end is left out")
endif()

# weft_add_cuda_sources(VARIABLE PREFIX source...)
# A file has one language in a directory, so nvcc gets a .cu file that includes each source.
function(weft_add_cuda_sources variable prefix)
  set(wrappers "")
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM stem)
    set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/${prefix}_${stem}.cu)
    file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${source}\"\n")
    list(APPEND wrappers ${wrapper})
  endforeach()
  set(${variable} ${wrappers} PARENT_SCOPE)
endfunction()

function(weft_configure_cuda_target target)
  # Digests must agree between back ends, so neither compiler may fuse a multiply and an add.
  target_compile_options(${target} PRIVATE --fmad=false -Xcompiler=-ffp-contract=off)
  # clang-tidy reads the same sources through the host build.
  set_target_properties(${target} PROPERTIES
    EXPORT_COMPILE_COMMANDS OFF CUDA_VISIBILITY_PRESET hidden)
  # Otherwise each kernel gets its own copy of the network's code, at a second of compiling each.
  set_target_properties(${target} PROPERTIES
    CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
endfunction()

# weft_add_kernel_modules(NAME SOURCES file... [LIBRARIES target...])
# Builds the sources with the host compiler into NAME_fiber and, if there is CUDA, with nvcc into
# NAME_cuda. The two must never meet in one link, where their inline functions would merge.
function(weft_add_kernel_modules name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  weft_add_module(${name}_fiber ${arg_SOURCES})
  target_link_libraries(${name}_fiber PRIVATE weft_runtime ${arg_LIBRARIES})
  if(NOT WEFT_HAS_CUDA)
    return()
  endif()
  weft_add_cuda_sources(wrappers ${name} ${arg_SOURCES})
  weft_add_module(${name}_cuda ${wrappers})
  target_link_libraries(${name}_cuda PRIVATE weft_runtime CUDA::cudart ${arg_LIBRARIES})
  weft_configure_cuda_target(${name}_cuda)
endfunction()
