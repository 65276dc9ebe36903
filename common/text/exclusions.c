#include "common/text/exclusions.h"

#include <stdbool.h>
#include <string.h>

#include "common/scoped.h"
#include "common/text/lines.h"

enum reach { THIS_LINE, STARTS, STOPS };

static const struct {
  const char *ending;
  unsigned char excludes;
  enum reach reach;
} markers[] = {
    {"LINE", EXCLUDES_ALL, THIS_LINE},
    {"START", EXCLUDES_ALL, STARTS},
    {"STOP", EXCLUDES_ALL, STOPS},
    {"BR_LINE", EXCLUDES_DECISIONS, THIS_LINE},
    {"BR_START", EXCLUDES_DECISIONS, STARTS},
    {"BR_STOP", EXCLUDES_DECISIONS, STOPS},
};

static bool stands_at(const char *at, const char *end, const char *word) {
  return (size_t)(end - at) >= strlen(word) && !memcmp(at, word, strlen(word));
}

/* As in lcov, a range holds the line that starts it and not the one that stops it. */
static unsigned char read_line(const char *line, const char *end, unsigned char *in_force) {
  static const char middle[] = "_EXCL_";
  unsigned char here = 0;
  for (const char *at = line; (at = memmem(at, (size_t)(end - at), middle, strlen(middle))); at++) {
    if (!(at - line >= 4 && stands_at(at - 4, end, "LCOV")) &&
        !(at - line >= 5 && stands_at(at - 5, end, "GCOVR")))
      continue;
    for (size_t i = 0; i < LENGTH(markers); i++) {
      if (!stands_at(at + strlen(middle), end, markers[i].ending)) continue;
      if (markers[i].reach != STOPS) here |= markers[i].excludes;
      if (markers[i].reach == STARTS) *in_force |= markers[i].excludes;
      if (markers[i].reach == STOPS) *in_force &= (unsigned char)~markers[i].excludes;
    }
  }
  return here | *in_force;
}

struct exclusions exclusions_read(const char *text, size_t size) {
  struct exclusions exclusions = {0};
  unsigned char in_force = 0;
  LIST_ADD(&exclusions.lines, EXCLUDES_ALL);
  SCOPED(lines_free) struct lines lines = lines_split(text, size);
  EACH(line, &lines) LIST_ADD(&exclusions.lines, read_line(line->bytes, line->bytes + line->size, &in_force));
  return exclusions;
}
