#include <stdio.h>

#include "config.h"
#include "shapes.h"
int main(int, char **words) {
  if (*words[1] == 'a')
    REPORT("area", area(box{}));
  else
    REPORT("rim", rim(box{}) + faces() * unit_length + sizeof(box) + SHARP);
}
