#include "store/merge/merge.h"

#include <string.h>

#include "cli/command.h"
#include "cli/options.h"
#include "common/file.h"
#include "store/write/pending.h"

/* Before anything changes, each is opened once: that finds a wrong name, and takes in the shards beside it.
 */
static bool complete(const char *path) {
  struct error error;
  struct database *database =
      database_open(path, pending_exist(path) ? DATABASE_CREATE : DATABASE_EXISTING, &error);
  char *advice = database ? NULL : strrchr(error.message, ';');
  if (advice && strstr(advice, "--db")) *advice = 0; /* that flag names the other database */
  if (!database) complain("cannot merge: %s", error.message);
  bool usable = database && pending_take_in(database, PENDING_ALL) != PENDING_DATABASE_FAILED;
  database_close(database);
  return usable;
}

static int take_in(struct database *to, const char *path, const char *into) {
  struct error error;
  struct database *from = file_is_same(path, to->path) ? to : database_open(path, DATABASE_EXISTING, &error);
  bool merged = from && merge_database(to, from, into, &error);
  if (from != to) database_close(from);
  if (!merged)
    complain("%s. Nothing of %s was merged; it is safe to repeat the command", error.message, path);
  return merged ? STATUS_OK : STATUS_ERROR;
}

static int merge(int argc, char **argv) {
  const char *path = NULL, *into = NULL;
  const struct option_spec options[] = {
      OPTION_DB(&path), {"into", "NAME", "join all their runs in the run of this name", .text = &into}, {0}};
  const struct usage usage = {
      "DATABASE...",
      "Takes other databases in. Runs of one name join, unless their commits differ.\n"
      "Doing it twice changes nothing.",
      "  cucov merge --db nightly.db --into night-0412 a100/cucov.db h100/cucov.db",
      options,
      .fewest_operands = 1,
      .most_operands = ANY_NUMBER};
  int first = options_parse(argc, argv, &usage);
  options_need_name("--into", into);
  for (int i = first; i < argc; i++)
    if (!complete(argv[i])) return STATUS_ERROR;
  struct database *database = options_open_database(path, DATABASE_CREATE);
  int status = database ? STATUS_OK : STATUS_ERROR;
  for (int i = first; i < argc && status == STATUS_OK; i++) status = take_in(database, argv[i], into);
  database_close(database);
  return status;
}

COMMAND("merge", "take other databases in", merge);
