/* make_database [DATABASE] < SCRIPT
 *
 * Writes coverage as the collector would, through store/shard/writer.h, with no compiler and no GPU. The
 * database defaults to CUCOV_DB, then cucov.db. A line is a command and its words; "double quotes" keep
 * spaces, and know \n, \" and \\. A line that starts with # is ignored. Options are KEY=VALUE.
 *
 * Units. They last for the whole script, and a process holds those that it loads.
 *   unit NAME device|host [arch=sm_90] [level=branch] [root=CURRENT-FOLDER] [source=NAME]
 *       [exclude=GLOBS]
 *       [from=FILE]                its notes are the first in that file
 *   file PATH [hash=N]             later sites are in it; the hash defaults to that of ROOT/PATH, or 0
 *   line LINE PROBE [last=N] [cause=TEXT]                      PROBE is a number, or - for none
 *   lines FIRST LAST PROBE [per=1]                             `per` lines to a probe, counting up from PROBE
 *   function LINE PROBE NAME [last=N] [cause=TEXT]
 *   branch LINE PROBE OUTCOME [label=TEXT] [position=0] [decision=POSITION+1] [cause=TEXT]
 *       [begin=0] [end=0]          its extent
 *   condition ...                  like branch
 *   kernel SYMBOL [line=N] [cause=TEXT]    it holds the unit's next 32 probes; with a line, it is listed
 *   callee SYMBOL                  likewise for a function that the last kernel calls
 *   note TEXT                      one of the notes' problems
 *   save FILE                      appends the unit's notes to a file, as a stand-in for a binary
 *
 * Processes. Each ends at the next one, or with the script.
 *   process [run=CUCOV_RUN or default] [host=H] [command=C] [rank=N] [started=NANOSECONDS] [under=TEST]
 *   gpu ARCH [name=N] [device=0] [driver=D] [toolkit=T]
 *   load UNIT [cause=TEXT]
 *   array NAME device|host [listed=0] [cause=TEXT]             BITS call a host array NAME.host
 *   name ARRAY PROBE TEXT
 *   test NAME                      defaults to CUCOV_TEST, then "test"; - is none, for `bits`
 *   launch KERNEL [BITS...] [times=1] [order=N] [finished=1] [provisional=0] [grid=1] [device=0] [stream=7]
 *       [distinct=0]               the first word of BITS holds the launch's order + 1 instead
 *   bits [BITS...]                 BITS is UNIT-OR-ARRAY:PROBES, like k:0,3,5-9; it loads the unit if need be
 *   inexact
 *   problem KIND MESSAGE [incomplete=0]
 *   flush
 *   say TEXT                       prints a line
 *   die                            by SIGKILL, without a flush
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/must.h"
#include "common/system/file.h"
#include "store/import/import.h"

enum { MOST_WORDS = 512, FLUSH_BYTES = 1 << 20 };

struct array {
  const char *name;
  struct notes notes; /* `source` is NULL if it is no unit */
  LIST(struct notes_file) files;
  LIST(struct site) sites;
  LIST(const char *) problems;
  LIST(struct notes_function) functions;
  LIST(struct notes_call) calls;
  LIST(struct notes_kernel) kernels;
  struct buffer blob;
  bool loaded;
  uint32_t number;
};

static struct {
  char *database, *folder;
  LIST(char *) lines; /* notes point into them */
  LIST(struct array) arrays;
  size_t unit; /* the one being described */
  struct shard *shard;
  const char *test;
  uint64_t order;
  char *words[MOST_WORDS];
  size_t word_count;
  LIST(struct shard_word) bits;
} script;

static _Noreturn void stop(const char *message, const char *detail) {
  fprintf(stderr, "make_database: line %zu: %s%s\n", script.lines.count, message, detail);
  exit(1);
}

/* ---- Words ---- */

static char *take_quoted(char *from, char **to) {
  for (from++; *from && *from != '"'; from++) {
    bool escaped = *from == '\\' && from[1];
    from += escaped;
    *(*to)++ = escaped && *from == 'n' ? '\n' : *from;
  }
  return from + (*from != 0);
}

static void split(char *from) {
  script.word_count = 0;
  while (*(from += strspn(from, " \n")) && script.word_count < MOST_WORDS) {
    char *to = script.words[script.word_count++] = from;
    while (*from && *from != ' ' && *from != '\n')
      if (*from == '"')
        from = take_quoted(from, &to);
      else
        *to++ = *from++;
    from += *from != 0;
    *to = 0;
  }
}

