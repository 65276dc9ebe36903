cucov_folder(cucov_common_base . cucov_xxhash cucov_utf8proc)
cucov_folder(cucov_common_text text cucov_common_base)
cucov_folder(cucov_common_secrets secrets cucov_common_text)
cucov_folder(cucov_common_system system cucov_common_base ${CMAKE_DL_LIBS})
cucov_folder(cucov_common_binary binary cucov_common_base -l:libsupc++.a ${CMAKE_DL_LIBS})
cucov_folder(cucov_common_settings settings cucov_common_text cucov_common_system cucov_inih)

add_library(cucov_common INTERFACE)
target_link_libraries(cucov_common INTERFACE cucov_common_secrets cucov_common_system cucov_common_binary)
