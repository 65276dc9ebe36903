/* Each command is one file that defines itself with COMMAND; main finds it by name. */
#pragma once

enum { STATUS_OK = 0, STATUS_GATE_FAILED = 1, STATUS_ERROR = 2 };

struct command {
  const char *name;
  const char *summary;               /* one line, for `cucov --help` */
  int (*run)(int argc, char **argv); /* argv[0] is the command's name; returns the exit status */
};

/* The linker gathers these pointers in one section, so adding a command is adding a file. */
#define COMMAND(name, summary, run)                                                                   \
  static const struct command command_definition = {name, summary, run};                              \
  __attribute__((used, section("cucov_commands"))) static const struct command *const command_entry = \
      &command_definition
