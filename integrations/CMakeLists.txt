include(CMakePackageConfigHelpers)

# Puts a file at the same place in the build folder and in an installed tree.
function(cucov_ship source destination)
  configure_file(${source} ${PROJECT_BINARY_DIR}/${destination} COPYONLY)
  get_filename_component(folder ${destination} DIRECTORY)
  set(kind FILES)
  if(folder STREQUAL "bin")
    set(kind PROGRAMS)
  endif()
  install(${kind} ${PROJECT_BINARY_DIR}/${destination} DESTINATION ${folder})
endfunction()

write_basic_package_version_file(cucovConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
cucov_ship(${CMAKE_CURRENT_BINARY_DIR}/cucovConfigVersion.cmake lib/cmake/cucov/cucovConfigVersion.cmake)
foreach(script cucovConfig.cmake StartTests.cmake.in NameTests.cmake FirstTestFile.cmake)
  cucov_ship(cmake/${script} lib/cmake/cucov/${script})
endforeach()
cucov_ship(cucov-ctest bin/cucov-ctest)
cucov_ship(gtest/cucov_gtest.cpp share/cucov/cucov_gtest.cpp)
cucov_ship(man/cucov.1 share/man/man1/cucov.1)
cucov_ship(bash/cucov.bash share/bash-completion/completions/cucov)

# Under FetchContent or add_subdirectory, the build folder stands in for an installed tree.
if(NOT cucov_is_top_level)
  # The generator expression keeps multi-config generators from adding a folder.
  set_target_properties(cucov PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)
  set_target_properties(cucov_collector PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib>)
  # Ninja starts a target's compiles before the programs that it depends on are linked, but not before this.
  add_custom_target(cucov_tools ALL DEPENDS cucov cucov_collector)
  # This keeps cucov out of what the enclosing project installs, and still builds it.
  set_property(DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTY EXCLUDE_FROM_ALL TRUE)
  set_property(TARGET cucov_tools PROPERTY EXCLUDE_FROM_ALL FALSE)
  include(${PROJECT_BINARY_DIR}/lib/cmake/cucov/cucovConfig.cmake)
endif()
