#include "instrument/unit/attach.h"

#include <string.h>

#include "common/binary/notes.h"
#include "device/layout.h"
#include "instrument/base/snippets.h"

extern const char embedded_attach_inc[];

static void add_literal(struct buffer *out, const struct buffer *bytes) {
  buffer_add_text(out, "\"");
  for (size_t i = 0; i < bytes->size; i++) {
    unsigned char byte = (unsigned char)bytes->data[i];
    const char escaped[] = {'\\', (char)('0' + (byte >> 6)), (char)('0' + (byte >> 3 & 7)),
                            (char)('0' + (byte & 7))};
    buffer_add(out, escaped, sizeof escaped);
  }
  buffer_add_text(out, "\"\n");
}

static uint32_t count_host_probes(const struct buffer *blobs) {
  struct notes_blob blob;
  struct notes notes;
  struct error ignored;
  for (size_t offset = 0; notes_find(blobs->data, blobs->size, &offset, &blob);)
    if (notes_decode_head(&blob, &notes, &ignored) && notes.side == SIDE_HOST) return notes.probe_count;
  return 0;
}

void attach_add(struct buffer *text, const char *start, const struct buffer *blobs) {
  if (!blobs->size) return;
  uint32_t probe_count = count_host_probes(blobs);
  const struct snippet_value values[] = {
      {"layout", NULL, CUCOV_LAYOUT},
      {"kind", NULL, CUCOV_OBJECT_UNIT},
      {"hits", probe_count ? "__cucov_hits" : "0", 0},
      {"mirror_distance", probe_count ? "&__cucov_mirror_distance" : "0", 0},
      {"probe_count", NULL, probe_count},
      {0},
  };
  snippet_add(text, embedded_attach_inc, start, values);
  add_literal(text, blobs);
  snippet_add(text, embedded_attach_inc, "end", values);
}

bool attach_is_in(const struct buffer *text) {
  return strstr(buffer_text(text), "\nstatic struct __cucov_object __cucov_this =");
}
