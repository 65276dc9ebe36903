#include "cli/reports/gate.h"

#include <string.h>

#include "common/scoped.h"
#include "common/text/name_list.h"
#include "model/totals.h"

/* Gives words that go on from "the gate fails, since", which the caller frees; NULL if it does not hold. */
typedef char *reason(const struct coverage *coverage);

/* NULL unless it has lines on that side, and none could be measured. */
static const char *why_wholly_unmeasured(const struct covered_file *file, enum side side) {
  if (file->was_measured[side]) return NULL;
  FOR_ITEMS(item, file->items)
    if (item->kind == ITEM_LINE && item->on[side].state == STATE_UNMEASURED &&
        strcmp(item->on[side].cause, NOTES_COMPILE_TIME) != 0)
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

static char *launch_failed(const struct coverage *coverage) {
  struct name_list lines = {0};
  const char *first_cause = NULL;
  EACH(file, &coverage->files)
    FOR_ITEMS(item, file->items) {
      if (item->kind != ITEM_LINE || !item_is_doubted(item)) continue;
      name_list_add(&lines, "%s:%u", file->path, item->line);
      if (!first_cause) first_cause = item->on[SIDE_DEVICE].cause;
    }
  if (!lines.count) return NULL;
  return must_printf("nothing covered %s, and %s", name_list_end(&lines), first_cause);
}

static reason *const reasons[] = {launch_failed, device_is_unmeasured, host_is_unmeasured,
                                  source_has_no_probes};

static bool refuse(const char *why) {
  complain("the gate fails, since %s (--allow-incomplete accepts that)", why);
  return false;
}

bool gate_trusts(const struct coverage *coverage) {
  enum { MOST_PROBLEMS = 20 };
  size_t count = 0;
  EACH(problem, &coverage->problems) {
    if (!problem->incomplete || count++ >= MOST_PROBLEMS) continue;
    SCOPED_FREE char *why = must_printf("run \"%s\" is incomplete: %s", coverage->run.name, problem->message);
    refuse(why);
  }
  if (count > MOST_PROBLEMS) complain("and %zu more such problems", count - MOST_PROBLEMS);
  bool trusts = !count;
  for (size_t i = 0; i < LENGTH(reasons); i++) {
    SCOPED_FREE char *why = reasons[i](coverage);
    if (why) trusts = refuse(why);
  }
  return trusts;
}
