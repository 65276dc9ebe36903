/* Unpacking stays within the bytes, and a failure has a message. */
#include "common/binary/fatbin.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct buffer out = {0};
  struct error error = {""};
  REQUIRE(fatbin_unpack((struct span){(const char *)data, size}, &out, &error) || *error.message);
  touch(out.data, out.size);
  buffer_free(&out);
  return 0;
}
