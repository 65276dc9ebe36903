#include "report/base/report.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/unseen.h"
#include "cli/command.h"
#include "cli/reports/gate.h"
#include "cli/reports/html.h"
#include "cli/reports/shared.h"
#include "report/export/export.h"
#include "store/kernels/read.h"

enum report_format {
  FORMAT_TEXT,
  FORMAT_LCOV,
  FORMAT_COBERTURA,
  FORMAT_JSON,
  FORMAT_MARKDOWN,
  FORMAT_GITHUB,
  FORMAT_HTML
};

struct report_request {
  const char *database, *run, *output, *patch;
  enum report_format format;
  bool annotate, with_mcdc;
  struct detail detail;
  struct scope_options *options;
  struct launch_filter filter;
  struct gate gate;
};

static bool check_request(struct report_request *request) {
  const char *fault = NULL;
  if (!gate_parse(&request->gate)) return false;
  if (request->annotate && request->format != FORMAT_TEXT) fault = "--annotate is only for the text format";
  if (request->format == FORMAT_HTML && request->output && !strcmp(request->output, "-"))
    fault = "HTML is a folder, which cannot go to standard output";
  if (filter_picks_launches(&request->filter)) {
    if (request->options->scope.side == SIDE_HOST)
      fault = "--kernel, --launch and --arch pick launches, which have no host side";
    request->options->scope.side = SIDE_DEVICE;
  }
  if (fault) complain("%s", fault);
  return !fault;
}

static bool parse(int argc, char **argv, struct report_request *request) {
  static const char *const formats[] = {"text",     "lcov",   "cobertura", "json",
                                        "markdown", "github", "html",      NULL};
  const char *format = "text", *launch = NULL;
  const struct option_spec options[] = {
      OPTION_DB(&request->database),
      OPTION_RUN(&request->run),
      {"format", "FORMAT", "text (the default), html, markdown, github, lcov, cobertura or json",
       .text = &format},
      {"output", "PATH", "write there (default: standard output; for html, cucov-html)",
       .text = &request->output, .letter = 'o'},
      {"annotate", NULL, "also print the source, with each line's results", .flag = &request->annotate},
      {"mcdc", NULL, "add MC/DC to LCOV, in records that older readers refuse", .flag = &request->with_mcdc},
      {"fail-under", "PERCENT", "end with status 1 if fewer of the lines are covered",
       .text = &request->gate.lines.text},
      {"fail-under-branches", "PERCENT", "likewise for the branches", .text = &request->gate.branches.text},
      {"fail-under-mcdc", "PERCENT", "likewise for the operands of MC/DC", .text = &request->gate.mcdc.text},
      {"allow-incomplete", NULL,
       "let those gates pass although the run, a side or a file was not measured whole",
       .flag = &request->gate.allow_incomplete},
      {"patch", "FILE", "only the lines that this unified diff adds or changes; - reads standard input",
       .text = &request->patch},
      {"test", "GLOB", "only what these tests ran", .text = &request->filter.test, .once = true},
      {"kernel", "GLOB", "only what launches of these kernels ran", .text = &request->filter.kernel,
       .once = true},
      {"launch", "ID", "only what this launch ran", .text = &launch, .once = true},
      {"arch", "sm_NN", "only what launches on this architecture ran", .text = &request->filter.arch,
       .once = true},
      OPTIONS_DETAIL(&request->detail),
      OPTIONS_SCOPE(request->options),
      {0}};
  options_parse(argc, argv,
                &(struct usage){"", "Reports the coverage of a run, or of the lines that a patch changes.",
                                "  cucov report --annotate --include src/sort.cu\n"
                                "  cucov report --format html -o coverage\n"
                                "  git diff main | cucov report --patch - --fail-under 90",
                                .options = options});
  request->format = options_choice("--format", format, formats);
  scope_options_finish(request->options);
  request->filter.launch = options_launch(launch);
  return check_request(request);
}

static bool picks_tests(const struct report_request *request) {
  return request->filter.test || filter_picks_launches(&request->filter);
}

static void add_limit(struct buffer *out, const char *what, const char *value) {
  if (value) buffer_printf(out, "%s%s %s", out->size ? "; " : "", what, value);
}

static void describe_narrowing(struct buffer *out, const struct report_request *request) {
  if (request->filter.launch) buffer_printf(out, "launch %" PRId64, request->filter.launch);
  add_limit(out, "tests", request->filter.test);
  add_limit(out, "kernels", request->filter.kernel);
  add_limit(out, "launches on", request->filter.arch);
  const struct scope *scope = &request->options->scope;
  add_limit(out, "the", scope->side == SIDE_EITHER ? NULL : side_name(scope->side));
  EACH(glob, &scope->includes) add_limit(out, "files in", *glob);
  EACH(glob, &scope->excludes) add_limit(out, "files not in", *glob);
  add_limit(out, "the lines changed by",
            request->patch && !strcmp(request->patch, "-") ? "the patch" : request->patch);
}

