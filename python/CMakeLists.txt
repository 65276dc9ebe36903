# `cucov run` puts this folder on PYTHONPATH, so it holds nothing but the package and what starts it.
set(folder lib/cucov/python)
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py)
foreach(module ${modules})
  set(copy ${PROJECT_BINARY_DIR}/${folder}/${module})
  add_custom_command(OUTPUT ${copy} DEPENDS ${module} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${copy})
  get_filename_component(destination ${folder}/${module} DIRECTORY)
  install(FILES ${module} DESTINATION ${destination})
  list(APPEND copies ${copy})
endforeach()
add_custom_target(cucov_python DEPENDS ${copies})
add_dependencies(cucov cucov_python)

# In a wheel, the environment is the installed tree. Its own Python finds cucov even where it ignores PYTHONPATH.
if(SKBUILD)
  install(FILES cucov.pth DESTINATION ${SKBUILD_PLATLIB_DIR})
endif()
