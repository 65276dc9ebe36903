# The loader runs this code before libc exists, so it takes no flag of the build around it, which might call for a
# runtime. A stub must end in a jump, so it is always optimised.
set(CMAKE_C_FLAGS "")
set(CMAKE_SHARED_LINKER_FLAGS "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
add_compile_options(-O2 -ffreestanding -fno-stack-protector -Wall -Wextra $<$<BOOL:${CUCOV_WERROR}>:-Werror>)

add_library(cucov_redirect STATIC loaded_object.c stubs.c watch.c)
set_source_files_properties(stubs.c PROPERTIES COMPILE_OPTIONS -fno-asynchronous-unwind-tables)

add_library(cucov_audit SHARED audit.c ctest.c python_path.c static_tls.c)
target_link_libraries(cucov_audit PRIVATE cucov_redirect)
target_link_options(cucov_audit PRIVATE -nostdlib LINKER:-z,defs)
set_target_properties(cucov_audit PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS cucov_audit LIBRARY DESTINATION lib)
