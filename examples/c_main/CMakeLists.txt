# Plain nvcc and a plain C compiler. The probes come from cucov.h.
add_executable(c_main main.c filter.cu)
set_target_properties(c_main PROPERTIES C_STANDARD 99)
target_link_libraries(c_main PRIVATE cucov::header)
add_example_test(c_main c_main)
