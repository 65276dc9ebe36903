file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(cucov_collector SHARED ${sources})
target_link_libraries(cucov_collector PRIVATE cucov_store cucov_redirect cucov_common cucov_cuda_headers Threads::Threads)

# Only the entry points show, so the program's own SQLite and ours never meet. Our threads outlive a dlclose.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(cucov_collector PRIVATE LINKER:--version-script=${exports},--exclude-libs,ALL,-z,nodelete)
set_target_properties(cucov_collector PROPERTIES
  OUTPUT_NAME cucov LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports})
add_dependencies(cucov_collector cucov_audit)
install(TARGETS cucov_collector LIBRARY DESTINATION lib)

# Our own kernels: machine code, which loads at once, and PTX for a driver or GPU that cannot use it.
set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels)
set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -I${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/kernels/kernels.cu)
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND nvcc -ccbin ${CMAKE_CUDA_HOST_COMPILER})
endif()
set(machines -gencode=arch=compute_75,code=[sm_75,sm_80] -gencode=arch=compute_90,code=sm_90)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND machines -gencode=arch=compute_90,code=[sm_100,sm_120])
endif()
add_custom_command(OUTPUT ${kernels}.ptx ${kernels}.fatbin VERBATIM
  DEPENDS kernels/kernels.cu kernels/marks.h kernels/user_arrays.cuh kernels/user_arrays.h ../device/layout.h
  COMMAND ${nvcc} -ptx -arch=compute_75 -o ${kernels}.ptx
  COMMAND ${nvcc} -fatbin ${machines} -o ${kernels}.fatbin)
cucov_embed(cucov_collector ${kernels}.ptx ${kernels}.fatbin)
