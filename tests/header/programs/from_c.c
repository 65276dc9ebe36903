#include "show.h"

void show_from_c(const char *label) {
  show(label, CUCOV_DEVICE);
}
