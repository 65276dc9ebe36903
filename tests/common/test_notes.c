#include "common/binary/notes.h"
#include "common/hash.h"
#include "tests/common/same_notes.h"
#include "tests/unit.h"

enum { FRAME_SIZE = 24 };

/* Notes with one site, and these bytes after their last section. */
static struct notes_blob notes_with(const char *root, const char *more, size_t size, struct buffer *out) {
  struct site site = {SITE_CONDITION, .line = 7,      .probe = NOTES_NO_PROBE,
                      .decision = 9,  .text = "true", .cause = "why"};
  struct notes notes = {.arch = "sm_90",
                        .source = "k.cu",
                        .root = root,
                        .files = &(struct notes_file){"k.cu", 1},
                        .file_count = 1,
                        .sites = &site,
                        .site_count = 1};
  struct buffer plain = {0};
  notes_encode(&notes, &plain);
  buffer_add(&plain, more, size);
  buffer_add_text(out, NOTES_MAGIC);
  buffer_add_u64(out, plain.size - FRAME_SIZE);
  buffer_add_u64(out, hash_bytes(plain.data + FRAME_SIZE, plain.size - FRAME_SIZE));
  buffer_add(out, plain.data + FRAME_SIZE, plain.size - FRAME_SIZE);
  buffer_free(&plain);
  struct notes_blob blob;
  assert_true(notes_find(out->data, out->size, &(size_t){0}, &blob));
  return blob;
}

static bool decodes_with(const char *more, size_t size) {
  struct buffer bytes = {0};
  struct notes_blob blob = notes_with("", more, size, &bytes);
  struct notes notes;
  struct error error;
  bool decodes = notes_decode(&blob, &notes, &error);
  if (decodes) {
    assert_int_equal(notes.site_count, 1);
    assert_int_equal(notes.sites->kind, SITE_CONDITION);
    assert_int_equal(notes.sites->decision, 9);
    assert_string_equal(notes.sites->cause, "why");
    notes_free(&notes);
  }
  buffer_free(&bytes);
  return decodes;
}

TEST(a_section_that_the_reader_does_not_know_is_skipped) {
  assert_true(decodes_with("\100\3xyz\101\0", 7));
}

TEST(a_section_that_is_cut_short_or_comes_twice_is_damage) {
  assert_false(decodes_with("\100\4xyz", 5));
  assert_false(decodes_with("\3\1\0", 3));
}

TEST(dropping_the_root_keeps_sections_that_the_reader_does_not_know) {
  struct buffer rooted = {0}, rootless = {0}, dropped = {0};
  struct notes_blob from = notes_with("/project", "\100\1x", 3, &rooted);
  assert_int_equal(notes_without_root(&from, &dropped), notes_with("", "\100\1x", 3, &rootless).id);
  assert_int_equal(dropped.size, rootless.size);
  assert_memory_equal(dropped.data, rootless.data, rootless.size);
  buffer_free(&rooted);
  buffer_free(&rootless);
  buffer_free(&dropped);
}

enum {
  EXCLUDE = 1,
  FUNCTIONS = 2,
  EXTENTS = 4,
  SYSTEM_FILES = 8,
  INPUTS = 16,
  NAMES = 32,
  TEXTS = 64,
  ALL = 127
};

static void assert_kept(unsigned has) {
  struct site site = {SITE_BRANCH, .probe = NOTES_NO_PROBE, .text = "true", .extent.end = has & EXTENTS};
  struct notes_file file = {"k.cu", 1};
  struct notes given = {.arch = "",
                        .source = "",
                        .root = "",
                        .exclude = has & EXCLUDE ? "x/*" : NULL,
                        .files = &file,
                        .file_count = 1,
                        .sites = &site,
                        .site_count = 1,
                        .functions = &(struct notes_function){5, .failure_probe = NOTES_NO_PROBE},
                        .function_count = !!(has & FUNCTIONS),
                        .calls = &(struct notes_call){0, 6},
                        .call_count = !!(has & FUNCTIONS),
                        .kernels = &(struct notes_kernel){"k", .line = 3},
                        .kernel_count = !!(has & FUNCTIONS),
                        .system_files = (const char *[]){"s.h"},
                        .system_file_count = !!(has & SYSTEM_FILES),
                        .inputs = &file,
                        .input_count = !!(has & INPUTS),
                        .other_names = &(uint32_t){7},
                        .other_name_count = !!(has & NAMES),
                        .texts = (const char *[]){"text"},
                        .text_count = !!(has & TEXTS)};
  struct buffer bytes = {0};
  struct notes read;
  struct error error;
  notes_encode(&given, &bytes);
  assert_true(notes_decode(&(struct notes_blob){bytes.data, .size = bytes.size}, &read, &error));
  assert_true(same_notes(&given, &read));
  notes_free(&read);
  buffer_free(&bytes);
}

TEST(each_section_is_kept_whichever_others_are_left_out) {
  for (unsigned has = 0; has <= ALL; has++) assert_kept(has);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_section_that_the_reader_does_not_know_is_skipped),
      cmocka_unit_test(a_section_that_is_cut_short_or_comes_twice_is_damage),
      cmocka_unit_test(each_section_is_kept_whichever_others_are_left_out),
      cmocka_unit_test(dropping_the_root_keeps_sections_that_the_reader_does_not_know)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
