cucov_library(cucov_store cucov_model cucov_sqlite)

# The statements of all of its folders are embedded as one text, in which sql.c finds them by name.
file(GLOB_RECURSE statement_files CONFIGURE_DEPENDS *.sql)
set(statements ${CMAKE_CURRENT_BINARY_DIR}/statements.sql)
add_custom_command(OUTPUT ${statements} DEPENDS ${statement_files}
  COMMAND ${CMAKE_COMMAND} -E cat ${statement_files} > ${statements})
file(GLOB schema_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schema/*.sql)
cucov_embed(cucov_store ${statements} ${schema_files})
