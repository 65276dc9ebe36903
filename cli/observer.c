#include "cli/observer.h"

#include "common/error.h"
#include "common/terminal.h"

static void show_progress(const char *what, uint64_t done, uint64_t total) {
  static struct progress progress;
  progress.what = what;
  if (total) return progress_update(&progress, done, total);
  progress_end(&progress);
  progress = (struct progress){0};
}

const struct observer terminal_observer = {show_progress, complain};
