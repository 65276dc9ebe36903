/* One pass finds each name, like --token or "password", and hides the value that follows it. Where it is in
 * doubt about a value's end, it hides more. */
#include "common/secrets/secrets.h"

#include <string.h>

#include "common/secrets/secret_names.h"

struct secret_scan {
  struct span text;
  const char *copied; /* all before this is in `out` */
  const char *word;   /* the start of the argument that is being read */
  bool is_script;     /* that argument is one for a shell to split */
  bool has_hidden;
  struct buffer *out;
};

/* NUL outside the text, as between its words. */
static char char_at(const struct secret_scan *scan, const char *at, ptrdiff_t offset) {
  return offset < scan->text.bytes - at || offset >= span_end(scan->text) - at ? '\0' : at[offset];
}

static bool is_in(char c, const char *set) {
  return c && strchr(set, c);
}

#define SPACES " \t\r\n"
#define QUOTES "\"'"

static bool is_name_char(char c) {
  return is_letter(c) || is_digit(c) || is_in(c, "_-.");
}

static const char *skip(const struct secret_scan *scan, const char *at, const char *set) {
  while (is_in(char_at(scan, at, 0), set)) at++;
  return at;
}

/* Stops at the end of the argument too. */
static const char *find(const struct secret_scan *scan, const char *at, const char *set) {
  while (char_at(scan, at, 0) && !is_in(*at, set)) at++;
  return at;
}

static struct span name_at(const struct secret_scan *scan, const char *at) {
  struct span name = {at, 0};
  while (is_name_char(char_at(scan, span_end(name), 0))) name.size++;
  return name;
}

static bool starts_with(const struct secret_scan *scan, const char *at, const char *text) {
  return (size_t)(span_end(scan->text) - at) >= strlen(text) && !memcmp(at, text, strlen(text));
}

static void copy_up_to(struct secret_scan *scan, const char *end) {
  for (; scan->copied < end; scan->copied++) buffer_add(scan->out, *scan->copied ? scan->copied : " ", 1);
}

/* Returns where to read on. */
static const char *hide(struct secret_scan *scan, struct span secret) {
  copy_up_to(scan, secret.bytes);
  buffer_add_text(scan->out, "***");
  scan->has_hidden = true;
  return scan->copied = span_end(secret);
}

/* ---- Where a value ends ---- */

static size_t backslashes_before(const struct secret_scan *scan, const char *at) {
  ptrdiff_t count = 0;
  while (char_at(scan, at, -count - 1) == '\\') count++;
  return (size_t)count;
}

/* The quote that matches the one at `open`. In JSON within a string both are \", and \\\" is part of the
 * text. */
static const char *closing_quote(const struct secret_scan *scan, const char *open) {
  size_t depth = backslashes_before(scan, open);
  const char *at = open + 1;
  for (; char_at(scan, at, 0); at++)
    if (*at == *open && (*at == '\'' || backslashes_before(scan, at) % (2 * depth + 2) == depth)) break;
  return at;
}

/* Past the backslash and what it escapes, the quoted text or the one character at `at`. */
static const char *step(const struct secret_scan *scan, const char *at) {
  if (is_in(*at, QUOTES))
    at = closing_quote(scan, at);
  else if (*at == '\\')
    at++;
  return char_at(scan, at, 0) ? at + 1 : at;
}

static const char *end_of_brackets(const struct secret_scan *scan, const char *at) {
  size_t depth = 0;
  do {
    depth += is_in(*at, "[{") - is_in(*at, "]}");
    at = step(scan, at);
  } while (depth && char_at(scan, at, 0));
  return at;
}

/* Up to a space that is not quoted. */
static const char *end_of_shell_word(const struct secret_scan *scan, const char *at) {
  while (char_at(scan, at, 0) && !is_in(*at, SPACES)) at = step(scan, at);
  return at;
}

/* Up to the next setting of a list like a=1,b=2. */
static const char *end_of_setting(const struct secret_scan *scan, const char *at, char separator) {
  for (; char_at(scan, at, 0) && !(scan->is_script && is_in(*at, SPACES)); at = step(scan, at))
    if (*at == separator && char_at(scan, span_end(name_at(scan, at + 1)), 0) == '=') break;
  return at;
}

/* A value in JSON, or in a list of Python's. Its quotes stay. */
static struct span data_at(const struct secret_scan *scan, const char *at) {
  const char *quote = skip(scan, at, "\\");
  if (is_in(char_at(scan, quote, 0), QUOTES)) {
    const char *end = closing_quote(scan, quote);
    return span_between(quote + 1,
                        char_at(scan, end, 0) && end - quote > quote - at ? end - (quote - at) : end);
  }
  return span_between(at,
                      is_in(char_at(scan, at, 0), "[{") ? end_of_brackets(scan, at) : find(scan, at, ",]}"));
}

/* As in --token=X and --env=TOKEN=X, where the secret is all the rest, spaces too. */
static bool fills_argument(const struct secret_scan *scan, struct span name) {
  const char *first = skip(scan, scan->word, "+/");
  const char *sign = span_end(name_at(scan, first));
  return !scan->is_script && (name.bytes == first || (sign + 1 == name.bytes && is_in(*sign, "=:")));
}

