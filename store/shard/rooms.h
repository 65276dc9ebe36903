/* A room is a part of a shard's file that its process maps. What is stored there needs no call to outlive the
 * process. Its blocks are allocated beforehand, so a full disk raises no signal. */
#pragma once

#include <stdint.h>

#include "common/list.h"

/* It starts as {0}. */
typedef LIST(struct room) room_list;

/* For a new, empty file. On Btrfs a second write to a block would otherwise need a new one. */
void rooms_prepare_file(int descriptor);

/* Zeroed memory from the newest room, and its place in the file. NULL if too little is left. */
void *rooms_take(room_list *rooms, size_t size, uint64_t *offset);

/* Adds one with at least `size` bytes where the file ends, and moves `*end` past it. Gives errno, and the
 * file is then as it was. */
int rooms_add(room_list *rooms, const char *path, uint64_t *end, size_t size);

/* Lets go of the file. The memory stays valid, since other threads may be about to store in it. */
void rooms_release(room_list *rooms);
