/* Keeps cucov's package within reach of a Python whose PYTHONPATH was replaced or unset after `cucov run` set
 * it, as by `PYTHONPATH=src pytest` in a script. */
#pragma once

/* Holds the folder that `cucov run` puts first on PYTHONPATH. */
#define PYTHON_FOLDER_VARIABLE "CUCOV_PYTHON"

/* The list of variables cannot grow before libc has started, so this one holds a place for PYTHONPATH. */
#define PYTHON_SPARE_VARIABLE "CUCOV_SPARE"

void python_path_restore(char **arguments, char **environment);
