#include "collector/log/unmatched_entries.h"

#include "collector/arrays/word_ranges.h"
#include "collector/base/list.h"
#include "collector/base/output.h"
#include "collector/kernels/marks.h"

enum { MAX_ENTRIES = 1 << 19, MAX_QUEUES = 1 << 18 };
enum { OVERDUE = 2 };

struct entry {
  uint64_t position;
  uint32_t word, bits;
  struct turns turns;
  uint32_t next;   /* entries are numbered from 1, and 0 is none */
  uint32_t replay; /* the only one that was open when it was written, or 0 */
  uint8_t age;     /* in the keeper's rounds */
  bool is_credited, is_claimed;
};

/* The entries of one `who`, oldest first. */
struct queue {
  struct member member;
  uint32_t first, last;
};

static struct index queues;
static struct buffer pool; /* struct entry */
static uint32_t first_free;

static struct entry *entry_at(uint32_t number) {
  return &ITEMS(struct entry, &pool)[number - 1];
}

static void release(uint32_t number) {
  entry_at(number)->next = first_free;
  first_free = number;
}

/* Gathers the entries of the same turns, so that the shard gets few events. */
struct credit {
  struct turns turns;
  struct buffer words;
};

static void credit_add(struct credit *credit, const struct entry *entry) {
  if (entry->turns.first != credit->turns.first || entry->turns.last != credit->turns.last)
    tests_credit(credit->turns, &credit->words);
  credit->turns = entry->turns;
  ranges_translate(entry->word, entry->bits, &credit->words);
}

static void credit_end(struct credit *credit) {
  tests_credit(credit->turns, &credit->words);
  buffer_free(&credit->words);
  results_flush_if_large();
}

static void give_up_on(struct queue *queue) {
  struct credit credit = {0};
  for (uint32_t number = queue->first, next; number; number = next) {
    next = entry_at(number)->next;
    if (!entry_at(number)->is_credited) credit_add(&credit, entry_at(number));
    release(number);
  }
  credit_end(&credit);
  index_destroy(&queues, queue);
  problem(PROBLEM_NOTED, "unattributed",
          "some probes could not be tied to a launch, since CUPTI's record of it came late or never; they "
          "count for the run and the test");
}

static uint32_t allocate(void) {
  if (!first_free && ITEM_COUNT(struct entry, &pool) < MAX_ENTRIES &&
      list_add(&pool, &(struct entry){0}, sizeof(struct entry)))
    return ITEM_COUNT(struct entry, &pool);
  while (!first_free && index_count(&queues)) give_up_on(index_oldest(&queues));
  uint32_t number = first_free;
  if (number) first_free = entry_at(number)->next;
  return number;
}

void spool_add(const struct channel *channel, const struct logged *entry, struct turns turns) {
  if (index_count(&queues) >= MAX_QUEUES) give_up_on(index_oldest(&queues));
  uint32_t number = allocate();
  struct queue *queue = number ? index_obtain(&queues, KEY(channel, entry->who), sizeof *queue) : NULL;
  if (!queue) {
    if (number) release(number);
    problem_out_of_memory();
    return;
  }
  *entry_at(number) = (struct entry){.position = entry->position,
                                     .word = entry->word,
                                     .bits = entry->bits,
                                     .turns = turns,
                                     .replay = channel->open_replays == 1 ? channel->open_replay : 0};
  *(queue->last ? &entry_at(queue->last)->next : &queue->first) = number;
  queue->last = number;
}

static struct queue *queue_of(const struct claim *claim) {
  return index_find(&queues, KEY(claim->channel, claim->who));
}

void spool_take(const struct claim *claim, struct buffer *words) {
  struct queue *queue = queue_of(claim);
  if (!queue) return;
  uint32_t *link = &queue->first, previous = 0;
  while (*link && entry_at(*link)->position < claim->before) {
    uint32_t number = *link;
    struct entry *entry = entry_at(number);
    if (entry->position < claim->after) {
      previous = number;
      link = &entry->next;
      continue;
    }
    ranges_translate(entry->word, entry->bits, words);
    *link = entry->next;
    release(number);
  }
  if (!*link) queue->last = previous;
  if (!queue->first) index_destroy(&queues, queue);
}

void spool_copy(const struct claim *claim, struct buffer *words) {
  const struct queue *queue = queue_of(claim);
  for (uint32_t number = queue ? queue->first : 0; number; number = entry_at(number)->next) {
    struct entry *entry = entry_at(number);
    if (entry->position >= claim->before) break;
    if (entry->position < claim->after) continue;
    ranges_translate(entry->word, entry->bits, words);
    entry->is_claimed = true;
  }
}

bool spool_has(const struct claim *claim) {
  const struct queue *queue = queue_of(claim);
  return queue && entry_at(queue->last)->position >= claim->after &&
         entry_at(queue->first)->position < claim->before;
}

uint32_t spool_replay_of(const struct channel *channel, uint64_t who) {
  const struct queue *queue = index_find(&queues, KEY(channel, who));
  for (uint32_t number = queue ? queue->first : 0; number; number = entry_at(number)->next)
    if (entry_at(number)->replay) return entry_at(number)->replay;
  return 0;
}

struct unclaimed spool_find_unclaimed(const struct channel *channel) {
  struct unclaimed found = {0};
  EACH_MEMBER(struct queue, queue, &queues) {
    const struct entry *entry = entry_at(queue->last);
    struct key key = queue->member.key;
    if (key.first != (uintptr_t)channel || key.second >> MARK_SHIFT || entry->is_claimed) continue;
    found.count++;
    if (entry->age < OVERDUE) continue;
    found.who = key.second;
    found.has_prompt_probes |= ranges_are_prompt(entry->word);
  }
  return found;
}

void spool_secure(void) {
  struct credit credit = {0};
  EACH_MEMBER(struct queue, queue, &queues) {
    for (uint32_t number = queue->first; number; number = entry_at(number)->next) {
      struct entry *entry = entry_at(number);
      if (entry->age == OVERDUE || ++entry->age < OVERDUE) continue;
      entry->is_credited = entry->turns.first == entry->turns.last;
      if (entry->is_credited) credit_add(&credit, entry);
    }
  }
  credit_end(&credit);
}

void spool_finish(void) {
  EACH_MEMBER(struct queue, queue, &queues) give_up_on(queue);
}
