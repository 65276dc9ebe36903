/* One pass finds each name, like --token or "password", and hides the value that follows it. Where it is in
 * doubt about a value's end, it hides more. */
#include "common/secrets.h"

#include <string.h>

#include "common/secret_names.h"

struct secret_scan {
  struct piece text;
  const char *copied; /* all before this is in `out` */
  const char *word;   /* the start of the argument that is being read */
  bool is_script;     /* that argument is one for a shell to split */
  bool has_hidden;
  struct buffer *out;
};

/* NUL outside the text, as between its words. */
static char char_at(const struct secret_scan *scan, const char *at, ptrdiff_t offset) {
  return offset < scan->text.start - at || offset >= scan->text.end - at ? '\0' : at[offset];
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

static struct piece name_at(const struct secret_scan *scan, const char *at) {
  struct piece name = {at, at};
  while (is_name_char(char_at(scan, name.end, 0))) name.end++;
  return name;
}

static bool starts_with(const struct secret_scan *scan, const char *at, const char *text) {
  return (size_t)(scan->text.end - at) >= strlen(text) && !memcmp(at, text, strlen(text));
}

static void copy_up_to(struct secret_scan *scan, const char *end) {
  for (; scan->copied < end; scan->copied++) buffer_add(scan->out, *scan->copied ? scan->copied : " ", 1);
}

/* Returns where to read on. */
static const char *hide(struct secret_scan *scan, struct piece secret) {
  copy_up_to(scan, secret.start);
  buffer_add_text(scan->out, "***");
  scan->has_hidden = true;
  return scan->copied = secret.end;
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
    if (*at == separator && char_at(scan, name_at(scan, at + 1).end, 0) == '=') break;
  return at;
}

/* A value in JSON, or in a list of Python's. Its quotes stay. */
static struct piece data_at(const struct secret_scan *scan, const char *at) {
  const char *quote = skip(scan, at, "\\");
  if (is_in(char_at(scan, quote, 0), QUOTES)) {
    const char *end = closing_quote(scan, quote);
    return (struct piece){quote + 1, char_at(scan, end, 0) ? end - (quote - at) : end};
  }
  return (struct piece){
      at, is_in(char_at(scan, at, 0), "[{") ? end_of_brackets(scan, at) : find(scan, at, ",]}")};
}

/* As in --token=X and --env=TOKEN=X, where the secret is all the rest, spaces too. */
static bool fills_argument(const struct secret_scan *scan, struct piece name) {
  const char *first = skip(scan, scan->word, "+/");
  const char *sign = name_at(scan, first).end;
  return !scan->is_script && (name.start == first || (sign + 1 == name.start && is_in(*sign, "=:")));
}

/* The value that starts at `at`, when what stands before the name says how far it goes. */
static struct piece value_at(const struct secret_scan *scan, struct piece name, const char *at,
                             bool is_header) {
  char before = char_at(scan, name.start, -1);
  const char *quote = is_in(before, QUOTES) ? closing_quote(scan, name.start - 1) : at;
  if (quote > at) return (struct piece){at, quote};
  if (fills_argument(scan, name) || is_header) return (struct piece){at, find(scan, at, "")};
  if (is_in(before, "?&")) return (struct piece){at, find(scan, at, "&" SPACES)};
  return (struct piece){at,
                        is_in(before, ",;") ? end_of_setting(scan, at, before) : end_of_shell_word(scan, at)};
}

/* ---- Which value a name has ---- */

static const struct piece no_value = {0};

/* Tokens can start with a dash too, but seldom look like this. */
static bool is_option(const struct secret_scan *scan, const char *at) {
  struct piece name = name_at(scan, at);
  if (char_at(scan, at, 0) != '-' || !(char_at(scan, name.end, 0) == '\0' || is_in(*name.end, "=" SPACES)))
    return false;
  const char *end = skip(scan, at, "abcdefghijklmnopqrstuvwxyz_-");
  return name.end - at <= 2 || (char_at(scan, at, 1) == '-' && end == name.end) ||
         (end == name.end && secrecy_of(name) == SECRET);
}

static struct piece next_word(const struct secret_scan *scan, const char *at) {
  if (at == scan->text.end) return no_value;
  if (!*at) return (struct piece){at + 1, find(scan, at + 1, "")};
  if (!is_in(*at, SPACES)) return no_value;
  at = skip(scan, at, SPACES);
  while (starts_with(scan, at, "\\\n")) at = skip(scan, at + 2, SPACES);
  return (struct piece){at, end_of_shell_word(scan, at)};
}

/* --token X, or "--token", "X" */
static struct piece value_of_option(const struct secret_scan *scan, struct piece name, const char *after) {
  if (is_switch(name)) return no_value;
  struct piece value = next_word(scan, name.end);
  const char *next = skip(scan, after, "," SPACES);
  if (after > name.end && next > after) value = data_at(scan, next);
  return value.start && is_option(scan, value.start) ? no_value : value;
}

/* A colon also parts the names in a list of tests, like Auth.Token:Sort.Small, and those of a scope. */
static bool is_header(const struct secret_scan *scan, struct piece name) {
  char next = char_at(scan, name.end, 1);
  if (char_at(scan, name.end, 0) != ':' || next == ':' || starts_with(scan, name.end, "://")) return false;
  return !next || is_in(next, SPACES) ||
         (!memchr(name.start, '.', (size_t)(name.end - name.start)) &&
          !is_in(char_at(scan, name.start, -1), ":/@"));
}

static struct piece value_of(const struct secret_scan *scan, struct piece name) {
  const char *quote = skip(scan, name.end, "\\");
  const char *after = is_in(char_at(scan, quote, 0), QUOTES) ? quote + 1 : name.end;
  const char *sign = skip(scan, after, " ");
  if (after > name.end && is_in(char_at(scan, sign, 0), ":="))
    return data_at(scan, skip(scan, sign + 1, SPACES));
  if (char_at(scan, sign, 0) == '=' && (sign == name.end || *name.start != '-'))
    return value_at(scan, name, sign == name.end ? sign + 1 : skip(scan, sign + 1, " "), false);
  if (is_header(scan, name)) {
    if (!char_at(scan, name.end, 1)) return next_word(scan, name.end + 1);
    return value_at(scan, name, skip(scan, name.end + 1, " "), true);
  }
  if (*name.start == '-') return value_of_option(scan, name, after);
  if (char_at(scan, name.start, -1) == '<' && char_at(scan, name.end, 0) == '>')
    return (struct piece){name.end + 1, find(scan, name.end, "<")};
  bool is_argument = !scan->is_script && name.start == scan->word && !char_at(scan, name.end, 0);
  bool takes_word = is_one_of(name, is_argument ? "bearer password api_key aws_secret_access_key" : "bearer");
  return takes_word ? next_word(scan, name.end) : no_value;
}

static bool is_secret(const struct secret_scan *scan, enum secrecy secrecy, struct piece value) {
  enum { MOST_DIGITS = 5 };
  size_t size = (size_t)(value.end - value.start);
  if (secrecy == SECRET_IF_COLON) return memchr(value.start, ':', size);
  return secrecy == SECRET || !size || size > MOST_DIGITS ||
         skip(scan, value.start, "0123456789") < value.end;
}

static struct piece secret_after(const struct secret_scan *scan, struct piece name) {
  enum secrecy secrecy = secrecy_of(name);
  struct piece value = secrecy ? value_of(scan, name) : no_value;
  if (!value.start || !is_secret(scan, secrecy, value)) return no_value;
  struct piece more = is_one_of(value, "bearer basic") ? next_word(scan, value.end) : no_value;
  if (more.start && !is_option(scan, more.start)) value.end = more.end;
  return value;
}

/* ---- Secrets that have no name ---- */

static struct piece up_to_last_at_sign(const char *start, const char *end) {
  const char *sign = memrchr(start, '@', (size_t)(end - start));
  return sign ? (struct piece){start, sign} : no_value;
}

/* A long list of colons would otherwise take quadratic time. */
static struct piece up_to_near_at_sign(const struct secret_scan *scan, const char *start, const char *stops) {
  enum { FARTHEST = 512 };
  struct secret_scan near = *scan;
  if (near.text.end - start > FARTHEST) near.text.end = start + FARTHEST;
  return up_to_last_at_sign(start, find(&near, start, stops));
}

/* `at` follows "://". A colon that starts no port starts a password, in which a slash or a space may be left
 * unescaped.
 */
static struct piece user_of_url(const struct secret_scan *scan, const char *at) {
  const char *end = find(scan, at, "/?#\"" SPACES), *colon = find(scan, at, ":@[/?#\"" SPACES);
  bool has_password =
      char_at(scan, colon, 0) == ':' && (colon + 1 == end || skip(scan, colon + 1, "0123456789") < end);
  struct piece user = up_to_last_at_sign(at, end);
  return user.start || !has_password ? user
                                     : up_to_near_at_sign(scan, at, scan->is_script ? "\"" SPACES : "\"");
}

/* user:password@host, but not image:tag@sha256:... */
static struct piece password_after_user(const struct secret_scan *scan, struct piece name) {
  if (char_at(scan, name.end, 0) != ':' || is_in(char_at(scan, name.start, -1), ":/")) return no_value;
  struct piece password = up_to_near_at_sign(scan, name.end + 1, "/\"" SPACES);
  return password.start && starts_with(scan, password.end, "@sha") ? no_value : password;
}

static struct piece secret_at(const struct secret_scan *scan, struct piece name) {
  if (is_known_token(name)) return name;
  if (starts_with(scan, name.start, "-----BEGIN "))
    return (struct piece){name.start, find(scan, name.end, "")};
  if (starts_with(scan, name.end, "://")) return user_of_url(scan, name.end + strlen("://"));
  struct piece secret = secret_after(scan, name);
  return secret.start ? secret : password_after_user(scan, name);
}

/* As in sh -c, bash -lc and python -c. */
static bool asks_for_script(struct piece word) {
  return word.end - word.start >= 2 && word.end - word.start <= 4 && word.start[0] == '-' &&
         word.end[-1] == 'c';
}

static bool hide_all(struct secret_scan scan) {
  for (const char *at = scan.word = scan.copied = scan.text.start; at < scan.text.end;) {
    struct piece name = name_at(&scan, at), secret = name.end > at ? secret_at(&scan, name) : no_value;
    if (!*at) {
      scan.is_script = asks_for_script((struct piece){scan.word, at});
      scan.word = at + 1;
    }
    at = secret.start ? hide(&scan, secret) : name.end > at ? name.end : at + 1;
  }
  copy_up_to(&scan, scan.text.end);
  return scan.has_hidden;
}

bool secrets_hide_in_words(const char *words, size_t size, struct buffer *out) {
  buffer_add_text(out, "");
  return hide_all((struct secret_scan){.text = {words, words + size}, .out = out});
}

static bool hide_in_text(const char *text, struct buffer *out) {
  buffer_add_text(out, "");
  return hide_all((struct secret_scan){.text = {text, text + strlen(text)}, .is_script = true, .out = out});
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
