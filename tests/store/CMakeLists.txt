add_executable(make_database make_database.c)
target_link_libraries(make_database PRIVATE cucov_store)
set_target_properties(make_database PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/testing)

add_subdirectory(db)
add_subdirectory(import)
add_subdirectory(journal)
add_subdirectory(shard)
add_subdirectory(write)
