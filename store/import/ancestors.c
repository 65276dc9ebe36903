#include "store/import/ancestors.h"

#include "common/scoped.h"
#include "store/shard/name.h"
#include "store/write/units.h"

static void read_ancestor(struct ancestors *ancestors, const char *uid) {
  struct database *database = ancestors->database;
  SCOPED(buffer_free) struct buffer path = {0};
  char *prefix = sql_need(database, shard_name_prefix(database->path));
  if (prefix) buffer_printf(&path, "%s%s", prefix, uid);
  free(prefix);
  struct shard_facts facts = {0};
  struct batch_reader reader;
  if (shard_reader_open(&reader, buffer_text(&path))) shard_facts_read(&facts, &reader);
  shard_reader_close(&reader);
  if (!LIST_TRY_ADD(&ancestors->shards, facts)) {
    sql_need(database, NULL);
    shard_facts_free(&facts);
    return;
  }
  EACH(fact, &facts.list)
    if (fact->tag == FACT_UNIT)
      sql_need(database, map_set(&ancestors->notes, fact->unit.id, (intptr_t)&fact->unit));
}

int64_t ancestors_unit_id(struct ancestors *ancestors, uint64_t notes_id, struct error *unreadable) {
  int64_t array = sql_number(ancestors->database, "unit_build_find", notes_id);
  if (array) return array;
  EACH(fact, &ancestors->child->list)
    if (!ancestors->are_read && fact->tag == FACT_ANCESTOR && shard_name_is_uid(fact->text))
      read_ancestor(ancestors, fact->text);
  ancestors->are_read = true;
  const struct notes_blob *notes = (const struct notes_blob *)(intptr_t)map_get(&ancestors->notes, notes_id);
  if (notes) return unit_id(ancestors->database, notes, unreadable);
  error_set(unreadable, "the results of a forked child came without its parent's, which say what they mean");
  return 0;
}

void ancestors_free(struct ancestors *ancestors) {
  EACH(facts, &ancestors->shards) shard_facts_free(facts);
  free(ancestors->shards.items);
  map_free(&ancestors->notes);
}
