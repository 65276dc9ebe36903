#include "store/write/doubts.h"

#include "common/binary/notes.h"
#include "common/hash.h"
#include "store/db/intern.h"

static const char fault_cause[] = "a launch that faulted or hung may have run it";

struct doubted_unit {
  int64_t array;
  struct notes notes;
};

/* The launches of one kernel. */
struct suspect {
  uint64_t symbol; /* 0 if it has no name */
  bool did_not_end;
};

/* A fault takes the times of all recent launches with it, so even one that has ended can look unfinished. */
struct open_launch {
  uint64_t order, behind;
  size_t suspect;
  bool has_bits, has_failed;
  bool has_record; /* without which its bits are not known to be its own */
};

/* One of the notes' functions. A symbol can have several: in each unit, and for each function of a signature.
 */
struct node {
  const struct doubted_unit *unit;
  const struct notes_function *function;
  size_t first_call;
  size_t next;   /* with the same symbol, from 1 */
  size_t search; /* the last that reached it */
};

struct graph {
  struct doubts *doubts;
  LIST(struct node) nodes;
  struct map by_symbol; /* the first node, from 1 */
  LIST(struct node *) reached;
  size_t search;
  bool has_reached_outside;
};

static uint64_t word_key(int64_t array, uint32_t word) {
  return (uint64_t)array << 32 | word;
}

void doubts_add_unit(struct doubts *doubts, int64_t array) {
  SQL_LIST_ADD(doubts->rollups->database, &doubts->units, (struct doubted_unit){.array = array});
}

static uint64_t symbol_of(const char *name) {
  return *name == '(' ? 0 : hash_text(name);
}

void doubts_add_graph_kernel(struct doubts *doubts, const char *symbol) {
  SQL_LIST_ADD(doubts->rollups->database, &doubts->graph_kernels, symbol_of(symbol));
}

static void add_to_masks(struct database *database, struct map *masks, int64_t array, uint32_t probe) {
  uint64_t key = word_key(array, probe / 32);
  if (probe != NOTES_NO_PROBE)
    sql_need(database, map_set(masks, key, map_get(masks, key) | 1U << probe % 32));
}

/* The notes' strings do not outlive the row. */
static void read_notes(struct doubts *doubts, struct doubted_unit *unit) {
  struct database *database = doubts->rollups->database;
  for (sqlite3_stmt *row = sql_rows(database, "device_notes", unit->array); sql_next(database, row);) {
    struct notes_blob blob = {.bytes = sqlite3_column_blob(row, 0)};
    blob.size = (size_t)sqlite3_column_bytes(row, 0);
    notes_decode_calls(&blob, &unit->notes, &(struct error){0});
  }
  for (size_t i = 0; i < unit->notes.function_count; i++)
    add_to_masks(database, &doubts->failure_masks, unit->array, unit->notes.functions[i].failure_probe);
}

static bool holds_any(const bit_set *words, const struct map *masks) {
  EACH(word, words)
    if (map_get(masks, word_key(word->array, word->word)) & word->bits) return true;
  return false;
}

void doubts_add_launch(struct doubts *doubts, const struct launch_row *launch, const bit_set *words) {
  struct database *database = doubts->rollups->database;
  const struct launch_shape *shape = &launch->shape;
  if (shape->finished) return;
  if (!doubts->has_read_notes)
    EACH(unit, &doubts->units) read_notes(doubts, unit);
  doubts->has_read_notes = true;
  uint64_t key = (uint64_t)shape->kernel;
  if (!map_get(&doubts->suspect_index, key)) {
    SQL_LIST_ADD(database, &doubts->suspects, (struct suspect){.symbol = symbol_of(launch->symbol)});
    sql_need(database, map_set(&doubts->suspect_index, key, (int64_t)doubts->suspects.count));
  }
  if (database->failed) return;
  size_t suspect = (size_t)map_get(&doubts->suspect_index, key) - 1;
  SQL_LIST_ADD(database, &doubts->unfinished,
               (struct open_launch){launch->order, launch->behind, suspect, .has_bits = words->count,
                                    .has_failed = holds_any(words, &doubts->failure_masks),
                                    .has_record = shape->stream});
}

static void add_nodes(struct graph *graph, const struct doubted_unit *unit) {
  struct database *database = graph->doubts->rollups->database;
  const struct notes *notes = &unit->notes;
  for (size_t i = 0, call = 0; i < notes->function_count && !database->failed; i++) {
    while (call < notes->call_count && notes->calls[call].caller < i) call++;
    const struct notes_function *function = &notes->functions[i];
    SQL_LIST_ADD(
        database, &graph->nodes,
        (struct node){unit, function, call, .next = (size_t)map_get(&graph->by_symbol, function->symbol)});
    sql_need(database, map_set(&graph->by_symbol, function->symbol, (int64_t)graph->nodes.count));
  }
}

static struct node *node_at(const struct graph *graph, size_t place) {
  return place && graph->nodes.items ? &graph->nodes.items[place - 1] : NULL;
}

static struct node *first_node(const struct graph *graph, uint64_t symbol) {
  return node_at(graph, (size_t)map_get(&graph->by_symbol, symbol));
}

