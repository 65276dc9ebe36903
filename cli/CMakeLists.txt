cucov_folder(cucov_cli . cucov_store cucov_report_base cucov_common_settings)
cucov_folder(cucov_cli_reports reports cucov_cli cucov_analysis cucov_analysis_select cucov_report_html)

# Nothing calls a command by name, so they are no library: the linker would leave them out.
file(GLOB commands CONFIGURE_DEPENDS commands/*.c)
add_executable(cucov ${commands})
target_link_libraries(cucov PRIVATE cucov_cli_reports cucov_report_text cucov_report_review cucov_report_export cucov_instrument_front cucov_instrument_nvrtc cucov_instrument_foreign)
set_target_properties(cucov PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS cucov RUNTIME DESTINATION bin)
