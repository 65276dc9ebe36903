/* Which .cucov.ini applies. */
#pragma once

#include "common/settings/ini.h"

#define SETTINGS_FILE_NAME ".cucov.ini"

/* The folder in which `cucov build` started, which counts as the current one for all its compilers. */
#define START_FOLDER_VARIABLE "CUCOV_BUILD_FOLDER"

/* Reads the nearest file from the current folder upwards. For a `source`, which may be NULL, that lies
 * outside that file's folder, the nearest above the source comes first. With none, `file` stays empty. Free
 * it also after a failure. */
bool settings_file_load(const char *source, struct settings_file *file, struct error *error);
