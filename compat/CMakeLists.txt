add_subdirectory(model)
add_subdirectory(nvshmem)
add_subdirectory(torch)
add_subdirectory(weftcc)
