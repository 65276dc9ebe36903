#include "instrument/host/preprocess.h"

#include <string.h>
#include <unistd.h>

#include "common/scoped.h"
#include "common/system/file.h"
#include "instrument/base/workspace.h"
#include "instrument/host/live_macros.h"

enum { NOT_FOR_PREPROCESSOR = ROLE_TEXT_FORM | ROLE_REPORT | ROLE_SIDE_FILE };

/* CMake's precompiled header calls itself a system header, which would make one of all that it includes.
 * Returns a copy that does not, or NULL. */
static char *copy_cmake_header(const struct argument *include) {
  static const char pragma[] = "system_header\n";
  SCOPED(buffer_free) struct buffer text = {0};
  struct error ignored;
  const char *name = basename(include->value);
  if (strcmp(name, "cmake_pch.h") != 0 && strcmp(name, "cmake_pch.hxx") != 0) return NULL;
  const char *found = file_read(include->value, &text, &ignored) ? strstr(buffer_text(&text), pragma) : NULL;
  if (!found) return NULL;
  char *copy = workspace_path("%s", name);
  if (file_write(copy, found + strlen(pragma), strlen(found + strlen(pragma)), &ignored)) return copy;
  free(copy);
  return NULL;
}

static bool is_cmake_precompiled(const struct argument *include) {
  return !strncmp(basename(include->value), "cmake_pch.", strlen("cmake_pch."));
}

/* True if one is our copy. */
static bool add_includes(struct job *job, struct command_line *command) {
  bool has_copy = false;
  EACH(include, &job->arguments->list) {
    if (include->role != ROLE_INCLUDE) continue;
    char *copy = copy_cmake_header(include);
    if (copy) {
      command_add(command, "-include");
      command_add(command, job_keep(job, copy));
    } else if (!is_cmake_precompiled(include) || !strstr(basename(include->value), ".pch")) {
      argument_add_to(include, command);
    }
    has_copy |= copy != NULL;
  }
  return has_copy;
}

static struct outcome run_preprocessor(const struct job *job, enum side side, struct command_line *command) {
  command_add(command, "-E");
  command_add(command, "-dD");
  command_add(command, "-Wno-error");
  command_add(command, "-Wno-unused-command-line-argument");
  if (!strcmp(job->source->language, "cuda"))
    command_add(command, side == SIDE_HOST ? "--cuda-host-only" : "--cuda-device-only");
  job_add_source(job, command);
  return job_run(command);
}

struct outcome preprocess(struct job *job, enum side side) {
  struct command_line command = job_options(job, NOT_FOR_PREPROCESSOR | ROLE_INCLUDE);
  bool has_copy = add_includes(job, &command);
  bool writes_dependencies =
      side == SIDE_HOST && arguments_find(job->arguments, ROLE_DEPENDENCY) && !job_prints_dependencies(job);
  if (writes_dependencies && !has_copy) job_add_dependencies(job, &command);
  struct outcome outcome = run_preprocessor(job, side, &command);
  if (!writes_dependencies || !has_copy) return outcome;
  command = job_options(job, NOT_FOR_PREPROCESSOR);
  job_add_dependencies(job, &command);
  SCOPED(outcome_free) struct outcome as_given = run_preprocessor(job, side, &command);
  if (outcome_is_good(&outcome)) outcome.status = as_given.status;
  return outcome;
}

long predefined_number(const struct buffer *text, const char *name) {
  /* They come first, and a user's header may pose as another compiler. */
  const char *start = buffer_text(text), *end = strstr(start, "\"<command");
  SCOPED_FREE char *line = must_printf("\n#define %s ", name);
  const char *found = memmem(start, end ? (size_t)(end - start) : text->size, line, strlen(line));
  return found ? strtol(found + strlen(line), NULL, 10) : 0;
}

/* nvcc knows where its toolkit is. Other compilers are told with -I. */
static char *find_toolkit_headers(const struct arguments *arguments) {
  const char *known = getenv(TOOLKIT_HEADERS_VARIABLE);
  if (known) return must_strdup(known);
  EACH(option, &arguments->list) {
    if (strncmp(*option->words, "-I", 2) != 0) continue;
    const char *folder = option->count > 1 ? option->value : *option->words + 2;
    SCOPED_FREE char *sign = must_printf("%s/crt/host_defines.h", folder);
    if (!access(sign, F_OK)) return must_strdup(folder);
  }
  return must_strdup("");
}

static enum language language_of(const struct buffer *text) {
  long cxx = predefined_number(text, "__cplusplus");
  if (!cxx) return predefined_number(text, "__STDC_VERSION__") > 201710 ? LANGUAGE_C23 : LANGUAGE_C;
  return cxx < 201103 ? LANGUAGE_CXX98 : LANGUAGE_CXX;
}

/* Such code is compiled again for a device, perhaps only as the program is linked. */
static bool offloads(const struct buffer *text) {
  const char *source = buffer_text(text);
  return (predefined_number(text, "_OPENMP") &&
          (strstr(source, "#pragma omp target") || strstr(source, "declare target"))) ||
         (predefined_number(text, "_OPENACC") && strstr(source, "#pragma acc "));
}

bool preprocessed_to_unit(const struct job *job, const struct buffer *text, enum side side,
                          struct unit *unit) {
  SCOPED_FREE char *toolkit = find_toolkit_headers(job->arguments);
  *unit = (struct unit){0};
  buffer_add(&unit->text, text->data, text->size);
  must_text(&unit->text);
  if (!unit_start(unit,
                  (struct unit_origin){job->source->value, toolkit, side, .language = language_of(text)}))
    return false;
  unit->options.cpp11 = predefined_number(text, "__cplusplus") == 201103;
  unit->options.is_without_cuda = strcmp(job->source->language, "cuda") != 0;
  if (offloads(text)) unit->options.refusal = "it offloads code with OpenMP or OpenACC";
  unit->options.unoptimised = !predefined_number(text, "__OPTIMIZE__");
  unit->options.gcc = job->is_clang ? 0 : (unsigned)predefined_number(text, "__GNUC__");
  /* GCC expands nothing in such a text, and takes the macros for its debug information. */
  if (job->is_clang ||
      !(arguments_find_start(job->arguments, "-g3") || arguments_find_start(job->arguments, "-ggdb3")))
    live_macros_keep(&unit->tokens, unit->text.data);
  return true;
}
