add_executable(quickstart quickstart.cu)
cucov_instrument(quickstart)
add_example_test(quickstart quickstart)
