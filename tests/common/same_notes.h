/* Compares notes field by field, so that a test of the encoder does not depend on it. */
#pragma once

#include <string.h>

#include "common/binary/notes.h"

#define SAME(field) (a->field == b->field)
#define SAME_TEXT(field) (!strcmp(a->field ? a->field : "", b->field ? b->field : ""))
#define RETURN_UNLESS_EACH(count, is_same) \
  if (!SAME(count)) return false;          \
  for (size_t i = 0; i < a->count; i++)    \
    if (!(is_same)) return false

static inline bool same_site(const struct site *a, const struct site *b) {
  return SAME(kind) && SAME(file) && SAME(line) && SAME(last_line) && SAME(probe) && SAME(position) &&
         SAME(outcome) && SAME(decision) && SAME_TEXT(text) && !a->cause == !b->cause && SAME_TEXT(cause) &&
         SAME(extent.begin) && SAME(extent.end);
}

static inline bool same_function(const struct notes_function *a, const struct notes_function *b) {
  return SAME(symbol) && SAME(first_word) && SAME(word_count) && SAME(failure_probe) && SAME(is_kernel) &&
         SAME(always_reports) && SAME(is_shared);
}

static inline bool same_kernel(const struct notes_kernel *a, const struct notes_kernel *b) {
  return SAME_TEXT(symbol) && SAME(function) && SAME(file) && SAME(line) && SAME_TEXT(cause);
}

static inline bool same_code(const struct notes *a, const struct notes *b) {
  RETURN_UNLESS_EACH(site_count, same_site(&a->sites[i], &b->sites[i]));
  RETURN_UNLESS_EACH(problem_count, SAME_TEXT(problems[i]));
  RETURN_UNLESS_EACH(weak_symbol_count, SAME_TEXT(weak_symbols[i]));
  RETURN_UNLESS_EACH(function_count, same_function(&a->functions[i], &b->functions[i]));
  RETURN_UNLESS_EACH(call_count, SAME(calls[i].caller) && SAME(calls[i].symbol));
  RETURN_UNLESS_EACH(kernel_count, same_kernel(&a->kernels[i], &b->kernels[i]));
  return true;
}

static inline bool same_files(const struct notes *a, const struct notes *b) {
  RETURN_UNLESS_EACH(file_count, SAME_TEXT(files[i].path) && SAME(files[i].hash));
  RETURN_UNLESS_EACH(system_file_count, SAME_TEXT(system_files[i]));
  RETURN_UNLESS_EACH(input_count, SAME_TEXT(inputs[i].path) && SAME(inputs[i].hash));
  RETURN_UNLESS_EACH(other_name_count, SAME(other_names[i]));
  RETURN_UNLESS_EACH(text_count, SAME_TEXT(texts[i]));
  return true;
}

static inline bool same_notes(const struct notes *a, const struct notes *b) {
  return SAME(side) && SAME(level) && SAME(eager) && SAME_TEXT(arch) && SAME_TEXT(source) &&
         SAME_TEXT(root) && SAME(probe_count) && SAME_TEXT(exclude) && SAME(is_of_whole_build) &&
         same_code(a, b) && same_files(a, b);
}
