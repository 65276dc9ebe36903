#include <stdlib.h>

#include "cli/add_search.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/run_start.h"
#include "common/terminal.h"
#include "store/db/source_text.h"
#include "store/write/add_binaries.h"

static bool search(binary_list *binaries, char **paths) {
  for (; *paths; paths++) {
    struct error error;
    size_t before = binaries->count;
    if (!add_search(binaries, *paths, &error)) {
      complain("%s", error.message);
      return false;
    }
    if (binaries->count == before)
      complain(
          "%s holds no program, library or object with probes; build it with \"cucov nvcc\". "
          "Probes placed by hand are listed only when their program runs",
          *paths);
  }
  return binaries->count;
}

/* The first run of a database gets the name that a process would give it, so that they meet. */
static int64_t run_to_add_to(struct database *database, const char *wanted) {
  int64_t run = 0;
  struct error error;
  if (runs_exist(database)) {
    if (!run_find(database, wanted, &run, &error)) sql_fail(database, "%s", error.message);
    return run;
  }
  const char *name = wanted ? wanted : getenv("CUCOV_RUN");
  struct git_head head;
  struct run_start start = run_start_here(name && *name ? name : "default", &head);
  return run_join(database, &start);
}

static int add_binaries(struct database *database, const char *wanted, const binary_list *binaries) {
  sql_begin_writing(database);
  int64_t run = run_to_add_to(database, wanted);
  struct unloaded unloaded;
  struct progress progress = {.what = "adding binaries"};
  unloaded_begin(&unloaded, database, run);
  for (size_t i = 0; i < binaries->count; i++) {
    const struct found_binary *binary = &binaries->items[i];
    progress_update(&progress, i, binaries->count);
    unloaded_add(&unloaded, binary->path, binary->units.items, binary->units.count);
  }
  progress_end(&progress);
  unloaded_end(&unloaded);
  struct error error;
  if (!sql_end(database, &error) || !sources_store(database, run, NULL, &error))
    return command_failed(&error);
  printf("%zu %s with probes; %zu unit%s new to run %lld\n", binaries->count,
         binaries->count == 1 ? "binary" : "binaries", unloaded.added, unloaded.added == 1 ? "" : "s",
         (long long)run);
  return command_finished(STATUS_OK);
}

static int add(int argc, char **argv) {
  const char *path = NULL, *wanted = NULL;
  const struct option_spec options[] = {OPTION_DB(&path), OPTION_RUN(&wanted), {0}};
  const struct usage usage = {
      "BINARY...",
      "Adds the code in programs, libraries, objects or folders of them to a run, so that\n"
      "what no test loaded counts as missed. Use it after the tests, when the run's GPUs are known.",
      "  cucov add build/",
      options,
      .fewest_operands = 1,
      .most_operands = ANY_NUMBER};
  int first = options_parse(argc, argv, &usage);
  options_need_name("--run", wanted);
  binary_list binaries = {0};
  struct database *database =
      search(&binaries, argv + first) ? options_open_database(path, DATABASE_WRITE) : NULL;
  int status = database ? add_binaries(database, wanted, &binaries) : STATUS_ERROR;
  database_close(database);
  add_search_free(&binaries);
  return status;
}

COMMAND("add", "count the code that no test loaded as missed", add);
