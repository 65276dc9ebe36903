/* Shows the store's progress and warnings on standard error. */
#pragma once

#include "store/db/observer.h"

extern const struct observer terminal_observer;
