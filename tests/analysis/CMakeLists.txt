foreach(folder source patch select diff)
  add_subdirectory(${folder})
endforeach()
