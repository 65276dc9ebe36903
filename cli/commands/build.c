#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/options.h"
#include "common/settings/find.h"
#include "common/text/lines.h"
#include "instrument/base/receipt.h"
#include "instrument/base/settings.h"
#include "instrument/front/watcher.h"

struct units {
  size_t probed, empty, refused, deleted;
};

/* A script that tries the compiler out deletes its source, which no report could show. */
static struct units count_units(struct span log) {
  struct units units = {0};
  const struct {
    const char *kind;
    size_t *count;
  } kinds[] = {
      {RECEIPT_PROBED, &units.probed}, {RECEIPT_EMPTY, &units.empty}, {RECEIPT_REFUSED, &units.refused}};
  SCOPED(lines_free) struct lines lines = lines_split_like_diff(log.bytes, log.size);
  EACH(line, &lines) {
    for (size_t i = 0; i < LENGTH(kinds); i++) {
      if (!span_starts_with(*line, kinds[i].kind)) continue;
      SCOPED_FREE char *source = must_printf("%.*s", SPAN(span_after(*line, strlen(kinds[i].kind))));
      ++*(access(source, F_OK) ? &units.deleted : kinds[i].count);
    }
  }
  return units;
}

static void add_count(struct buffer *out, const char *what, size_t count) {
  if (count) buffer_printf(out, "%s%s: %zu", out->size ? "; " : " (", what, count);
}

/* False if there should have been probes, and there are none. */
static bool summarise(struct span log, bool has_succeeded) {
  struct units units = count_units(log);
  size_t all = units.probed + units.empty + units.refused;
  size_t test_programs = receipt_count(log, RECEIPT_TEST_PROGRAM);
  SCOPED(buffer_free) struct buffer details = {0};
  add_count(&details, "from ccache", receipt_count(log, RECEIPT_CACHE_HIT));
  add_count(&details, "no code to cover", units.empty);
  add_count(&details, "could not take them", units.refused);
  add_count(&details, "test programs, not counted", test_programs);
  add_count(&details, "sources since deleted, not counted", units.deleted);
  if (receipt_count(log, RECEIPT_SCCACHE))
    complain(
        "warning: sccache was left out, since it could hand back an object without probes; ccache works");
  bool has_bazel = receipt_count(log, RECEIPT_BAZEL);
  if (has_bazel)
    complain("warning: Bazel was left alone, since its cache would hand objects with probes to plain builds");
  bool is_cut_short = receipt_count(log, RECEIPT_LOG_DELETED);
  if (is_cut_short)
    complain(
        "the build deleted cucov's temporary file, and got no probes from then on; give cucov another "
        "TMPDIR");
  else if (has_succeeded && all && !units.probed)
    complain(
        "the build fails, since no unit got probes; check the warnings above, the root and the excludes");
  else if (has_succeeded && !all && !has_bazel && !test_programs && !units.deleted)
    complain(
        "no source was compiled here; objects that are up to date stay as they are, so clean a plain build "
        "first");
  complain("%zu of %zu unit%s got probes%s%s", units.probed, all, all == 1 ? "" : "s", must_text(&details),
           details.size ? ")" : "");
  return !is_cut_short && (units.probed || (!all && !has_bazel));
}

static int run(int argc, char **argv) {
  struct error error;
  int at = 1;
  if (argc > 1 && settings_is_flag(argv[1]) && !settings_take_flags(argc, argv, &at, &error))
    return command_failed(&error);
  argv[--at] = argv[0];
  const struct usage usage = {
      "-- COMMAND...",
      "Runs a build so that nvcc, GCC and Clang add probes, however it starts them. It ends as the build "
      "did, or\n"
      "with status 1 if sources were compiled and none got probes. \"cucov help nvcc\" lists the build "
      "flags.",
      "  cucov build -- make -j8\n  cucov --level=condition build -- cmake --build build",
      (const struct option_spec[]){{0}},
      1,
      ANY_NUMBER,
      .options_first = true};
  at += options_parse(argc - at, argv + at, &usage);
  SCOPED_FREE char *folder = getcwd(NULL, 0);
  if (folder) setenv(START_FOLDER_VARIABLE, folder, true);
  if (!settings_prepare_build(&error)) return command_failed(&error);
  watcher_leave();
  struct outcome outcome;
  SCOPED(buffer_free) struct buffer log = {0};
  if (!watcher_run(argv + at, &outcome, &log, &error)) return command_failed(&error);
  watcher_tell(receipt_text(&log));
  bool has_probes = !outcome.has_started || summarise(receipt_text(&log), outcome_is_good(&outcome));
  return outcome_is_good(&outcome) && !has_probes ? STATUS_GATE_FAILED : status_to_end_with(outcome.status);
}

COMMAND("build", "run any build so that its compilers add probes", run);
