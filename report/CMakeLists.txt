cucov_library(cucov_report cucov_analysis cucov_common cucov_jansson)
file(GLOB assets CONFIGURE_DEPENDS html/assets/*)
cucov_embed(cucov_report ${assets})
