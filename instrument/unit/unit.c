#include "instrument/unit/unit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "instrument/base/receipt.h"
#include "instrument/base/workspace.h"
#include "instrument/cxx/rewrite.h"
#include "instrument/sources/raw_strings.h"
#include "instrument/sources/written_lines.h"
#include "instrument/unit/diagnostics.h"
#include "instrument/unit/fallback.h"
#include "instrument/unit/folded_calls.h"
#include "instrument/unit/inline_copies.h"
#include "instrument/unit/plain_notes.h"

/* A front end stops after 100 errors, and one error can hide the next. */
enum { MAX_RETRIES = 8 };

/* `list` is in the form of BAD_LINES_FILE. */
static void add_lines(const struct unit *unit, const struct buffer *list, struct source_lines *lines) {
  for (size_t at = 0; at < list->size; at += strlen(list->data + at) + 1) {
    char *name = NULL;
    uint32_t line = (uint32_t)strtoul(list->data + at, &name, 10);
    for (uint32_t file = 0; *name && file < unit->tokens.files.count; file++)
      if (!strcmp(unit->tokens.files.items[file].name, name + 1))
        LIST_ADD(&lines->list, (struct source_line){file, line});
  }
}

struct source_lines unit_find_errors(const struct unit *unit, const char *messages) {
  SCOPED(buffer_free) struct buffer list = {0};
  struct source_lines lines = {0};
  diagnostics_find_lines(messages, false, &list);
  add_lines(unit, &list, &lines);
  return lines;
}

static void add_rejected_line(struct unit *unit, struct source_line place) {
  for (size_t i = 0; i < unit->rejected.list.count; i++) {
    struct rejected_line *known = &unit->rejected.list.items[i];
    if (known->place.file != place.file || known->place.line != place.line) continue;
    known->times++;
    return;
  }
  LIST_ADD(&unit->rejected.list, (struct rejected_line){place, 1});
}

static void read_bad_lines(struct unit *unit) {
  struct buffer list = {0};
  workspace_read(BAD_LINES_FILE, &list);
  add_lines(unit, &list, &unit->bad_lines);
  buffer_free(&list);
}

static void read_overloads(struct unit *unit) {
  struct buffer messages = {0};
  if (workspace_read(OVERLOADS_FILE, &messages))
    scan_learn_overloads(buffer_text(&messages), &unit->overloaded);
  buffer_free(&messages);
}

/* Where the scanner gives up there are no sites to call unmeasured, so the run's problems must say it. */
static void give_up(struct unit *unit, const char *reason) {
  char *problem = must_printf(PLAIN_SOURCE_FORMAT, unit->sources.main_path, reason);
  workspace_warn("%s", problem);
  LIST_ADD(&unit->problems, problem);
  scan_free(&unit->scan);
}

bool unit_start(struct unit *unit, struct unit_origin origin) {
  struct error error;
  if (!settings_read(&unit->settings, &error)) return false;
  drop_repeated_line_ends(&unit->text);
  bool readable =
      tokens_read_as(origin.language, buffer_text(&unit->text), unit->text.size, &unit->tokens, &error) &&
      (unit->tokens.files.count > 1 || failure(&error, "the preprocessor wrote no line markers, as with -P"));
  sources_choose(&unit->tokens, &unit->settings, origin.source, origin.toolkit, &unit->sources);
  if (readable && !origin.has_written_lines) find_written_lines(origin.stage, &unit->sources, &unit->tokens);
  read_bad_lines(unit);
  if (origin.side == SIDE_HOST) read_overloads(unit);
  unit->options = (struct scan_options){
      .side = origin.side,
      .level = unit->settings.level,
      .wanted_files = unit->sources.is_scanned,
      .is_left_out = unit->settings.leaves_out[origin.side],
      .rejected = &unit->rejected,
      .overloaded = &unit->overloaded,
      .bad_lines = &unit->bad_lines,
      .dead_code_warnings = &unit->dead_code_warnings,
      .refusal = workspace_read(REFUSAL_FILE, &unit->refusal) ? buffer_text(&unit->refusal) : NULL};
  if (origin.side == SIDE_HOST) unit->options.suspects = fallback_suspects();
  if (!readable) give_up(unit, error.message);
  return !readable || unit->sources.files.count;
}