static const char *word(size_t index) {
  if (index >= script.word_count) stop("too few words after ", script.words[0]);
  return script.words[index];
}

static uint32_t number(size_t index) {
  return strcmp(word(index), "-") ? (uint32_t)strtoul(word(index), NULL, 10) : NOTES_NO_PROBE;
}

static const char *option(const char *key, const char *otherwise) {
  for (size_t i = 1; i < script.word_count; i++)
    if (!strncmp(word(i), key, strlen(key)) && word(i)[strlen(key)] == '=') return word(i) + strlen(key) + 1;
  return otherwise;
}

static int64_t number_option(const char *key, int64_t otherwise) {
  const char *text = option(key, NULL);
  return text ? (int64_t)strtoull(text, NULL, 10) : otherwise;
}

static const char *variable(const char *name, const char *otherwise) {
  const char *value = getenv(name);
  return value ? value : otherwise;
}

static enum side side(size_t index) {
  return strcmp(word(index), "host") ? SIDE_DEVICE : SIDE_HOST;
}

/* ---- Units ---- */

static struct array *unit(void) {
  if (!script.arrays.count) stop("no unit yet", "");
  return &script.arrays.items[script.unit];
}

static void do_unit(void) {
  const char *level = option("level", "branch");
  struct notes notes = {.side = side(2),
                        .exclude = option("exclude", ""),
                        .level = *level == 'l'   ? LEVEL_LINE
                                 : *level == 'b' ? LEVEL_BRANCH
                                                 : LEVEL_CONDITION,
                        .arch = option("arch", side(2) == SIDE_HOST ? "" : "sm_90"),
                        .source = option("source", word(1)),
                        .root = option("root", script.folder)};
  script.unit = script.arrays.count;
  LIST_ADD(&script.arrays, (struct array){.name = word(1), .notes = notes});
  struct error error;
  if (option("from", NULL) && !file_read(option("from", NULL), &unit()->blob, &error))
    stop(error.message, "");
}

static void do_file(void) {
  char *path = must_printf("%s/%s", *word(1) == '/' ? "" : unit()->notes.root, word(1));
  struct buffer text = {0};
  struct error error;
  uint64_t hash = file_read(path, &text, &error) ? hash_bytes(text.data, text.size) : 0;
  LIST_ADD(&unit()->files, (struct notes_file){word(1), (uint64_t)number_option("hash", (int64_t)hash)});
  buffer_free(&text);
  free(path);
}

static void add_site(struct site site) {
  if (!unit()->files.count) stop("no file yet", "");
  site.file = (uint32_t)unit()->files.count - 1;
  site.last_line = (uint32_t)number_option("last", site.line);
  site.cause = option("cause", NULL);
  if (site.probe != NOTES_NO_PROBE && site.probe >= unit()->notes.probe_count)
    unit()->notes.probe_count = site.probe + 1;
  LIST_ADD(&unit()->sites, site);
}

static void do_line(void) {
  add_site((struct site){SITE_LINE, .line = number(1), .probe = number(2), .text = ""});
}

static void do_lines(void) {
  uint32_t per = (uint32_t)number_option("per", 1);
  for (uint32_t line = number(1); line <= number(2); line++)
    add_site(
        (struct site){SITE_LINE, .line = line, .probe = number(3) + (line - number(1)) / per, .text = ""});
}

static void do_function(void) {
  add_site((struct site){SITE_FUNCTION, .line = number(1), .probe = number(2), .text = word(3)});
}

static void do_outcome(void) {
  uint32_t position = (uint32_t)number_option("position", 0);
  add_site((struct site){*word(0) == 'b' ? SITE_BRANCH : SITE_CONDITION, .line = number(1),
                         .probe = number(2), .outcome = number(3), .position = position,
                         .decision = (uint64_t)number_option("decision", position + 1),
                         .text = option("label", number(3) ? "false" : "true"),
                         .extent = {(uint32_t)number_option("begin", 0), (uint32_t)number_option("end", 0)}});
}

static uint32_t add_function(bool is_kernel) {
  uint32_t index = (uint32_t)unit()->functions.count;
  LIST_ADD(&unit()->functions,
           (struct notes_function){hash_text(word(1)), index, 1, .failure_probe = NOTES_NO_PROBE,
                                   .is_kernel = is_kernel});
  if (unit()->notes.probe_count < 32 * (index + 1)) unit()->notes.probe_count = 32 * (index + 1);
  return index;
}

static void do_kernel(void) {
  uint32_t line = (uint32_t)number_option("line", 0);
  uint32_t file = line ? (uint32_t)unit()->files.count - 1 : NOTES_NO_FILE;
  LIST_ADD(&unit()->kernels,
           (struct notes_kernel){word(1), add_function(true), file, line, option("cause", NULL)});
}

