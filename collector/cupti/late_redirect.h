/* Redirects functions of libraries that are loaded already, for a process without LD_AUDIT. It cannot reach a
 * pointer that dlsym gave before. Call these without the lock. */
#pragma once

#include "redirect/redirect.h"

/* Whether LD_AUDIT sees to it. The next two then do nothing. */
bool late_redirect_is_needless(void);

/* The copies of CUPTI that are loaded now. */
void late_redirect_cupti(void);

/* Also those that come later, as soon as the program looks anything up. */
void late_redirect_future_cupti(void);

/* Also under LD_AUDIT: dladdr takes the stubs for their originals, since tools find CUPTI's file so. */
void late_redirect_dladdr(const struct redirection *pool);

/* Only the library that holds `neighbour` calls the replacement. */
void late_redirect_import(any_function neighbour, const char *name, any_function replacement);

/* Keeps a library that we loaded from answering to its name, so that the program still gets its own. */
void late_hide_library(void *handle);

void late_redirect_after_fork(void);
