# Libraries are linked statically, so that an installed tree runs where they are absent.
find_package(Threads REQUIRED)

find_package(CUDAToolkit QUIET)
find_path(CUCOV_CUPTI_INCLUDE cupti.h
  HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
if(NOT CUDAToolkit_FOUND OR NOT CUCOV_CUPTI_INCLUDE)
  message(FATAL_ERROR "cucov needs the CUDA toolkit with CUPTI. "
                      "Get it from https://developer.nvidia.com/cuda-downloads and put nvcc on PATH.")
endif()
add_library(cucov_cuda_headers INTERFACE)
target_include_directories(cucov_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS} ${CUCOV_CUPTI_INCLUDE})

# Makes the target cucov_NAME from a header and, unless `archive` is empty, a static library.
function(cucov_import name header archive package)
  find_path(CUCOV_${name}_INCLUDE ${header})
  if(archive)
    find_library(CUCOV_${name}_LIBRARY ${archive})
  endif()
  if(NOT CUCOV_${name}_INCLUDE OR (archive AND NOT CUCOV_${name}_LIBRARY))
    message(FATAL_ERROR "cucov needs ${header} ${archive}; on Debian or Ubuntu install ${package}.")
  endif()
  add_library(cucov_${name} INTERFACE)
  target_include_directories(cucov_${name} SYSTEM INTERFACE ${CUCOV_${name}_INCLUDE})
  target_link_libraries(cucov_${name} INTERFACE ${CUCOV_${name}_LIBRARY} ${ARGN})
endfunction()

cucov_import(sqlite sqlite3.h libsqlite3.a libsqlite3-dev m Threads::Threads ${CMAKE_DL_LIBS})
cucov_import(jansson jansson.h libjansson.a libjansson-dev)
cucov_import(utf8proc utf8proc.h libutf8proc.a libutf8proc-dev)
cucov_import(xxhash xxhash.h "" libxxhash-dev)
