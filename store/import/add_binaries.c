#include "store/import/add_binaries.h"

#include <string.h>

#include "common/binary/arch.h"
#include "common/must.h"
#include "store/db/intern.h"
#include "store/write/file_names.h"
#include "store/write/rollups.h"
#include "store/write/units.h"

struct adder {
  struct rollups rollups;
  LIST(int) capabilities; /* of the run's GPUs */
  int64_t device_cause;   /* of all device code, in a run that had no GPU */
};

static bool is_best_target(const struct notes *unit, const struct notes *all, size_t count, int capability) {
  for (const struct notes *other = all; other < all + count; other++)
    if (other->side == SIDE_DEVICE && !strcmp(other->source, unit->source) &&
        !arch_is_chosen(unit->arch, other->arch, capability))
      return false;
  return true;
}

static int64_t cause_of(struct adder *adder, const struct notes *unit, const struct notes *all,
                        size_t count) {
  if (unit->side == SIDE_HOST) return 0;
  if (!adder->capabilities.count) return adder->device_cause;
  EACH(capability, &adder->capabilities)
    if (is_best_target(unit, all, count, *capability)) return 0;
  return cause_id(adder->rollups.database, "built for a GPU that the run did not have");
}

/* Gives the number of units that the run lacked. */
static size_t add_binary(struct adder *adder, const struct binary_units *binary) {
  struct database *database = adder->rollups.database;
  struct notes *heads = must_calloc(binary->count, sizeof *heads);
  struct error unreadable = {""};
  size_t added = 0;
  for (size_t i = 0; i < binary->count; i++)
    if (!notes_decode_head(&binary->units[i], &heads[i], &unreadable))
      sql_fail(database, "%s: %s", binary->path, unreadable.message);
  for (size_t i = 0; i < binary->count && !database->failed; i++) {
    int64_t array = unit_id(database, &binary->units[i], &unreadable);
    if (!array) sql_fail(database, "%s: %s", binary->path, unreadable.message);
    array = file_names_unit(database, adder->rollups.run, array);
    if (sql_number(database, "added_is_held", adder->rollups.run, array)) continue;
    const char *rebuild = notes_need_rebuild(&binary->units[i]);
    int64_t cause = rebuild ? cause_id(database, rebuild) : cause_of(adder, &heads[i], heads, binary->count);
    rollups_add_array(&adder->rollups, &(struct run_array){array, cause, NO_PROCESS, .may_take_back = true,
                                                           .root = heads[i].root});
    added++;
  }
  free(heads);
  return added;
}

bool add_binaries(struct database *database, struct addition *addition, const struct observer *observer,
                  struct error *error) {
  sql_begin_writing(database);
  if (addition->first_run)
    addition->run = run_join(database, addition->first_run);
  else if (!run_find(database, addition->wanted, &addition->run, error))
    sql_fail(database, "%s", error->message);
  struct adder adder = {{database, .run = addition->run},
                        .device_cause = sql_number(database, "added_device_cause", addition->run)};
  for (sqlite3_stmt *row = sql_rows(database, "added_archs", addition->run); sql_next(database, row);)
    LIST_ADD(&adder.capabilities, arch_capability(sql_text(row, 0)));
  for (size_t i = 0; i < addition->binaries.count; i++) {
    observer->progress("adding binaries", i, addition->binaries.count);
    addition->new_units += add_binary(&adder, &addition->binaries.items[i]);
  }
  observer->progress("", 0, 0);
  rollups_end(&adder.rollups);
  file_names_unify(database, addition->run);
  free(adder.capabilities.items);
  return sql_end(database, error);
}
