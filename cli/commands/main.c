#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "common/error.h"
#include "instrument/base/settings.h"
#include "instrument/front/front.h"
#include "instrument/nvrtc/child.h"
#include "instrument/stages/stages.h"

extern const struct command *const __start_cucov_commands[] __attribute__((weak));
extern const struct command *const __stop_cucov_commands[] __attribute__((weak));

static void print_help(FILE *out) {
  fputs("Code coverage for CUDA.\n\nusage: cucov COMMAND [ARG...]\n\n", out);
  fprintf(out, "  %-10s%s\n", "nvcc", "compile with probes, as do gcc, g++, clang and clang++");
  for (const struct command *const *each = __start_cucov_commands; each != __stop_cucov_commands; each++)
    fprintf(out, "  %-10s%s\n", (*each)->name, (*each)->summary);
  fputs(
      "\n\"cucov COMMAND --help\" describes one, and \"cucov help nvcc\" the build flags.\n\n"
      "example:\n  cucov build -- make\n  cucov run -- ./app\n  cucov report\n",
      out);
}

static int run_command(int argc, char **argv) {
  for (const struct command *const *each = __start_cucov_commands; each != __stop_cucov_commands; each++)
    if (!strcmp(argv[0], (*each)->name)) return (*each)->run(argc, argv);
  complain("there is no command \"%s\"; \"cucov --help\" lists them", argv[0]);
  return STATUS_ERROR;
}

static int help(char *topic) {
  if (topic && strcmp(topic, "nvcc") != 0) return run_command(2, (char *[]){topic, "--help", NULL});
  (topic ? settings_print_help : print_help)(stdout);
  return STATUS_OK;
}

int main(int argc, char **argv) {
  if (argc && stage_is_wanted(argv[0])) return stage_main(argv);
  if (argc && nvrtc_child_is_wanted(argv[0])) _exit(nvrtc_child_main()); /* NVRTC is slow to tidy up */
  if (argc < 2) {
    print_help(stderr);
    return STATUS_ERROR;
  }
  if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) return help(argv[2]);
  if (!strcmp(argv[1], "--version")) {
    puts("cucov " CUCOV_VERSION);
    return STATUS_OK;
  }
  int at = 1;
  struct error error;
  if (settings_is_flag(argv[1]) && settings_take_flags(argc, argv, &at, &error) && at < argc &&
      (!strcmp(argv[at], "build") || !strcmp(argv[at], "run")))
    return run_command(argc - at, argv + at);
  return front_is_wanted(argc, argv) ? front_main(argc, argv) : run_command(argc - 1, argv + 1);
}
