#include "nvrtc/hook/variables.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/buffer.h"
#include "redirect/loaded_object.h"
#include "redirect/redirect.h"

static struct buffer at_start;

static void read_start(void) {
  FILE *file = fopen("/proc/self/environ", "re");
  if (!file) return;
  char block[BUFSIZ];
  for (size_t size; (size = fread(block, 1, sizeof block, file));) buffer_add(&at_start, block, size);
  fclose(file);
}

struct span variables_lost(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (getenv(JIT_CACHE_VARIABLE)) return (struct span){"", 0};
  pthread_once(&once, read_start);
  return (struct span){buffer_text(&at_start), at_start.size};
}

const char *variables_get(const char *name) {
  const char *value = getenv(name);
  struct span lost = variables_lost();
  EACH_ENTRY(entry, lost) {
    const char *rest = text_after(entry, name);
    if (!value && rest && *rest == '=') value = rest + 1;
  }
  return value;
}
