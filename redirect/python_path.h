/* Keeps cucov's package within reach of a Python whose PYTHONPATH was replaced after `cucov run` set it, as
 * by `PYTHONPATH=src pytest` in a script. */
#pragma once

/* Holds the folder that `cucov run` puts first on PYTHONPATH. */
#define PYTHON_FOLDER_VARIABLE "CUCOV_PYTHON"

void python_path_restore(char **arguments, char **environment);
