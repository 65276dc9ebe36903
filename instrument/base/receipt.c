#include "instrument/base/receipt.h"

#include <inttypes.h>
#include <string.h>

#include "common/hash.h"
#include "common/map.h"
#include "common/must.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "common/text/lines.h"
#include "instrument/base/workspace.h"

#define FILE_LINE "file "
enum { HASH_DIGITS = 16 };

void receipt_add(struct buffer *receipt, const char *kind, const char *source) {
  SCOPED_FREE char *real = realpath(source, NULL);
  const char *name = real ? real : source;
  buffer_printf(receipt, "%s%.*s\n", kind, (int)strcspn(name, "\n"), name);
}

void receipt_add_file(struct buffer *receipt, const char *name, uint64_t hash) {
  SCOPED_FREE char *real = realpath(name, NULL);
  if (real) hash = hash_more_text(hash, real);
  buffer_printf(receipt, FILE_LINE "%0*" PRIx64 " %s\n", HASH_DIGITS, hash, name);
}

struct buffer *receipt_own(void) {
  static struct buffer own;
  return &own;
}

/* Each side and target has told of the unit, and what counts is the best that any of them says. */
void receipt_take_from_stages(void) {
  static const char *const kinds[] = {RECEIPT_PROBED, RECEIPT_REFUSED, RECEIPT_EMPTY, FILE_LINE};
  SCOPED(buffer_free) struct buffer text = {0};
  workspace_read(RECEIPT_FILE, &text);
  SCOPED(lines_free) struct lines lines = lines_split_like_diff(buffer_text(&text), text.size);
  SCOPED(map_free) struct map seen = {0};
  for (size_t i = 0; i < LENGTH(kinds); i++) {
    EACH(line, &lines) {
      struct span subject = span_after(*line, strlen(kinds[i]));
      uint64_t key = hash_span(subject);
      if (!span_starts_with(*line, kinds[i]) || map_get(&seen, key)) continue;
      must(map_set(&seen, key, 1));
      buffer_printf(receipt_own(), "%.*s\n", SPAN(*line));
    }
  }
}

size_t receipt_count(struct span receipt, const char *kind) {
  SCOPED(lines_free) struct lines lines = lines_split_like_diff(receipt.bytes, receipt.size);
  size_t count = 0;
  EACH(line, &lines) count += span_starts_with(*line, kind);
  return count;
}

bool receipt_has_units(struct span receipt) {
  return receipt_count(receipt, RECEIPT_PROBED) || receipt_count(receipt, RECEIPT_EMPTY) ||
         receipt_count(receipt, RECEIPT_REFUSED) || receipt_count(receipt, RECEIPT_TEST_PROGRAM);
}

static bool file_is_current(struct span line) {
  SCOPED_FREE char *name = must_printf("%.*s", SPAN(span_after(line, strlen(FILE_LINE) + HASH_DIGITS + 1)));
  SCOPED(buffer_free) struct buffer contents = {0}, now = {0};
  struct error ignored;
  if (!file_is_regular(name) || !file_read(name, &contents, &ignored)) return false;
  receipt_add_file(&now, name, hash_bytes(buffer_text(&contents), contents.size));
  return span_equal(line, (struct span){must_text(&now), now.size - 1});
}

bool receipt_is_current(struct span receipt) {
  SCOPED(lines_free) struct lines lines = lines_split_like_diff(receipt.bytes, receipt.size);
  EACH(line, &lines)
    if (span_starts_with(*line, FILE_LINE) && !file_is_current(*line)) return false;
  return true;
}
