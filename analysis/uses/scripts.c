#include "analysis/uses/scripts.h"

#include <string.h>

#include "analysis/uses/inert_files.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "common/text/glob.h"
#include "common/text/lines.h"

/* A larger file with such a name is a program or data. */
enum { MOST_SCRIPT_BYTES = 4 << 20 };

static bool may_be_script(const char *path) {
  static const char *const names[] = {"*.*sh",   "*.bats",         "*.py",   "*.p[lm]", "*.rb",
                                      "*.cmake", "CMakeLists.txt", "*.mk",   "*.am",    "*.in",
                                      "*.build", "*.bazel",        "*.test", "*.cfg",   NULL};
  return !is_document(path) && (!strchr(basename(path), '.') || matches_one_of(basename(path), names, 0));
}

static bool holds_one_of(struct span text, const char *const *parts) {
  while (*parts && !span_holds(text, *parts)) parts++;
  return *parts;
}

static bool clears_environment(struct span text) {
  static const char *const clearing[] = {
      "env -",  "exec -c", "--unset", "=unset:", "environ.clear",   "clear=True",
      "%ENV =", "%ENV=",   "sudo ./", "ssh ",    "unsetenv_others", NULL};
  static const char *const ours[] = {"CUDA_INJECTION64_PATH", "CUCOV_DB", NULL};
  static const char *const removing[] = {"unset", "pop(", "del ", "delenv", "=\"\"", "= ", NULL};
  static const char *const copying[] = {"environ.copy()", "**os.environ", "dict(os.environ", "os.environ |",
                                        NULL};
  bool is_copied = holds_one_of(text, copying);
  SCOPED(lines_free) struct lines lines = lines_split(text.bytes, text.size);
  EACH(line, &lines) {
    if (span_starts_with(span_trim(*line), "#")) continue;
    if (holds_one_of(*line, clearing) || (holds_one_of(*line, ours) && holds_one_of(*line, removing)))
      return true;
    bool gives_own = span_holds(*line, "env=") || span_holds(*line, "os.exec");
    if (gives_own && (!is_copied || (span_holds(*line, "env={") && !holds_one_of(*line, copying))))
      return true;
  }
  return false;
}

static bool compiles_kernels(struct span text) {
  static const char *const words[] = {"nvrtc",
                                      "NVRTC",
                                      "RawKernel",
                                      "RawModule",
                                      "ElementwiseKernel",
                                      "ReductionKernel",
                                      "cuda.core",
                                      "_compile_kernel",
                                      "jiterator",
                                      "SourceModule",
                                      NULL};
  return holds_one_of(text, words);
}

static char *find_file(const struct project *project, bool (*has_name)(const char *),
                       bool (*has_text)(struct span)) {
  EACH(root, &project->roots) {
    SCOPED(buffer_free) struct buffer paths = {0};
    project_list_files(*root, &paths);
    for (size_t at = 0; at < paths.size; at += strlen(paths.data + at) + 1) {
      const char *path = paths.data + at;
      SCOPED_FREE char *place = must_printf("%s%s", *root, path);
      SCOPED(buffer_free) struct buffer text = {0};
      struct stat status;
      struct error ignored;
      if (!has_name(path) || stat(place, &status) || !S_ISREG(status.st_mode) ||
          status.st_size > MOST_SCRIPT_BYTES || !file_read(place, &text, &ignored))
        continue;
      if (strlen(must_text(&text)) == text.size && has_text((struct span){text.data, text.size}))
        return must_strdup(path);
    }
  }
  return NULL;
}

char *scripts_find_cleared_environment(const struct project *project) {
  return find_file(project, may_be_script, clears_environment);
}

static bool is_own_python(const char *path) {
  return project_is_python(path) && !glob_is_dependency(path);
}

char *scripts_find_compiler(const struct project *project) {
  return find_file(project, is_own_python, compiles_kernels);
}
