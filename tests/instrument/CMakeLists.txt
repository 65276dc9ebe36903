add_subdirectory(cxx)
add_subdirectory(lower)
add_subdirectory(macros)
