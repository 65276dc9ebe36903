/* Prints the last line and the name of each function that the scanner finds in a preprocessed file. */
#include <stdio.h>
#include <stdlib.h>

#include "common/system/file.h"
#include "instrument/cxx/scan.h"

int main(int count, char **words) {
  struct buffer text = {0};
  struct tokens tokens = {0};
  struct scan scan = {0};
  struct error error = {"usage: list_functions FILE"};
  bool done = count == 2 && file_read(words[1], &text, &error) &&
              tokens_read(buffer_text(&text), text.size, &tokens, &error);
  bool *wanted = must_calloc(tokens.files.count + 1, sizeof *wanted);
  for (size_t i = 0; i < tokens.files.count; i++) wanted[i] = true;
  /* The device's scan has host functions too, since they may become device code. */
  struct scan_options options = {.side = SIDE_DEVICE, .level = LEVEL_CONDITION, .wanted_files = wanted};
  done = done && scan_tokens(&tokens, &options, &scan, &error);
  if (!done) fprintf(stderr, "%s\n", error.message);
  EACH(found, &scan.sites)
    if (found->site.kind == SITE_FUNCTION) printf("%u\t%s\n", found->site.last_line, found->site.text);
  scan_free(&scan);
  free(wanted);
  tokens_free(&tokens);
  buffer_free(&text);
  return !done;
}
