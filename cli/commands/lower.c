/* Gives any front end the project's settings, probes and notes, as a child process. */
#include "cli/command.h"
#include "cli/options.h"
#include "common/scoped.h"
#include "instrument/base/settings.h"
#include "instrument/foreign/describe_source.h"
#include "instrument/foreign/lower_foreign.h"
#include "instrument/foreign/site_json.h"

static bool print_description(const char *source, struct error *error) {
  json_auto_t *facts = describe_source(source, error);
  if (facts) json_dumpf(facts, stdout, JSON_ENCODE_ANY);
  return facts;
}

/* With no `ptx` it prints the notes alone. */
static bool print_lowered(const char *ptx, const char *sites, const char *plain, struct error *error) {
  struct settings settings;
  json_error_t problem;
  json_auto_t *document = json_load_file(sites, 0, &problem);
  if (!document) return failure(error, "%s:%d: %s", sites, problem.line, problem.text);
  if (!settings_read(&settings, error)) return false;
  SCOPED(site_json_free)
  struct site_list list = {.notes = {.level = settings.level, .eager = settings.eager}};
  SCOPED(buffer_free) struct buffer out = {0};
  uint64_t id = 0;
  if (!site_json_read(document, &list, error) || (ptx && !lower_foreign(ptx, plain, &list, &out, error)))
    return false;
  if (!ptx) build_notes(&list, NULL, &out, &id);
  return (!out.failed && fwrite(out.data, 1, out.size, stdout) == out.size) ||
         failure(error, "cannot write the result");
}

static int lower(int argc, char **argv) {
  const char *plain = NULL;
  bool describes = false;
  const struct usage usage = {
      "[PTX] SITES",
      "For the authors of front ends: turns the markers in PTX into probes, adds notes for the sites that "
      "the JSON\n"
      "file SITES lists, and prints the result. With no PTX it prints the notes. See ARCHITECTURE.md.",
      "  cucov lower kernel.ptx sites.json > probed.ptx\n  cucov lower --describe kernels.py",
      (const struct option_spec[]){
          {"plain", "CUBIN", "cap registers at the occupancy of this build without markers", .text = &plain},
          {"describe", NULL, "print the settings for the source file that is named last", .flag = &describes},
          {0}},
      .fewest_operands = 1,
      .most_operands = 2};
  int first = options_parse(argc, argv, &usage);
  struct error error;
  bool done = describes ? print_description(argv[argc - 1], &error)
                        : print_lowered(first + 1 < argc ? argv[first] : NULL, argv[argc - 1], plain, &error);
  return done ? command_finished(STATUS_OK) : command_failed(&error);
}

COMMAND("lower", "add probes to the PTX of another front end", lower);
