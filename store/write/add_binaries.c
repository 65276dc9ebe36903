#include "store/write/add_binaries.h"

#include <stdlib.h>
#include <string.h>

#include "common/arch.h"
#include "store/db/intern.h"
#include "store/write/units.h"

void unloaded_begin(struct unloaded *unloaded, struct database *database, int64_t run) {
  *unloaded = (struct unloaded){.rollups = {.database = database, .run = run}};
  for (sqlite3_stmt *row = sql_rows(database, "unloaded_archs", run); sql_next(database, row);)
    ROW_ADD(database, &unloaded->capabilities, int, arch_capability(sql_text(row, 0)));
  if (!unloaded->capabilities.size)
    unloaded->device_cause = sql_number(database, "unloaded_device_cause", run);
}

static bool is_best_target(const struct notes *unit, const struct notes *all, size_t count, int capability) {
  int own = arch_fitness(unit->arch, capability);
  for (const struct notes *other = all; other < all + count; other++)
    if (other->side == SIDE_DEVICE && !strcmp(other->source, unit->source) &&
        arch_fitness(other->arch, capability) > own)
      return false;
  return own > 0;
}

static int64_t cause_of(struct unloaded *unloaded, const struct notes *unit, const struct notes *all,
                        size_t count) {
  if (unit->side == SIDE_HOST) return 0;
  if (!unloaded->capabilities.size) return unloaded->device_cause;
  for (size_t i = 0; i < ROW_COUNT(int, &unloaded->capabilities); i++)
    if (is_best_target(unit, all, count, ROWS(int, &unloaded->capabilities)[i])) return 0;
  return cause_id(unloaded->rollups.database, "built for a GPU that the run did not have");
}

void unloaded_add(struct unloaded *unloaded, const char *path, const struct notes_blob *units, size_t count) {
  struct database *database = unloaded->rollups.database;
  struct notes *heads = sql_need(database, calloc(count + 1, sizeof *heads));
  if (!heads) return;
  struct error unreadable = {""};
  for (size_t i = 0; i < count; i++)
    if (!notes_decode_head(&units[i], &heads[i], &unreadable))
      sql_fail(database, "%s: %s", path, unreadable.message);
  for (size_t i = 0; i < count && !database->failed; i++) {
    int64_t array = unit_id(database, &units[i], &unreadable);
    if (!array) sql_fail(database, "%s: %s", path, unreadable.message);
    if (sql_number(database, "unloaded_is_held", unloaded->rollups.run, array)) continue;
    const char *rebuild = notes_need_rebuild(&units[i]);
    int64_t cause = rebuild ? cause_id(database, rebuild) : cause_of(unloaded, &heads[i], heads, count);
    rollups_add_array(&unloaded->rollups, &(struct run_array){.array = array,
                                                              .cause = cause,
                                                              .process = NO_PROCESS,
                                                              .may_take_back = true,
                                                              .root = heads[i].root});
    unloaded->added++;
  }
  free(heads);
}

void unloaded_end(struct unloaded *unloaded) {
  rollups_end(&unloaded->rollups);
  buffer_free(&unloaded->capabilities);
}
