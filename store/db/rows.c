#include "store/db/rows.h"

#include <stdlib.h>

void rows_add(struct database *database, struct buffer *buffer, const void *row, size_t size) {
  buffer_add(buffer, row, size);
  if (buffer->failed) sql_need(database, NULL);
}

void rows_sort(struct buffer *buffer, size_t size, int (*compare)(const void *, const void *)) {
  if (buffer->size > size) qsort(buffer->data, buffer->size / size, size, compare);
}
