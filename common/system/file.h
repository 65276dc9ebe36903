/* Whole files, in and out. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "common/buffer.h"
#include "common/error.h"

/* Appends the file's bytes to `contents`, which the caller frees, also after a failure. */
bool file_read(const char *path, struct buffer *contents, struct error *error);
bool file_read_descriptor(int descriptor, struct buffer *contents); /* sets errno */

bool file_write(const char *path, const void *bytes, size_t size, struct error *error);
bool file_write_descriptor(int descriptor, const void *bytes, size_t size); /* sets errno */

/* Not a folder, nor a pipe or a device, which could block a read. Links are followed. */
bool file_is_regular(const char *path);

/* Whether both exist and are one file, however they are spelled. */
bool file_is_same(const char *one, const char *other);

/* When its contents last changed, since 1970. */
int64_t file_changed_ns(const struct stat *status);
