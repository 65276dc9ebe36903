#include "analysis/diff/diff.h"

#include <inttypes.h>

#include "cli/command.h"
#include "cli/reports/gate.h"
#include "cli/reports/shared.h"
#include "model/probes.h"
#include "report/diff/formats.h"
#include "store/read/history.h"

struct diff_request {
  const char *database, *base, *new, *output;
  enum diff_format { FORMAT_TEXT, FORMAT_JSON, FORMAT_MARKDOWN } format;
  struct detail detail;
  bool allow_incomplete, allow_first;
  struct scope_options *options;
};

static bool parse(int argc, char **argv, struct diff_request *request) {
  static const char *const formats[] = {"text", "json", "markdown", NULL};
  const char *format = "text";
  const struct option_spec options[] = {
      OPTION_DB(&request->database),
      {"run", "RUN", "another way to name NEW", .text = &request->new},
      {"format", "FORMAT", "text (the default), json or markdown", .text = &format},
      {"output", "FILE", "write there (default: standard output)", .text = &request->output, .letter = 'o'},
      {"allow-incomplete", NULL, "fail only on a loss, not when something could not be measured or compared",
       .flag = &request->allow_incomplete},
      {"allow-first", NULL, "pass if there is no run before NEW to compare it with",
       .flag = &request->allow_first},
      OPTIONS_DETAIL(&request->detail),
      OPTIONS_SCOPE(request->options),
      {0}};
  int first = options_parse(
      argc, argv,
      &(struct usage){
          "[BASE [NEW]]",
          "Lists the coverage lost and gained between two runs, and ends with status 1 after a loss.\n"
          "NEW defaults to the run started last, and BASE to the run before it with the same branch\n"
          "and labels. Lines are followed through edits and renamed files.",
          "  cucov diff\n  cucov diff main-nightly --format markdown -o comment.md", options,
          .most_operands = 2});
  request->format = options_choice("--format", format, formats);
  scope_options_finish(request->options);
  if (first + 1 < argc && request->new) {
    complain("diff takes the new run either as NEW or with --run");
    return false;
  }
  if (first < argc) request->base = argv[first];
  if (first + 1 < argc) request->new = argv[first + 1];
  return true;
}

struct base_run {
  int64_t id;        /* 0 if there is none, and --allow-first accepts that */
  int64_t more_jobs; /* a later run whose labels have more values, or 0 */
};

/* Merging joins the labels of test jobs, so a run that lost one has labels of its own. */
static bool find_base(struct database *database, const struct diff_request *request, const struct run *new,
                      struct base_run *base) {
  if (request->base) return options_find_run(database, request->base, &base->id);
  struct error error;
  int64_t whole = 0;
  bool ok = history_run_before(database, new->id, &base->id, &error) &&
            history_run_with_all_jobs(database, new->id, &whole, &error);
  if (!or_complain(ok, &error)) return false;
  if (whole && !base->id) {
    complain(
        "no run before \"%s\" has just its labels, as when a job is lost, so BASE is one with more values",
        new->name);
    base->id = whole;
  }
  if (whole != base->id) base->more_jobs = whole;
  if (!base->id)
    complain("no run before \"%s\" has its branch and labels%s", new->name,
             request->allow_first
                 ? ", so there is nothing to compare"
                 : "; name BASE, one of those that \"cucov runs\" lists, or give --allow-first");
  return base->id || request->allow_first;
}

static bool has_all_jobs(const struct base_run *base) {
  if (base->more_jobs)
    complain("the gate fails, since run %" PRId64
             " is later than BASE and its labels have more values, so a job may be lost; name BASE "
             "(--allow-incomplete accepts that)",
             base->more_jobs);
  return !base->more_jobs;
}

static bool is_trustworthy(const struct diff *diff) {
  if (!gate_trusts(diff->new)) return false;
  struct totals totals = totals_of(coverage_items(diff->new));
  const char *doubt = NULL;
  if (!diff->base->run.has_ended_well)
    doubt = "BASE was cancelled, could not write or is still going on, so a loss may not show";
  if (diff->uncompared.count)
    doubt =
        "a file that changed could not be compared; run \"cucov report --root DIR\" on each run with its "
        "sources";
  if (diff->vanished.count)
    doubt =
        "a covered file is gone from the new run, and only its sources tell whether it was deleted; run "
        "this in a checkout of its commit, or give --root";
  if (!tally_measured(totals.of[ITEM_LINE][SIDE_EITHER]) && !probes_measured(diff->new))
    doubt = "the new run measured nothing";
  if (doubt) complain("the gate fails, since %s (--allow-incomplete accepts that)", doubt);
  return !doubt;
}

static int write_diff(struct database *database, const struct diff_request *request,
                      const struct base_run *base, const struct diff *diff) {
  FILE *out = output_open(request->output, database, diff->new);
  if (!out) return STATUS_ERROR;
  if (request->format == FORMAT_JSON)
    diff_write_json(diff, out);
  else
    (request->format == FORMAT_TEXT ? diff_write_text : diff_write_markdown)(diff, request->detail, out);
  if (!output_close(request->output, out)) return STATUS_ERROR;
  if (diff_has_losses(diff) && out != stdout)
    complain("the gate fails: coverage was lost, as %s shows", request->output);
  bool trusted = request->allow_incomplete || (is_trustworthy(diff) && has_all_jobs(base));
  return trusted && !diff_has_losses(diff) ? STATUS_OK : STATUS_GATE_FAILED;
}

static int run(int argc, char **argv) {
  SCOPED(scope_options_free) struct scope_options options = {0};
  struct diff_request request = {.options = &options};
  if (!parse(argc, argv, &request)) return STATUS_ERROR;
  SCOPED_DATABASE struct database *database = options_open_database(request.database, DATABASE_READ);
  SCOPED(coverage_free) struct coverage new = {0}, base = {0};
  int64_t id;
  struct base_run found = {0};
  if (!database || !options_find_run(database, request.new, &id) ||
      !read_located(database, id, options.root, &new) || !find_base(database, &request, &new.run, &found))
    return STATUS_ERROR;
  if (!apply_scope(&new, &options.scope)) return STATUS_ERROR;
  if (!found.id) return request.allow_incomplete || gate_trusts(&new) ? STATUS_OK : STATUS_GATE_FAILED;
  explain_if_empty(&new);
  if (!read_all_kernels(database, &new)) return STATUS_ERROR;
  SCOPED(diff_free) struct diff diff = {0};
  if (!read_diff(database, &options, found.id, &new, &base, &diff)) return STATUS_ERROR;
  return write_diff(database, &request, &found, &diff);
}

COMMAND("diff", "list the coverage lost and gained between two runs", run);
