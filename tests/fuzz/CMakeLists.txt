# The targets are programs only where everything is built for libFuzzer; see test_fuzz.py. Elsewhere they are
# merely compiled, so that they keep up with the headers.
file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
if(NOT CUCOV_SANITIZE MATCHES "fuzzer-no-link")
  add_library(fuzz_targets OBJECT ${sources})
  target_link_libraries(fuzz_targets PRIVATE cucov_jansson)
  return()
endif()

add_custom_target(fuzzers)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE cucov_instrument_front cucov_instrument_foreign cucov_instrument_nvrtc cucov_store cucov_analysis_select -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
