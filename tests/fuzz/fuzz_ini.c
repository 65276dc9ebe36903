/* Any .cucov.ini gives settings or an error that names it. */
#include "common/settings/ini.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct settings_file file = {.path = must_strdup("/nowhere/.cucov.ini")};
  struct error error;
  if (!settings_file_parse(&file, (struct span){(const char *)data, size}, &error))
    REQUIRE(!strncmp(error.message, file.path, strlen(file.path)));
  EACH(setting, &file.settings) {
    REQUIRE(setting->key && setting->line && setting->line <= size);
    REQUIRE(!strpbrk(setting->value, "\r\n"));
  }
  settings_file_free(&file);
  return 0;
}
