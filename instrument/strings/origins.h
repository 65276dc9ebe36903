/* Finds where in the project each byte of a program's texts was written. A string has no path, so this goes
 * by the text, and asks for more evidence the less the program seems to be the project's. */
#pragma once

#include "instrument/strings/index.h"

enum author {
  AUTHOR_LIBRARY,  /* it may still have been given some of the project's code */
  AUTHOR_TEMPLATE, /* a library's frame around the project's code, like CuPy's ElementwiseKernel */
  AUTHOR_PROJECT
};

/* Of what is the project's, where no literal fits, or two fit equally well. */
#define HOLDER_IN_DOUBT UINT32_MAX

struct origin {
  uint32_t holder; /* from 1; 0 if none is known */
  uint32_t offset;
};

struct program_text {
  const char *name;
  struct span text;
  struct origin *origins; /* for each byte; NULL if none has one */
};

/* A file of the project. */
struct holder {
  char *path;
  struct buffer text;
};

/* The caller sets what comes before `holders`, and origins_free frees all lists. */
struct origins {
  LIST(struct program_text) texts; /* the source, and then headers */
  enum author author;
  LIST(struct search_folder) folders;
  path_list callers; /* the project's scripts and binaries on the stack */
  LIST(struct holder) holders;
};

typedef LIST(struct span) span_list;

/* As far as the text tells without its macros. The caller frees the list. */
span_list kernel_names_in(struct span text);

void origins_find(struct origins *origins);
void origins_free(struct origins *origins);

/* The project's one file with the same name and contents, or NULL. The caller frees it. */
char *origins_find_original(const struct origins *origins, const char *copy);

/* Whether any of the project's files may. */
bool origins_speak_of_register_limit(const struct origins *origins);