static bool read_activity(struct database *database, const struct report_request *request,
                          struct coverage *coverage, struct activity *activity, struct error *error) {
  bool is_html = request->format == FORMAT_HTML;
  if (!is_html && !picks_tests(request)) return true;
  if (!activity_read(database, coverage, &request->filter, is_html ? ACTIVITY_LAUNCHES : ACTIVITY_TESTS,
                     activity, error))
    return false;
  if (picks_tests(request)) filter_by_tests(coverage, activity);
  return !request->filter.arch || coverage_keep_arch(database, coverage, request->filter.arch, error);
}

static bool apply_patch(const struct report_request *request, struct coverage *coverage) {
  SCOPED(patch_free) struct patch patch = {0};
  struct error error;
  return read_patch(request->patch, &patch) &&
         or_complain(filter_by_patch(coverage, &request->options->scope, &patch, &error), &error);
}

/* Exports and annotations have a place for nothing else. */
static bool has_only_items(const struct report_request *request) {
  return request->format == FORMAT_LCOV || request->format == FORMAT_COBERTURA ||
         request->format == FORMAT_GITHUB;
}

static bool read_kernels(struct database *database, const struct report_request *request,
                         struct coverage *coverage, struct error *error) {
  return has_only_items(request) || (kernels_read(database, coverage, &request->filter, error) &&
                                     kernels_read_missed_lines(database, coverage, &request->filter, error));
}

static bool find_unseen(struct database *database, const struct report_request *request,
                        struct coverage *coverage, struct error *error) {
  if (has_only_items(request)) return true;
  unseen_find_files(coverage, &request->options->scope,
                    request->format == FORMAT_TEXT && !request->detail.all ? TEXT_MOST_NAMES : SIZE_MAX);
  return request->options->scope.side == SIDE_HOST || coverage_read_plain_kernels(database, coverage, error);
}

static bool write_stream(const struct database *database, const struct report_request *request,
                         const struct report *report) {
  static void (*const writers[])(const struct report *, FILE *) = {
      report_text, report_lcov, report_cobertura, report_json, report_markdown, report_github};
  if (request->format == FORMAT_LCOV && !export_has_file(report->coverage, &lcov_format)) return false;
  if (request->format == FORMAT_COBERTURA && !export_has_file(report->coverage, &cobertura_format))
    return false;
  FILE *out = output_open(request->output, database, report->coverage);
  if (!out) return false;
  writers[request->format](report, out);
  return output_close(request->output, out);
}

static enum verdict judge(const struct report_request *request, const struct coverage *coverage,
                          bool run_measured) {
  if (!gate_is_set(&request->gate)) return VERDICT_NONE;
  return gate_passes(&request->gate, coverage, run_measured) ? VERDICT_PASSES : VERDICT_FAILS;
}

static int report_run(struct database *database, const struct report_request *request,
                      struct coverage *coverage) {
  SCOPED(activity_free) struct activity activity = {0};
  struct error error;
  if (!read_activity(database, request, coverage, &activity, &error)) return command_failed(&error);
  if (!apply_scope(coverage, &request->options->scope)) return STATUS_ERROR;
  bool run_measured = tally_measured(totals_of(coverage_items(coverage)).of[ITEM_LINE][SIDE_EITHER]);
  if (request->patch && !apply_patch(request, coverage)) return STATUS_ERROR;
  explain_if_empty(coverage);
  if (!read_kernels(database, request, coverage, &error)) return command_failed(&error);
  if (gate_judges_decisions(&request->gate) && !coverage_read_levels(database, coverage, &error))
    return command_failed(&error);
  bool is_whole = !picks_tests(request) && !request->patch;
  if (is_whole && !find_unseen(database, request, coverage, &error)) return command_failed(&error);

  SCOPED(buffer_free) struct buffer narrowing = {0};
  describe_narrowing(&narrowing, request);
  struct report report = {coverage,
                          request->options->scope.side,
                          buffer_text(&narrowing),
                          request->annotate,
                          request->detail,
                          .gates_branches = request->gate.branches.text,
                          .gates_mcdc = request->gate.mcdc.text,
                          .with_mcdc = request->with_mcdc};
  /* A comment tells the verdict. In a terminal, the reasons belong after the report. */
  if (request->format == FORMAT_MARKDOWN) report.verdict = judge(request, coverage, run_measured);
  const char *folder = request->output ? request->output : "cucov-html";
  bool written = request->format == FORMAT_HTML
                     ? write_html(database, request->options, is_whole, &report, &activity, folder)
                     : write_stream(database, request, &report);
  if (!written) return STATUS_ERROR;
  if (report.verdict == VERDICT_NONE) report.verdict = judge(request, coverage, run_measured);
  return report.verdict == VERDICT_FAILS ? STATUS_GATE_FAILED : STATUS_OK;
}

static int run(int argc, char **argv) {
  SCOPED(scope_options_free) struct scope_options options = {0};
  struct report_request request = {.options = &options};
  if (!parse(argc, argv, &request)) return STATUS_ERROR;
  SCOPED_DATABASE struct database *database = options_open_database(request.database, DATABASE_READ);
  SCOPED(coverage_free) struct coverage coverage = {0};
  int64_t id;
  if (!database || !options_find_run_of_launch(database, request.run, request.filter.launch, &id) ||
      !read_located(database, id, options.root, &coverage))
    return STATUS_ERROR;
  return report_run(database, &request, &coverage);
}

COMMAND("report", "report a run's coverage as text, HTML, for a pull request or for other tools", run);