bool unit_read(const struct command_line *command, enum side side, struct unit *unit) {
  *unit = (struct unit){.input = command_find_ending(command, ".ii")};
  struct error error;
  if (!unit->input) return false;
  if (!file_read(command->words.items[unit->input], &unit->text, &error)) {
    workspace_warn("%s", error.message);
    return false;
  }
  const char *toolkit = getenv(TOOLKIT_HEADERS_VARIABLE);
  bool is_wanted = unit_start(unit, (struct unit_origin){command_value(command, "--orig_src_path_name"),
                                                         toolkit ? toolkit : "", side, .stage = command});
  unit->options.relocatable = command_find(command, "--device-c");
  unit->options.cpp11 = command_find(command, "--c++11");
  unit->has_relaxed_constexpr = command_find(command, "--relaxed_constexpr");
  return is_wanted;
}

void unit_scan(struct unit *unit) {
  if (unit->problems.count) return;
  struct error error;
  scan_free(&unit->scan);
  if (!scan_tokens(&unit->tokens, &unit->options, &unit->scan, &error)) give_up(unit, error.message);
  if (unit->options.refusal && !unit->options.is_left_out) {
    workspace_warn("%s is unmeasured: %s", unit->sources.main_path, unit->options.refusal);
    return;
  }
  for (size_t i = 0; i < unit->scan.functions.count; i++)
    if (unit->scan.functions.items[i].rejected)
      workspace_warn("%s in %s is unmeasured: the compiler rejected its probes",
                     unit->scan.functions.items[i].name, unit->sources.main_path);
}

void unit_refuse(struct unit *unit, const char *cause) {
  buffer_truncate(&unit->refusal, 0);
  buffer_add_text(&unit->refusal, cause);
  unit->options.refusal = buffer_text(&unit->refusal);
  unit_scan(unit);
}

bool unit_leave_out(struct unit *unit, uint32_t function, const char *cause) {
  struct scan_options *options = &unit->options;
  if (!options->function_causes) {
    options->function_cause_count = unit->scan.functions.count;
    options->function_causes = must_calloc(unit->scan.functions.count + 1, sizeof *options->function_causes);
  }
  if (function < options->function_cause_count) options->function_causes[function] = cause;
  return function < options->function_cause_count;
}

static void add_probed_text(const struct unit *unit, const char *spelling, struct buffer *text) {
  struct buffer witnesses = {0};
  if (unit->options.side == SIDE_HOST && unit->tokens.language == LANGUAGE_CXX)
    inline_copies_mark(&unit->scan, &unit->options, &unit->sources, spelling, &witnesses);
  if (unit->light_definitions) buffer_add_text(&witnesses, unit->light_definitions);
  rewrite_source(&unit->tokens, &unit->scan, &unit->options, spelling, buffer_text(&witnesses), text);
  buffer_free(&witnesses);
}

static struct outcome compile_once(const struct unit *unit, const struct command_line *command,
                                   const char *spelling) {
  if (!unit->scan.edits.count && !unit->compile)
    return subprocess_run((struct subprocess){.command = command->words.items, .captures = true});
  SCOPED(buffer_free) struct buffer text = {0};
  if (unit->scan.edits.count)
    add_probed_text(unit, spelling, &text);
  else
    buffer_add(&text, unit->text.data, unit->text.size);
  if (unit->compile) return unit->compile(unit->context, &text);
  char *path = workspace_path("%d.ii", getpid());
  struct command_line changed = command_copy(command->words.items);
  changed.words.items[unit->input] = path;
  struct outcome outcome = {.status = W_EXITCODE(1, 0)};
  struct error error;
  bool written = !text.failed && file_write(path, text.data, text.size, &error);
  buffer_free(&text);
  if (written) {
    struct running stage =
        subprocess_start((struct subprocess){.command = changed.words.items, .captures = true});
    if (unit->meanwhile) unit->meanwhile(unit->context);
    outcome = subprocess_finish(&stage);
  }
  unlink(path);
  command_free(&changed);
  free(path);
  return outcome;
}

static uint64_t hash_edits(const struct scan *scan) {
  uint64_t hash = 0;
  for (size_t i = 0; i < scan->edits.count; i++) {
    const struct edit *edit = &scan->edits.items[i];
    hash = hash_more_text(hash_more(hash, &edit->offset, sizeof edit->offset), edit->text);
  }
  return hash;
}

