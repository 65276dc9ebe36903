#include "collector/log/unmatched_entries.h"

#include "collector/arrays/word_ranges.h"
#include "collector/base/output.h"
#include "device/marks.h"

enum { MAX_ENTRIES = 1 << 19, MAX_CHAINS = 1 << 18 };
enum { OVERDUE = 2 };

struct entry {
  struct journal_entry *slot;
  uint64_t position;
  uint32_t word, bits;
  struct intervals intervals;
  uint32_t next;   /* entries are numbered from 1, and 0 is none */
  uint32_t replay; /* the only one that was open when it was written, or 0 */
  uint8_t age;     /* in the drain thread's rounds, while it was its chain's last */
  bool is_claimed;
};

/* The entries of one `who`, oldest first. */
struct entry_chain {
  struct member member;
  uint32_t first, last;
};

static struct {
  struct index chains;
  LIST(struct entry) pool;
  uint32_t first_free;
} state;

static struct entry *entry_at(uint32_t number) {
  return &state.pool.items[number - 1];
}

static void release(uint32_t number) {
  journal_release(SLOT_ENTRY, entry_at(number)->slot, false);
  entry_at(number)->slot = NULL;
  entry_at(number)->next = state.first_free;
  state.first_free = number;
}

/* Gathers the entries of the same intervals, so that the shard gets few events. */
struct credit {
  struct intervals intervals;
  shard_words words;
};

static void credit_add(struct credit *credit, const struct entry *entry) {
  if (entry->intervals.first != credit->intervals.first || entry->intervals.last != credit->intervals.last)
    tests_credit(credit->intervals, &credit->words);
  credit->intervals = entry->intervals;
  ranges_translate(entry->word, entry->bits, &credit->words);
}

static void credit_end(struct credit *credit) {
  tests_credit(credit->intervals, &credit->words);
  free(credit->words.items);
  output_flush_if_large();
}

static void give_up_on(struct entry_chain *chain) {
  struct credit credit = {0};
  for (uint32_t number = chain->first, next; number; number = next) {
    next = entry_at(number)->next;
    credit_add(&credit, entry_at(number));
    release(number);
  }
  credit_end(&credit);
  index_destroy(&state.chains, chain);
  problem(PROBLEM_NOTED, "unattributed",
          "some probes could not be tied to a launch, since CUPTI's record of it came late or never; they "
          "count for the run and the test");
}

static uint32_t allocate(void) {
  if (!state.first_free && state.pool.count < MAX_ENTRIES && LIST_TRY_ADD(&state.pool, (struct entry){0}))
    return state.pool.count;
  while (!state.first_free && state.chains.count) give_up_on(index_oldest(&state.chains));
  uint32_t number = state.first_free;
  if (number) state.first_free = entry_at(number)->next;
  return number;
}

bool unmatched_add(const struct channel *channel, const struct logged *entry, struct intervals intervals,
                   struct journal_entry *slot) {
  if (state.chains.count >= MAX_CHAINS) give_up_on(index_oldest(&state.chains));
  uint32_t number = allocate();
  struct entry_chain *chain =
      number ? index_obtain(&state.chains, KEY(channel, entry->who), sizeof *chain) : NULL;
  if (!chain) {
    if (number) release(number);
    problem_out_of_memory();
    return false;
  }
  *entry_at(number) = (struct entry){.slot = slot,
                                     .position = entry->position,
                                     .word = entry->word,
                                     .bits = entry->bits,
                                     .intervals = intervals,
                                     .replay = channel->open_replays == 1 ? channel->open_replay : 0};
  *(chain->last ? &entry_at(chain->last)->next : &chain->first) = number;
  chain->last = number;
  return true;
}

static struct entry_chain *chain_of(const struct claim *claim) {
  return index_find(&state.chains, KEY(claim->channel, claim->who));
}

void unmatched_take(const struct claim *claim, shard_words *words) {
  struct entry_chain *chain = chain_of(claim);
  if (!chain) return;
  uint32_t *link = &chain->first, previous = 0;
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
  if (!*link) chain->last = previous;
  if (!chain->first) index_destroy(&state.chains, chain);
}

void unmatched_copy(const struct claim *claim, shard_words *words) {
  const struct entry_chain *chain = chain_of(claim);
  for (uint32_t number = chain ? chain->first : 0; number; number = entry_at(number)->next) {
    struct entry *entry = entry_at(number);
    if (entry->position >= claim->before) break;
    if (entry->position < claim->after) continue;
    ranges_translate(entry->word, entry->bits, words);
    entry->is_claimed = true;
  }
}

bool unmatched_has(const struct claim *claim) {
  const struct entry_chain *chain = chain_of(claim);
  return chain && entry_at(chain->last)->position >= claim->after &&
         entry_at(chain->first)->position < claim->before;
}

uint32_t unmatched_replay_of(const struct channel *channel, uint64_t who) {
  const struct entry_chain *chain = index_find(&state.chains, KEY(channel, who));
  for (uint32_t number = chain ? chain->first : 0; number; number = entry_at(number)->next)
    if (entry_at(number)->replay) return entry_at(number)->replay;
  return 0;
}

struct unclaimed unmatched_find_unclaimed(const struct channel *channel) {
  struct unclaimed found = {0};
  EACH_MEMBER(struct entry_chain, chain, &state.chains) {
    const struct entry *entry = entry_at(chain->last);
    struct key key = chain->member.key;
    if (key.first != (uintptr_t)channel || key.second >> MARK_SHIFT || entry->is_claimed) continue;
    found.count++;
    if (entry->age < OVERDUE) continue;
    found.who = key.second;
    found.has_prompt_probes |= ranges_are_prompt(entry->word);
  }
  return found;
}

void unmatched_age(void) {
  EACH_MEMBER(struct entry_chain, chain, &state.chains)
    entry_at(chain->last)->age += entry_at(chain->last)->age < OVERDUE;
}

void unmatched_finish(void) {
  EACH_MEMBER(struct entry_chain, chain, &state.chains) give_up_on(chain);
}
