#include "words.h"
#define VOWEL 1
int score(int letter, int bonus) {
  return weights[letter] + bonus + VOWEL;
}
