cmake_minimum_required(VERSION 3.25)
project(Weft VERSION 1.0.0 LANGUAGES CXX
  DESCRIPTION "A multi-GPU switch, its models, and the runtime that uses it")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(WeftSettings)
include(WeftLayout)
include(WeftKernels)
include(WeftPrograms)

set(folders runtime/system rtl firmware device runtime collectives systemc compat)
if(WEFT_COMMAND)
  list(APPEND folders testbench)
endif()
if(SKBUILD) # pip builds only what the PyTorch backend loads.
  set(folders runtime/system device runtime collectives compat/torch)
endif()
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()

if(NOT SKBUILD)
  include(WeftPackage)
endif()

if(PROJECT_IS_TOP_LEVEL AND WEFT_COMMAND AND NOT SKBUILD)
  add_subdirectory(examples)
  add_subdirectory(benchmarks)
endif()
if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
