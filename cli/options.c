#include "cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/observer.h"
#include "common/buffer.h"
#include "common/settings/find.h"
#include "store/import/pending.h"
#include "store/read/filter.h"
#include "store/runs/runs.h"

enum { MOST_OPTIONS = 40, FIRST_LONG_CODE = 256, HELP_COLUMN = 26 };

static void print_option(const struct option_spec *spec) {
  int width = spec->letter ? printf("  -%c, ", spec->letter) : printf("  ");
  width += printf("--%s%s%s", spec->name, spec->value ? " " : "", spec->value ? spec->value : "");
  printf("%*s%s\n", width + 2 < HELP_COLUMN ? HELP_COLUMN - width : 2, "", spec->help);
}

static _Noreturn void print_help(const char *command, const struct usage *usage) {
  printf("usage: cucov %s [OPTION...]%s%s\n\n%s\n\noptions:\n", command, *usage->operands ? " " : "",
         usage->operands, usage->description);
  for (const struct option_spec *spec = usage->options; spec->name; spec++) print_option(spec);
  print_option(&(struct option_spec){.name = "help", .help = "show this help", .letter = 'h'});
  printf("\nexample:\n%s\n", usage->example);
  exit(command_finished(STATUS_OK));
}

static _Noreturn void refuse(const char *command, const char *fault, const char *word) {
  complain("%s %s %s; see \"cucov %s --help\"", command, fault, word, command);
  exit(STATUS_ERROR);
}

static void describe_to_getopt(const struct usage *usage, struct option *longs, char *letters) {
  letters = stpcpy(letters, usage->options_first ? "+:h" : ":h");
  *longs++ = (struct option){"help", no_argument, NULL, 'h'};
  for (int i = 0; i < MOST_OPTIONS && usage->options[i].name; i++) {
    const struct option_spec *spec = &usage->options[i];
    *longs++ = (struct option){spec->name, spec->flag ? no_argument : required_argument, NULL,
                               spec->letter ? spec->letter : FIRST_LONG_CODE + i};
    if (spec->letter) *letters++ = spec->letter;
    if (spec->letter && !spec->flag) *letters++ = ':';
  }
}

static void take_option(const char *command, const struct option_spec *options, int code, bool *is_given) {
  for (const struct option_spec *spec = options; spec->name; spec++) {
    if (code != spec->letter && code != FIRST_LONG_CODE + (spec - options)) continue;
    is_given[spec - options] = true;
    if (spec->flag) *spec->flag = true;
    if (spec->once && *spec->text) refuse(command, "takes only one", must_printf("--%s", spec->name));
    if (spec->text) *spec->text = optarg;
    if (spec->list) LIST_ADD(spec->list, optarg);
  }
}

/* Options point into it. */
static struct settings_file project;

/* [run] and [report] name the database for all commands. */
static bool is_for_command(const struct key *key, const char *command) {
  return !strcmp(key->section, command) || !strcmp(key->name, "db") ||
         (key->is_for_diff && !strcmp(command, "diff"));
}

static void take_from_file(const char *command, const struct option_spec *spec) {
  const char *own_section = strcmp(command, "run") != 0 ? "report" : "run";
  bool is_from_own_section = false;
  EACH(setting, &project.settings) {
    const struct key *key = setting->key;
    const char *variable = key->variable ? getenv(key->variable) : NULL;
    bool is_own = !strcmp(key->section, own_section);
    if (strcmp(key->name, spec->name) != 0 || !is_for_command(key, command) || (variable && *variable) ||
        (is_from_own_section && !is_own))
      continue;
    is_from_own_section = is_own;
    if (spec->flag) *spec->flag = *setting->value == '1';
    if (spec->text) *spec->text = setting->value;
    if (spec->list) LIST_ADD(spec->list, setting->value);
  }
}

static void take_file(const char *command, const struct option_spec *options, const bool *is_given) {
  struct error error;
  if (!project.path && !settings_file_load(NULL, &project, &error)) exit(command_failed(&error));
  for (const struct option_spec *spec = options; spec->name; spec++)
    if (!is_given[spec - options]) take_from_file(command, spec);
}

/* For the last message of the program: like ".cucov.ini:3: " for a value from there, or else "". */
static const char *origin_of(const char *value) {
  static struct buffer origin;
  EACH(setting, &project.settings)
    if (setting->value == value) buffer_printf(&origin, "%s:%u: ", project.path, setting->line);
  return buffer_text(&origin);
}

