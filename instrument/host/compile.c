#include "instrument/host/compile.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/scoped.h"
#include "common/span.h"
#include "common/system/file.h"
#include "instrument/base/constexpr_limits.h"
#include "instrument/base/receipt.h"
#include "instrument/base/workspace.h"
#include "instrument/host/plain_mark.h"
#include "instrument/host/preprocess.h"
#include "instrument/unit/attach.h"
#include "instrument/unit/fallback.h"
#include "instrument/unit/host_spelling.h"

struct compilation {
  struct job *job;
  struct buffer text; /* preprocessed */
  struct buffer device_notes;
  const struct unit *unit; /* during an attempt */
  bool hides_warnings;     /* since one was an error */
  bool has_run_plain;
  struct buffer plain_messages;
  const char *dependency_variables[2];
};

/* GCC appends to the file that one of these names, so only its first run may see them. */
static void swap_dependency_variables(struct compilation *c) {
  static const char *const names[] = {"DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"};
  for (size_t i = 0; i < LENGTH(names); i++) {
    const char *kept = c->dependency_variables[i];
    c->dependency_variables[i] = getenv(names[i]);
    if (kept)
      setenv(names[i], kept, true);
    else
      unsetenv(names[i]);
  }
}

static bool is_cuda(const struct job *job) {
  return !strcmp(job->source->language, "cuda");
}

