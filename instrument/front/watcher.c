#include "instrument/front/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/must.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "common/system/installed.h"
#include "instrument/base/receipt.h"
#include "redirect/redirect.h"
#include "redirect/watch.h"

static int outer_log = -1;

bool watcher_run(char *const *command, struct outcome *outcome, struct buffer *receipts,
                 struct error *error) {
  SCOPED_FREE char *self = realpath("/proc/self/exe", NULL),
                   *auditor = installed_library(AUDIT_LIBRARY_NAME, error);
  if (!auditor) return false;
  if (!self || !installed_set_auditor(auditor))
    return failure(error, "LD_AUDIT cannot name %s; install cucov in a folder with no colon", auditor);
  const char *folder = getenv("TMPDIR");
  if (!folder || *folder != '/' || access(folder, W_OK)) folder = "/tmp";
  SCOPED_FREE char *log = must_printf("%s/cucov-build-XXXXXX", folder);
  int file = mkostemp(log, O_CLOEXEC);
  if (file < 0) return failure(error, "cannot make a file in %s: %s", folder, strerror(errno));
  setenv(WATCH_LOG_VARIABLE, log, true);
  setenv(WATCH_PROGRAM_VARIABLE, self, true);
  *outcome = subprocess_run((struct subprocess){command, .on_signal = SIGNAL_IS_PASSED});
  if (unlink(log)) receipt_add(receipts, RECEIPT_LOG_DELETED, "");
  file_read_descriptor(file, receipts);
  close(file);
  return true;
}

void watcher_leave(void) {
  const char *log = getenv(WATCH_LOG_VARIABLE);
  if (!log || !*log) return;
  outer_log = open(log, O_WRONLY | O_APPEND | O_CLOEXEC);
  setenv(WATCH_LOG_VARIABLE, "", true);
  installed_set_auditor(NULL);
}

bool watcher_is_listening(void) {
  return outer_log >= 0;
}

void watcher_tell(struct span receipt) {
  if (outer_log >= 0) file_write_descriptor(outer_log, receipt.bytes, receipt.size);
}
