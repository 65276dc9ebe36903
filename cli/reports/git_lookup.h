/* Asks git what the tree held when a run was made, since the checkout may have moved on. */
#pragma once

#include "analysis/diff/diff.h"

tree_lookup git_lookup;
