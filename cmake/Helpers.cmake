# A static library of the .c files in one folder. It may use only the targets that follow, and with the tests a link
# of it with just those checks that.
function(cucov_folder name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
  if(CUCOV_TESTS AND NOT CUCOV_SANITIZE)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty_main.c CONTENT "int main(void) { return 0; }\n")
    add_executable(${name}_links ${PROJECT_BINARY_DIR}/empty_main.c)
    target_link_libraries(${name}_links PRIVATE -Wl,--no-gc-sections,--whole-archive $<TARGET_FILE:${name}>
      -Wl,--no-whole-archive ${name})
  endif()
endfunction()

# Compiles files into a target. `schema/views.sql` becomes `const char embedded_views_sql[]`, ended by a NUL.
function(cucov_embed target)
  foreach(file ${ARGN})
    get_filename_component(path ${file} ABSOLUTE)
    get_filename_component(name ${file} NAME)
    string(MAKE_C_IDENTIFIER embedded_${name} symbol)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Embed.cmake)
    add_custom_command(OUTPUT ${output} DEPENDS ${path} ${script} VERBATIM
      COMMAND ${CMAKE_COMMAND} -DINPUT=${path} -DOUTPUT=${output} -DSYMBOL=${symbol} -P ${script})
    target_sources(${target} PRIVATE ${output})
  endforeach()
endfunction()

# One cmocka program for each test_*.c in the current folder, linked to the given targets.
function(cucov_unit_tests)
  file(GLOB sources CONFIGURE_DEPENDS test_*.c)
  get_filename_component(part ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${part}_${name} ${source})
    target_link_libraries(${part}_${name} PRIVATE cmocka ${ARGN})
    add_test(NAME ${part}_${name} COMMAND ${part}_${name})
    set_tests_properties(${part}_${name} PROPERTIES LABELS ${part})
  endforeach()
endfunction()
