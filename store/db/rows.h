/* A buffer used as a growing array of one type, where running out of memory is a failure of the database. */
#pragma once

#include "common/buffer.h"
#include "common/list.h"
#include "store/db/sql.h"

#define ROWS(type, buffer) ((type *)(void *)(buffer)->data)
#define ROW_COUNT(type, buffer) ((buffer)->size / sizeof(type))
#define ROW_ADD(database, buffer, type, ...) rows_add(database, buffer, &(type){__VA_ARGS__}, sizeof(type))
#define ROWS_SORT(type, buffer, compare) rows_sort(buffer, sizeof(type), compare)

void rows_add(struct database *database, struct buffer *buffer, const void *row, size_t size);
void rows_sort(struct buffer *buffer, size_t size, int (*compare)(const void *, const void *));
