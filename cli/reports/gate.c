#include "cli/reports/gate.h"

#include <inttypes.h>
#include <string.h>

#include "common/scoped.h"
#include "common/text/name_list.h"
#include "report/base/detail.h"

/* Gives words that go on from "the gate fails, since", which the caller frees; NULL if it does not hold. */
typedef char *reason(const struct coverage *coverage);

/* No failure hid these, and most likely they never ran. So they only count as missed. */
static bool may_be_plain_copy(struct result result) {
  return !strcmp(result.cause, NOTES_PLAIN_COPY) || !strcmp(result.cause, NOTES_UNPROBED_COPY);
}

/* NULL unless it has lines on that side, and none could be measured. */
static const char *why_wholly_unmeasured(const struct covered_file *file, enum side side) {
  if (file->was_measured[side]) return NULL;
  FOR_ITEMS(item, file->items)
    if (item->kind == ITEM_LINE && item->on[side].state == STATE_UNMEASURED &&
        !may_be_plain_copy(item->on[side]))
      return item->on[side].cause;
  return NULL;
}

static char *side_is_unmeasured(const struct coverage *coverage, enum side side) {
  struct name_list files = {0};
  const char *first_cause = NULL;
  EACH(file, &coverage->files) {
    const char *cause = why_wholly_unmeasured(file, side);
    if (cause) name_list_add(&files, "%s", file->path);
    if (!first_cause) first_cause = cause;
  }
  if (!files.count) return NULL;
  return must_printf("no %s line was measured in %s: %s; narrow the gate with --side or --exclude",
                     side_name(side), name_list_end(&files), first_cause);
}

static char *device_is_unmeasured(const struct coverage *coverage) {
  return side_is_unmeasured(coverage, SIDE_DEVICE);
}

static char *host_is_unmeasured(const struct coverage *coverage) {
  return side_is_unmeasured(coverage, SIDE_HOST);
}

static char *source_has_no_probes(const struct coverage *coverage) {
  struct name_list sources = {0};
  EACH(unit, &coverage->plain_units) name_list_add(&sources, "%s (%s)", unit->path, side_name(unit->side));
  if (!sources.count) return NULL;
  return must_printf("the build put no probes in %s; narrow the gate with --side or --exclude",
                     name_list_end(&sources));
}

static char *may_have_run(const struct coverage *coverage, enum item_kind kind) {
  struct name_list lines = {0};
  const char *first_cause = NULL;
  EACH(file, &coverage->files)
    FOR_ITEMS(item, file->items) {
      if (item->kind != kind) continue;
      struct result result = item_counted(file->items, item, SIDE_EITHER);
      if (!result_is_doubted(result) || may_be_plain_copy(result)) continue;
      name_list_add(&lines, "%s:%u", file->path, item->line);
      if (!first_cause) first_cause = result.cause;
    }
  if (!lines.count) return NULL;
  return must_printf("nothing covered %s%s, and %s",
                     kind == ITEM_LINE   ? ""
                     : kind == ITEM_MCDC ? "an MC/DC operand of "
                                         : "a branch of ",
                     name_list_end(&lines), first_cause);
}

static char *lines_may_have_run(const struct coverage *coverage) {
  return may_have_run(coverage, ITEM_LINE);
}

static bool has_line_on(const struct covered_file *file, enum side side) {
  FOR_ITEMS(item, file->items)
    if (item->on[side].state != STATE_ABSENT) return true;
  return false;
}

static char *decisions_are_unseen(const struct coverage *coverage, enum item_kind kind) {
  struct name_list files = {0};
  EACH(file, &coverage->files)
    for (enum side side = SIDE_DEVICE; side <= SIDE_HOST; side++)
      if (file->level[side] < kind_level(kind) && has_line_on(file, side))
        name_list_add(&files, "%s (%s)", file->path, side_name(side));
  if (!files.count) return may_have_run(coverage, kind);
  return must_printf(
      "no %s was measured in all or part of %s; build %s, or narrow the gate with --side or --exclude",
      kind_name(kind, 1), name_list_end(&files),
      kind == ITEM_MCDC ? "with --level=mcdc" : "without --level=line");
}

