/* With any auditor, glibc sizes the threads' static storage before it has loaded the program's libraries. One
 * that needs much of it, like jemalloc or ThreadSanitizer, then stops the program from starting. So the
 * process starts again with that room, before any of its own code has run. */
#pragma once

#include "redirect/loaded_object.h"

/* What the kernel gave the process. */
struct process_start {
  char **arguments, **environment;
  const char *file; /* NULL if the loader was run by hand */
};

/* Takes the setting of an earlier start out of the environment, since children must not get it. */
void static_tls_start(struct process_start start);

/* For each library that loads with the program, but libc. It may not return. */
void static_tls_make_room(const struct loaded_object *library);
