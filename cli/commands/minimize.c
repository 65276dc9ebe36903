#include "cli/command.h"
#include "cli/options.h"
#include "cli/reports/selection.h"

static int run(int argc, char **argv) {
  struct selection_request request = {0};
  const struct option_spec options[] = {
      OPTION_DB(&request.database), OPTION_RUN(&request.run), OPTION_NULL(&request.null), {0}};
  options_parse(
      argc, argv,
      &(struct usage){
          "",
          "Prints a small set of tests, one a line, that covers on each side every line, function, branch,\n"
          "condition, value of MC/DC, kernel and probe that the run's tests cover.",
          "  cucov minimize > smoke-tests.txt", .options = options});
  return selection_command(&request);
}

COMMAND("minimize", "print a small set of tests with the run's whole coverage", run);