/* True if the edits are now others. */
static bool scan_again(struct unit *unit) {
  uint64_t before = hash_edits(&unit->scan);
  struct error error;
  scan_free(&unit->scan);
  if (!scan_tokens(&unit->tokens, &unit->options, &unit->scan, &error)) give_up(unit, error.message);
  return hash_edits(&unit->scan) != before;
}

static bool avoid_rejected_edits(struct unit *unit, const char *messages) {
  struct source_lines lines = unit_find_errors(unit, messages);
  bool changed = false;
  for (int times = 0; times < MAX_REJECTIONS && lines.list.count && !changed; times++) {
    EACH(place, &lines.list) add_rejected_line(unit, *place);
    changed = scan_again(unit);
  }
  free(lines.list.items);
  return changed;
}

/* A warning about a dead arm may be one that the plain build does not give. */
static bool avoid_dead_code_warnings(struct unit *unit, const char *messages) {
  struct buffer list = {0};
  diagnostics_find_dead_code(messages, &list);
  add_lines(unit, &list, &unit->dead_code_warnings);
  bool changed = list.size && scan_again(unit);
  buffer_free(&list);
  return changed;
}

static struct outcome compile_with_retries(struct unit *unit, const struct command_line *command,
                                           const char *spelling) {
  for (unsigned retries = 0, attempts_to_fold = 0;;) {
    struct outcome outcome = compile_once(unit, command, spelling);
    if (!unit->scan.edits.count) return outcome;
    const char *messages = buffer_text(&outcome.errors);
    bool failed = !outcome_is_good(&outcome);
    if (failed && (scan_learn_overloads(messages, &unit->overloaded) ||
                   leave_out_folded_calls(unit, messages, attempts_to_fold++)))
      scan_again(unit);
    else if (retries++ == MAX_RETRIES ||
             !(avoid_dead_code_warnings(unit, messages) || (failed && avoid_rejected_edits(unit, messages))))
      return outcome;
    outcome_free(&outcome);
  }
}

struct outcome unit_compile(struct unit *unit, const struct command_line *command, const char *spelling) {
  if (unit->light_definitions) return compile_once(unit, command, spelling);
  struct outcome outcome = compile_with_retries(unit, command, spelling);
  if (!unit->settings.empty_probes || !outcome_is_good(&outcome)) return outcome;
  /* Only now is it known which edits a real build keeps. */
  outcome_free(&outcome);
  unit->options.empty_probes = true;
  scan_again(unit);
  outcome = compile_once(unit, command, spelling);
  workspace_warn("%s is in no report, since its %zu %s edits are empty", unit->sources.main_path,
                 unit->scan.edits.count, side_name(unit->options.side));
  scan_free(&unit->scan);
  return outcome;
}

static void leave_receipt(const struct unit *unit) {
  const struct sources *sources = &unit->sources;
  if (!sources->main_path) return;
  bool is_refused = unit->options.refusal || unit->problems.count || unit->settings.empty_probes,
       has_probes = false;
  EACH(scanned, &unit->scan.sites)
    has_probes |= scanned->site.probe != NOTES_NO_PROBE && sources_count(sources, &scanned->site);
  SCOPED_FREE char *source = *sources->main_path == '/'
                                 ? must_strdup(sources->main_path)
                                 : must_printf("%s/%s", sources->root, sources->main_path);
  SCOPED(buffer_free) struct buffer receipt = {0};
  receipt_add(&receipt, is_refused ? RECEIPT_REFUSED : has_probes ? RECEIPT_PROBED : RECEIPT_EMPTY, source);
  for (size_t i = 0; i < unit->tokens.files.count; i++)
    if (sources->is_wanted[i])
      receipt_add_file(&receipt, unit->tokens.files.items[i].name,
                       sources->files.items[sources->index[i]].hash);
  workspace_append(RECEIPT_FILE, must_text(&receipt), receipt.size);
}

void unit_free(struct unit *unit) {
  leave_receipt(unit);
  for (size_t i = 0; i < unit->problems.count; i++) free(unit->problems.items[i]);
  free(unit->problems.items);
  free(unit->options.function_causes);
  free(unit->bad_lines.list.items);
  free(unit->dead_code_warnings.list.items);
  free(unit->rejected.list.items);
  free(unit->overloaded.numbers.items);
  buffer_free(&unit->refusal);
  scan_free(&unit->scan);
  sources_free(&unit->sources);
  tokens_free(&unit->tokens);
  buffer_free(&unit->text);
  *unit = (struct unit){0};
}
