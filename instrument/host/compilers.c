#include "instrument/host/compilers.h"

#include <string.h>

#include "redirect/watch.h"

bool is_host_compiler(const char *program) {
  return watch_is_compiler(program) && !strstr(basename(program), "nvcc");
}
