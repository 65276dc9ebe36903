#include "store/import/replay.h"

#include <stdlib.h>
#include <string.h>

#include "common/binary/demangle.h"
#include "common/scoped.h"
#include "common/span.h"
#include "model/programs.h"
#include "store/db/intern.h"
#include "store/import/ancestors.h"
#include "store/import/recover.h"
#include "store/write/doubts.h"
#include "store/write/file_names.h"
#include "store/write/launches.h"
#include "store/write/units.h"

/* The values of run_test.inexact. */
enum exactness { EXACT, INEXACT, INEXACT_FOR_NOW };

struct held_launch {
  struct launch_row row;
  bit_set words;
  bool is_recovered; /* from the journal, which is newer than any provisional row */
};

/* Each map goes from one of the shard's numbers to the database's id, or to a fact's index + 1. */
struct replayer {
  struct database *database;
  const struct process_record *record;
  const struct fact *facts;
  const char *loss;
  struct batch_reader *reader;
  struct rollups rollups;
  struct launch_writer launches;
  struct doubts doubts;
  struct map name_facts, cause_facts;
  struct map arrays, tests, kernels, gpus;
  struct map held; /* order -> the struct held_launch that stands for it */
  const struct fact *default_test;
  struct ancestors ancestors;
  enum exactness exactness; /* of all its tests */
  bit_set words;            /* of the current event */
  struct buffer program;    /* as the table of that name has it */
};

static void remember(struct replayer *replay, struct map *map, uint32_t number, int64_t value) {
  sql_need(replay->database, map_set(map, number, value));
}

static const char *text_of(const struct replayer *replay, const struct map *facts, uint32_t number,
                           const char *otherwise) {
  int64_t place = map_get(facts, number);
  return place ? replay->facts[place - 1].text : otherwise;
}

static const char *name_of(const struct replayer *replay, uint32_t number) {
  return text_of(replay, &replay->name_facts, number, number == SHARD_GRAPH ? "(graph)" : "(name lost)");
}

static bool is_test(const struct replayer *replay, uint32_t number) {
  return strcmp(name_of(replay, number), NO_TEST_NAME);
}

static int64_t test_of(struct replayer *replay, uint32_t number) {
  int64_t id = map_get(&replay->tests, number);
  if (id) return id;
  id = test_id(replay->database, name_of(replay, number));
  sql_do(replay->database, "run_test_add", replay->rollups.run, id, replay->exactness);
  if (replay->default_test)
    sql_do(replay->database, "test_nesting_add", replay->rollups.run,
           test_id(replay->database, name_of(replay, replay->default_test->number)), id,
           replay->tests.count + 1);
  remember(replay, &replay->tests, number, id);
  return id;
}

static int64_t kernel_of(struct replayer *replay, uint32_t number) {
  int64_t id = map_get(&replay->kernels, number);
  if (id) return id;
  char *name = sql_need(replay->database, demangle(name_of(replay, number)));
  id = kernel_id(replay->database, name);
  free(name);
  remember(replay, &replay->kernels, number, id);
  return id;
}

/* ---- Facts ---- */

static void add_array(struct replayer *replay, uint32_t number, struct run_array array, const char *loss) {
  const char *cause = text_of(replay, &replay->cause_facts, number, NULL);
  if (!cause || !*cause) cause = loss;
  array.cause = cause_id(replay->database, cause);
  array.process = replay->launches.process;
  array.may_take_back = replay->record->state < PROCESS_DIED;
  array.seen_ns = replay->record->process.started_ns;
  rollups_add_array(&replay->rollups, &array);
  remember(replay, &replay->arrays, number, array.array);
}

static void add_part(struct replayer *replay, enum program_part part, struct span text) {
  buffer_printf(&replay->program, "%c%.*s", part, SPAN(text));
  buffer_add(&replay->program, "", 1);
}

static void add_unit_to_program(struct replayer *replay, int64_t array) {
  for (sqlite3_stmt *row = sql_rows(replay->database, "unit_describe", array);
       sql_next(replay->database, row);)
    add_part(replay, sql_integer(row, 0) == SIDE_HOST ? PART_HOST_UNIT : PART_DEVICE_UNIT,
             (struct span){sql_text(row, 1), strlen(sql_text(row, 1))});
}

static enum program_part part_named(struct span name) {
  if (span_is(name, SHARD_ALONE)) return PART_ALONE;
  if (span_is(name, SHARD_GUEST)) return PART_GUEST;
  return span_is(name, SHARD_UNKNOWN_OBJECTS) ? PART_STRIPPED : PART_OBJECT;
}

static void add_objects(struct replayer *replay, const char *names) {
  for (const char *end; (end = strchr(names, '/')); names = end + 1) {
    struct span name = span_between(names, end);
    add_part(replay, part_named(name), name);
  }
}

