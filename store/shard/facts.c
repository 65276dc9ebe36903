#include "store/shard/facts.h"

#include <errno.h>

static void read_process(struct reader *in, struct shard_facts *facts) {
  facts->process.run = read_string(in);
  facts->process.host = read_string(in);
  facts->process.command = read_string(in);
  facts->process.directory = read_string(in);
  facts->git_commit = read_string(in);
  facts->git_branch = read_string(in);
  facts->process.pid = (int64_t)read_varint(in);
  facts->process.rank = (int64_t)(read_varint(in) - 1);
  facts->process.started_ns = (int64_t)read_varint(in);
}

static void read_unit(struct reader *in, struct notes_blob *unit) {
  size_t size = read_count(in);
  const void *bytes = read_bytes(in, size);
  size_t offset = 0;
  if (!bytes || !notes_find(bytes, size, &offset, unit)) in->failed = true;
}

static void read_fields(struct reader *in, struct fact *fact) {
  if (fact->tag != FACT_PROBLEM) fact->number = read_varint32(in);
  switch (fact->tag) {
    case FACT_NAME:
    case FACT_CAUSE:
      fact->text = read_string(in);
      break;
    case FACT_GPU:
      fact->gpu.name = read_string(in);
      fact->gpu.arch = read_string(in);
      fact->gpu.driver = read_string(in);
      fact->gpu.toolkit = read_string(in);
      break;
    case FACT_UNIT:
      read_unit(in, &fact->unit);
      break;
    case FACT_ARRAY:
      fact->array.name = read_string(in);
      fact->array.side = read_varint32(in) != SIDE_DEVICE;
      fact->array.listed_probes = read_varint32(in);
      break;
    case FACT_PROBE_NAME:
      fact->probe.number = read_varint32(in);
      fact->probe.name = read_string(in);
      break;
    case FACT_PROBLEM:
      fact->problem.kind = read_string(in);
      fact->problem.message = read_string(in);
      fact->problem.incomplete = read_varint(in);
      break;
    case FACT_INEXACT:
    case FACT_DEFAULT_TEST:
      break;
    default:
      in->failed = true;
  }
}

void shard_facts_read(struct shard_facts *facts, struct batch_reader *reader) {
  while (shard_batch_next(reader)) buffer_add(&facts->bytes, reader->facts.at, reader->facts.left);
  struct reader in = {.at = (const unsigned char *)facts->bytes.data, .left = facts->bytes.size};
  while (in.left && !in.failed) {
    struct fact fact = {.tag = read_varint32(&in)};
    if (fact.tag == FACT_PROCESS) {
      read_process(&in, facts);
    } else if (fact.tag == FACT_END) {
      facts->ended = true;
    } else {
      read_fields(&in, &fact);
      if (!in.failed) buffer_add(&facts->list, &fact, sizeof fact);
    }
  }
  reader->damaged |= in.failed;
  if (facts->bytes.failed || facts->list.failed) reader->error = ENOMEM;
}

void shard_facts_free(struct shard_facts *facts) {
  buffer_free(&facts->list);
  buffer_free(&facts->bytes);
}