static void reach(struct graph *graph, struct node *node) {
  if (node->search == graph->search) return;
  node->search = graph->search;
  SQL_LIST_ADD(graph->doubts->rollups->database, &graph->reached, node);
}

/* `caller` is NULL for the host. Code that has no notes may call whatever other units can. */
static void reach_symbol(struct graph *graph, const struct doubted_unit *caller, uint64_t symbol) {
  bool is_known = false;
  for (struct node *node = first_node(graph, symbol); node; node = node_at(graph, node->next)) {
    if (caller && node->unit != caller && !node->function->is_shared) continue;
    reach(graph, node);
    is_known = true;
  }
  if (is_known || graph->has_reached_outside) return;
  graph->has_reached_outside = true;
  EACH(node, &graph->nodes)
    if (!symbol || (node->function->is_shared && !node->function->is_kernel)) reach(graph, node);
}

static void reach_from_kernel(struct graph *graph, uint64_t symbol) {
  graph->search++;
  graph->reached.count = 0;
  graph->has_reached_outside = false;
  if (symbol || !graph->doubts->graph_kernels.count) reach_symbol(graph, NULL, symbol);
  EACH(kernel, &graph->doubts->graph_kernels)
    if (!symbol) reach_symbol(graph, NULL, *kernel);
  for (size_t i = 0; i < graph->reached.count; i++) {
    const struct node *node = graph->reached.items[i];
    const struct notes *notes = &node->unit->notes;
    for (size_t call = node->first_call;
         call < notes->call_count && &notes->functions[notes->calls[call].caller] == node->function; call++)
      reach_symbol(graph, node->unit, notes->calls[call].symbol);
  }
}

static bool has_reported(const struct graph *graph, const struct node *node) {
  for (uint32_t i = 0; i < node->function->word_count; i++)
    if (rollups_new_bits(graph->doubts->rollups, node->unit->array, node->function->first_word + i))
      return true;
  return false;
}

/* What holds of a kernel, whichever unit's it is. */
struct kernel_facts {
  bool has_reported; /* in this process */
  bool always_reports;
};

static struct kernel_facts facts_of(const struct graph *graph, uint64_t symbol) {
  const struct node *node = first_node(graph, symbol);
  struct kernel_facts facts = {.always_reports = node};
  for (; node; node = node_at(graph, node->next)) {
    facts.has_reported |= has_reported(graph, node);
    facts.always_reports &= node->function->always_reports;
  }
  return facts;
}

static int by_order(const void *a, const void *b) {
  return ORDER(((const struct open_launch *)a)->order, ((const struct open_launch *)b)->order);
}

/* Code without probes may end a thread in silence. */
static bool would_have_bits(struct graph *graph, const struct open_launch *launch) {
  uint64_t symbol = graph->doubts->suspects.items[launch->suspect].symbol;
  struct kernel_facts kernel = facts_of(graph, symbol);
  if (!kernel.always_reports || (launch->has_record ? launch->has_bits : kernel.has_reported)) return false;
  reach_from_kernel(graph, symbol);
  return !graph->has_reached_outside;
}

/* A launch never ran if it waits for one that is sure not to have ended: one that never ran, that failed, or
 * that would have bits if it had ended. */
static void find_launches_that_may_have_run(struct graph *graph) {
  struct doubts *doubts = graph->doubts;
  struct map not_ended = {0}; /* by order */
  LIST_SORT(&doubts->unfinished, by_order);
  EACH(launch, &doubts->unfinished) {
    bool never_ran = !launch->has_bits && map_get(&not_ended, launch->order - launch->behind);
    doubts->suspects.items[launch->suspect].did_not_end |= !never_ran;
    if (never_ran || launch->has_failed || would_have_bits(graph, launch))
      sql_need(doubts->rollups->database, map_set(&not_ended, launch->order, true));
  }
  map_free(&not_ended);
}

/* Eager probes have reported all that they ran. */
static void doubt_reached(struct graph *graph, uint64_t kernel) {
  struct rollups *rollups = graph->doubts->rollups;
  reach_from_kernel(graph, kernel);
  EACH(node, &graph->reached) {
    const struct notes_function *function = (*node)->function;
    if (!function->word_count || (*node)->unit->notes.eager) continue;
    rollups_add_doubt(rollups,
                      &(struct doubt){graph->doubts->process, (*node)->unit->array, function->first_word,
                                      function->word_count, cause_id(rollups->database, fault_cause)});
  }
}

void doubts_end(struct doubts *doubts) {
  struct graph graph = {.doubts = doubts};
  rollups_drop_doubts(doubts->rollups, doubts->process);
  EACH(unit, &doubts->units)
    if (doubts->suspects.count) add_nodes(&graph, unit);
  if (!doubts->rollups->database->failed) find_launches_that_may_have_run(&graph);
  EACH(suspect, &doubts->suspects)
    if (suspect->did_not_end && !doubts->rollups->database->failed) doubt_reached(&graph, suspect->symbol);
  EACH(unit, &doubts->units) notes_free(&unit->notes);
  free(graph.nodes.items);
  free(graph.reached.items);
  map_free(&graph.by_symbol);
  free(doubts->units.items);
  free(doubts->graph_kernels.items);
  free(doubts->suspects.items);
  map_free(&doubts->suspect_index);
  free(doubts->unfinished.items);
  map_free(&doubts->failure_masks);
}