static void add_unit(struct replayer *replay, const struct fact *fact) {
  struct error unreadable;
  struct notes head = {.root = fact->inherited.root};
  bool is_inherited = fact->tag == FACT_INHERITED_UNIT;
  int64_t array = is_inherited ? ancestors_unit_id(&replay->ancestors, fact->inherited.id, &unreadable)
                               : unit_id(replay->database, &fact->unit, &unreadable);
  array = file_names_unit(replay->database, replay->rollups.run, array);
  if (array && (is_inherited || notes_decode_head(&fact->unit, &head, &unreadable)))
    add_array(replay, fact->number, (struct run_array){.array = array, .root = head.root}, replay->loss);
  else
    sql_do(replay->database, "problem_add", replay->rollups.run, "unreadable-notes", unreadable.message,
           true);
  if (array) doubts_add_unit(&replay->doubts, array);
  add_unit_to_program(replay, array);
}

/* Nothing mirrors a program's own array on the host. */
static void add_named_array(struct replayer *replay, const struct fact *fact) {
  bool is_on_host = fact->array.side != SIDE_DEVICE;
  bool is_unread = is_on_host && fact->array.listed_probes && replay->record->state == PROCESS_DIED;
  struct run_array array = {.array = array_id(replay->database, fact->array.name, is_on_host),
                            .listed_probes = fact->array.listed_probes,
                            .root = ""};
  add_array(replay, fact->number, array,
            is_unread ? "the process ended before the array's last read" : replay->loss);
  if (!is_unread) return;
  struct error problem;
  error_set(
      &problem,
      "a process ended abruptly, so the bits that it set last in %s are not known; CUCOV_HIT keeps them",
      fact->array.name);
  sql_do(replay->database, "problem_add", replay->rollups.run, "array-unread", problem.message, true);
}

static void apply_fact(struct replayer *replay, const struct fact *fact) {
  struct database *database = replay->database;
  int64_t run = replay->rollups.run;
  if (fact->tag == FACT_UNIT || fact->tag == FACT_INHERITED_UNIT) {
    add_unit(replay, fact);
  } else if (fact->tag == FACT_ARRAY) {
    add_named_array(replay, fact);
  } else if (fact->tag == FACT_GPU) {
    int64_t gpu = gpu_id(database, &fact->gpu);
    sql_do(database, "process_gpu_add", replay->launches.process, fact->number, gpu);
    remember(replay, &replay->gpus, fact->number, gpu);
  } else if (fact->tag == FACT_PROBE_NAME && map_get(&replay->arrays, fact->number)) {
    rollups_name_probe(&replay->rollups, map_get(&replay->arrays, fact->number), fact->probe.number,
                       fact->probe.name);
  } else if (fact->tag == FACT_PLAIN_KERNEL) {
    char *name = sql_need(database, demangle(name_of(replay, fact->number)));
    sql_do(database, "plain_kernel_add", run, name);
    free(name);
  } else if (fact->tag == FACT_GRAPH_KERNEL) {
    doubts_add_graph_kernel(&replay->doubts, name_of(replay, fact->number));
  } else if (fact->tag == FACT_OBJECTS) {
    add_objects(replay, fact->text);
  } else if (fact->tag == FACT_ANCESTOR) {
    add_part(replay, PART_FORKED, (struct span){"", 0});
  } else if (fact->tag == FACT_INEXACT) {
    sql_do(database, "run_test_add", run, test_of(replay, fact->number), INEXACT);
  } else if (fact->tag == FACT_DEFAULT_TEST) {
    replay->default_test = fact;
  } else if (fact->tag == FACT_PROBLEM) {
    sql_do(database, "problem_add", run, fact->problem.kind, fact->problem.message, fact->problem.incomplete);
  }
}

static void apply_facts(struct replayer *replay, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const struct fact *fact = &replay->facts[i];
    if (fact->tag == FACT_NAME) remember(replay, &replay->name_facts, fact->number, (int64_t)i + 1);
    if (fact->tag == FACT_CAUSE) remember(replay, &replay->cause_facts, fact->number, (int64_t)i + 1);
  }
  for (size_t i = 0; i < count; i++) apply_fact(replay, &replay->facts[i]);
}

/* ---- Events ---- */

/* Leaves out words of arrays that were lost to damage or could not be read; a problem says so. */
static void add_word(struct replayer *replay, struct shard_word word) {
  word.array = (uint32_t)map_get(&replay->arrays, word.array);
  if (word.array) SQL_LIST_ADD(replay->database, &replay->words, word);
}

