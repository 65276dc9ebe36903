#include <stdio.h>
#include <stdlib.h>

#include "cli/add_search.h"
#include "cli/command.h"
#include "cli/observer.h"
#include "cli/options.h"
#include "cli/run_start.h"
#include "store/import/add_binaries.h"
#include "store/runs/source_text.h"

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

static int add_to_run(struct database *database, const char *wanted, const binary_list *binaries) {
  struct addition addition = {.wanted = wanted};
  struct git_head head;
  struct run_start start;
  if (!runs_exist(database)) { /* the first gets the name that a process would give it, so that they meet */
    const char *name = wanted ? wanted : getenv("CUCOV_RUN");
    start = run_start_here(name && *name ? name : "default", &head);
    addition.first_run = &start;
  }
  EACH(binary, binaries)
    LIST_ADD(&addition.binaries,
             (struct binary_units){binary->path, binary->units.items, binary->units.count});
  struct error error;
  bool added = add_binaries(database, &addition, &terminal_observer, &error);
  free(addition.binaries.items);
  if (!added || !sources_store(database, addition.run, NULL, &error)) return command_failed(&error);
  printf("%zu %s with probes; %zu unit%s new to run %lld\n", binaries->count,
         binaries->count == 1 ? "binary" : "binaries", addition.new_units, addition.new_units == 1 ? "" : "s",
         (long long)addition.run);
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
  int status = database ? add_to_run(database, wanted, &binaries) : STATUS_ERROR;
  database_close(database);
  add_search_free(&binaries);
  return status;
}

COMMAND("add", "count the code that no test loaded as missed", add);
