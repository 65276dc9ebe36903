#include "store/write/launches.h"

#include "common/hash.h"
#include "store/db/intern.h"
#include "store/write/processes.h"

enum { MOST_REMEMBERED = 1 << 16 };

struct open_group {
  int64_t id, vector, launches;
};

int64_t launch_shape_add(struct database *database, int64_t run, int64_t process,
                         const struct launch_shape *shape) {
  return sql_insert(database, "shape_add", run, process, shape->test, shape->kernel, shape->gpu,
                    shape->finished, shape->grid[0], shape->grid[1], shape->grid[2], shape->block[0],
                    shape->block[1], shape->block[2], shape->device, shape->stream);
}

static int64_t shape_id(struct launch_writer *writer, const struct launch_shape *shape) {
  uint64_t key = hash_bytes(shape, sizeof *shape);
  int64_t id = map_get(&writer->shapes, key);
  if (id) return id;
  if (writer->shapes.count >= MOST_REMEMBERED) map_free(&writer->shapes);
  id = launch_shape_add(writer->rollups->database, writer->rollups->run, writer->process, shape);
  sql_need(writer->rollups->database, map_set(&writer->shapes, key, id));
  return id;
}

static void close_groups(struct launch_writer *writer) {
  EACH(group, &writer->groups)
    launch_group_count(writer->rollups->database, group->id, writer->process, group->launches);
  writer->groups.count = 0;
  map_free(&writer->group_index);
}

/* Only a group's first launch has bits to credit. NULL after a failure. */
static struct open_group *group_of(struct launch_writer *writer, const struct launch_shape *shape,
                                   bit_set *words) {
  struct rollups *rollups = writer->rollups;
  struct group_key group = {shape->test, shape->kernel, shape->gpu, 0};
  uint64_t key =
      hash_more(hash_bytes(&group, sizeof group), words->items, words->count * sizeof *words->items);
  int64_t place = map_get(&writer->group_index, key);
  if (!place) {
    if (writer->group_index.count >= MOST_REMEMBERED) close_groups(writer);
    group.vector = rollups_vector_id(rollups, words);
    rollups_add_bits(rollups, group.test, words);
    int64_t id = launch_group_id(rollups->database, rollups->run, &group);
    SQL_LIST_ADD(rollups->database, &writer->groups, (struct open_group){id, group.vector, 0});
    place = (int64_t)writer->groups.count;
    sql_need(rollups->database, map_set(&writer->group_index, key, place));
  }
  return rollups->database->failed ? NULL : &writer->groups.items[place - 1];
}

void launch_writer_add(struct launch_writer *writer, const struct launch_row *launch, bit_set *words) {
  struct database *database = writer->rollups->database;
  if (!writer->count) sql_script(database, "staging_begin");
  struct open_group *group = group_of(writer, &launch->shape, words);
  if (!group) return;
  int64_t example_of = group->launches++ ? 0 : group->id;
  sql_do(database, "staging_add", launch->order, writer->count++, shape_id(writer, &launch->shape),
         group->vector, launch->start_ns, launch->duration_ns, example_of);
}

/* The temporary table does the sorting, and spills to disk when it grows. */
static void number_launches(struct launch_writer *writer) {
  struct database *database = writer->rollups->database;
  int64_t first = sql_number(database, "launch_next_id");
  sql_do(database, "staging_move");
  int64_t id = first;
  for (sqlite3_stmt *row = sql_rows(database, "staging_examples"); sql_next(database, row); id++)
    if (sql_integer(row, 0)) sql_do(database, "group_set_example", sql_integer(row, 0), id);
  sql_do(database, "process_set_launches", writer->process, first, id - 1);
  sql_execute(database, "DELETE FROM staging");
}

void launch_writer_end(struct launch_writer *writer) {
  close_groups(writer);
  free(writer->groups.items);
  map_free(&writer->shapes);
  if (writer->count) number_launches(writer);
}
