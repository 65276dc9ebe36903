#include "cli/command.h"
#include "cli/listing.h"
#include "cli/options.h"
#include "store/read/listings.h"

static int runs(int argc, char **argv) {
  const char *path = NULL, *wanted = NULL, *format_name = NULL;
  const struct option_spec options[] = {OPTION_DB(&path),
                                        {"run", "RUN", "only the run with this name or id", .text = &wanted},
                                        OPTION_LISTING_FORMAT(&format_name),
                                        {0}};
  const struct usage usage = {
      "", "Lists the runs, oldest first. CSV and JSON add hosts, GPUs, drivers and toolkits.",
      "  cucov runs --db nightly.db", .options = options};
  options_parse(argc, argv, &usage);
  enum listing_format format = listing_format_named(format_name);
  SCOPED_DATABASE struct database *database = options_open_database(path, DATABASE_READ);
  int64_t run = 0;
  if (!database || (wanted && !options_find_run(database, wanted, &run))) return STATUS_ERROR;
  return listing_print(database, listing_runs(database, run, format == LISTING_TABLE), format);
}

COMMAND("runs", "list the runs", runs);
