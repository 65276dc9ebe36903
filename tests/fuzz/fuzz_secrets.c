/* Any command line can be read, and no secret in one shows, or changes what is stored. */
#include "common/secrets/secrets.h"
#include "tests/fuzz/fuzz.h"

static struct buffer hidden(const char *words, size_t size) {
  struct buffer out = {0};
  bool has_hidden = secrets_hide_in_words(words, size, &out);
  REQUIRE(strlen(out.data) == out.size);
  REQUIRE(has_hidden ? strstr(out.data, "***") != NULL : out.size == size);
  for (size_t i = 0; !has_hidden && i < size; i++) REQUIRE(out.data[i] == (words[i] ? words[i] : ' '));
  return out;
}

/* Whatever arguments come before it, and whatever it holds. */
static void check_secret(const char *before, size_t size, const char *start, const char *secret) {
  struct buffer words = {0};
  buffer_add(&words, before, size);
  buffer_add(&words, "\0x\0x\0", 5); /* for an option at the end of `before` to take */
  buffer_printf(&words, "%s%s%c--last", start, secret, '\0');
  struct buffer out = hidden(words.data, words.size);
  char *end = must_printf(" %s*** --last", start);
  REQUIRE(out.size >= strlen(end) && !strcmp(out.data + out.size - strlen(end), end));
  free(end);
  buffer_free(&out);
  buffer_free(&words);
}

static void check_json(const char *secret) {
  struct buffer text = {0};
  buffer_add_text(&text, "{\"password\": \"");
  for (; *secret; secret++) buffer_printf(&text, "%s%c", strchr("\"\\", *secret) ? "\\" : "", *secret);
  buffer_add_text(&text, "\", \"n\": 5}");
  char *out = secrets_hide(text.data);
  REQUIRE(!strcmp(out, "{\"password\": \"***\", \"n\": 5}"));
  free(out);
  buffer_free(&text);
}

static void check_shell(const char *secret) {
  struct buffer text = {0};
  buffer_add_text(&text, "app --token='");
  for (; *secret; secret++) buffer_printf(&text, *secret == '\'' ? "'\\'%c" : "%c", *secret);
  buffer_add_text(&text, "' --n=5");
  char *out = secrets_hide(text.data);
  REQUIRE(!strcmp(out, "app --token=*** --n=5"));
  free(out);
  buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct buffer out = hidden((const char *)data, size);
  buffer_free(&out);
  char *secret = copy_as_text(data, size);
  free(secrets_hide(secret));
  check_secret((const char *)data, size, "--token=", secret);
  check_secret((const char *)data, size, "NAME_SECRET=", secret);
  check_json(secret);
  check_shell(secret);
  free(secret);
  return 0;
}
