# Plain nvcc, and nothing of cucov's. Without separable compilation the files could not share the array.
# The kernels only set bits in it, so :isolate is safe, and gives each launch all that it set.
foreach(space device managed)
  set(name own_array_${space})
  add_executable(${name} main.cu parity.cu sign.cu)
  set_target_properties(${name} PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
  add_example_test(${name} ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT CUCOV_ARRAY=deviceArray:isolate,hostArray)
endforeach()
target_compile_definitions(own_array_managed PRIVATE MANAGED)