/* The compiler cannot see the terminal through us. */
static bool wants_colour(const struct arguments *arguments) {
  EACH(argument, &arguments->list)
    if (strstr(*argument->words, "color") || strstr(*argument->words, "plain-output")) return false;
  const char *terminal = getenv("TERM");
  return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

/* With another output it leaves the job's files alone. */
static struct outcome run_plain(struct compilation *c, const char *output) {
  struct command_line command = job_options(c->job, 0);
  if (wants_colour(c->job->arguments)) command_add(&command, "-fdiagnostics-color=always");
  if (output == c->job->output) job_add_dependencies(c->job, &command);
  job_add_output(c->job, output, &command);
  job_add_source(c->job, &command);
  struct outcome outcome = job_run(&command);
  c->has_run_plain = true;
  buffer_truncate(&c->plain_messages, 0);
  buffer_add(&c->plain_messages, outcome.errors.data, outcome.errors.size);
  return outcome;
}

/* The device's passes read the source as it is. The host's reads our text in its place, which has all its
 * headers already. */
static void add_cuda_input(struct job *job, const char *path, struct command_line *command) {
  const char *for_host[] = {job_keep(job, must_printf("-Wp,-remap-file,%s;%s", job->source->value, path)),
                            "-D__CLANG_CUDA_RUNTIME_WRAPPER_H__", "-undef"};
  for (size_t i = 0; i < LENGTH(for_host); i++) {
    command_add(command, "-Xarch_host");
    command_add(command, for_host[i]);
  }
  EACH(argument, &job->arguments->list) {
    if (argument->role != ROLE_MACRO && argument->role != ROLE_INCLUDE) continue;
    const char *value = argument->count > 1 ? argument->value : "";
    command_add(command, "-Xarch_device");
    command_add(command, job_keep(job, must_printf("%s%s", *argument->words, value)));
  }
  job_add_source(job, command);
}

/* Clang's driver drops them for a preprocessed text, where std::source_location still needs them. */
static void add_prefix_maps(struct job *job, struct command_line *command) {
  EACH(argument, &job->arguments->list) {
    struct span word = {*argument->words, strlen(*argument->words)};
    if (!span_starts_with(word, "-fmacro-prefix-map=") && !span_starts_with(word, "-ffile-prefix-map="))
      continue;
    command_add(command, "-Xclang");
    command_add(command, job_keep(job, must_printf("-fmacro-prefix-map%s", strchr(word.bytes, '='))));
  }
}

static void add_input(struct compilation *c, const char *path, struct command_line *command) {
  if (is_cuda(c->job)) {
    add_cuda_input(c->job, path, command);
    return;
  }
  if (c->job->is_clang) {
    command_add(command, "-undef");
    if (predefined_number(&c->text, "__clang_major__") >= 15) command_add(command, "-Wno-gnu-line-marker");
    add_prefix_maps(c->job, command);
  }
  command_add(command, "-x");
  command_add(command, predefined_number(&c->text, "__cplusplus") ? "c++-cpp-output" : "cpp-output");
  command_add(command, path);
}

static struct outcome compile_file(struct compilation *c, const char *path) {
  struct job *job = c->job;
  struct command_line command = job_options(
      job, ROLE_MACRO | ROLE_INCLUDE | ROLE_TEXT_FORM | ROLE_CHARSET | ROLE_REPORT | ROLE_FEW_ERRORS);
  if (predefined_number(&c->text, "__cplusplus") >= 201103)
    constexpr_limits_raise_for_host(&command, job->is_clang, &job->owned);
  if (language_is_c(c->unit->tokens.language)) command_add(&command, "-Wno-declaration-after-statement");
  command_add(&command, c->hides_warnings ? "-w" : "-Wno-error");
  if (job->is_clang) command_add(&command, "-Qunused-arguments");
  job_add_output(job, job->output, &command);
  add_input(c, path, &command);
  return job_run(&command);
}

static struct outcome compile_text(void *context, struct buffer *text) {
  struct compilation *c = context;
  SCOPED(buffer_free) struct buffer notes = {0};
  uint64_t id = 0;
  if (!unit_write_notes(c->unit, "", NULL, &notes, &id)) buffer_truncate(&notes, 0);
  buffer_add(&notes, c->device_notes.data, c->device_notes.size);
  if (!c->unit->settings.empty_probes) attach_add(text, "preprocessed", &notes);
  SCOPED_FREE char *path = workspace_path("probed.ii");
  struct error ignored;
  if (text->failed || !file_write(path, text->data, text->size, &ignored))
    return (struct outcome){.status = W_EXITCODE(1, 0)};
  struct outcome outcome = compile_file(c, path);
  if (outcome_is_good(&outcome) || c->hides_warnings || !strstr(buffer_text(&outcome.errors), "-W"))
    return outcome;
  c->hides_warnings = true;
  outcome_free(&outcome);
  return compile_file(c, path);
}

static bool sanitises_threads(const struct arguments *arguments) {
  EACH(argument, &arguments->list)
    if (!strncmp(*argument->words, "-fsanitize=", strlen("-fsanitize=")) &&
        strstr(*argument->words, "thread"))
      return true;
  return false;
}

static bool takes_x86_statement(const struct buffer *text) {
  return predefined_number(text, "__x86_64__") && predefined_number(text, "__LP64__") &&
         !predefined_number(text, "__code_model_large__") &&
         (predefined_number(text, "__GNUC__") >= 9 || predefined_number(text, "__clang_major__") >= 10);
}

static void note_device_code(struct compilation *c) {
  SCOPED(outcome_free) struct outcome device = preprocess(c->job, SIDE_DEVICE);
  SCOPED(unit_free) struct unit unit = {0};
  if (!outcome_is_good(&device) || !preprocessed_to_unit(c->job, &device.output, SIDE_DEVICE, &unit)) return;
  unit.options.refusal = "its device code is compiled by Clang";
  unit_scan(&unit);
  SCOPED_FREE char *arch = must_printf("sm_%ld", predefined_number(&device.output, "__CUDA_ARCH__") / 10);
  uint64_t id = 0;
  if (!unit_write_notes(&unit, arch, NULL, &c->device_notes, &id)) buffer_truncate(&c->device_notes, 0);
}

static bool has_notes(const struct compilation *c) {
  SCOPED(buffer_free) struct buffer notes = {0};
  uint64_t id = 0;
  return c->device_notes.size || unit_write_notes(c->unit, "", NULL, &notes, &id);
}

static struct outcome attempt(void *context, bool with_probes) {
  struct compilation *c = context;
  if (!with_probes) return run_plain(c, c->job->output);
  buffer_truncate(&c->device_notes, 0);
  if (is_cuda(c->job)) note_device_code(c);
  SCOPED(unit_free) struct unit unit = {0};
  c->unit = &unit;
  bool has_files = preprocessed_to_unit(c->job, &c->text, SIDE_HOST, &unit);
  const char *spelling = host_spelling_choose(
      &unit, (struct host_target){takes_x86_statement(&c->text), sanitises_threads(c->job->arguments)});
  if (has_files) unit_scan(&unit);
  unit.compile = compile_text;
  unit.context = c;
  struct outcome outcome =
      has_files && has_notes(c) ? unit_compile(&unit, NULL, spelling) : run_plain(c, c->job->output);
  c->unit = NULL;
  return outcome;
}

/* Distributions' default flags make errors of format warnings, which no probe hides. */
static bool makes_errors_of_warnings(const struct compilation *c) {
  EACH(argument, &c->job->arguments->list) {
    const char *word = *argument->words;
    if (!strncmp(word, "-Werror", strlen("-Werror")) && !strstr(word, "=format")) return true;
    if (strstr(word, "-pedantic-errors")) return true;
  }
  return strstr(buffer_text(&c->text), " diagnostic error ");
}

/* Some, like that of misleading indentation, are never given for a preprocessed text. C is quick to check,
 * but C++ is checked only if its build may depend on it. */
static bool has_hidden_warning(const struct compilation *c) {
  const struct job *job = c->job;
  if (predefined_number(&c->text, "__cplusplus") && !makes_errors_of_warnings(c)) return false;
  struct command_line command = job_options(job, ROLE_SIDE_FILE);
  command_add(&command, "-fsyntax-only");
  if (job->is_clang && job->is_for_link) command_add(&command, "-Qunused-arguments");
  job_add_source(job, &command);
  SCOPED(outcome_free) struct outcome outcome = job_run(&command);
  return !outcome_is_good(&outcome) || outcome.errors.size;
}

/* Most sources draw no message, and are compiled just once. */
static void take_plain_messages(struct compilation *c, bool has_messages, struct outcome *outcome) {
  has_messages |= c->hides_warnings || outcome->errors.size;
  if (!c->has_run_plain && (has_messages || has_hidden_warning(c))) {
    SCOPED_FREE char *scratch = workspace_path("plain.o");
    SCOPED(outcome_free) struct outcome plain = run_plain(c, scratch);
    outcome->status = plain.status;
    if (plain.status && file_is_regular(c->job->output)) unlink(c->job->output);
    if (plain.status) buffer_truncate(&outcome->output, 0);
  }
  buffer_truncate(&outcome->errors, 0);
  buffer_add(&outcome->errors, c->plain_messages.data, c->plain_messages.size);
}

/* Its inline functions are compiled by the units that import it, which do not have its probes. */
static bool is_module(const struct buffer *text) {
  SCOPED(tokens_free) struct tokens tokens = {0};
  struct error ignored;
  if (!predefined_number(text, "__cplusplus") || !strstr(buffer_text(text), "module") ||
      !(predefined_number(text, "__cplusplus") > 201703 || predefined_number(text, "__cpp_modules")) ||
      !tokens_read(text->data, text->size, &tokens, &ignored))
    return false;
  const struct token *first = &tokens.list.items[1];
  struct span word = {text->data + first->offset, first->length};
  return span_is(word, "module") || span_is(word, "export");
}

static const char *reason_to_stay_plain(const struct outcome *preprocessor) {
  if (!outcome_is_good(preprocessor)) return "the preprocessor fails on it alone";
  return is_module(&preprocessor->output) ? "it is part of a C++20 module" : NULL;
}

static bool is_preprocessed(const struct job *job) {
  return strstr(job->source->language, "cpp-output") ||
         arguments_find_start(job->arguments, "-fpreprocessed");
}

/* Its sources may have changed since, or lie elsewhere. */
static struct outcome compile_preprocessed(struct compilation *c, const char **why_plain) {
  struct error ignored;
  if (file_read(c->job->source->value, &c->text, &ignored) && attach_is_in(&c->text))
    receipt_add(receipt_own(), RECEIPT_PROBED, c->job->source->value);
  else
    *why_plain = "it is preprocessed already";
  struct outcome outcome = run_plain(c, c->job->output);
  swap_dependency_variables(c);
  return outcome;
}

static struct outcome compile(struct compilation *c, const char **why_plain) {
  struct job *job = c->job;
  if (is_preprocessed(job)) return compile_preprocessed(c, why_plain);
  SCOPED(outcome_free) struct outcome preprocessor = preprocess(job, SIDE_HOST);
  swap_dependency_variables(c);
  if (outcome_is_good(&preprocessor)) job->is_clang = predefined_number(&preprocessor.output, "__clang__");
  if (attach_is_in(&preprocessor.output)) return run_plain(c, job->output);
  *why_plain = reason_to_stay_plain(&preprocessor);
  if (*why_plain || arguments_find(job->arguments, ROLE_REPORT) || job_prints_dependencies(job)) {
    struct outcome plain = run_plain(c, job->output);
    if (*why_plain || !outcome_is_good(&plain)) return plain;
    if (job_prints_dependencies(job)) outcome_show(&(struct outcome){.output = plain.output});
    outcome_free(&plain);
  }
  c->text = preprocessor.output;
  preprocessor.output = (struct buffer){0};
  bool has_probes = false;
  struct outcome outcome = build_with_fallback((struct builder){attempt, c}, &has_probes);
  if (!has_probes) *why_plain = "the build failed with them";
  if (has_probes && outcome_is_good(&outcome)) take_plain_messages(c, preprocessor.errors.size, &outcome);
  return outcome;
}

int compile_with_probes(struct job *job, const char *refusal) {
  struct compilation c = {.job = job};
  const char *why_plain = NULL;
  fallback_start(refusal);
  SCOPED(outcome_free) struct outcome outcome = compile(&c, &why_plain);
  outcome_show(&outcome);
  if (outcome_is_good(&outcome) && why_plain) {
    plain_mark_add(job, why_plain);
    complain("warning: %s is " WITHOUT_PROBES "%s", job->source->value, why_plain);
    receipt_add(receipt_own(), RECEIPT_REFUSED, job->source->value);
  } else if (outcome_is_good(&outcome)) {
    fallback_accept();
  }
  swap_dependency_variables(&c);
  buffer_free(&c.text);
  buffer_free(&c.device_notes);
  buffer_free(&c.plain_messages);
  return outcome.status;
}
