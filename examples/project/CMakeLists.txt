# A project of your own on Weft. It uses an installed Weft, or else builds the one at -DWEFT_GIT=URL.
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
#   mpirun --oversubscribe -n 4 build/collectives
#   weft run build/ring -n 4
#   weft run build/ring_gpu -n 4 --on gpu    # With -DFOR_GPU=ON.
cmake_minimum_required(VERSION 3.25)
project(OnWeft LANGUAGES CXX)

if(WEFT_GIT)
  include(FetchContent)
  FetchContent_Declare(Weft GIT_REPOSITORY ${WEFT_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(Weft)
else()
  find_package(Weft 1.0 REQUIRED)
endif()

cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH examples)

# Built by the host compiler, its PEs are processes on CPUs.
set_source_files_properties(${examples}/collectives.cu PROPERTIES LANGUAGE CXX)
add_executable(collectives ${examples}/collectives.cu)
target_link_libraries(collectives PRIVATE Weft::collectives)

# An NVSHMEM program for the simulated machine.
add_custom_command(OUTPUT ring DEPENDS ${examples}/ring.cu Weft::weftcc
  COMMAND Weft::weftcc ${examples}/ring.cu -o ring --for model)
add_custom_target(ring_for_model ALL DEPENDS ring)

# The same program for GPUs.
option(FOR_GPU "Build ring_gpu, with nvcc" OFF)
if(FOR_GPU)
  enable_language(CUDA)
  add_executable(ring_gpu ${examples}/ring.cu)
  set_target_properties(ring_gpu PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
  target_link_libraries(ring_gpu PRIVATE Weft::nvshmem)
endif()
