#include "store/shard/database_header.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/system/file.h"

enum { FORMAT_WORD = 15, APPLICATION_ID_WORD = 17, HEADER_WORDS = 25 };

bool database_refuse_foreign(const char *path, struct error *error) {
  return failure(error, "%s is not a cucov database; name another with --db or CUCOV_DB", path);
}

bool database_header_read(const char *path, int64_t *format, struct error *error) {
  *format = 0;
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return errno == ENOENT || failure(error, "cannot use %s: %s", path, strerror(errno));
  uint32_t header[HEADER_WORDS] = {0};
  bool is_file = file_is_regular(path);
  bool is_empty = is_file && !read(descriptor, header, sizeof header);
  close(descriptor);
  if (!is_file) return failure(error, "%s is not a file; name one with --db or CUCOV_DB", path);
  *format = (int32_t)ntohl(header[FORMAT_WORD]);
  bool is_ours = !memcmp(header, "SQLite format 3", sizeof "SQLite format 3") && *format > 0 &&
                 ntohl(header[APPLICATION_ID_WORD]) == DATABASE_APPLICATION_ID;
  return is_empty || is_ours || database_refuse_foreign(path, error);
}
