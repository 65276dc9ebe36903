/* Notes that decode are consistent, and survive encoding. The input is tried as a file, and as a blob's body,
 * since no fuzzer would guess a checksum. */
#include "common/binary/notes.h"
#include "common/hash.h"
#include "tests/common/same_notes.h"
#include "tests/fuzz/fuzz.h"

static void check(const struct notes *notes) {
  touch_text(side_name(notes->side));
  touch_text(level_name(notes->level));
  for (size_t i = 0; i < notes->site_count; i++) {
    const struct site *site = &notes->sites[i];
    REQUIRE(site->kind < SITE_KINDS && site->file < notes->file_count);
    REQUIRE(site->probe == NOTES_NO_PROBE || site->probe < notes->probe_count);
  }
  for (size_t i = 0; i < notes->call_count; i++) REQUIRE(notes->calls[i].caller < notes->function_count);
}

static void check_round_trip(struct notes *notes) {
  struct buffer bytes = {0};
  struct notes_blob blob;
  struct notes again;
  struct error error;
  size_t offset = 0;
  notes_encode(notes, &bytes);
  REQUIRE(notes_find(bytes.data, bytes.size, &offset, &blob) && notes_decode(&blob, &again, &error));
  REQUIRE(same_notes(notes, &again));
  notes_free(&again);
  buffer_free(&bytes);
}

static void check_without_root(const struct notes_blob *whole, const struct notes *notes) {
  struct buffer bytes = {0};
  struct notes_blob blob;
  struct notes again;
  struct error error;
  size_t offset = 0;
  uint64_t id = notes_without_root(whole, &bytes);
  REQUIRE(notes_find(bytes.data, bytes.size, &offset, &blob) && notes_decode(&blob, &again, &error));
  REQUIRE(again.id == id && !*again.root && again.site_count == notes->site_count);
  notes_free(&again);
  buffer_free(&bytes);
}

static void read_all(const void *bytes, size_t size) {
  struct notes_blob blob;
  struct notes notes;
  struct error error;
  for (size_t offset = 0; notes_find(bytes, size, &offset, &blob);) {
    bool has_head = notes_decode_head(&blob, &notes, &error);
    if (notes_decode_calls(&blob, &notes, &error)) {
      check(&notes);
      notes_free(&notes);
    }
    if (!notes_decode(&blob, &notes, &error)) continue;
    REQUIRE(has_head);
    check(&notes);
    check_without_root(&blob, &notes);
    check_round_trip(&notes);
    notes_free(&notes);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  read_all(data, size);
  struct buffer framed = {0};
  buffer_add_text(&framed, NOTES_MAGIC);
  buffer_add_u64(&framed, size);
  buffer_add_u64(&framed, hash_bytes(data, size));
  buffer_add(&framed, data, size);
  void *exact = memcpy(must(malloc(framed.size)), framed.data, framed.size);
  read_all(exact, framed.size);
  free(exact);
  buffer_free(&framed);
  return 0;
}
