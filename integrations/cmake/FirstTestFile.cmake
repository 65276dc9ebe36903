# Under `cucov run` ctest opens this in place of the CTestTestfile.cmake where it starts; see redirect/ctest.h.
if(COMMAND cmake_language AND ("$ENV{CUCOV_TEST}" STREQUAL "" OR "$ENV{CUCOV_TEST}" STREQUAL "(no test)"))
  get_filename_component(_cucov_libraries "$ENV{CUDA_INJECTION64_PATH}" DIRECTORY)
  include("${_cucov_libraries}/cmake/cucov/NameTests.cmake" OPTIONAL)
endif()
get_filename_component(_cucov_folder /proc/self/cwd REALPATH)
include("${_cucov_folder}/CTestTestfile.cmake" NO_POLICY_SCOPE)
