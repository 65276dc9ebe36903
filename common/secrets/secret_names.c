#include "common/secrets/secret_names.h"

#include <string.h>

/* These make a secret wherever they stand, also at the end of a longer word, as in PGPASSWORD. */
static const char certain[] =
    "password passwords passwd passphrase passcode secret secrets credential credentials creds authorization "
    "apikey apikeys accesskey secretkey privatekey authkey authtoken accesstoken apitoken sshpass";
/* These do as the last word, unless the one before is `harmless`. So does any word that ends in "token". */
static const char likely[] = "pwd pw pat jwt bearer cookie cookies sessionid dsn otp";
static const char possible[] = "key pass passin passout storepass keypass auth sig signature";
static const char harmless[] =
    "max min num n per first last next start end stop eos bos pad unk sep mask cls special input output "
    "label "
    "text forward backward multi single two second low high";
static const char harmless_for_keys[] =
    "sort cache hash group partition lookup search index map public pub primary foreign data render";
/* After one of these, "token" and "key" are a secret wherever they stand, and so are their plurals. */
static const char issuers[] =
    "api access auth refresh session bearer private oauth client license encryption signing master hf github "
    "gh gitlab";
/* A last word that says that the value is about the secret, and not the secret. */
static const char descriptions[] =
    "file files filename path dir folder env var stdin fd prompt name type kind mode method format length "
    "len "
    "size count bits limit timeout ttl expiry policy helper store url uri endpoint";
/* Last words that add nothing. */
static const char fillers[] = "value val string str base b hex raw plain prod dev test old new";

static bool ends_in_one_of(struct span text, const char *list) {
  return word_list_find(list, text, WORD_ENDS | WORD_IN_ANY_CASE);
}

/* The letters of the next word, as in "api", "Key" and the "API" of "APIKey". Empty after the last. */
static struct span take_word(struct span *name) {
  const char *start = name->bytes;
  while (start < span_end(*name) && !is_letter(*start)) start++;
  const char *end = start;
  while (end < span_end(*name) && is_upper(*end)) end++;
  if (end - start > 1 && end < span_end(*name) && is_lower(*end))
    end--;
  else
    while (end < span_end(*name) && is_lower(*end)) end++;
  *name = span_between(end, span_end(*name));
  return span_between(start, end);
}

enum secrecy secrecy_of(struct span name) {
  struct span last = {name.bytes, 0}, before = last, rest = name;
  bool is_certain = false;
  for (struct span word; word = take_word(&rest), word.size;) {
    if (is_one_of(word, fillers)) continue;
    before = last;
    last = word;
    is_certain |= ends_in_one_of(word, certain) ||
                  (is_one_of(before, issuers) && is_one_of(word, "token tokens key keys")) ||
                  (is_one_of(before, "session") && is_one_of(word, "id"));
  }
  if (is_certain) return is_one_of(last, descriptions) ? NOT_SECRET : SECRET;
  if (is_one_of(before, harmless)) return NOT_SECRET;
  if (ends_in_one_of(last, "token") || is_one_of(last, likely)) return SECRET;
  if (is_one_of(last, possible))
    return is_one_of(before, harmless_for_keys) ? NOT_SECRET : SECRET_UNLESS_NUMBER;
  rest = name;
  if (is_one_of(take_word(&rest), "token") && !is_one_of(last, descriptions)) return SECRET_UNLESS_NUMBER;
  return *name.bytes == '-' && is_one_of(last, "u user login") ? SECRET_IF_COLON : NOT_SECRET;
}

bool is_switch(struct span name) {
  bool is_certain = secrecy_of(name) == SECRET;
  struct span first = take_word(&name);
  return is_one_of(first, "use") ? !is_certain
                                 : is_one_of(first, "no ask without enable disable skip require show");
}

/* Names have words. A token has a long stretch with digits or capitals in it. */
static bool looks_random(struct span text) {
  enum { LEAST_STRETCH = 16 };
  size_t stretch = 0;
  bool is_mixed = false;
  for (const char *at = text.bytes; at < span_end(text); at++) {
    stretch = is_letter(*at) || is_digit(*at) ? stretch + 1 : 0;
    is_mixed = stretch && (is_mixed || !is_lower(*at));
    if (stretch >= LEAST_STRETCH && is_mixed) return true;
  }
  return false;
}

bool is_known_token(struct span text) {
  static const char *const prefixes[] = {"ghp_",   "gho_", "ghs_", "ghu_",     "ghr_",   "github_pat_",
                                         "glpat-", "hf_",  "sk-",  "sk_live_", "nvapi-", "xoxb-",
                                         "xoxp-",  "AKIA", "ASIA", "AIza",     "pypi-",  "eyJ"};
  for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
    size_t length = strlen(prefixes[i]);
    if (text.size > length && !memcmp(text.bytes, prefixes[i], length)) return looks_random(text);
  }
  return false;
}
