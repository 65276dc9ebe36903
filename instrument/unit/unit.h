/* The preprocessed file that cudafe++, cicc or a host compiler is about to read. */
#pragma once

#include "common/system/subprocess.h"
#include "instrument/base/command_line.h"
#include "instrument/cxx/scan.h"
#include "instrument/sources/source_filter.h"

struct unit {
  struct settings settings;
  size_t input; /* its place in the stage's command */
  bool has_relaxed_constexpr;
  struct buffer text;
  struct tokens tokens;
  struct sources sources;
  struct scan_options options;
  struct scan scan;
  struct buffer refusal;
  struct source_lines bad_lines, dead_code_warnings;
  struct rejected_lines rejected;
  struct overloaded_expressions overloaded;
  LIST(char *) problems;
  const char *light_definitions; /* if set, they follow the probes' own, and a compile changes nothing here */
  /* If set, it compiles the text with its probes, in place of a stage's command. */
  struct outcome (*compile)(void *context, struct buffer *text);
  void (*meanwhile)(void *context); /* if set, it is called while that command runs */
  void *context;
};

struct unit_origin {
  const char *source;
  const char *toolkit; /* the folder of its headers, or "" */
  enum side side;
  enum language language;
  const struct command_line *stage; /* NULL if the text holds the definitions of its macros */
  bool has_written_lines; /* its tokens stand where they were written, also those in a macro's call */
};

/* False if nothing in it is to be covered. Free it either way. */
bool unit_read(const struct command_line *command, enum side side, struct unit *unit);
bool unit_start(struct unit *unit, struct unit_origin origin); /* the same for one that has only its `text` */
/* It leaves the unit's lines of the receipt in the workspace. */
void unit_free(struct unit *unit);

/* Scans it by `options`, afresh. */
void unit_scan(struct unit *unit);

/* Scans it again with every site unmeasured for this cause, and warns of that. */
void unit_refuse(struct unit *unit, const char *cause);

/* From the next scan on, this function gets no probes. False if the first scan did not have it. */
bool unit_leave_out(struct unit *unit, uint32_t function, const char *cause);

/* The lines that a compiler's errors point at. The caller frees the list. */
struct source_lines unit_find_errors(const struct unit *unit, const char *messages);

/* Runs the stage on the text with its probes. It scans again while the errors reveal an overloaded && or
 * ||, an operand that the scanner misread, or a call that had to be folded. */
struct outcome unit_compile(struct unit *unit, const struct command_line *command, const char *spelling);

/* As build_notes, for what the latest scan found. */
struct lowering;
bool unit_write_notes(const struct unit *unit, const char *arch, const struct lowering *lowering,
                      struct buffer *blob, uint64_t *id);
