/* Where a text reads and writes what outlasts a call, like a static's value. It knows no types, and in doubt
 * a use is a write. */
#pragma once

#include "analysis/source/bodies.h"
#include "analysis/source/outline.h"
#include "common/map.h"

enum state_write { WRITES_NOTHING, WRITES_FIRST_TIME, WRITES_ANY_TIME };

struct state_use {
  uint64_t variable;
  struct span name, function;
  struct span statement; /* the rest of it */
  uint32_t line;
  bool reads;
  enum state_write write;
};

typedef LIST(struct state_use) state_use_list;

struct state_source {
  struct blanked_text text;
  struct span code;
  body_list bodies;
  uint64_t scope; /* keeps its own variables apart from those of other sources */
  bool is_header;
};

/* The text must outlive the source, and that its uses. */
struct state_source state_source_read(const char *path, const char *text, size_t size);
void state_source_free(struct state_source *source);

/* Adds what the source declares outside its functions to `variables`, which starts as {0}. */
void state_find_variables(const struct state_source *source, struct map *variables);

/* The caller frees `items`. */
state_use_list state_find_uses(const struct state_source *source, const struct map *variables);
