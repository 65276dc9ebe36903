/* The root that a source has when none is given. */
#pragma once

/* The git work tree around the file, whose path is real; or the one around that, if it is part of it. "" if
 * there is none. The caller frees it. */
char *project_root_of(const char *file);
