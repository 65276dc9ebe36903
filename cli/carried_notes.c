#include "cli/carried_notes.h"

#include <ctype.h>
#include <string.h>

#include "common/binary/elf_reader.h"
#include "common/binary/fatbin.h"
#include "common/scoped.h"

static void copy_whole(blob_list *blobs, const char *bytes, size_t size) {
  size_t offset = 0;
  for (struct notes_blob blob; notes_find(bytes, size, &offset, &blob);) {
    blob.bytes = memcpy(must(malloc(blob.size)), blob.bytes, blob.size);
    LIST_ADD(blobs, blob);
  }
}

/* Reads "1,2,3}", and gives where it stopped. */
static const char *read_numbers(const char *at, const char *end, struct buffer *out) {
  for (unsigned char value = 0; at != end; at++) {
    if (isdigit((unsigned char)*at)) {
      value = value * 10 + (*at - '0');
    } else if (!isspace((unsigned char)*at)) {
      buffer_add(out, &value, 1);
      value = 0;
      if (*at != ',') break;
    }
  }
  return at;
}

static void copy_spelled_out(blob_list *blobs, const char *bytes, size_t size) {
  SCOPED(buffer_free) struct buffer start = {0}, array = {0};
  for (const char *magic = NOTES_MAGIC; *magic; magic++) buffer_printf(&start, "%d,", *magic);
  const char *end = bytes + size;
  for (const char *at = bytes; (at = memmem(at, end - at, must(start.data), start.size));) {
    buffer_truncate(&array, 0);
    at = read_numbers(at, end, &array);
    copy_whole(blobs, must_text(&array), array.size);
  }
}

static void copy_compressed(blob_list *blobs, const char *path, struct span bytes) {
  SCOPED(buffer_free) struct buffer unpacked = {0};
  struct error error;
  if (!fatbin_unpack(bytes, &unpacked, &error))
    complain("a fatbin in %s is left out: %s", path, error.message);
  copy_whole(blobs, must_text(&unpacked), unpacked.size);
  copy_spelled_out(blobs, must_text(&unpacked), unpacked.size);
}

/* The fatbins of a host object are in sections of their own, and have no notes. One that bin2c embedded is
 * data. */
static void copy_compressed_data(blob_list *blobs, const char *path, const struct elf *elf) {
  struct elf_section section;
  for (size_t i = 0; elf_section_at(elf, i, &section); i++)
    if (!strncmp(section.name, ".rodata", strlen(".rodata")) ||
        !strncmp(section.name, ".data", strlen(".data")))
      copy_compressed(blobs, path, (struct span){(const char *)section.bytes, section.size});
}

blob_list carried_notes(const char *path, const char *bytes, size_t size) {
  blob_list blobs = {0};
  copy_whole(&blobs, bytes, size);
  copy_spelled_out(&blobs, bytes, size);
  struct elf elf;
  if (span_starts_with((struct span){bytes, size}, FATBIN_MAGIC))
    copy_compressed(&blobs, path, (struct span){bytes, size});
  else if (elf_open(&elf, bytes, size))
    copy_compressed_data(&blobs, path, &elf);
  return blobs;
}

void carried_notes_free(blob_list *blobs) {
  EACH(blob, blobs) free((void *)blob->bytes);
  free(blobs->items);
}