static void read_words(struct replayer *replay, struct reader *in) {
  replay->words.count = 0;
  for (size_t left = read_count(in); left && !in->failed; left--) {
    struct shard_word word = {.array = read_varint32(in)};
    word.word = read_varint32(in);
    word.bits = read_varint32(in);
    add_word(replay, word);
  }
}

static void write_launch(struct replayer *replay, const struct launch_row *launch, bit_set *words) {
  if (!launch->shape.finished && replay->exactness == EXACT)
    sql_do(replay->database, "run_test_add", replay->rollups.run, launch->shape.test, INEXACT);
  if (!launch->shape.finished && replay->record->state >= PROCESS_DIED)
    sql_do(replay->database, "problem_add_unfinished", replay->rollups.run, launch->shape.test,
           launch->shape.kernel);
  doubts_add_launch(&replay->doubts, launch, words);
  launch_writer_add(&replay->launches, launch, words);
}

/* Takes a value of `held`, or 0. */
static void release(struct replayer *replay, int64_t value, bool stands) {
  struct held_launch *held = (struct held_launch *)(intptr_t)value;
  if (!held) return;
  if (stands) write_launch(replay, &held->row, &held->words);
  free(held->words.items);
  free(held);
}

static void hold(struct replayer *replay, const struct launch_row *launch, bool is_recovered) {
  struct held_launch *held = malloc(sizeof *held);
  if (!held || !map_set(&replay->held, launch->order, (intptr_t)held)) {
    sql_need(replay->database, NULL);
    free(held);
    return;
  }
  *held = (struct held_launch){*launch, replay->words, is_recovered};
  replay->words = (bit_set){0};
}

/* A provisional row may have come of CUPTI's record, and so know the rest better. */
static void add_to_recovered(struct replayer *replay, struct held_launch *held,
                             const struct launch_row *provisional) {
  bool has_finished = held->row.shape.finished;
  held->row = *provisional;
  held->row.shape.finished |= has_finished;
  EACH(word, &replay->words) SQL_LIST_ADD(replay->database, &held->words, *word);
}

static void replay_launch(struct replayer *replay, struct reader *in, bool provisional) {
  struct launch_row launch = {.order = read_varint(in)};
  struct launch_shape *shape = &launch.shape;
  launch.start_ns = read_varint(in);
  launch.duration_ns = read_varint(in);
  uint32_t test = read_varint32(in);
  uint32_t kernel = read_varint32(in);
  shape->device = read_varint32(in);
  shape->stream = read_varint32(in);
  uint64_t progress = read_varint(in);
  shape->finished = progress % 2;
  launch.behind = progress / 2;
  launch.symbol = name_of(replay, kernel);
  for (int axis = 0; axis < 3; axis++) shape->grid[axis] = read_varint32(in);
  for (int axis = 0; axis < 3; axis++) shape->block[axis] = read_varint32(in);
  read_words(replay, in);
  if (in->failed) return;
  shape->test = test_of(replay, test);
  shape->kernel = kernel_of(replay, kernel);
  shape->gpu = map_get(&replay->gpus, (uint64_t)shape->device);
  struct held_launch *held = (struct held_launch *)(intptr_t)map_get(&replay->held, launch.order);
  if (provisional && held && held->is_recovered) return add_to_recovered(replay, held, &launch);
  release(replay, (intptr_t)held, false);
  map_remove(&replay->held, launch.order);
  if (provisional)
    hold(replay, &launch, false);
  else
    write_launch(replay, &launch, &replay->words);
}

static void credit_words(struct replayer *replay, uint32_t test) {
  bool has_test = test != SHARD_NO_TEST && (map_get(&replay->tests, test) || is_test(replay, test));
  rollups_add_bits(&replay->rollups, has_test ? test_of(replay, test) : 0, &replay->words);
}

static void replay_bits(struct replayer *replay, struct reader *in) {
  uint32_t test = read_varint32(in) - 1;
  read_words(replay, in);
  if (!in->failed) credit_words(replay, test);
}

static void replay_events(struct replayer *replay, struct reader *in) {
  while (in->left && !in->failed && !replay->database->failed) {
    uint32_t tag = read_varint32(in);
    if (tag == EVENT_LAUNCH || tag == EVENT_PROVISIONAL)
      replay_launch(replay, in, tag == EVENT_PROVISIONAL);
    else if (tag == EVENT_BITS)
      replay_bits(replay, in);
    else
      in->failed = true;
  }
  replay->reader->damaged |= in->failed;
}

/* ---- What a process that did not end has left ---- */

