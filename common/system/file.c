#include "common/system/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read_descriptor(int descriptor, struct buffer *contents) {
  char chunk[1 << 14];
  for (;;) {
    ssize_t got = read(descriptor, chunk, sizeof chunk);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return false;
    buffer_add(contents, chunk, (size_t)got);
    if (contents->failed) errno = ENOMEM;
    if (contents->failed || !got) return !contents->failed;
  }
}

bool file_read(const char *path, struct buffer *contents, struct error *error) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  bool ok = descriptor >= 0 && file_read_descriptor(descriptor, contents);
  if (!ok) error_set(error, "cannot read %s: %s", path, strerror(errno));
  if (descriptor >= 0) close(descriptor);
  return ok;
}

bool file_write_descriptor(int descriptor, const void *bytes, size_t size) {
  for (const char *at = bytes; size;) {
    ssize_t written = write(descriptor, at, size);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return false;
    at += written;
    size -= (size_t)written;
  }
  return true;
}

bool file_write(const char *path, const void *bytes, size_t size, struct error *error) {
  int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  bool ok = descriptor >= 0 && file_write_descriptor(descriptor, bytes, size);
  if (descriptor >= 0 && close(descriptor)) ok = false;
  return ok || failure(error, "cannot write %s: %s", path, strerror(errno));
}

bool file_is_regular(const char *path) {
  struct stat status;
  return !stat(path, &status) && S_ISREG(status.st_mode);
}

bool file_is_same(const char *one, const char *other) {
  struct stat a, b;
  return !stat(one, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

int64_t file_changed_ns(const struct stat *status) {
  return status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec;
}
