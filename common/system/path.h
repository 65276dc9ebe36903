/* Where a path leads. The caller frees each result. */
#pragma once

/* With links and dots resolved, or as it is if nothing is there. */
char *path_real_or_copy(const char *path);

/* The nearest folder above the path that holds `name`, with a slash at its end. NULL if there is none. */
char *path_folder_holding(const char *path, const char *name);
