#include "instrument/unit/fallback.h"

#include <stdlib.h>
#include <string.h>

#include "common/scoped.h"
#include "instrument/base/receipt.h"
#include "instrument/base/settings.h"
#include "instrument/base/workspace.h"
#include "instrument/cxx/scan.h"
#include "instrument/unit/diagnostics.h"

enum { MAX_RETRIES = 4, MAX_HALVINGS = 24 };

static bool is_final(const struct outcome *outcome) {
  return outcome_is_good(outcome) || outcome_is_interrupted(outcome);
}

void fallback_start(const char *refusal) {
  static const char *const files[] = {BAD_LINES_FILE, NO_ASSEMBLY_FILE, SUSPECTS_FILE, OVERLOADS_FILE,
                                      REFUSAL_FILE,   WARNINGS_FILE,    RECEIPT_FILE};
  for (size_t i = 0; i < LENGTH(files); i++) workspace_delete(files[i]);
  if (refusal) workspace_append(REFUSAL_FILE, refusal, strlen(refusal));
}

void fallback_accept(void) {
  receipt_take_from_stages();
  workspace_show_warnings();
}

void fallback_explain(const struct outcome *outcome) {
  const char *explain = getenv(EXPLAIN_VARIABLE);
  if (explain && !strcmp(explain, "1")) outcome_show(outcome);
}

static void run_again(struct builder builder, bool with_probes, struct outcome *outcome) {
  fallback_explain(outcome);
  workspace_delete(WARNINGS_FILE);
  workspace_delete(RECEIPT_FILE);
  outcome_free(outcome);
  *outcome = builder.run(builder.context, with_probes);
}

/* cudafe++ instantiates few templates, so it is the host compiler that finds the overloaded operators in
 * them. */
static void retry_without_overloads(struct builder builder, struct outcome *outcome) {
  struct overloaded_expressions known = {0};
  while (!is_final(outcome) && scan_learn_overloads(buffer_text(&outcome->errors), &known) &&
         workspace_append(OVERLOADS_FILE, outcome->errors.data, outcome->errors.size)) {
    buffer_truncate(&outcome->errors, 0); /* expected, and so nothing to explain */
    run_again(builder, true, outcome);
  }
  free(known.numbers.items);
}

static void retry_without_bad_functions(struct builder builder, struct outcome *outcome) {
  struct buffer lines = {0};
  for (int retry = 0; retry < MAX_RETRIES && !is_final(outcome); retry++) {
    size_t known = lines.size;
    const char *messages = buffer_text(&outcome->errors);
    if (!diagnostics_find_lines(messages, false, &lines) && !diagnostics_find_lines(messages, true, &lines))
      break;
    if (!workspace_append(BAD_LINES_FILE, lines.data + known, lines.size - known)) break;
    run_again(builder, true, outcome);
  }
  buffer_free(&lines);
}

static bool has_crashed(const struct outcome *outcome) {
  const char *messages = buffer_text(&outcome->errors);
  return strstr(messages, "internal compiler error") || strstr(messages, "frontend command failed");
}

static void retry_without_assembly(struct builder builder, struct outcome *outcome) {
  const char *messages = buffer_text(&outcome->errors);
  if (!has_crashed(outcome) && !strstr(messages, "<cucov>") && !strstr(messages, "asm") &&
      !strstr(messages, "ssembl"))
    return;
  if (workspace_append(NO_ASSEMBLY_FILE, "", 0)) run_again(builder, true, outcome);
}

uint64_t fallback_suspects(void) {
  SCOPED(buffer_free) struct buffer bytes = {0};
  uint64_t suspects = 0;
  if (workspace_read(SUSPECTS_FILE, &bytes) && bytes.size == sizeof suspects)
    memcpy(&suspects, bytes.data, bytes.size);
  return suspects;
}

static void run_without(struct builder builder, uint64_t suspects, struct outcome *outcome) {
  workspace_delete(SUSPECTS_FILE);
  workspace_append(SUSPECTS_FILE, &suspects, sizeof suspects);
  run_again(builder, true, outcome);
}

/* A crash names no line, or that of a caller. So functions get their probes back in groups, and one that
 * fails is halved. */
static void retry_by_halves(struct builder builder, struct outcome *outcome) {
  uint64_t suspects = UINT64_MAX;
  unsigned first = 0, size = 32;
  for (int tries = 0; first < 64 && tries < MAX_HALVINGS && !outcome_is_interrupted(outcome); tries++) {
    uint64_t group = ((UINT64_C(1) << size) - 1) << first;
    run_without(builder, suspects & ~group, outcome);
    if (outcome_is_good(outcome)) suspects &= ~group;
    if (outcome_is_good(outcome) || size == 1) {
      first += size;
      size = first & -first;
    } else {
      size /= 2;
    }
  }
  if (!is_final(outcome)) run_without(builder, suspects, outcome);
}

struct outcome build_with_fallback(struct builder builder, bool *has_probes) {
  static const char refusal[] = "the compiler rejected its probes";
  struct outcome outcome = builder.run(builder.context, true);
  *has_probes = true;
  retry_without_overloads(builder, &outcome);
  if (is_final(&outcome)) return outcome;
  struct outcome original = builder.run(builder.context, false);
  if (!outcome_is_good(&original)) {
    *has_probes = false;
    outcome_free(&outcome);
    return original;
  }
  outcome_free(&original);
  retry_without_assembly(builder, &outcome);
  if (!is_final(&outcome) && has_crashed(&outcome)) retry_by_halves(builder, &outcome);
  retry_without_bad_functions(builder, &outcome);
  if (!is_final(&outcome)) workspace_delete(REFUSAL_FILE);
  if (!is_final(&outcome) && workspace_append(REFUSAL_FILE, refusal, strlen(refusal)))
    run_again(builder, true, &outcome);
  if (is_final(&outcome)) return outcome;
  *has_probes = false;
  run_again(builder, false, &outcome);
  return outcome;
}
