/* Finding programs, and making sure that PATH leads nvcc to our stages and everyone else where it did. */
#pragma once

#include <stdbool.h>

/* The program that a shell would run, given folders with colons between. The caller frees it. May be NULL. */
char *search_path_find(const char *name, const char *folders);

/* Links the folder's programs into ours, where our stages keep their place. */
void search_path_mirror(const char *folder, bool with_nvcc);

/* nvcc.profile puts the toolkit first on PATH, where its nvcc would hide the one that a script means. */
void search_path_uncover_nvcc(const char *given_path);
