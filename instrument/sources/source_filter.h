/* Which of the files in a unit are covered, and under what path. */
#pragma once

#include "common/binary/notes.h"
#include "common/span.h"
#include "common/text/exclusions.h"
#include "instrument/base/settings.h"
#include "instrument/cxx/lexer.h"

struct source_file {
  char *path; /* as notes spell it */
  struct buffer text;
  uint64_t hash;
  struct exclusions exclusions;
  bool is_generated; /* at run time, so that the notes must carry its text */
};

struct sources {
  char *root; /* "" if there is none */
  char *main_path;
  struct buffer exclude; /* the globs, and the files that they name only as the compiler spelled them */
  LIST(struct source_file) files; /* those that are covered, each once */
  LIST(char *) system_files;      /* as in the notes */
  bool *is_wanted;                /* for each of the tokens' files */
  bool *is_scanned;               /* those, and the names that a #line in one gives to no file */
  uint32_t *index;                /* for each of those that are wanted, its place in `files` */
  LIST(struct notes_file) inputs; /* these two are as in struct notes */
  LIST(uint32_t) other_names;
};

/* "" if there is none. The caller frees it. */
char *sources_root(const struct settings *settings, const char *real_source);

/* `toolkit` is the folder of the toolkit's headers, or "". */
void sources_choose(const struct tokens *tokens, const struct settings *settings, const char *main_source,
                    const char *toolkit, struct sources *sources);

/* Covers one of the tokens' files that is on no disk, unless it is excluded. */
void sources_add_generated(struct sources *sources, const struct settings *settings, uint32_t file,
                           const char *path, struct span text);

void sources_free(struct sources *sources);

/* Whether a site that the scanner found counts. */
bool sources_count(const struct sources *sources, const struct site *site);
