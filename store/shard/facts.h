/* All that a shard says but its events, read before the database is locked. It starts as {0}. */
#pragma once

#include "common/list.h"
#include "store/shard/format.h"
#include "store/shard/writer.h"

/* The fields of a tag are listed in format.h. Strings point into the facts' own copy of the shard. */
struct fact {
  enum shard_tag tag;
  uint32_t number; /* of the name, array, test or device that it is about */
  union {
    const char *text; /* FACT_NAME, FACT_CAUSE */
    struct shard_gpu gpu;
    struct notes_blob unit;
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
      bool incomplete;
    } problem;
  };
};

struct shard_facts {
  struct shard_process process; /* `run` is NULL if the shard's start is lost */
  const char *git_commit, *git_branch;
  bool ended;
  const char *loss;   /* why some results are missing, as a cause of unmeasured code; NULL if none are */
  struct buffer list; /* struct fact */
  struct buffer bytes;
};

/* Reads to the end, and leaves in `reader` how that went. */
void shard_facts_read(struct shard_facts *facts, struct batch_reader *reader);
void shard_facts_free(struct shard_facts *facts);
