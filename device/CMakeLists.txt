configure_file(cucov.h ${PROJECT_BINARY_DIR}/include/cucov.h COPYONLY)
install(FILES cucov.h DESTINATION include)
