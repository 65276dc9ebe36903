#include "store/runs/prune.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "cli/command.h"
#include "cli/options.h"
#include "common/text/terminal.h"

enum { SECONDS_IN_A_DAY = 24 * 3600 };

static int64_t days_ago_ns(int64_t days) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  if (days > now.tv_sec / SECONDS_IN_A_DAY) return 0;
  return (now.tv_sec - days * SECONDS_IN_A_DAY) * 1000000000 + now.tv_nsec;
}

static double megabytes(const char *path) {
  struct stat status;
  return stat(path, &status) ? 0 : (double)status.st_size / 1e6;
}

static void print_names(const struct prune_plan *plan, const struct buffer *names) {
  if (!names->size) puts("nothing to drop");
  for (size_t at = 0; at < names->size; at += strlen(names->data + at) + 1) {
    printf("%s %srun ", plan->dry_run ? "would drop" : "dropped",
           plan->only_detail ? "the launches of " : "");
    terminal_print(stdout, names->data + at);
    putchar('\n');
  }
}

static int carry_out(struct database *database, const struct prune_plan *plan, bool shrink) {
  double before = megabytes(database->path);
  struct buffer names = {0};
  struct error error;
  bool pruned = prune_database(database, plan, &names, &error);
  if (pruned) print_names(plan, &names);
  buffer_free(&names);
  if (!pruned) return command_failed(&error);
  if (shrink && !prune_shrink(database, &error)) {
    complain("%s. The file keeps its size, and later runs reuse the space", error.message);
    return STATUS_ERROR;
  }
  double after = megabytes(database->path);
  if (after < before) printf("the file went from %.1f MB to %.1f MB\n", before, after);
  return command_finished(STATUS_OK);
}

static int prune(int argc, char **argv) {
  const char *path = NULL, *wanted = NULL, *keep = NULL, *days = NULL;
  struct prune_plan plan = {0};
  bool keep_size = false;
  const struct option_spec options[] = {
      OPTION_DB(&path),
      {"keep", "N", "keep the N runs that started last", .text = &keep},
      {"days", "N", "keep the runs that started in the last N days", .text = &days},
      {"run", "RUN", "drop just the run with this name or id", .text = &wanted},
      {"detail", NULL, "drop only the rows of single launches; coverage and counts stay",
       .flag = &plan.only_detail},
      {"dry-run", NULL, "say what would go, and change nothing", .flag = &plan.dry_run, .letter = 'n'},
      {"no-shrink", NULL, "leave the space for later runs, which is quicker", .flag = &keep_size},
      {0}};
  const struct usage usage = {
      "",
      "Drops old runs, or only their per-launch detail, and gives the space back.\n"
      "With both --keep and --days, a run stays if either keeps it. A live run always does.",
      "  cucov prune --detail --keep 7\n  cucov prune --days 365", .options = options};
  options_parse(argc, argv, &usage);
  if (!wanted == !(keep || days)) {
    complain("prune needs either --keep N or --days N to say what stays, or --run RUN to say what goes");
    return STATUS_ERROR;
  }
  plan.keep_latest = keep ? options_number("--keep", keep) : 0;
  plan.keep_since_ns = days ? days_ago_ns(options_number("--days", days)) : INT64_MAX;
  struct database *database = options_open_database(path, plan.dry_run ? DATABASE_READ : DATABASE_UPGRADE);
  int status = STATUS_ERROR;
  if (database && (!wanted || options_find_run(database, wanted, &plan.run)))
    status = carry_out(database, &plan, !keep_size && !plan.dry_run);
  database_close(database);
  return status;
}

COMMAND("prune", "drop old runs, or only their per-launch detail", prune);
