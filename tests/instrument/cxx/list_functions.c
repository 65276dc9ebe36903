/* Prints the last line and the name of each function that the scanner finds in a preprocessed file. */
#include <stdio.h>
#include <stdlib.h>

#include "common/map.h"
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
  struct map listed = {0}; /* both sides number the functions alike */
  for (int is_host = 0; is_host < 2 && done; is_host++) {
    struct scan_options options = {
        .side = is_host ? SIDE_HOST : SIDE_DEVICE, .level = LEVEL_CONDITION, .wanted_files = wanted};
    done = scan_tokens(&tokens, &options, &scan, &error);
    EACH(found, &scan.sites) {
      if (found->site.kind != SITE_FUNCTION || map_get(&listed, found->function)) continue;
      must(map_set(&listed, found->function, true));
      printf("%u\t%s\n", found->site.last_line, found->site.text);
    }
    scan_free(&scan);
  }
  if (!done) fprintf(stderr, "%s\n", error.message);
  map_free(&listed);
  free(wanted);
  tokens_free(&tokens);
  buffer_free(&text);
  return !done;
}
