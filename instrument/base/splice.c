#include "instrument/base/splice.h"

#include <stdlib.h>

struct splice {
  const char *at;
  size_t length, sequence;
  size_t text_begin, text_end;
};

static void end_last(struct splices *splices) {
  if (splices->list.count) splices->list.items[splices->list.count - 1].text_end = splices->texts.size;
}

struct buffer *splice_at(struct splices *splices, const char *at, size_t length) {
  end_last(splices);
  LIST_ADD(&splices->list, (struct splice){at, length, splices->list.count, splices->texts.size, 0});
  return &splices->texts;
}

static int compare_splices(const void *left, const void *right) {
  const struct splice *a = left;
  const struct splice *b = right;
  if (a->at != b->at) return a->at < b->at ? -1 : 1;
  return a->sequence < b->sequence ? -1 : 1;
}

void splices_apply(struct splices *splices, const char *text, size_t size, struct buffer *out) {
  end_last(splices);
  if (splices->list.count)
    qsort(splices->list.items, splices->list.count, sizeof(struct splice), compare_splices);
  const char *copied = text;
  for (size_t i = 0; i < splices->list.count; i++) {
    const struct splice *splice = &splices->list.items[i];
    if (splice->at > copied) buffer_add(out, copied, (size_t)(splice->at - copied));
    buffer_add(out, buffer_text(&splices->texts) + splice->text_begin, splice->text_end - splice->text_begin);
    if (splice->at + splice->length > copied) copied = splice->at + splice->length;
  }
  buffer_add(out, copied, size - (size_t)(copied - text));
  out->failed |= splices->texts.failed;
  free(splices->list.items);
  buffer_free(&splices->texts);
  *splices = (struct splices){0};
}
