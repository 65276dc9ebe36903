# cucov.h and attach.inc end up in the user's files, so each gets its copy of layout.h here, under names of its own.
set_directory_properties(PROPERTIES CMAKE_CONFIGURE_DEPENDS "layout.h;cucov.h")
file(READ layout.h layout)
string(REGEX REPLACE " */\\*([^*]|\\*+[^*/])*\\*+/|#(pragma|include|define)[^\n]*|void cucov_(at|de)tach[^\n]*" "" layout "${layout}")
string(REGEX REPLACE "\n\n+" "\n\n" layout "${layout}")
string(REPLACE uint64_t "unsigned long long" layout "${layout}")

string(REPLACE cucov_ cucov_v1_ header_layout "${layout}")
string(REPLACE CUCOV_ CUCOV_V1_ header_layout "${header_layout}")
file(READ cucov.h header)
string(REPLACE "#include \"device/layout.h\"" "${header_layout}" header "${header}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/cucov.h CONTENT "@header@" @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/include/cucov.h DESTINATION include)

string(REGEX MATCH "struct cucov_object {[^}]*};" object_layout "${layout}")
string(REPLACE cucov_ __cucov_ object_layout "${object_layout}")
string(REPLACE uint32_t unsigned object_layout "${object_layout}")
string(REPLACE "unsigned char" void object_layout "${object_layout}")
configure_file(attach.inc attach.inc @ONLY)
