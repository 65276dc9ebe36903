#include "instrument/unit/inline_copies.h"

#include <stdlib.h>
#include <string.h>

#include "common/scoped.h"
#include "instrument/base/snippets.h"
#include "instrument/cxx/rewrite.h"

extern const char embedded_attach_inc[];

void inline_copies_mark(const struct scan *scan, const struct scan_options *options,
                        const struct sources *sources, const char *spelling, struct buffer *out) {
  for (size_t i = 0; i < scan->sites.count; i++) {
    const struct site *site = &scan->sites.items[i].site;
    if (site->kind != SITE_FUNCTION || site->probe == NOTES_NO_PROBE || !sources_count(sources, site))
      continue;
    const char *path = sources->files.items[sources->index[site->file]].path;
    if (!strcmp(path, sources->main_path)) continue;
    /* In hex, it passes the compiler and the assembler unchanged. */
    char *name = must_printf("%s at %s:%u", site->text, path, site->line);
    struct buffer hex = {0};
    for (const char *at = name; *at; at++) buffer_printf(&hex, "%02x", (unsigned char)*at);
    SCOPED_FREE char *index = must_printf("%u", site->probe);
    SCOPED(buffer_free) struct buffer touch = {0};
    rewrite_add_touch(spelling, options->gcc, index, &touch);
    snippet_add(out, embedded_attach_inc, "witness",
                (const struct snippet_value[]){{"spaces", rewrite_spaces(options), 0},
                                               {"probe", NULL, site->probe},
                                               {"name", buffer_text(&hex), 0},
                                               {"touch", must_text(&touch), 0},
                                               {0}});
    buffer_free(&hex);
    free(name);
  }
}
