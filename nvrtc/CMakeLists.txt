cucov_folder(cucov_nvrtc . cucov_common_binary)

file(GLOB sources CONFIGURE_DEPENDS hook/*.c)
add_library(cucov_nvrtc_hook SHARED ${sources})
target_link_libraries(cucov_nvrtc_hook PRIVATE cucov_nvrtc cucov_redirect Threads::Threads)
target_link_options(cucov_nvrtc_hook PRIVATE LINKER:--exclude-libs,ALL,-z,nodelete)
set_target_properties(cucov_nvrtc_hook PROPERTIES OUTPUT_NAME cucov_nvrtc LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS cucov_nvrtc_hook LIBRARY DESTINATION lib)
