#include "shapes.h"
int main() {
  return rim(box{}) != 16;
}
