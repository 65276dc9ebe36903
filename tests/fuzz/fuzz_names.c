/* Any name has a short one, which ends in its tag if it differs, and that of a template. */
#include <string.h>

#include "common/binary/demangle.h"
#include "common/binary/short_name.h"
#include "common/scoped.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  SCOPED_FREE char *name = copy_as_text(data, size);
  struct short_name shown = short_name(name);
  REQUIRE(!strcmp(shown.text, name) || strlen(strrchr(shown.text, '#')) == strlen("#1a2b3c4d5e"));
  SCOPED_FREE char *template = demangle_template(name, &(bool){false});
  REQUIRE(template && strlen(template) <= 2 * size);
  return 0;
}