/* The value that starts at `at`, when what stands before the name says how far it goes. */
static struct span value_at(const struct secret_scan *scan, struct span name, const char *at,
                            bool is_header) {
  char before = char_at(scan, name.bytes, -1);
  const char *quote = is_in(before, QUOTES) ? closing_quote(scan, name.bytes - 1) : at;
  if (quote > at) return span_between(at, quote);
  if (fills_argument(scan, name) || is_header) return span_between(at, find(scan, at, ""));
  if (is_in(before, "?&")) return span_between(at, find(scan, at, "&" SPACES));
  return span_between(at,
                      is_in(before, ",;") ? end_of_setting(scan, at, before) : end_of_shell_word(scan, at));
}

/* ---- Which value a name has ---- */

static const struct span no_value = {0};

/* Tokens can start with a dash too, but seldom look like this. */
static bool is_option(const struct secret_scan *scan, const char *at) {
  struct span name = name_at(scan, at);
  if (char_at(scan, at, 0) != '-' ||
      !(char_at(scan, span_end(name), 0) == '\0' || is_in(*span_end(name), "=" SPACES)))
    return false;
  const char *end = skip(scan, at, "abcdefghijklmnopqrstuvwxyz_-");
  return name.size <= 2 || (char_at(scan, at, 1) == '-' && end == span_end(name)) ||
         (end == span_end(name) && secrecy_of(name) == SECRET);
}

static struct span next_word(const struct secret_scan *scan, const char *at) {
  if (at == span_end(scan->text)) return no_value;
  if (!*at) return span_between(at + 1, find(scan, at + 1, ""));
  if (!is_in(*at, SPACES)) return no_value;
  at = skip(scan, at, SPACES);
  while (starts_with(scan, at, "\\\n")) at = skip(scan, at + 2, SPACES);
  return span_between(at, end_of_shell_word(scan, at));
}

/* --token X, or "--token", "X" */
static struct span value_of_option(const struct secret_scan *scan, struct span name, const char *after) {
  if (is_switch(name)) return no_value;
  struct span value = next_word(scan, span_end(name));
  const char *next = skip(scan, after, "," SPACES);
  if (after > span_end(name) && next > after) value = data_at(scan, next);
  return value.bytes && is_option(scan, value.bytes) ? no_value : value;
}

/* A colon also parts the names in a list of tests, like Auth.Token:Sort.Small, and those of a scope. */
static bool is_header(const struct secret_scan *scan, struct span name) {
  char next = char_at(scan, span_end(name), 1);
  if (char_at(scan, span_end(name), 0) != ':' || next == ':' || starts_with(scan, span_end(name), "://"))
    return false;
  return !next || is_in(next, SPACES) ||
         (!memchr(name.bytes, '.', name.size) && !is_in(char_at(scan, name.bytes, -1), ":/@"));
}

static struct span value_of(const struct secret_scan *scan, struct span name) {
  const char *quote = skip(scan, span_end(name), "\\");
  const char *after = is_in(char_at(scan, quote, 0), QUOTES) ? quote + 1 : span_end(name);
  const char *sign = skip(scan, after, " ");
  if (after > span_end(name) && is_in(char_at(scan, sign, 0), ":="))
    return data_at(scan, skip(scan, sign + 1, SPACES));
  if (char_at(scan, sign, 0) == '=' && (sign == span_end(name) || *name.bytes != '-'))
    return value_at(scan, name, sign == span_end(name) ? sign + 1 : skip(scan, sign + 1, " "), false);
  if (is_header(scan, name)) {
    if (!char_at(scan, span_end(name), 1)) return next_word(scan, span_end(name) + 1);
    return value_at(scan, name, skip(scan, span_end(name) + 1, " "), true);
  }
  if (*name.bytes == '-') return value_of_option(scan, name, after);
  if (char_at(scan, name.bytes, -1) == '<' && char_at(scan, span_end(name), 0) == '>')
    return span_between(span_end(name) + 1, find(scan, span_end(name), "<"));
  bool is_argument = !scan->is_script && name.bytes == scan->word && !char_at(scan, span_end(name), 0);
  bool takes_word = is_one_of(name, is_argument ? "bearer password api_key aws_secret_access_key" : "bearer");
  return takes_word ? next_word(scan, span_end(name)) : no_value;
}

static bool is_secret(const struct secret_scan *scan, enum secrecy secrecy, struct span value) {
  enum { MOST_DIGITS = 5 };
  if (secrecy == SECRET_IF_COLON) return memchr(value.bytes, ':', value.size);
  return secrecy == SECRET || !value.size || value.size > MOST_DIGITS ||
         skip(scan, value.bytes, "0123456789") < span_end(value);
}

static struct span secret_after(const struct secret_scan *scan, struct span name) {
  enum secrecy secrecy = secrecy_of(name);
  struct span value = secrecy ? value_of(scan, name) : no_value;
  if (!value.bytes || !is_secret(scan, secrecy, value)) return no_value;
  struct span more = is_one_of(value, "bearer basic") ? next_word(scan, span_end(value)) : no_value;
  if (more.bytes && !is_option(scan, more.bytes)) value = span_between(value.bytes, span_end(more));
  return value;
}

