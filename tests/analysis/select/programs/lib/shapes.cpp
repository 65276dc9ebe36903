#include "shapes.h"
static int margin = 7;
int area(box shape, int scale) {
  return shape.side * shape.side * scale + margin;
}
