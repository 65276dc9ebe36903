cucov_folder(cucov_report_base base cucov_model cucov_jansson)
cucov_folder(cucov_report_text text cucov_report_base cucov_analysis_source)
cucov_folder(cucov_report_export export cucov_report_base cucov_analysis_source)
cucov_folder(cucov_report_diff diff cucov_report_base cucov_analysis_diff)
cucov_folder(cucov_report_html html cucov_report_diff)

file(GLOB assets CONFIGURE_DEPENDS html/assets/*)
cucov_embed(cucov_report_html ${assets})
