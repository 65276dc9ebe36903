#include "limits_of.h"
extern "C" int sides;
int sides = TWICE(MOST_SIDES) + 1;
