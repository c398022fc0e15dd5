# The native half of the PyTorch backend. It uses neither PyTorch nor Python, so one build serves
# every version of them.
find_package(fmt REQUIRED)
weft_add_module(weft_torch interface.cpp)
target_link_libraries(weft_torch PRIVATE weft_collectives weft_runtime fmt::fmt)

# Under pip, the libraries go into the package. They find each other by relative paths.
if(SKBUILD)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/ DESTINATION weft_torch/lib
    USE_SOURCE_PERMISSIONS REGEX "/libweft[^/]*\\.so$" EXCLUDE)
endif()
