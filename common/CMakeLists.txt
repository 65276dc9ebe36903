cucov_folder(cucov_common . cucov_utf8proc cucov_xxhash -l:libsupc++.a ${CMAKE_DL_LIBS})