int options_parse(int argc, char **argv, const struct usage *usage) {
  struct option longs[MOST_OPTIONS + 2] = {0};
  char letters[2 * MOST_OPTIONS + 4] = "";
  describe_to_getopt(usage, longs, letters);
  bool is_given[MOST_OPTIONS] = {0};
  optind = 0;
  for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
    if (code == 'h') print_help(argv[0], usage);
    if (code == ':') refuse(argv[0], "needs a value after", argv[optind - 1]);
    if (code == '?') {
      const char letter[] = {'-', (char)optopt, 0};
      bool is_long = !optopt || optopt >= FIRST_LONG_CODE || !strncmp(argv[optind - 1], "--", 2);
      refuse(argv[0], "has no option", is_long ? argv[optind - 1] : letter);
    }
    take_option(argv[0], usage->options, code, is_given);
  }
  if (argc - optind < usage->fewest_operands) refuse(argv[0], "needs", usage->operands);
  if (usage->most_operands != ANY_NUMBER && argc - optind > usage->most_operands)
    refuse(argv[0], "has no use for", argv[optind + usage->most_operands]);
  take_file(argv[0], usage->options, is_given);
  return optind;
}

int64_t options_number(const char *option, const char *text) {
  errno = 0;
  int64_t number = strtoll(text, NULL, 10);
  if (*text && !text[strspn(text, "0123456789")] && !errno) return number;
  complain("%s%s needs a whole number, not \"%s\"", origin_of(text), option, text);
  exit(STATUS_ERROR);
}

int64_t options_launch(const char *text) {
  int64_t launch = text ? options_number("--launch", text) : 0;
  if (launch || !text) return launch;
  complain("there is no launch 0; ids start at 1, and \"cucov launches\" lists them");
  exit(STATUS_ERROR);
}

int options_choice(const char *option, const char *text, const char *const *choices) {
  for (int i = 0; choices[i]; i++)
    if (!strcmp(text, choices[i])) return i;
  struct buffer list = {0};
  for (int i = 0; choices[i]; i++)
    buffer_printf(&list, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
  complain("%s%s is %s, not \"%s\"", origin_of(text), option, buffer_text(&list), text);
  buffer_free(&list);
  exit(STATUS_ERROR);
}

void options_need_name(const char *option, const char *text) {
  if (!text || *text) return;
  complain("%s needs a name, and was given an empty one", option);
  exit(STATUS_ERROR);
}

const char *options_database_path(const char *option) {
  options_need_name("--db", option);
  const char *variable = getenv("CUCOV_DB");
  return option ? option : variable && *variable ? variable : "cucov.db";
}

struct database *options_open_database(const char *option, enum database_mode mode) {
  signal(SIGXFSZ, SIG_IGN); /* a limit on file size then reads as a failed write */
  const char *path = options_database_path(option);
  struct error error;
  struct database *database = database_open(path, pending_mode(path, mode), &error);
  if (or_complain(database, &error)) pending_take_in(database, PENDING_ALL, &terminal_observer);
  return database;
}

void options_close_database(struct database **database) {
  database_close(*database);
}

bool options_find_run(struct database *database, const char *option, int64_t *run) {
  struct error error;
  return or_complain(run_find(database, option, run, &error), &error);
}

bool options_find_run_of_launch(struct database *database, const char *option, int64_t launch, int64_t *run) {
  struct error error;
  int64_t owner = 0;
  if (launch && !or_complain(launch_run(database, launch, &owner, &error), &error)) return false;
  *run = owner;
  if ((option || !launch) && !options_find_run(database, option, run)) return false;
  if (!launch || *run == owner) return true;
  complain("launch %lld belongs to another run; leave out --run", (long long)launch);
  return false;
}

bool or_complain(bool ok, const struct error *error) {
  if (!ok) complain("%s", error->message);
  return ok;
}

int command_failed(const struct error *error) {
  complain("%s", error->message);
  return STATUS_ERROR;
}

int command_finished(int status) {
  if (!fflush(stdout) && !ferror(stdout)) return status;
  complain("cannot write the output: %s", strerror(errno));
  return STATUS_ERROR;
}
