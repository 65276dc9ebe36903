/* Any JSON gives an error, or a list of sites whose notes can be read again. */
#include "common/scoped.h"
#include "instrument/foreign/site_json.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  json_auto_t *document = json_loadb((const char *)data, size, 0, NULL);
  for (size_t i = 0; i < json_array_size(json_object_get(document, "files")); i++)
    if (json_is_string(json_array_get(json_object_get(document, "files"), i)))
      return 0; /* it would be read */
  SCOPED(site_json_free) struct site_list list = {0};
  struct error error;
  if (!document || !site_json_read(document, &list, &error) || list.notes.probe_count > 4096) return 0;
  SCOPED(buffer_free) struct buffer bytes = {0};
  struct notes_blob blob;
  struct notes notes;
  uint64_t id = 0;
  size_t offset = 0;
  build_notes(&list, NULL, &bytes, &id);
  REQUIRE(notes_find(bytes.data, bytes.size, &offset, &blob) && notes_decode(&blob, &notes, &error));
  REQUIRE(notes.site_count == list.sites.count);
  notes_free(&notes);
  return 0;
}
