#include "cli/command.h"
#include "cli/listing.h"
#include "cli/options.h"
#include "store/read/listings.h"

static int list(struct database *database, const char *wanted, const struct launch_filter *filter,
                enum listing_format format) {
  int64_t run = 0, owner = 0;
  struct error error;
  if (filter->launch && !launch_run(database, filter->launch, &owner, &error)) return command_failed(&error);
  if (owner && !wanted)
    run = owner;
  else if (!options_find_run(database, wanted, &run))
    return STATUS_ERROR;
  if (owner && owner != run) {
    complain("launch %lld belongs to another run; leave out --run", (long long)filter->launch);
    return STATUS_ERROR;
  }
  if (listing_detail_was_pruned(database, run))
    complain("launches of this run were pruned; the view launch_groups still has their counts");
  return listing_print(database, listing_launches(database, run, filter, format == LISTING_TABLE), format);
}

static int launches(int argc, char **argv) {
  const char *path = NULL, *wanted = NULL, *launch = NULL, *format_name = NULL;
  struct launch_filter filter = {0};
  const struct option_spec options[] = {
      OPTION_DB(&path),
      OPTION_RUN(&wanted),
      {"test", "GLOB", "only launches of these tests", .text = &filter.test},
      {"kernel", "GLOB", "only launches of these kernels", .text = &filter.kernel},
      {"launch", "ID", "only this launch", .text = &launch},
      {"arch", "sm_NN", "only launches on GPUs of this architecture", .text = &filter.arch},
      OPTION_LISTING_FORMAT(&format_name),
      {0}};
  const struct usage usage = {
      "", "Lists a run's kernel launches. Launches with the same vector ran the same code.",
      "  cucov launches --test 'sort*' --kernel merge_pass", .options = options};
  options_parse(argc, argv, &usage);
  enum listing_format format = listing_format_named(format_name);
  filter.launch = options_launch(launch);
  SCOPED_DATABASE struct database *database = options_open_database(path, DATABASE_READ);
  return database ? list(database, wanted, &filter, format) : STATUS_ERROR;
}

COMMAND("launches", "list a run's kernel launches", launches);
