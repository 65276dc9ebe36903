cmake_minimum_required(VERSION 3.20)
project(cucov VERSION 0.1.0 DESCRIPTION "Code coverage for CUDA" LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" cucov_is_top_level)
option(CUCOV_TESTS "Build the tests, which need cmocka" OFF)
option(CUCOV_WERROR "Treat warnings as errors" OFF)
set(CUCOV_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

if(cucov_is_top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
elseif(NOT cucov_is_top_level)
  add_compile_options(-O2) # a tool of the enclosing build, whatever that build's type
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ${cucov_is_top_level})
add_compile_definitions(_GNU_SOURCE CUCOV_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -ffunction-sections -fdata-sections $<$<BOOL:${CUCOV_WERROR}>:-Werror>)
add_link_options(-Wl,--gc-sections)
if(CUCOV_SANITIZE)
  add_compile_options(-fsanitize=${CUCOV_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=${CUCOV_SANITIZE})
endif()
include_directories(${PROJECT_SOURCE_DIR})

include(cmake/Dependencies.cmake)
include(cmake/Helpers.cmake)

# The build folder has the shape of an installed tree: bin/cucov, lib/libcucov.so, include/cucov.h.
foreach(part common device redirect nvrtc instrument store collector model analysis report cli python integrations)
  add_subdirectory(${part})
endforeach()

if(cucov_is_top_level)
  include(cmake/Package.cmake)
endif()

if(CUCOV_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
