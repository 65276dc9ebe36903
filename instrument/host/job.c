#include "instrument/host/job.h"

#include <string.h>
#include <unistd.h>

#include "common/scoped.h"
#include "common/span.h"
#include "common/system/file.h"
#include "instrument/base/workspace.h"
#include "instrument/host/response_files.h"

static struct span without_suffix(const char *path) {
  const char *dot = strrchr(basename(path), '.');
  return span_between(path, dot ? dot : strchr(path, '\0'));
}

static struct span stem_of(const struct job *job) {
  return without_suffix(basename(job->source->value));
}

static bool has(const struct job *job, const char *start) {
  return arguments_find_start(job->arguments, start);
}

/* Files like the .dwo take the object's name, so it is then the one that GCC gives them. */
static char *name_object_for_link(const struct job *job, size_t place) {
  const struct argument *output = arguments_find(job->arguments, ROLE_OUTPUT);
  const char *program = output && strncmp(output->value, "/dev/", 5) != 0 ? output->value : "a";
  if (arguments_find(job->arguments, ROLE_SIDE_FILE)) {
    bool is_namesake = job->arguments->file_count == 1 && span_is(stem_of(job), basename(program));
    char *beside =
        is_namesake ? must_printf("%s.o", program) : must_printf("%s-%.*s.o", program, SPAN(stem_of(job)));
    if (access(beside, F_OK)) return beside;
    free(beside);
  }
  return workspace_path("%zu-%.*s.o", place, SPAN(stem_of(job)));
}

static char *name_output(const struct job *job) {
  const struct argument *output = arguments_find(job->arguments, ROLE_OUTPUT);
  if (output) return must_strdup(output->value);
  bool is_text = has(job, "-S");
  const char *suffix = has(job, "-emit-llvm") ? is_text ? "ll" : "bc" : is_text ? "s" : "o";
  return must_printf("%.*s.%s", SPAN(stem_of(job)), suffix);
}

struct job job_start(const struct arguments *arguments, const struct argument *source, size_t place) {
  struct job job = {arguments, source, .is_for_link = !arguments_find(arguments, ROLE_LAST_STEP),
                    .is_clang = strstr(basename(arguments->compiler), "clang")};
  job.output = job.is_for_link ? name_object_for_link(&job, place) : name_output(&job);
  return job;
}

void job_free(struct job *job) {
  if (job->is_for_link) unlink(job->output);
  free(job->output);
  command_free_words(&job->owned);
}

char *job_keep(struct job *job, char *word) {
  command_add(&job->owned, word);
  return word;
}

static void add_roles(const struct job *job, unsigned roles, struct command_line *command) {
  EACH(argument, &job->arguments->list)
    if (argument->role & roles) argument_add_to(argument, command);
}

struct command_line job_options(const struct job *job, unsigned left_out) {
  struct command_line command = {0};
  command_add(&command, job->arguments->compiler);
  left_out |= ROLE_SOURCE | ROLE_INPUT | ROLE_LANGUAGE | ROLE_OUTPUT | ROLE_LAST_STEP | ROLE_DEPENDENCY;
  add_roles(job, ~left_out, &command);
  return command;
}

static char *name_dependency_file(const struct job *job, const struct argument *output) {
  if (output) return must_printf("%.*s.d", SPAN(without_suffix(output->value)));
  bool follows_program =
      job->is_for_link && !job->is_clang && !(job->arguments->file_count == 1 && span_is(stem_of(job), "a"));
  return must_printf("%s%.*s.d", follows_program ? "a-" : "", SPAN(stem_of(job)));
}

/* Clang takes -Wp,-MD,FILE for -MD -MF FILE, and GCC hands it on unread. */
void job_add_dependencies(struct job *job, struct command_line *command) {
  add_roles(job, ROLE_DEPENDENCY, command);
  const struct argument *output = arguments_find(job->arguments, ROLE_OUTPUT);
  bool is_direct = has(job, "-MD") || has(job, "-MMD");
  bool is_handed_on = has(job, "-Wp,-MD,") || has(job, "-Wp,-MMD,");
  if (is_direct && !has(job, "-MF") && !(is_handed_on && job->is_clang)) {
    command_add(command, "-MF");
    command_add(command, job_keep(job, name_dependency_file(job, output)));
  }
  if ((is_direct || (is_handed_on && job->is_clang)) && !has(job, "-MT") && !has(job, "-MQ")) {
    command_add(command, "-MQ");
    command_add(command, output ? output->value : job_keep(job, must_printf("%.*s.o", SPAN(stem_of(job)))));
  }
}

bool job_prints_dependencies(const struct job *job) {
  const struct argument *file = arguments_find_start(job->arguments, "-MF");
  return file && (!strcmp(file->value, "-") || file_is_same(file->value, "/dev/stdout"));
}

/* After "-x none", g++ would take a .c file for C. */
void job_add_source(const struct job *job, struct command_line *command) {
  if (strcmp(job->source->forced, "none") != 0) {
    command_add(command, "-x");
    command_add(command, job->source->forced);
  }
  command_add(command, job->source->value);
}

void job_add_output(const struct job *job, const char *output, struct command_line *command) {
  add_roles(job, ROLE_LAST_STEP, command);
  if (job->is_for_link) command_add(command, "-c");
  if (job->is_for_link && job->is_clang) command_add(command, "-Qunused-arguments");
  command_add(command, "-o");
  command_add(command, output);
}

struct outcome job_run(struct command_line *command) {
  SCOPED_FREE char *file = response_file_if_long(command->words.items + 1);
  char *const *words = file ? (char *[]){*command->words.items, file, NULL} : command->words.items;
  struct outcome outcome = subprocess_run((struct subprocess){words, .captures = true});
  command_free(command);
  return outcome;
}
