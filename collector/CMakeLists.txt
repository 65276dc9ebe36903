# An assertion would end the user's program, so only our own debug and sanitizer builds have them.
if(NOT CUCOV_SANITIZE AND NOT (cucov_is_top_level AND CMAKE_BUILD_TYPE STREQUAL Debug))
  add_compile_definitions(NDEBUG)
endif()

cucov_folder(cucov_collector_base base cucov_store_import cucov_redirect cucov_cuda_headers Threads::Threads)
cucov_folder(cucov_collector_arrays arrays cucov_collector_base)
cucov_folder(cucov_collector_code code cucov_collector_arrays)
cucov_folder(cucov_collector_log log cucov_collector_code)
cucov_folder(cucov_collector_cupti cupti cucov_collector_log)
cucov_folder(cucov_collector_gpu gpu cucov_collector_log)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cucov_collector SHARED ${sources})
target_link_libraries(cucov_collector PRIVATE cucov_collector_gpu cucov_collector_cupti)

# Only the entry points show, so the program's own SQLite and ours never meet. Our threads outlive a dlclose.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(cucov_collector PRIVATE LINKER:--version-script=${exports},--exclude-libs,ALL,-z,nodelete)
target_link_options(cucov_collector PRIVATE -static-libgcc LINKER:--wrap=abort) # see base/heap.c
target_link_options(cucov_collector PRIVATE LINKER:-z,now,--hash-style=both) # see code/imports.c and attach.inc
if(NOT CUCOV_SANITIZE) # whose runtime comes with the program
  target_link_options(cucov_collector PRIVATE LINKER:-z,defs)
endif()
set_target_properties(cucov_collector PROPERTIES
  OUTPUT_NAME cucov LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports})
add_dependencies(cucov_collector cucov_audit cucov_nvrtc_hook)
install(TARGETS cucov_collector LIBRARY DESTINATION lib)

# Our own kernels: machine code, which loads at once, and PTX for a driver or GPU that cannot use it.
set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels)
set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -I${PROJECT_SOURCE_DIR} -I${PROJECT_BINARY_DIR}/device
  ${CMAKE_CURRENT_SOURCE_DIR}/kernels/kernels.cu)
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND nvcc -ccbin ${CMAKE_CUDA_HOST_COMPILER})
endif()
set(machines -gencode=arch=compute_75,code=[sm_75,sm_80] -gencode=arch=compute_90,code=sm_90)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND machines -gencode=arch=compute_90,code=[sm_100,sm_120])
endif()
add_custom_command(OUTPUT ${kernels}.ptx ${kernels}.fatbin VERBATIM
  DEPENDS kernels/kernels.cu ../device/marks.h kernels/user_arrays.cuh kernels/user_arrays.h ../device/layout.h
    ${PROJECT_BINARY_DIR}/device/log.cuh
  COMMAND ${nvcc} -ptx -arch=compute_75 -o ${kernels}.ptx
  COMMAND ${nvcc} -fatbin ${machines} -o ${kernels}.fatbin)
cucov_embed(cucov_collector_gpu ${kernels}.ptx ${kernels}.fatbin)
