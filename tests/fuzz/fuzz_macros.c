/* Lines can be parted, and tokens found in their source, whatever the source and the macros are. The input is
 * the preprocessor's output with -dD, a form feed, and the source of its files. */
#include "common/scoped.h"
#include "instrument/macros/extents.h"
#include "instrument/macros/joined_lines.h"
#include "tests/fuzz/fuzz.h"

static void part_lines(struct tokens *tokens, struct span source) {
  SCOPED_FREE struct span *sources = must_calloc(tokens->files.count, sizeof *sources);
  for (size_t i = 0; i < tokens->files.count; i++) sources[i] = source;
  SCOPED(joined_lines_free) struct joined_lines lines = joined_lines_find(tokens, sources);
  joined_lines_part(&lines, tokens, tokens);
  EACH(token, &tokens->list) {
    REQUIRE(token->written_line == token->line ||
            (token->written_line && token->written_line <= source.size));
    REQUIRE(token->written_order < tokens->list.count);
  }
  SCOPED(extent_finder_free) struct extent_finder finder = {.tokens = tokens};
  for (uint32_t at = 1; at + 1 < tokens->end; at++) {
    struct extent extent = extent_find(&finder, source, at, at + 2);
    REQUIRE(extent.begin <= extent.end && extent.end <= source.size);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const uint8_t *feed = size ? memchr(data, '\f', size) : NULL;
  if (!feed) return 0;
  size_t text_size = (size_t)(feed - data);
  SCOPED_FREE char *text = copy_as_text(data, text_size);
  SCOPED(tokens_free) struct tokens tokens = {0};
  struct error error;
  if (tokens_read(text, text_size, &tokens, &error))
    part_lines(&tokens, (struct span){(const char *)feed + 1, size - text_size - 1});
  return 0;
}
