#include "words.h"
const int weights[3] = {11, 12, 13};
