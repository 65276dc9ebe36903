# One library stands in for both the driver and CUPTI. `play` is the program that uses it.
set(folder ${PROJECT_BINARY_DIR}/testing)
add_library(fake_cuda SHARED fake/cupti.c fake/driver.c fake/gpu.c fake/own_kernels.c)
target_link_libraries(fake_cuda PRIVATE cucov_common Threads::Threads PUBLIC cucov_cuda_headers)
set_target_properties(fake_cuda PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder} C_VISIBILITY_PRESET default)

add_executable(play fake/play.c)
target_include_directories(play PRIVATE ${PROJECT_SOURCE_DIR}/device)
target_link_libraries(play PRIVATE fake_cuda Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(play PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder} ENABLE_EXPORTS ON)

add_executable(collector_test_ring test_ring.c ${PROJECT_SOURCE_DIR}/collector/ring.c)
target_link_libraries(collector_test_ring PRIVATE cmocka)
add_test(NAME collector_test_ring COMMAND collector_test_ring)
set_tests_properties(collector_test_ring PROPERTIES LABELS collector)
