/* Ties a run's files to the file system as it is now, and to the names that users give them. */
#pragma once

#include "common/error.h"
#include "model/coverage.h"

/* Sets each file's `status` and `location`. `root` may be NULL. */
void locate_sources(struct coverage *coverage, const char *root);
void locate_source(struct coverage *coverage, struct covered_file *file, const char *root);

/* A phrase like "has changed since it was built", or NULL if the file is current. */
const char *locate_trouble(const struct covered_file *file);

enum file_presence { FILE_IN_TREE, FILE_NOT_IN_TREE, TREE_NOT_FOUND };

/* Whether the tree in which the run's located sources lie now has a file of this stored path. `*place` is
 * where that would be, or NULL if there is no such tree; the caller frees it. */
enum file_presence locate_in_tree(const struct coverage *coverage, const char *path, char **place);

/* What becomes of `path` in the move that took `from` to `to`; NULL if it lies outside the folder that moved.
 * The caller frees it. */
char *locate_moved_along(const char *path, const char *from, const char *to);

/* The length of the folders that both paths start with, without the last slash. */
size_t locate_shared_folders(const char *a, const char *b);

/* Whether `end` is the path, or the path without some leading folders. */
bool locate_path_ends_with(const char *path, const char *end);

/* The file that a patch means by this name, or NULL. */
const struct covered_file *locate_patched(const struct coverage *coverage, const char *name);

/* Like locate_patched, but the end of a path will do if only one ends so. */
const struct covered_file *locate_named(const struct coverage *coverage, const char *name,
                                        struct error *error);

/* At run time, so that only the database has its text. */
bool locate_is_generated(const struct covered_file *file);