static reason *const reasons[] = {lines_may_have_run, device_is_unmeasured, host_is_unmeasured,
                                  source_has_no_probes};

static bool refuse(const char *why) {
  complain("the gate fails, since %s (--allow-incomplete accepts that)", why);
  return false;
}

bool gate_trusts(const struct coverage *coverage) {
  size_t count = 0;
  EACH(problem, &coverage->problems) {
    if (!problem->incomplete || count++ >= MOST_REMARKS) continue;
    SCOPED_FREE char *why = must_printf("run \"%s\" is incomplete: %s", coverage->run.name, problem->message);
    refuse(why);
  }
  if (count > MOST_REMARKS) complain("and %zu more such problems", count - MOST_REMARKS);
  bool trusts = !count;
  for (size_t i = 0; i < LENGTH(reasons); i++) {
    SCOPED_FREE char *why = reasons[i](coverage);
    if (why) trusts = refuse(why);
  }
  return trusts;
}

static const char *flag_for(enum item_kind kind) {
  return kind == ITEM_LINE   ? "--fail-under"
         : kind == ITEM_MCDC ? "--fail-under-mcdc"
                             : "--fail-under-branches";
}

static bool parse_minimum(struct minimum *minimum, enum item_kind kind) {
  if (!minimum->text || threshold_parse(minimum->text, &minimum->threshold)) return true;
  complain("%s needs a percentage from 0 to 100, like 87.5, not \"%s\"", flag_for(kind), minimum->text);
  return false;
}

bool gate_parse(struct gate *gate) {
  return parse_minimum(&gate->lines, ITEM_LINE) && parse_minimum(&gate->branches, ITEM_BRANCH) &&
         parse_minimum(&gate->mcdc, ITEM_MCDC);
}

/* What a failed launch may have run counts as missed, or a crash could raise the percentage. */
static struct tally tally_for_gate(const struct coverage *coverage, enum item_kind kind) {
  struct tally tally = totals_of(coverage_items(coverage)).of[kind][SIDE_EITHER];
  tally.missed += count_doubted(coverage_items(coverage), kind);
  return tally;
}

static bool is_met(const struct minimum *minimum, enum item_kind kind, struct tally tally) {
  if (!minimum->text || threshold_is_met(minimum->threshold, tally)) return true;
  complain("the gate fails: %" PRIu64 " of %" PRIu64 " %s are covered (%s), and %s asks for %s",
           tally.covered, tally_measured(tally), kind_name(kind, 0), tally_percent(tally).text,
           flag_for(kind), minimum->text);
  return false;
}

/* Code without a decision passes, since nothing in it can be missed. */
static bool saw_decisions(const struct coverage *coverage, enum item_kind kind, struct tally tally) {
  SCOPED_FREE char *why = decisions_are_unseen(coverage, kind);
  if (!why && !tally_measured(tally) && tally.unmeasured)
    why = must_printf("no %s was measured", kind_name(kind, 1));
  return !why || refuse(why);
}

/* A patch that changes no line that counts passes, provided that the run measured something. */
bool gate_passes(const struct gate *gate, const struct coverage *coverage, bool run_measured) {
  struct tally lines = tally_for_gate(coverage, ITEM_LINE), branches = tally_for_gate(coverage, ITEM_BRANCH),
               operands = tally_for_gate(coverage, ITEM_MCDC);
  bool are_met = is_met(&gate->lines, ITEM_LINE, lines);
  are_met &= is_met(&gate->branches, ITEM_BRANCH, branches);
  are_met &= is_met(&gate->mcdc, ITEM_MCDC, operands);
  if (gate->allow_incomplete) return are_met;
  if (!gate_trusts(coverage) || (gate->branches.text && !saw_decisions(coverage, ITEM_BRANCH, branches)) ||
      (gate->mcdc.text && !saw_decisions(coverage, ITEM_MCDC, operands)) || !are_met)
    return false;
  bool judged_decisions =
      (gate->branches.text && tally_measured(branches)) || (gate->mcdc.text && tally_measured(operands));
  if (tally_measured(lines) || (judged_decisions && !lines.unmeasured)) return true;
  if (!run_measured || lines.unmeasured) return refuse("no line was measured");
  complain("the patch changes no line that counts, so the gate passes");
  return true;
}
