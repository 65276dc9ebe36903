# The loader runs this code before libc exists. A stub must end in a jump, so it is optimised in every build.
add_compile_options(-O2 -ffreestanding -fno-stack-protector -fno-sanitize=all -U_FORTIFY_SOURCE)
add_library(cucov_redirect STATIC loaded_object.c stubs.c)
set_source_files_properties(stubs.c PROPERTIES COMPILE_OPTIONS -fno-asynchronous-unwind-tables)

add_library(cucov_audit SHARED audit.c static_tls.c)
target_link_libraries(cucov_audit PRIVATE cucov_redirect)
target_link_options(cucov_audit PRIVATE -nostdlib -fno-sanitize=all LINKER:-z,defs)
set_target_properties(cucov_audit PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS cucov_audit LIBRARY DESTINATION lib)