/* ---- Secrets that have no name ---- */

static struct span up_to_last_at_sign(const char *start, const char *end) {
  const char *sign = memrchr(start, '@', (size_t)(end - start));
  return sign ? span_between(start, sign) : no_value;
}

/* A long list of colons would otherwise take quadratic time. */
static struct span up_to_near_at_sign(const struct secret_scan *scan, const char *start, const char *stops) {
  enum { FARTHEST = 512 };
  struct secret_scan near = *scan;
  if (span_end(near.text) - start > FARTHEST) near.text = span_between(near.text.bytes, start + FARTHEST);
  return up_to_last_at_sign(start, find(&near, start, stops));
}

/* `at` follows "://". A colon that starts no port starts a password, in which a slash or a space may be left
 * unescaped.
 */
static struct span user_of_url(const struct secret_scan *scan, const char *at) {
  const char *end = find(scan, at, "/?#\"" SPACES), *colon = find(scan, at, ":@[/?#\"" SPACES);
  bool has_password =
      char_at(scan, colon, 0) == ':' && (colon + 1 == end || skip(scan, colon + 1, "0123456789") < end);
  struct span user = up_to_last_at_sign(at, end);
  return user.bytes || !has_password ? user
                                     : up_to_near_at_sign(scan, at, scan->is_script ? "\"" SPACES : "\"");
}

/* user:password@host, but not image:tag@sha256:... */
static struct span password_after_user(const struct secret_scan *scan, struct span name) {
  if (char_at(scan, span_end(name), 0) != ':' || is_in(char_at(scan, name.bytes, -1), ":/")) return no_value;
  struct span password = up_to_near_at_sign(scan, span_end(name) + 1, "/\"" SPACES);
  return password.bytes && starts_with(scan, span_end(password), "@sha") ? no_value : password;
}

/* curl's -uNAME:PASSWORD, but not -unroll:4 or -url=https://host. */
static struct span user_joined_to_option(const struct secret_scan *scan, struct span name) {
  enum { LONGEST_USER = 256 };
  char before = char_at(scan, name.bytes, -1);
  if (name.size < 3 || *name.bytes != '-' || !is_in(name.bytes[1], "uU") ||
      (before && !is_in(before, SPACES QUOTES)))
    return no_value;
  const char *colon = name.bytes;
  while (colon - name.bytes < LONGEST_USER && char_at(scan, colon, 0) && !is_in(*colon, ":=" SPACES)) colon++;
  if (char_at(scan, colon, 0) != ':' || is_in(char_at(scan, colon, 1), ":") ||
      starts_with(scan, colon, "://"))
    return no_value;
  struct span password = value_at(scan, name, colon + 1, false);
  return password.size && is_secret(scan, SECRET_UNLESS_NUMBER, password) ? password : no_value;
}

static struct span secret_at(const struct secret_scan *scan, struct span name) {
  if (is_known_token(name)) return name;
  if (starts_with(scan, name.bytes, "-----BEGIN "))
    return span_between(name.bytes, find(scan, span_end(name), ""));
  if (starts_with(scan, span_end(name), "://")) return user_of_url(scan, span_end(name) + strlen("://"));
  struct span secret = secret_after(scan, name);
  if (!secret.bytes) secret = user_joined_to_option(scan, name);
  return secret.bytes ? secret : password_after_user(scan, name);
}

/* As in sh -c, bash -lc and python -c. */
static bool asks_for_script(struct span word) {
  return word.size >= 2 && word.size <= 4 && word.bytes[0] == '-' && span_end(word)[-1] == 'c';
}

static bool hide_all(struct secret_scan scan) {
  for (const char *at = scan.word = scan.copied = scan.text.bytes; at < span_end(scan.text);) {
    struct span name = name_at(&scan, at), secret = name.size ? secret_at(&scan, name) : no_value;
    if (!*at) {
      scan.is_script = asks_for_script(span_between(scan.word, at));
      scan.word = at + 1;
    }
    at = secret.bytes ? hide(&scan, secret) : name.size ? span_end(name) : at + 1;
  }
  copy_up_to(&scan, span_end(scan.text));
  return scan.has_hidden;
}

bool secrets_hide_in_words(const char *words, size_t size, struct buffer *out) {
  buffer_add_text(out, "");
  return hide_all((struct secret_scan){.text = {words, size}, .out = out});
}

static bool hide_in_text(const char *text, struct buffer *out) {
  buffer_add_text(out, "");
  return hide_all((struct secret_scan){.text = {text, strlen(text)}, .is_script = true, .out = out});
}

char *secrets_hide(const char *text) {
  struct buffer out = {0};
  hide_in_text(text, &out);
  if (out.failed) buffer_free(&out);
  return out.data;
}

bool secrets_are_in(const char *text) {
  struct buffer out = {0};
  bool found = hide_in_text(text, &out);
  buffer_free(&out);
  return found;
}
