add_subdirectory(cxx)
add_subdirectory(lower)
