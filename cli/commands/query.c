#include "store/db/query.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/listing.h"
#include "cli/options.h"
#include "common/system/file.h"

static bool bind_run(struct database *database, sqlite3_stmt *query, const char *wanted) {
  int place = query_run_parameter(query);
  int64_t run = 0;
  if (!place && wanted) {
    complain("--run sets the parameter :run, which this query lacks; add \"WHERE run_id = :run\"");
    return false;
  }
  return !place || (options_find_run(database, wanted, &run) && !sqlite3_bind_int64(query, place, run));
}

static int answer(const char *path, const char *text, const char *wanted, enum listing_format format) {
  struct database *database = options_open_database(path, DATABASE_READ);
  if (!database) return STATUS_ERROR;
  sqlite3_stmt *query = query_prepare(database, text);
  int status =
      !query || bind_run(database, query, wanted) ? listing_print(database, query, format) : STATUS_ERROR;
  sqlite3_finalize(query);
  database_close(database);
  return status;
}

static int query(int argc, char **argv) {
  const char *path = NULL, *wanted = NULL, *format_name = NULL;
  const struct option_spec options[] = {
      OPTION_DB(&path),
      {"run", "RUN", "the run that :run stands for (default: the one started last)", .text = &wanted},
      OPTION_LISTING_FORMAT(&format_name),
      {0}};
  const struct usage usage = {
      "SQL",
      "Runs one read-only SQL statement; - reads it from standard input. The views are:\n"
      "  runs run_labels processes process_gpus tests problems\n"
      "  line_coverage branch_coverage condition_coverage mcdc_coverage function_coverage probe_coverage\n"
      "  kernel_coverage test_lines launches launch_lines launch_branches launch_probes vectors\n"
      "  launch_groups launch_group_lines",
      "  cucov query \"SELECT path, line FROM line_coverage WHERE run_id = :run AND state = 'missed'\"",
      options,
      .fewest_operands = 1,
      .most_operands = 1};
  const char *text = argv[options_parse(argc, argv, &usage)];
  enum listing_format format = listing_format_named(format_name);
  if (strcmp(text, "-")) return answer(path, text, wanted, format);
  struct buffer input = {0};
  int status = STATUS_ERROR;
  if (file_read_descriptor(STDIN_FILENO, &input))
    status = answer(path, buffer_text(&input), wanted, format);
  else
    complain("cannot read standard input: %s", strerror(errno));
  buffer_free(&input);
  return status;
}

COMMAND("query", "run read-only SQL", query);
