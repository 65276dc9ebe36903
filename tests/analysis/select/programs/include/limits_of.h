#pragma once
// No code, and shared by two programs.
#define MOST_SIDES 6
#define TWICE(x) (2 * (x))
constexpr int unit_length = 10;
enum corner { ROUND = 3, SHARP };
typedef short length;
