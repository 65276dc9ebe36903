#include "cli/observer.h"

#include "common/error.h"
#include "common/text/terminal.h"

const struct observer terminal_observer = {terminal_progress, complain};