static void do_callee(void) {
  if (!unit()->kernels.count) stop("no kernel yet", "");
  add_function(false);
  LIST_ADD(&unit()->calls, (struct notes_call){unit()->kernels.items[unit()->kernels.count - 1].function,
                                               hash_text(word(1))});
}

static void do_note(void) {
  LIST_ADD(&unit()->problems, word(1));
}

static struct notes_blob encode(struct array *array) {
  struct notes *notes = &array->notes;
  notes->files = array->files.items;
  notes->file_count = array->files.count;
  notes->sites = array->sites.items;
  notes->site_count = array->sites.count;
  notes->problems = array->problems.items;
  notes->problem_count = array->problems.count;
  notes->functions = array->functions.items;
  notes->function_count = array->functions.count;
  notes->calls = array->calls.items;
  notes->call_count = array->calls.count;
  notes->kernels = array->kernels.items;
  notes->kernel_count = array->kernels.count;
  if (!array->blob.size) notes_encode(notes, &array->blob);
  struct notes_blob blob;
  if (!notes_find(array->blob.data, array->blob.size, &(size_t){0}, &blob))
    stop("no notes for ", array->name);
  return blob;
}

static void do_save(void) {
  struct notes_blob blob = encode(unit());
  FILE *out = fopen(word(1), "ab");
  if (!out || fwrite(blob.bytes, blob.size, 1, out) != 1 || fclose(out)) stop("cannot write ", word(1));
}

/* ---- Processes ---- */

/* Like the collector, it reports a failure and carries on. */
static void end_process(void) {
  struct error error;
  if (script.shard && !shard_finish(script.shard, &error)) complain("%s", error.message);
  script.shard = NULL;
  for (size_t i = 0; i < script.arrays.count; i++) script.arrays.items[i].loaded = false;
}

static void do_process(void) {
  end_process();
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  struct shard_process process = {option("run", variable("CUCOV_RUN", "default")),
                                  option("host", "here"),
                                  option("command", "./app"),
                                  script.folder,
                                  getpid(),
                                  number_option("rank", -1),
                                  number_option("started", now.tv_sec * 1000000000 + now.tv_nsec)};
  struct error error;
  script.shard = shard_open(script.database, &process, &error);
  if (!script.shard) stop(error.message, "");
  script.test = option("under", variable("CUCOV_TEST", "test"));
  if (option("under", NULL)) shard_set_default_test(script.shard, shard_add_name(script.shard, script.test));
}

static struct shard *shard(void) {
  if (!script.shard) stop("no process yet", "");
  return script.shard;
}

static void do_gpu(void) {
  shard_add_gpu(shard(),
                &(struct shard_gpu){option("name", "Test GPU"), word(1), option("driver", "580.0"),
                                    option("toolkit", "13.0"), (uint32_t)number_option("device", 0)});
}

static struct array *find_array(const char *name, size_t length) {
  for (size_t i = script.arrays.count; i--;) {
    struct array *array = &script.arrays.items[i];
    bool has_suffix = !array->notes.source && array->notes.side == SIDE_HOST;
    size_t own = strlen(array->name);
    if (length != own + (has_suffix ? strlen(".host") : 0) || strncmp(name, array->name, own)) continue;
    return array;
  }
  stop("no such unit or array: ", name);
}

static void load(struct array *array, const char *cause) {
  if (!array->notes.source) stop("this process has no array ", array->name);
  struct notes_blob blob = encode(array);
  array->number = shard_add_unit(shard(), &blob, cause);
  array->loaded = true;
}

static void do_load(void) {
  load(find_array(word(1), strlen(word(1))), option("cause", NULL));
}

static void do_array(void) {
  uint32_t array = shard_add_array(shard(), word(1), side(2), (uint32_t)number_option("listed", 0));
  shard_set_array_cause(shard(), array, option("cause", NULL));
  LIST_ADD(&script.arrays,
           (struct array){.name = word(1), .notes.side = side(2), .loaded = true, .number = array});
}

static void do_name(void) {
  shard_name_probe(shard(), find_array(word(1), strlen(word(1)))->number, number(2), word(3));
}

static void do_test(void) {
  script.test = word(1);
}

static uint32_t test(void) {
  return strcmp(script.test, "-") ? shard_add_name(shard(), script.test) : SHARD_NO_TEST;
}

