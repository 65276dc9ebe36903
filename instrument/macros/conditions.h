/* The value of an #if. */
#pragma once

#include "instrument/macros/pp_tokens.h"

/* What stands for a value that only the compiler knows, like that of __has_include(...). */
struct guess {
  bool value, was_used;
};

/* Its macros and `defined` are replaced already. */
bool condition_holds(const pp_list *tokens, struct guess *guess);
