/* What LCOV and Cobertura share. They know no sides, nothing unmeasured, and no outcome on a line that does
 * not count, so an outcome on a statement's later line moves to its first. */
#pragma once

#include "report/base/report.h"

struct exported_outcome {
  uint32_t line;
  const struct item *item;
};

struct exported_line {
  uint32_t number;
  bool covered;
  const struct exported_outcome *outcomes;
  size_t outcome_count, taken_count;
};

struct exported_file {
  LIST(struct exported_line) lines; /* the measured ones, in order */
  /* The measured ones, also those with no line to stand on. A decision of MC/DC goes by its first item. */
  LIST(struct exported_outcome) outcomes, decisions;
};

/* Free the result with export_free. */
struct exported_file export_file(const struct covered_file *file);
void export_free(struct exported_file *exported);

/* Says on standard error what is unmeasured, what the run's problems are, and that probes are left out. */
void export_note_omissions(const struct coverage *coverage, const char *format);

struct export_format {
  const char *name;
  bool needs_source; /* it names a file by where it is, on a line of its own */
};

extern const struct export_format lcov_format, cobertura_format;

/* Whether the format can hold a file that has measured lines. It says what is wrong with the file, if any. */
bool export_takes(const struct covered_file *file, const struct export_format *format);

/* False, after saying why, if the format would hold no file, which its readers take for success. */
bool export_has_file(const struct coverage *coverage, const struct export_format *format);
