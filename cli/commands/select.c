#include "cli/command.h"
#include "cli/reports/selection.h"
#include "cli/reports/shared.h"

static int run(int argc, char **argv) {
  SCOPED(patch_free) struct patch patch = {0};
  struct selection_request request = {.patch = &patch};
  const struct option_spec options[] = {OPTION_DB(&request.database),
                                        OPTION_RUN(&request.run),
                                        OPTION_ROOT(&request.root),
                                        OPTION_NULL(&request.null),
                                        {0}};
  int first = options_parse(
      argc, argv,
      &(struct usage){
          "PATCH",
          "Prints the tests that ran the lines that a unified diff touches, one a line. Where no probe\n"
          "describes a change it chooses more, up to all, and says why on standard error.\n"
          "A PATCH of - reads standard input.",
          "  git diff main | cucov select -", options, 1, .most_operands = 1});
  return read_patch(argv[first], &patch) ? selection_command(&request) : STATUS_ERROR;
}

COMMAND("select", "print the tests that a patch can affect", run);
