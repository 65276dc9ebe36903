/* Any text can be scanned and rewritten. The first byte chooses the options. */
#include "common/text/exclusions.h"
#include "instrument/cxx/rewrite.h"
#include "tests/fuzz/fuzz.h"

static void check_scan(const struct tokens *tokens, const struct scan *scan) {
  for (size_t i = 0; i < scan->edits.count; i++) {
    REQUIRE(scan->edits.items[i].offset <= tokens->size);
    REQUIRE(!i || scan->edits.items[i - 1].offset <= scan->edits.items[i].offset);
  }
  for (size_t i = 0; i < scan->sites.count; i++) {
    const struct site *site = &scan->sites.items[i].site;
    REQUIRE(scan->sites.items[i].function < scan->functions.count);
    REQUIRE(site->file < tokens->files.count);
    REQUIRE(site->probe == NOTES_NO_PROBE || site->probe < scan->probe_count);
    touch_text(site->text);
  }
  for (size_t i = 0; i < scan->functions.count; i++) touch_text(scan->functions.items[i].name);
}

static void scan_and_rewrite(const struct tokens *tokens, unsigned choices) {
  bool *wanted = must_calloc(tokens->files.count + 1, sizeof *wanted);
  for (size_t i = 0; i < tokens->files.count; i++) wanted[i] = !tokens->files.items[i].system;
  const struct source_lines lines = {{&(struct source_line){0, 3}, 1, 1}};
  const struct rejected_lines rejected = {{(struct rejected_line[]){{{0, 1}, 1}, {{0, 2}, 2}}, 2, 2}};
  struct scan_options options = {.side = choices & 1 ? SIDE_HOST : SIDE_DEVICE,
                                 .level = choices & 2   ? LEVEL_CONDITION + (choices >> 2 & 1)
                                          : choices & 4 ? LEVEL_BRANCH
                                                        : LEVEL_LINE,
                                 .every_statement = choices & 8,
                                 .unoptimised = choices & 16,
                                 .cpp11 = choices & 32,
                                 .wanted_files = wanted,
                                 .gcc = choices & 1 ? 13 : 0,
                                 .relocatable = choices & 8,
                                 .bad_lines = choices & 64 ? &lines : NULL,
                                 .dead_code_warnings = &lines,
                                 .rejected = &rejected,
                                 .refusal = choices & 128 ? "refused" : NULL};
  struct scan scan = {0};
  struct error error;
  if (scan_tokens(tokens, &options, &scan, &error)) {
    check_scan(tokens, &scan);
    struct buffer rewritten = {0};
    rewrite_source(tokens, &scan, &options, choices & 1 ? "bytes" : "words", "", &rewritten);
    buffer_free(&rewritten);
  }
  scan_free(&scan);
  free(wanted);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!size--) return 0;
  char *text = copy_as_text(data + 1, size);
  struct tokens tokens = {0};
  struct error error;
  enum language language = (*data & 33) == 33 ? (enum language)(*data >> 3 & 3) : LANGUAGE_CXX;
  if (tokens_read_as(language, text, size, &tokens, &error)) scan_and_rewrite(&tokens, *data);
  tokens_free(&tokens);
  free(exclusions_read(text, size).lines.items);
  free(text);
  return 0;
}
