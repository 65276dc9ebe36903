#include "cli/reports/shared.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/source/locate.h"
#include "common/file.h"
#include "model/totals.h"

struct scope scope_of_options(const struct scope_options *options) {
  static const char *const sides[] = {"device", "host", NULL};
  return (struct scope){options->side ? options_choice("--side", options->side, sides) : SIDE_EITHER,
                        options->includes.items, options->excludes.items, options->includes.count,
                        options->excludes.count};
}

void scope_options_free(struct scope_options *options) {
  free(options->includes.items);
  free(options->excludes.items);
}

bool read_located(struct database *database, int64_t run, const char *root, struct coverage *coverage) {
  struct stat status;
  struct error error;
  if (root && (stat(root, &status) || !S_ISDIR(status.st_mode))) {
    complain("--root needs the folder that holds the sources, and %s is no folder", root);
    return false;
  }
  if (!coverage_read(database, run, root, NULL, coverage, &error)) {
    complain("%s", error.message);
    return false;
  }
  locate_sources(coverage, root);
  return true;
}

void explain_if_empty(const struct coverage *coverage) {
  if (coverage->items.count) return;
  for (size_t i = 0; i < coverage->problems.count; i++) {
    if (strcmp(coverage->problems.items[i].kind, "process-died") != 0) continue;
    complain(
        "run \"%s\" has no probes, and a process of it died, perhaps before it saved any. "
        "\"cucov add PROGRAM\" lists a program's code",
        coverage->run.name);
    return;
  }
  complain(
      "run \"%s\" has no probes; build the program with \"cucov nvcc\" in place of nvcc, or use CUCOV_HIT or "
      "--array. \"cucov doctor PROGRAM\" checks a build. With --array alone the program must start CUDA, and "
      "no tool may replace CUDA_INJECTION64_PATH",
      coverage->run.name);
}

static bool has_items(const struct coverage *coverage) {
  return items_are_present(
      (struct items){coverage->items.items, coverage->items.items + coverage->items.count});
}

bool apply_scope(struct coverage *coverage, const struct scope *scope) {
  struct scope files = *scope;
  files.side = SIDE_EITHER;
  filter_by_scope(coverage, &files);
  if (coverage->items.count && !has_items(coverage)) {
    complain("--include and --exclude leave nothing of run \"%s\", whose paths are like %s",
             coverage->run.name,
             coverage->files.count ? coverage->files.items[0].path : coverage->arrays.items[0].name);
    return false;
  }
  filter_by_scope(coverage, &(struct scope){.side = scope->side});
  return true;
}

bool gate_finds_incomplete(const struct coverage *coverage) {
  const struct problem *problem = coverage_incomplete(coverage);
  if (problem)
    complain("the gate fails, since run \"%s\" is incomplete: %s (--allow-incomplete accepts that)",
             coverage->run.name, problem->message);
  return problem;
}

static bool is_source(const char *path, const struct coverage *coverage) {
  for (size_t i = 0; i < coverage->files.count; i++)
    if (file_is_same(path, coverage->files.items[i].location)) return true;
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
