cmake_minimum_required(VERSION 3.20)
project(user LANGUAGES CXX CUDA)
enable_testing()

if(CUCOV_URL)
  include(FetchContent)
  FetchContent_Declare(cucov GIT_REPOSITORY ${CUCOV_URL} GIT_TAG main)
  FetchContent_MakeAvailable(cucov)
else()
  find_package(cucov 0.1 REQUIRED)
endif()

add_library(sign STATIC sign.cu)
cucov_instrument(sign ROOT . ${OPTIONS})

add_executable(app main.cpp)
target_link_libraries(app PRIVATE sign cucov::header)
install(TARGETS app)
add_test(NAME negative COMMAND app -3)
add_test(NAME "positive; [odd] $name" COMMAND app 3)

add_test(NAME "no probes" COMMAND ${CMAKE_COMMAND} -E echo "1/2 Test: only output\nCommand: \"x\"")
add_test(NAME disabled COMMAND app 3)
set_tests_properties(disabled PROPERTIES DISABLED TRUE)

if(WITH_GTEST)
  add_subdirectory(unit)
endif()
