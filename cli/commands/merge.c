#include "store/merge/merge.h"

#include <string.h>

#include "cli/command.h"
#include "cli/observer.h"
#include "cli/options.h"
#include "common/system/file.h"
#include "store/import/pending.h"

/* A wrong name is found before anything changes. */
static bool can_read(const char *path) {
  struct error error;
  if (database_is_usable(path, pending_mode(path, DATABASE_READ), &error)) return true;
  char *advice = strrchr(error.message, ';');
  if (advice && strstr(advice, "--db")) *advice = 0; /* that flag names the other database */
  complain("cannot merge: %s", error.message);
  return false;
}

static int take_in(struct database *to, const char *path, const char *into) {
  struct error error = {"its shards could not be taken in"};
  struct database *from =
      file_is_same(path, to->path) ? to : database_open(path, pending_mode(path, DATABASE_READ), &error);
  bool merged = from && pending_take_in(from, PENDING_ALL, &terminal_observer) && !from->lacks_results &&
                merge_database(to, from, into, &terminal_observer, &error);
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
    if (!can_read(argv[i])) return STATUS_ERROR;
  struct database *database = options_open_database(path, DATABASE_WRITE);
  int status = database ? STATUS_OK : STATUS_ERROR;
  for (int i = first; i < argc && status == STATUS_OK; i++) status = take_in(database, argv[i], into);
  database_close(database);
  return status;
}

COMMAND("merge", "take other databases in", merge);
