/* All that a shard says but its events. It is read before the database is locked. */
#pragma once

#include "common/list.h"
#include "store/shard/format.h"
#include "store/shard/writer.h"

struct process_fact {
  struct shard_process process;
  const char *git_commit, *git_branch;
};

struct place {
  uint64_t offset, size;
};

struct fact {
  enum shard_tag tag;
  uint32_t number; /* of the name, array, test or device that it is about */
  union {
    const char *text; /* FACT_NAME, FACT_CAUSE, FACT_UNSAVED, FACT_ANCESTOR, FACT_OBJECTS */
    struct place place;
    struct process_fact start;
    struct shard_gpu gpu;
    struct notes_blob unit;
    struct {
      uint64_t id;
      const char *root;
    } inherited;
    struct {
      const char *name;
      uint32_t side, listed_probes;
    } array;
    struct {
      uint32_t number;
      const char *name;
    } probe;
    struct {
      const char *kind, *message;
      uint32_t incomplete;
    } problem;
  };
};

/* A text that is NULL is read back as "". */
void fact_write(struct fact fact, struct buffer *out);

/* It starts as {0}. Strings point into `bytes`. */
struct shard_facts {
  struct process_fact start; /* its `run` is NULL if the shard's start is lost */
  bool ended, has_events;
  const char *loss; /* why some results are missing, as a cause of unmeasured code; NULL if none are */
  LIST(struct fact) list;
  struct buffer bytes;
};

/* Reads to the end, and leaves in `reader` how that went. */
void shard_facts_read(struct shard_facts *facts, struct batch_reader *reader);
void shard_facts_free(struct shard_facts *facts);
