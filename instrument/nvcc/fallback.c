#include "instrument/nvcc/fallback.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/scoped.h"
#include "instrument/base/receipt.h"
#include "instrument/base/settings.h"
#include "instrument/base/workspace.h"
#include "instrument/cxx/scan.h"
#include "instrument/unit/diagnostics.h"

enum { MAX_RETRIES = 4 };

static bool is_final(const struct outcome *outcome) {
  return outcome_is_good(outcome) || outcome_is_interrupted(outcome);
}

static void run_again(struct subprocess process, struct outcome *outcome) {
  const char *explain = getenv(EXPLAIN_VARIABLE);
  if (explain && !strcmp(explain, "1")) outcome_show(outcome);
  SCOPED_FREE char *warnings = workspace_path(WARNINGS_FILE), *receipt = workspace_path(RECEIPT_FILE);
  unlink(warnings);
  unlink(receipt);
  outcome_free(outcome);
  *outcome = subprocess_run(process);
}

/* cudafe++ instantiates few templates, so it is the host compiler that finds the overloaded operators in
 * them. */
static void retry_without_overloads(struct subprocess probed, struct outcome *outcome) {
  struct overloaded_expressions known = {0};
  while (!is_final(outcome) && scan_learn_overloads(buffer_text(&outcome->errors), &known) &&
         workspace_append(OVERLOADS_FILE, outcome->errors.data, outcome->errors.size)) {
    buffer_truncate(&outcome->errors, 0); /* expected, and so nothing to explain */
    run_again(probed, outcome);
  }
  free(known.numbers.items);
}

static void retry_without_bad_functions(struct subprocess probed, struct outcome *outcome) {
  struct buffer lines = {0};
  for (int retry = 0; retry < MAX_RETRIES && !is_final(outcome); retry++) {
    size_t known = lines.size;
    const char *messages = buffer_text(&outcome->errors);
    if (!diagnostics_find_lines(messages, false, &lines) && !diagnostics_find_lines(messages, true, &lines))
      break;
    if (!workspace_append(BAD_LINES_FILE, lines.data + known, lines.size - known)) break;
    run_again(probed, outcome);
  }
  buffer_free(&lines);
}

struct outcome build_with_fallback(struct subprocess probed, struct subprocess plain, bool *has_stages) {
  static const char refusal[] = "the compiler rejected its probes";
  struct outcome outcome = subprocess_run(probed);
  *has_stages = true;
  retry_without_overloads(probed, &outcome);
  if (is_final(&outcome)) return outcome;
  struct outcome original = subprocess_run(plain);
  if (!outcome_is_good(&original)) {
    *has_stages = false;
    outcome_free(&outcome);
    return original;
  }
  outcome_free(&original);
  retry_without_bad_functions(probed, &outcome);
  if (!is_final(&outcome) && workspace_append(REFUSAL_FILE, refusal, strlen(refusal)))
    run_again(probed, &outcome);
  if (is_final(&outcome)) return outcome;
  *has_stages = false;
  run_again(plain, &outcome);
  return outcome;
}
