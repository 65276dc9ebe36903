/* The writing end of store/journal/journal.h. Whatever finds no slot is NULL, and the shard then says why. */
#pragma once

#include "collector/arrays/word_ranges.h"
#include "collector/log/event_queue.h"
#include "store/journal/journal.h"

/* These two are for the program's threads, without the lock. The first takes it only to find more slots. */
struct journal_call *journal_reserve_call(void);
void journal_write_call(const struct event *event);

/* Without the lock it looks for no more slots. */
struct journal_entry *journal_add_entry(const struct channel *channel, const struct logged *entry);

/* Says which array some words of the entries are of. */
void journal_add_range(const struct range *range);

/* The shard has what the slot stood for, or will with its next batch. With `is_void` it stood for nothing. */
void journal_release(enum slot_kind kind, void *slot, bool is_void);

/* Finds slots ahead of need, so that the program's threads seldom must. */
void journal_replenish(void);
