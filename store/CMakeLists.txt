cucov_folder(cucov_store_journal journal cucov_common)
cucov_folder(cucov_store_shard shard cucov_store_journal)
cucov_folder(cucov_store_db db cucov_store_shard cucov_sqlite)
cucov_folder(cucov_store_runs runs cucov_store_db)
cucov_folder(cucov_store_write write cucov_store_runs)
cucov_folder(cucov_store_import import cucov_store_write)
cucov_folder(cucov_store_merge merge cucov_store_write)
cucov_folder(cucov_store_read read cucov_store_runs cucov_model)
cucov_folder(cucov_store_kernels kernels cucov_store_read)
add_library(cucov_store INTERFACE)
target_link_libraries(cucov_store INTERFACE cucov_store_import cucov_store_merge cucov_store_kernels)

# The statements of all of its folders are embedded as one text, in which sql.c finds them by name.
file(GLOB_RECURSE statement_files CONFIGURE_DEPENDS *.sql)
set(statements ${CMAKE_CURRENT_BINARY_DIR}/statements.sql)
add_custom_command(OUTPUT ${statements} DEPENDS ${statement_files}
  COMMAND ${CMAKE_COMMAND} -E cat ${statement_files} > ${statements})
file(GLOB schema_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schema/*.sql)
cucov_embed(cucov_store_db ${statements} ${schema_files})
