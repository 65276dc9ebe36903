/* What a compiler's command came to, as lines of text. `cucov build` counts them, and ccache keeps them with
 * the object, so that a hit can be checked against the very files that its notes were made from. */
#pragma once

#include "common/buffer.h"
#include "common/span.h"

#define RECEIPT_FILE "receipt"

/* How a line starts. A unit's goes on with its source. */
#define RECEIPT_PROBED "probed "
#define RECEIPT_EMPTY "empty "     /* it holds no code that is covered */
#define RECEIPT_REFUSED "refused " /* it should have had probes */
#define RECEIPT_TEST_PROGRAM "test-program"
#define RECEIPT_CACHE_HIT "cache-hit"
#define RECEIPT_SCCACHE "sccache"
#define RECEIPT_BAZEL "bazel"
#define RECEIPT_LOG_DELETED "log-deleted" /* which ended the watch */

void receipt_add(struct buffer *receipt, const char *kind, const char *source);

/* `name` is as the compiler spelled it, and `hash` that of the contents. */
void receipt_add_file(struct buffer *receipt, const char *name, uint64_t hash);

/* The receipt of this process. */
struct buffer *receipt_own(void);

/* Adds what the stages left in the workspace to it, once their build is the one that is kept. */
void receipt_take_from_stages(void);

size_t receipt_count(struct span receipt, const char *kind);
bool receipt_has_units(struct span receipt);

/* Whether each of its files is still where and what it was. */
bool receipt_is_current(struct span receipt);

static inline struct span receipt_text(const struct buffer *receipt) {
  return (struct span){buffer_text(receipt), receipt->size};
}
