cucov_library(cucov_common cucov_xxhash cucov_uthash ${CMAKE_DL_LIBS})
