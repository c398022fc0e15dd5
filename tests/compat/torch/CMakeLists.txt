# Each class in these is one CTest test. Those of test_torch skip unless they find a PyTorch.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

foreach(test test_native.Interface test_torch.OnCpu test_torch.OnGpu)
  string(REGEX REPLACE ".*\\." "Torch." name ${test})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest -v ${test}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT WEFT_TORCH_LIB=$<TARGET_FILE_DIR:weft_runtime>
    SKIP_REGULAR_EXPRESSION "\nOK \\(skipped" TIMEOUT 600)
endforeach()
set_tests_properties(Torch.OnGpu PROPERTIES LABELS gpu)
