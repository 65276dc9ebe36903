# One library stands in for both the driver and CUPTI. `play` is the program that uses it.
set(folder ${PROJECT_BINARY_DIR}/testing)
add_library(fake_cuda SHARED fake/cupti.c fake/driver.c fake/gpu.c fake/watch_kernels.c)
target_link_libraries(fake_cuda PRIVATE cucov_common Threads::Threads PUBLIC cucov_cuda_headers)
set_target_properties(fake_cuda PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder} C_VISIBILITY_PRESET default)
target_link_options(fake_cuda PRIVATE LINKER:--default-symver)

# Two copies of CUPTI in front of it, and a profiler that reaches the newer one in each of three ways.
foreach(version 1 2)
  add_library(fake_cupti_${version} SHARED fake/cupti_copy.c)
  target_compile_definitions(fake_cupti_${version} PRIVATE COPY_VERSION=${version})
  target_link_libraries(fake_cupti_${version} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(fake_cupti_${version} PRIVATE LINKER:--default-symver)
  set_target_properties(fake_cupti_${version} PROPERTIES
    OUTPUT_NAME cupti SOVERSION 13 LIBRARY_OUTPUT_DIRECTORY ${folder}/${version} C_VISIBILITY_PRESET default)
endforeach()
foreach(way plt got dlsym)
  add_library(tool_${way} MODULE fake/tool.c)
  target_link_libraries(tool_${way} PRIVATE cucov_cuda_headers ${CMAKE_DL_LIBS})
  set_target_properties(tool_${way} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
endforeach()
target_link_libraries(tool_plt PRIVATE fake_cupti_2)
target_link_libraries(tool_got PRIVATE fake_cupti_2)
target_compile_options(tool_got PRIVATE -fno-plt)
target_compile_definitions(tool_dlsym PRIVATE LOOKS_UP="$<TARGET_FILE:fake_cupti_2>")

add_executable(play fake/play.c)
target_include_directories(play PRIVATE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(play PRIVATE fake_cuda Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(play PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder} ENABLE_EXPORTS ON)
add_dependencies(play fake_cupti_1 tool_plt tool_got tool_dlsym)