static void set_bit(uint32_t array, uint32_t probe) {
  size_t at = script.bits.count;
  uint64_t key = (uint64_t)array << 32 | probe / 32;
  while (at && ((uint64_t)script.bits.items[at - 1].array << 32 | script.bits.items[at - 1].word) >= key)
    at--;
  if (at == script.bits.count || script.bits.items[at].array != array ||
      script.bits.items[at].word != probe / 32) {
    LIST_ADD(&script.bits, (struct shard_word){0});
    memmove(script.bits.items + at + 1, script.bits.items + at,
            (script.bits.count - 1 - at) * sizeof *script.bits.items);
    script.bits.items[at] = (struct shard_word){array, probe / 32, 0};
  }
  script.bits.items[at].bits |= 1U << probe % 32;
}

static void read_bits(size_t first_word) {
  script.bits.count = 0;
  for (size_t i = first_word; i < script.word_count; i++) {
    char *at = strrchr(script.words[i], ':');
    if (!at) continue;
    struct array *array = find_array(word(i), (size_t)(at - word(i)));
    if (!array->loaded) load(array, NULL);
    while (*at && at[1]) {
      uint32_t probe = (uint32_t)strtoul(at + 1, &at, 10);
      uint32_t last = *at == '-' ? (uint32_t)strtoul(at + 1, &at, 10) : probe;
      for (; probe <= last; probe++) set_bit(array->number, probe);
    }
  }
}

static void do_flush(void) {
  struct error error;
  if (!shard_flush(shard(), &error)) complain("%s", error.message);
}

static void do_launch(void) {
  read_bits(2);
  struct shard_launch launch = {.test = test(),
                                .kernel = shard_add_name(shard(), word(1)),
                                .finished = number_option("finished", 1),
                                .provisional = number_option("provisional", 0),
                                .grid = {(uint32_t)number_option("grid", 1), 1, 1},
                                .block = {32, 1, 1},
                                .device = (uint32_t)number_option("device", 0),
                                .stream = (uint32_t)number_option("stream", 7),
                                .words = script.bits.items,
                                .word_count = script.bits.count};
  script.order = (uint64_t)number_option("order", (int64_t)script.order);
  bool distinct = number_option("distinct", 0) && script.bits.count;
  for (int64_t left = number_option("times", 1); left > 0; left--) {
    launch.order = script.order++;
    if (distinct) script.bits.items[0].bits = (uint32_t)script.order;
    launch.start_ns = 1700000000000000000 + launch.order * 20000;
    launch.duration_ns = launch.finished ? 10000 : 0;
    shard_add_launch(shard(), &launch);
    if (shard_unflushed_bytes(shard()) > FLUSH_BYTES) do_flush();
  }
}

static void do_bits(void) {
  read_bits(1);
  shard_add_bits(shard(), test(), script.bits.items, script.bits.count);
}

static void do_inexact(void) {
  shard_mark_inexact(shard(), test());
}

static void do_problem(void) {
  shard_add_problem(shard(), word(1), word(2), number_option("incomplete", 0));
}

static void do_say(void) {
  puts(word(1));
  fflush(stdout);
}

static void do_die(void) {
  raise(SIGKILL);
}

static void obey(void) {
  static const struct {
    const char *name;
    void (*run)(void);
  } commands[] = {
      {"unit", do_unit},         {"file", do_file},      {"line", do_line},         {"lines", do_lines},
      {"function", do_function}, {"branch", do_outcome}, {"condition", do_outcome}, {"note", do_note},
      {"kernel", do_kernel},     {"callee", do_callee},  {"save", do_save},         {"process", do_process},
      {"gpu", do_gpu},           {"load", do_load},      {"array", do_array},       {"name", do_name},
      {"test", do_test},         {"launch", do_launch},  {"bits", do_bits},         {"inexact", do_inexact},
      {"problem", do_problem},   {"flush", do_flush},    {"say", do_say},           {"die", do_die}};
  for (size_t i = 0; i < LENGTH(commands); i++)
    if (!strcmp(word(0), commands[i].name)) return commands[i].run();
  stop("no such command: ", word(0));
}

int main(int argc, char **argv) {
  script.folder = must(getcwd(NULL, 0));
  const char *database = argc > 1 ? argv[1] : variable("CUCOV_DB", "cucov.db");
  script.database = *database == '/' ? must_strdup(database) : must_printf("%s/%s", script.folder, database);
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
    LIST_ADD(&script.lines, must_strdup(line));
    split(script.lines.items[script.lines.count - 1]);
    if (script.word_count && *word(0) != '#') obey();
  }
  free(line);
  end_process();
  return 0;
}
