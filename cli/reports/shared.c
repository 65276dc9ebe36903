#include "cli/reports/shared.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/source/locate.h"
#include "cli/reports/git_lookup.h"
#include "common/system/file.h"
#include "model/probes.h"
#include "store/kernels/read.h"

void scope_options_finish(struct scope_options *options) {
  static const char *const sides[] = {"device", "host", NULL};
  options->scope.side = options->side ? options_choice("--side", options->side, sides) : SIDE_EITHER;
}

void scope_options_free(struct scope_options *options) {
  free(options->scope.includes.items);
  free(options->scope.excludes.items);
}

bool read_located(struct database *database, int64_t run, const char *root, struct coverage *coverage) {
  struct stat status;
  struct error error;
  if (root && (stat(root, &status) || !S_ISDIR(status.st_mode))) {
    complain("--root needs the folder that holds the sources, and %s is no folder", root);
    return false;
  }
  if (!or_complain(coverage_read(database, run, root, NULL, coverage, &error), &error)) return false;
  locate_sources(coverage, root);
  return true;
}

bool read_all_kernels(struct database *database, struct coverage *coverage) {
  struct error error;
  return or_complain(kernels_read(database, coverage, &(struct launch_filter){0}, &error), &error);
}

bool read_patch(const char *path, struct patch *patch) {
  SCOPED(buffer_free) struct buffer text = {0};
  struct error error;
  bool piped = !strcmp(path, "-");
  bool ok = piped ? file_read_descriptor(STDIN_FILENO, &text) ||
                        failure(&error, "cannot read standard input: %s", strerror(errno))
                  : file_read(path, &text, &error);
  if (ok && !text.size) complain("the patch is empty; if that is a surprise, check the command that made it");
  ok = ok && patch_parse(piped ? "standard input" : path, (struct span){buffer_text(&text), text.size}, patch,
                         &error);
  return or_complain(ok, &error);
}

bool read_diff(struct database *database, const struct scope_options *options, int64_t base_run,
               const struct coverage *new, struct coverage *base, struct diff *diff) {
  struct error error;
  if (!or_complain(coverage_read(database, base_run, options->root, new, base, &error), &error)) return false;
  locate_sources(base, options->root);
  filter_by_scope(base, &options->scope);
  if (!read_all_kernels(database, base)) return false;
  *diff = diff_make(base, new, git_lookup);
  if (!diff_has_losses(diff)) return true;
  const struct launch_filter all = {0};
  SCOPED_FREE bool *is_lost = diff_lost_hits(diff);
  SCOPED(activity_free) struct activity before = {0}, after = {0};
  bool ok = kernels_read_tests(database, base, &error) &&
            activity_read_tests(database, base, is_lost, &before, &error) &&
            activity_read(database, new, &all, ACTIVITY_TEST_NAMES, &after, &error);
  if (ok) diff_name_tests(diff, &before, &after);
  return or_complain(ok, &error);
}

void explain_if_empty(const struct coverage *coverage) {
  if (coverage->items.count || coverage->arrays.count) return;
  complain(
      "run \"%s\" has no probes; build the program with \"cucov build\" or \"cucov nvcc\", or use CUCOV_HIT "
      "or "
      "--array. \"cucov doctor PROGRAM\" checks a build. With --array alone the program must start CUDA, and "
      "no tool may replace CUDA_INJECTION64_PATH",
      coverage->run.name);
}

bool apply_scope(struct coverage *coverage, const struct scope *scope) {
  struct scope files = *scope;
  files.side = SIDE_EITHER;
  filter_by_scope(coverage, &files);
  bool is_left = items_are_present(coverage_items(coverage));
  EACH(array, &coverage->arrays) is_left |= probes_are_present(array);
  if (!is_left && (coverage->items.count || coverage->arrays.count)) {
    complain("--include and --exclude leave nothing of run \"%s\", whose paths are like %s",
             coverage->run.name,
             coverage->files.count ? coverage->files.items[0].path : coverage->arrays.items[0].name);
    return false;
  }
  filter_by_scope(coverage, &(struct scope){.side = scope->side});
  return true;
}

static bool is_source(const char *path, const struct coverage *coverage) {
  EACH(file, &coverage->files)
    if (file_is_same(path, file->location)) return true;
  return false;
}

FILE *output_open(const char *path, const struct database *database, const struct coverage *coverage) {
  if (!path || !strcmp(path, "-")) return stdout;
  bool is_database = file_is_same(path, database->path);
  if (is_database || is_source(path, coverage)) {
    complain("%s is %s; name another file with -o", path,
             is_database ? "the database" : "a source file of the run");
    return NULL;
  }
  FILE *out = fopen(path, "we");
  if (!out) complain("cannot write %s: %s", path, strerror(errno));
  return out;
}

bool output_close(const char *path, FILE *out) {
  bool failed = fflush(out) || ferror(out);
  if (out != stdout) failed |= fclose(out) != 0;
  if (failed) complain("cannot write %s: %s", out == stdout ? "the output" : path, strerror(errno));
  return !failed;
}
