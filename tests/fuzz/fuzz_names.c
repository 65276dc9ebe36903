/* Any name has a short one, which ends in its tag if it differs. */
#include <string.h>

#include "common/binary/short_name.h"
#include "common/scoped.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  SCOPED_FREE char *name = copy_as_text(data, size);
  struct short_name shown = short_name(name);
  REQUIRE(!strcmp(shown.text, name) || strlen(strrchr(shown.text, '#')) == strlen("#1a2b3c4d5e"));
  return 0;
}
