#include "instrument/unit/attach.h"

#include <dlfcn.h>
#include <elf.h>
#include <string.h>

#include "common/binary/notes.h"
#include "common/must.h"
#include "common/span.h"
#include "device/layout.h"
#include "instrument/base/snippets.h"

extern const char embedded_attach_inc[];

static void add_literal(struct buffer *out, struct span text) {
  buffer_add_text(out, "\"");
  for (size_t i = 0; i < text.size; i++) {
    unsigned char byte = (unsigned char)text.bytes[i];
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

#define CONSTANT(name) \
  { #name, NULL, name }

void attach_add(struct buffer *text, const char *start, const struct buffer *blobs) {
  static const char *const strings[] = {"CUDA_INJECTION64_PATH=", "cucov",        "dlopen",      "dlerror",
                                        "__libc_dlopen_mode",     "cucov_attach", "cucov_detach"};
  if (!blobs->size) return;
  uint32_t probe_count = count_host_probes(blobs);
  struct snippet_value values[] = {
      [LENGTH(strings)] = {"layout", NULL, CUCOV_LAYOUT},
      {"kind", NULL, CUCOV_OBJECT_UNIT},
      {"hits", probe_count ? "__cucov_hits" : "0", 0},
      {"mirror_distance", probe_count ? "&__cucov_mirror_distance" : "0", 0},
      {"probe_count", NULL, probe_count},
      {"slash", NULL, '/'},
      CONSTANT(AT_PHDR),
      CONSTANT(AT_PHNUM),
      CONSTANT(AT_SECURE),
      CONSTANT(PT_PHDR),
      CONSTANT(PT_DYNAMIC),
      CONSTANT(PT_INTERP),
      CONSTANT(DT_DEBUG),
      CONSTANT(DT_GNU_HASH),
      CONSTANT(DT_SYMTAB),
      CONSTANT(DT_STRTAB),
      CONSTANT(STT_FUNC),
      CONSTANT(RTLD_LAZY),
      {0},
  };
  struct buffer literals[LENGTH(strings)] = {0};
  for (size_t i = 0; i < LENGTH(strings); i++) {
    add_literal(&literals[i], (struct span){strings[i], strlen(strings[i])});
    values[i] = (struct snippet_value){strings[i], must_text(&literals[i]), 0};
  }
  snippet_add(text, embedded_attach_inc, start, values);
  add_literal(text, (struct span){blobs->data, blobs->size});
  snippet_add(text, embedded_attach_inc, "end", values);
  for (size_t i = 0; i < LENGTH(strings); i++) buffer_free(&literals[i]);
}

bool attach_is_in(const struct buffer *text) {
  return strstr(buffer_text(text), "\nstatic struct __cucov_object __cucov_this =");
}
