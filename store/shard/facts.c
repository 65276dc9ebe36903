#include "store/shard/facts.h"

#include <errno.h>

/* Fields go to `out` or, if that is NULL, come from `in`. So one function lists them for both ways. */
struct fact_stream {
  struct buffer *out;
  struct reader in;
};

static uint64_t pass_varint(struct fact_stream *stream, uint64_t value) {
  if (stream->out) buffer_add_varint(stream->out, value);
  return stream->out ? value : read_varint(&stream->in);
}

static void pass_number(struct fact_stream *stream, uint32_t *number) {
  *number = (uint32_t)pass_varint(stream, *number);
}

static void pass_text(struct fact_stream *stream, const char **text) {
  if (stream->out)
    buffer_add_string(stream->out, *text ? *text : "");
  else
    *text = read_string(&stream->in);
}

static void pass_start(struct fact_stream *stream, struct process_fact *start) {
  struct shard_process *process = &start->process;
  const char **texts[] = {&process->run,       &process->host,     &process->command,
                          &process->directory, &start->git_commit, &start->git_branch};
  for (size_t i = 0; i < LENGTH(texts); i++) pass_text(stream, texts[i]);
  process->pid = (int64_t)pass_varint(stream, (uint64_t)process->pid);
  process->rank = (int64_t)(pass_varint(stream, (uint64_t)process->rank + 1) - 1);
  process->started_ns = (int64_t)pass_varint(stream, (uint64_t)process->started_ns);
}

static void pass_unit(struct fact_stream *stream, struct notes_blob *unit) {
  size_t size = pass_varint(stream, unit->size), offset = 0;
  if (stream->out) return buffer_add(stream->out, unit->bytes, size);
  const void *bytes = read_bytes(&stream->in, size);
  if (!bytes || !notes_find(bytes, size, &offset, unit)) stream->in.failed = true;
}

static void pass_fact(struct fact_stream *stream, struct fact *fact) {
  fact->tag = (enum shard_tag)pass_varint(stream, fact->tag);
  if (fact->tag != FACT_PROCESS && fact->tag != FACT_PROBLEM && fact->tag != FACT_END)
    pass_number(stream, &fact->number);
  switch (fact->tag) {
    case FACT_PROCESS:
      return pass_start(stream, &fact->start);
    case FACT_NAME:
    case FACT_CAUSE:
    case FACT_UNSAVED:
    case FACT_ANCESTOR:
    case FACT_OBJECTS:
      return pass_text(stream, &fact->text);
    case FACT_RUNNING_TEST:
    case FACT_MIRROR:
    case FACT_SLOTS:
    case FACT_RANGE:
    case FACT_RING:
      fact->place.offset = pass_varint(stream, fact->place.offset);
      fact->place.size = pass_varint(stream, fact->place.size);
      return;
    case FACT_INHERITED_UNIT:
      fact->inherited.id = pass_varint(stream, fact->inherited.id);
      return pass_text(stream, &fact->inherited.root);
    case FACT_GPU:
      pass_text(stream, &fact->gpu.name);
      pass_text(stream, &fact->gpu.arch);
      pass_text(stream, &fact->gpu.driver);
      return pass_text(stream, &fact->gpu.toolkit);
    case FACT_UNIT:
      return pass_unit(stream, &fact->unit);
    case FACT_ARRAY:
      pass_text(stream, &fact->array.name);
      pass_number(stream, &fact->array.side);
      return pass_number(stream, &fact->array.listed_probes);
    case FACT_PROBE_NAME:
      pass_number(stream, &fact->probe.number);
      return pass_text(stream, &fact->probe.name);
    case FACT_PROBLEM:
      pass_text(stream, &fact->problem.kind);
      pass_text(stream, &fact->problem.message);
      return pass_number(stream, &fact->problem.incomplete);
    case FACT_INEXACT:
    case FACT_PLAIN_KERNEL:
    case FACT_GRAPH_KERNEL:
    case FACT_DEFAULT_TEST:
    case FACT_END:
      return;
    default:
      stream->in.failed = true;
  }
}

void fact_write(struct fact fact, struct buffer *out) {
  pass_fact(&(struct fact_stream){.out = out}, &fact);
}

void shard_facts_read(struct shard_facts *facts, struct batch_reader *reader) {
  while (shard_batch_next(reader)) {
    if (reader->facts.left) buffer_add(&facts->bytes, reader->facts.at, reader->facts.left);
    facts->has_events |= reader->events.left != 0;
  }
  if (facts->bytes.failed) reader->error = ENOMEM;
  struct fact_stream stream = {.in = {(const unsigned char *)facts->bytes.data, .left = facts->bytes.size}};
  while (stream.in.left) {
    struct fact fact = {.start = {{0}}};
    pass_fact(&stream, &fact);
    if (stream.in.failed) break;
    if (fact.tag == FACT_PROCESS) facts->start = fact.start;
    facts->ended |= fact.tag == FACT_END;
    if (!LIST_TRY_ADD(&facts->list, fact)) reader->error = ENOMEM;
  }
  reader->damaged |= stream.in.failed;
}

void shard_facts_free(struct shard_facts *facts) {
  free(facts->list.items);
  buffer_free(&facts->bytes);
}
