/* What commands share: options from a table, --help made from that table, and --db and --run. */
#pragma once

#include "common/must.h"
#include "common/scoped.h"
#include "store/db/database.h"

/* Set exactly one of `flag`, `text` and `list`. A table of options ends with {0}. */
struct option_spec {
  const char *name;  /* without the dashes */
  const char *value; /* how --help spells the value, like "FILE"; NULL for a flag */
  const char *help;
  bool *flag;
  const char **text; /* the last one given wins */
  word_list *list;   /* for an option that can be repeated; the caller frees `items` */
  char letter;       /* the short form, if any */
  bool once;         /* a second `text` is refused, where it might be meant to add to the first */
};

#define OPTION_DB(where) \
  { "db", "FILE", "the database (default: CUCOV_DB, else cucov.db)", .text = (where) }
#define OPTION_RUN(where) \
  { "run", "RUN", "a run's name or id (default: the one started last)", .text = (where) }

// clang-format off
#define OPTIONS_DETAIL(where)                                                             \
  {"full-names", NULL, "do not shorten kernels' names", .flag = &(where)->full_names},    \
  {"all", NULL, "do not cut long lists", .flag = &(where)->all}
// clang-format on

#define ANY_NUMBER (-1)

struct usage {
  const char *operands;    /* like "FILE:LINE", or "" */
  const char *description; /* sentences, wrapped by the author, with no final newline */
  const char *example;     /* lines, each indented by two spaces, with no final newline */
  const struct option_spec *options;
  int fewest_operands, most_operands; /* the second may be ANY_NUMBER */
  bool options_first;                 /* the first operand ends the options, as when it is a command to run */
};

/* Gives the index in `argv` of the first operand; the rest follow it. Options that are not given come from
 * .cucov.ini. It ends the program after --help, and
 * with STATUS_ERROR after wrong usage. */
int options_parse(int argc, char **argv, const struct usage *usage);

/* These end the program with STATUS_ERROR if `text` is no whole number from 0 up, or not among `choices`,
 * which end with NULL. options_choice gives the index. `option` is like "--launch". */
int64_t options_number(const char *option, const char *text);
int options_choice(const char *option, const char *text, const char *const *choices);

/* The id that --launch gives, or 0 if `text` is NULL. It ends the program if that is no id. */
int64_t options_launch(const char *text);

/* Ends the program with STATUS_ERROR if `text` is empty, as from a shell variable that is unset. Takes NULL.
 */
void options_need_name(const char *option, const char *text);

/* --db's value if it is not NULL, else CUCOV_DB, else cucov.db. */
const char *options_database_path(const char *option);

/* Opens that database, and takes in the shards that wait beside it. On failure it complains, and is NULL. */
struct database *options_open_database(const char *option, enum database_mode mode);

/* For a variable that holds a database, or NULL. */
#define SCOPED_DATABASE SCOPED(options_close_database)
void options_close_database(struct database **database);

/* Like run_find, but it complains itself. */
bool options_find_run(struct database *database, const char *option, int64_t *run);

/* Likewise, but unless `launch` is 0 it must be that launch's run, which is then the default. */
bool options_find_run_of_launch(struct database *database, const char *option, int64_t launch, int64_t *run);

/* Passes `ok` through, and complains if it is false. */
bool or_complain(bool ok, const struct error *error);

/* Complains, and gives STATUS_ERROR. */
int command_failed(const struct error *error);

/* Gives `status`, or complains and gives STATUS_ERROR if standard output could not be written. */
int command_finished(int status);
