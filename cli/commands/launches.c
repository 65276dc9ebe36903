#include "cli/command.h"
#include "cli/listing.h"
#include "cli/options.h"
#include "store/read/listings.h"

static int launches(int argc, char **argv) {
  const char *path = NULL, *wanted = NULL, *launch = NULL, *format_name = NULL;
  struct launch_filter filter = {0};
  struct detail detail = {0};
  const struct option_spec options[] = {
      OPTION_DB(&path),
      OPTION_RUN(&wanted),
      {"test", "GLOB", "only launches of these tests", .text = &filter.test},
      {"kernel", "GLOB", "only launches of these kernels", .text = &filter.kernel},
      {"launch", "ID", "only this launch", .text = &launch},
      {"arch", "sm_NN", "only launches on GPUs of this architecture", .text = &filter.arch},
      OPTION_LISTING_FORMAT(&format_name),
      OPTIONS_DETAIL(&detail),
      {0}};
  const struct usage usage = {
      "", "Lists a run's kernel launches. Launches with the same vector ran the same code.",
      "  cucov launches --test 'sort*' --kernel merge_pass", .options = options};
  options_parse(argc, argv, &usage);
  enum listing_format format = listing_format_named(format_name);
  filter.launch = options_launch(launch);
  SCOPED_DATABASE struct database *database = options_open_database(path, DATABASE_READ);
  int64_t run;
  if (!database || !options_find_run_of_launch(database, wanted, filter.launch, &run)) return STATUS_ERROR;
  if (listing_detail_was_pruned(database, run))
    complain("launches of this run were pruned; the view launch_groups still has their counts");
  sqlite3_stmt *rows = listing_launches(database, run, &filter, format == LISTING_TABLE, detail.full_names);
  return listing_print_some(database, rows, format, detail);
}

COMMAND("launches", "list a run's kernel launches", launches);
