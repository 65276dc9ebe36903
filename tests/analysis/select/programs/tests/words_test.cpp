#include <stdio.h>

#include "config.h"
#include "words.h"
int main() {
  REPORT("score", score(0));
}
