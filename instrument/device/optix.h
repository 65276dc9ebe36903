/* OptiX compiles PTX itself, and refuses instructions that a flush needs. */
#pragma once

#include "instrument/cxx/lexer.h"
#include "instrument/ptx/parse.h"

/* Whether this PTX, which was made from these tokens, is for OptiX. */
bool is_for_optix(const struct ptx *ptx, const struct tokens *tokens);
