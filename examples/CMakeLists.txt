# A project of its own, which uses cucov as yours would:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
#   cucov run --db cucov.db -- ctest --test-dir build-examples && cucov report
cmake_minimum_required(VERSION 3.20)
project(cucov_examples LANGUAGES C CXX CUDA)

find_package(cucov REQUIRED)
enable_testing()
include_directories(${PROJECT_SOURCE_DIR})

# Without a GPU an example does what it can on the host, and ends with 77.
function(add_example_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

foreach(example quickstart own_array debug_flag class_template c_main lookup_table)
  add_subdirectory(${example})
endforeach()
