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
cucov_import(inih ini.h libinih.a libinih-dev)
cucov_import(xxhash xxhash.h "" libxxhash-dev)

# The statements use RETURNING, and an older SQLite would refuse them only as a program runs.
file(STRINGS ${CUCOV_sqlite_INCLUDE}/sqlite3.h sqlite_version REGEX "^#define SQLITE_VERSION +\"")
string(REGEX MATCH "[0-9][0-9.]+" sqlite_version "${sqlite_version}")
if(sqlite_version VERSION_LESS 3.35)
  message(FATAL_ERROR "cucov needs SQLite 3.35 or newer, and ${CUCOV_sqlite_INCLUDE} has ${sqlite_version}. Build one from "
                      "https://sqlite.org/download.html, and give its prefix as CMAKE_PREFIX_PATH in a new build folder.")
endif()
