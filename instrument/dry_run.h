/* What `nvcc --dryrun` says that a command would do. */
#pragma once

#include <stdbool.h>

struct dry_run {
  bool compiles_cuda, assembles, makes_host_object;
  bool changes_path; /* before it reads nvcc.profile */
  bool uses_lto, is_relocatable;
  bool optimises_host, sanitises_threads;
};

bool dry_run_has_steps(const char *text);
struct dry_run dry_run_read(const char *text);

/* Sets the variables that nvcc.profile would have set, so that nvcc can run without it. */
void dry_run_export(const char *text);
