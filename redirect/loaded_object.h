/* A program or shared library, as the loader has mapped it. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct loaded_object {
  uintptr_t base;
  const ElfW(Phdr) * segments;
  size_t segment_count, page_size;
};

struct dynamic_symbols {
  ElfW(Sym) * items;
  size_t count;
  const char *names;
};

/* An entry of the dynamic section, or 0. */
uintptr_t object_value(const struct loaded_object *object, long tag);
void *object_table(const struct loaded_object *object, long tag);

struct dynamic_symbols object_symbols(const struct loaded_object *object);

/* The address of what the object exports under that name, or NULL. */
void *object_find(const struct loaded_object *object, const char *name);

/* The loaded one that holds the address, or NULL. */
const ElfW(Phdr) * object_segment_at(const struct loaded_object *object, uintptr_t address);

/* Whether the symbol is a function whose code is in the object, as a redirected one's is not. */
bool object_defines(const struct loaded_object *object, const ElfW(Sym) * symbol);

/* Writes a word even if it is read-only. Other threads may be using its page. */
bool object_store(const struct loaded_object *object, uintptr_t *place, uintptr_t value);

bool texts_are_equal(const char *one, const char *other);

/* What follows `start` in the text, or NULL if it starts otherwise. */
const char *text_after(const char *text, const char *start);

/* The last part of a path, and whether that starts so. */
const char *file_name(const char *path);
bool file_is_named(const char *path, const char *start);

/* Where dlsym and its kin are: libc, or libdl before glibc 2.34. */
static inline bool file_holds_dlsym(const char *path) {
  return file_is_named(path, "libc.so") || file_is_named(path, "libdl.so");
}
