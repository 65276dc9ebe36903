# For ctest, before it reads a project's tests. Discovered tests exist only from then on, so the one place that
# sees every name is ctest's own add_test and discover_tests.
if(COMMAND _cucov_spell_arguments)
  return()
endif()

# This is the folder where ctest started. From its log, `cucov run` learns which tests are CTest's.
if(EXISTS "$ENV{CUCOV_CTEST_FOLDERS}")
  execute_process(COMMAND pwd OUTPUT_VARIABLE _cucov_folder_line)
  file(APPEND "$ENV{CUCOV_CTEST_FOLDERS}" "${_cucov_folder_line}")
endif()

# For what ctest runs outside its tests, as to list them; see NO_TEST_NAME in store/shard/format.h.
if("$ENV{CUCOV_TEST}" STREQUAL "")
  set(ENV{CUCOV_TEST} "(no test)")
endif()

# Text for cmake_language(EVAL) that passes a function's arguments on. ${ARGV} would drop empty ones, and split
# those that hold a semicolon.
function(_cucov_spell_arguments result count)
  set(text "")
  math(EXPR last "${count} - 1")
  foreach(index RANGE ${last})
    string(APPEND text " \"\${ARGV${index}}\"")
  endforeach()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# The name comes last, since a bracket in it would join what follows in the list.
function(add_test name)
  _cucov_spell_arguments(arguments ${ARGC})
  cmake_language(EVAL CODE "_add_test(${arguments})")
  string(REPLACE ";" "\\;" value "${name}")
  set_tests_properties("${name}" PROPERTIES ENVIRONMENT "${_cucov_environment}CUCOV_TEST=${value}")
endfunction()

# ctest fills in the groups of TEST_NAME in a property too. The brackets keep a semicolon of theirs from splitting it.
if(COMMAND discover_tests)
  function(discover_tests)
    _cucov_spell_arguments(arguments ${ARGC})
    cmake_parse_arguments(PARSE_ARGV 0 given "" TEST_NAME "")
    set(environment "${_cucov_environment}CUCOV_TEST=[[[[${given_TEST_NAME}]]]]")
    cmake_language(EVAL CODE "_discover_tests(${arguments} TEST_PROPERTIES ENVIRONMENT \"\${environment}\")")
  endfunction()
endif()