/* Its bits count even if a batch has the launch's row after all. */
static void hold_recovered(struct replayer *replay, const struct shard_launch *found) {
  struct launch_row launch = {.order = found->order,
                              .shape = {.test = test_of(replay, found->test),
                                        .kernel = kernel_of(replay, found->kernel),
                                        .gpu = map_get(&replay->gpus, found->device),
                                        .finished = found->finished,
                                        .grid = {found->grid[0], found->grid[1], found->grid[2]},
                                        .block = {found->block[0], found->block[1], found->block[2]},
                                        .device = found->device},
                              .symbol = name_of(replay, found->kernel),
                              .behind = found->behind};
  replay->words.count = 0;
  for (size_t i = 0; i < found->word_count; i++) add_word(replay, found->words[i]);
  credit_words(replay, found->test);
  if (!map_get(&replay->held, launch.order)) hold(replay, &launch, true);
}

static void replay_journal(struct replayer *replay, struct journal *journal) {
  SCOPED(recovery_free) struct recovery recovery = {0};
  recover(journal, &recovery);
  if (recovery.is_out_of_memory) sql_need(replay->database, NULL);
  EACH(launch, &recovery.launches) hold_recovered(replay, launch);
  EACH(loose, &recovery.loose) {
    replay->words.count = 0;
    add_word(replay, loose->word);
    credit_words(replay, loose->test);
  }
  const struct map *doubted = &recovery.inexact_tests;
  for (size_t i = 0; i < doubted->capacity; i++)
    if (doubted->entries[i].value)
      sql_do(replay->database, "run_test_add", replay->rollups.run,
             test_of(replay, (uint32_t)doubted->entries[i].key), INEXACT);
}

static void replay_mirrors(struct replayer *replay, const struct remains *remains) {
  replay->words.count = 0;
  EACH(word, &remains->host_words) add_word(replay, *word);
  if (replay->words.count) credit_words(replay, remains->running.test);
}

/* The test that it died in was cut short, and so may reach more when it is not. */
static void note_death(struct replayer *replay, struct running_test running) {
  if (replay->default_test && !replay->tests.count && is_test(replay, replay->default_test->number))
    test_of(replay, replay->default_test->number);
  int64_t test = running.is_own ? map_get(&replay->tests, running.test) : 0;
  if (test) sql_do(replay->database, "run_test_add", replay->rollups.run, test, INEXACT);
}

/* Its first name counts even if it set no probe under it. */
static void note_program(struct replayer *replay) {
  struct database *database = replay->database;
  if (!sql_need(database, replay->program.failed ? NULL : replay)) return;
  int64_t run = replay->rollups.run,
          program = program_id(database, buffer_text(&replay->program), replay->program.size);
  for (size_t i = 0; i < replay->tests.capacity; i++)
    if (replay->tests.entries[i].value)
      sql_do(database, "test_program_add", run, replay->tests.entries[i].value, program);
  const struct fact *first = replay->default_test;
  if (first ? is_test(replay, first->number) : !replay->tests.count)
    sql_do(database, "test_program_add", run, first ? test_id(database, name_of(replay, first->number)) : 0,
           program);
}

static enum exactness exactness_of(enum process_state state, const struct shard_facts *facts,
                                   const struct remains *remains) {
  if (facts->loss || (state == PROCESS_DIED && remains->running.test == SHARD_NO_TEST)) return INEXACT;
  return state >= PROCESS_DIED ? EXACT : INEXACT_FOR_NOW;
}

void shard_replay(struct database *database, int64_t run, const struct process_record *record,
                  const struct shard_facts *facts, struct remains *remains, struct batch_reader *reader) {
  struct replayer replay = {
      .database = database,
      .record = record,
      .facts = facts->list.items,
      .loss = facts->loss,
      .reader = reader,
      .rollups = {.database = database, .run = run},
      .launches = {.rollups = &replay.rollups, .process = process_replace(database, run, record)},
      .ancestors = {.database = database, .child = facts},
      .exactness = exactness_of(record->state, facts, remains)};
  replay.doubts = (struct doubts){&replay.rollups, .process = replay.launches.process};
  apply_facts(&replay, facts->list.count);
  replay_journal(&replay, &remains->journal);
  while (!database->failed && shard_batch_next(reader)) replay_events(&replay, &reader->events);
  for (size_t i = 0; i < replay.held.capacity; i++) release(&replay, replay.held.entries[i].value, true);
  replay_mirrors(&replay, remains);
  if (record->state == PROCESS_DIED) note_death(&replay, remains->running);
  note_program(&replay);
  launch_writer_end(&replay.launches);
  doubts_end(&replay.doubts);
  rollups_end(&replay.rollups);
  file_names_unify(database, run);
  struct map *const maps[] = {&replay.name_facts, &replay.cause_facts, &replay.arrays, &replay.tests,
                              &replay.kernels,    &replay.gpus,        &replay.held};
  for (size_t i = 0; i < LENGTH(maps); i++) map_free(maps[i]);
  free(replay.words.items);
  buffer_free(&replay.program);
  ancestors_free(&replay.ancestors);
}
