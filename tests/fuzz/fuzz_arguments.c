/* Any response file gives words, and each word belongs to just one argument. */
#include "instrument/host/arguments.h"
#include "instrument/host/job.h"
#include "instrument/host/response_files.h"
#include "tests/fuzz/fuzz.h"

static void check(const struct arguments *arguments) {
  char *const *next = arguments->words.words.items;
  EACH(argument, &arguments->list) {
    REQUIRE(argument->words == next);
    next += argument->count;
    if (argument->role != ROLE_SOURCE || !arguments_find(arguments, ROLE_LAST_STEP)) continue;
    struct job job = job_start(arguments, argument, 0);
    struct command_line command = job_options(&job, 0);
    job_add_dependencies(&job, &command);
    EACH(word, &command.words) touch_text(*word);
    command_free(&command);
    job_free(&job);
  }
  REQUIRE(!*next);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = copy_as_text(data, size);
  for (char *at = text; (at = strchr(at, '@'));) *at = '_'; /* no file is read */
  struct command_line words = {0};
  command_add(&words, must_strdup("gcc"));
  response_text_split(text, &words);
  struct arguments arguments;
  if (arguments_read(words.words.items, &arguments)) check(&arguments);
  arguments_free(&arguments);
  command_free_words(&words);
  free(text);
  return 0;
}
