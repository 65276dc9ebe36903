/* Real preprocessors join the lines. A name such as at7 must get line 7 back, wherever they put it. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/scoped.h"
#include "common/system/file.h"
#include "common/system/subprocess.h"
#include "instrument/macros/joined_lines.h"
#include "tests/unit.h"

static char path[] = "joined_lines_XXXXXX";

/* The definitions take one line each, and their count must be DEFINITION_LINES. */
enum { DEFINITION_LINES = 16 };
static const char DEFINITIONS[] =
    "#define SAME(...) __VA_ARGS__\n"
    "#define TWICE(...) { __VA_ARGS__; } { __VA_ARGS__; }\n"
    "#define DROP(...)\n"
    "#define NAMED(rest...) if (a >> 1) { rest } else b <<= 1;\n"
    "#define QUOTE(...) f(#__VA_ARGS__, __LINE__, __FILE__); __VA_ARGS__;\n"
    "#define JOIN(a, b) a##b\n"
    "#define CAT(a, b) JOIN(a, b)\n"
    "#define LABEL(...) CAT(label, __COUNTER__): __VA_ARGS__;\n"
    "#define PICKED CAT(TW, ICE)\n"
    "#define COMMA(...) g(1, ##__VA_ARGS__);\n"
    "#define OPTION(...) g(2 __VA_OPT__(, ) __VA_ARGS__);\n"
    "#define UNROLL(...) _Pragma(\"unroll\") for (;;) { __VA_ARGS__ }\n"
    "#define SHARED(...) _Pragma(\"omp parallel\") { __VA_ARGS__ }\n"
    "#define itself(...) itself(__VA_ARGS__);\n"
    "#define NESTED(...) SAME(TWICE(__VA_ARGS__))\n"
    "#define NONE\n";

static int make_file(void **state) {
  (void)state;
  return close(mkstemp(path));
}

static int remove_file(void **state) {
  (void)state;
  return unlink(path);
}

static bool preprocess(const char *compiler, const char *flag, struct buffer *text, struct tokens *tokens) {
  const char *command[] = {compiler, "-E", "-w", "-std=gnu++2a", "-x", "c++", flag, path, NULL};
  struct error error;
  return subprocess_output(command, text) && tokens_read(buffer_text(text), text->size, tokens, &error);
}

struct result {
  size_t right, wrong, joined_lines;
};

/* The compiler reads `compiled`, and the correction is told that the source is `believed`. */
static struct result part(const char *compiler, const char *compiled, const char *believed) {
  SCOPED(buffer_free) struct buffer text = {0}, macro_text = {0};
  SCOPED(tokens_free) struct tokens tokens = {0}, with_macros = {0};
  struct error error;
  assert_true(file_write(path, compiled, strlen(compiled), &error));
  assert_true(preprocess(compiler, "-w", &text, &tokens));
  assert_true(preprocess(compiler, "-dD", &macro_text, &with_macros));
  SCOPED_FREE struct span *sources = must_calloc(tokens.files.count, sizeof *sources);
  for (size_t i = 0; i < tokens.files.count; i++)
    sources[i] = (struct span){believed, strcmp(tokens.files.items[i].name, path) ? 0 : strlen(believed)};
  SCOPED(joined_lines_free) struct joined_lines lines = joined_lines_find(&tokens, sources);
  joined_lines_part(&lines, &with_macros, &tokens);
  struct result result = {.joined_lines = lines.list.count};
  EACH(token, &tokens.list) {
    if (strncmp(tokens.text + token->offset, "at", 2) != 0) continue;
    bool is_right = strtoul(tokens.text + token->offset + 2, NULL, 10) == token->written_line;
    result.right += is_right;
    result.wrong += !is_right;
  }
  return result;
}

static bool has_clang(void) {
  SCOPED(buffer_free) struct buffer ignored = {0};
  return subprocess_output((const char *[]){"clang", "--version", NULL}, &ignored);
}

/* Puts the definitions first, and the name of its line for each @. */
static char *with_lines(const char *text, const char *line_end) {
  struct buffer out = {0};
  buffer_add_text(&out, DEFINITIONS);
  for (unsigned line = DEFINITION_LINES + 1; *text; line += *text++ == '\n') {
    if (*text == '@')
      buffer_printf(&out, "at%u", line);
    else if (*text == '\n')
      buffer_add_text(&out, line_end);
    else
      buffer_add(&out, text, 1);
  }
  return out.data;
}

static void check_with(const char *compiler, const char *text, const char *line_end) {
  SCOPED_FREE char *source = with_lines(text, line_end);
  struct result result = part(compiler, source, source);
  if (result.wrong || !result.right) fail_msg("%s: %zu are wrong in:\n%s", compiler, result.wrong, source);
}

static void check(const char *text) {
  check_with("g++", text, "\n");
  check_with("g++", text, "\r\n");
  if (has_clang()) check_with("clang", text, "\n");
}

TEST(what_stands_around_a_call_keeps_its_line) {
  check("@; SAME(@;\n@;\n) @; TWICE\n(\n@; ) @;\n@;\n");
  check("f(@, SAME(@,\n@),\n@);\n");
  check("SAME(f(@,\n@ ? 1 : 2));\nSAME(f(@,\n@)); @;\nSAME(SAME(@;\n@;));\n@;\n");
  check("DROP(a,\nb) @; SAME(@;\n@;)\n");
  check("DROP(a,\nb)\nSAME(@;\n@;)\n");
}

TEST(backslashes_and_comments_join_nothing) {
  check("@; \\\n@;\\\n@; /* a\n*/ @; // \\\nb\n@;\n");
  check("SAME(@; \\  \nwo\\\nrd; @; \"a\\\nb\"; @; ')'; \"(\"; // )\n@;)\n");
}

TEST(literals_and_pasted_tokens_are_matched) {
  check(
      "SAME(@; R\"x(\n#define SAME(\n)x\"; @; 1'0; JOIN(1, .5f) JOIN(L, \"a\") JOIN(+, =) JOIN(, )\n@;"
      "caf\xc3\xa9; k<<<1, 2>>>(a<b<c>>::d); JOIN(, NONE);\n@;)\n");
}

TEST(only_the_branch_that_is_taken_gets_lines) {
  check(
      "TWICE(\n#ifdef NONE\n@;\n#elif 1\n@;\n#else\n@;\n#endif\n"
      "#if !defined(SAME) || (1 << 2) - 4 ? 1 : CAT(0, 0)\n#if 1\n@;\n#else\n@;\n#endif\n"
      "#elif __cplusplus >= 201103L && not UNKNOWN\n@;\n#endif\n"
      "#if __has_include(<no/such.h>)\n@;\n#else\n@;\n#endif\n)\n");
}

TEST(a_macro_is_what_it_was_at_the_call) {
  check(
      "#define LOCAL(x) x a;\nLOCAL(\n@;)\n#undef LOCAL\n#define LOCAL(x) b; x\nLOCAL(\n@;)\n#undef LOCAL\n"
      "SAME(LOCAL(\n@;)\n#define INNER c\nINNER;\n@;)\n");
}

TEST(a_body_counts_where_its_macro_is_used) {
  check("#define BODY(x) at20; x\nSAME(\n\nBODY(\n@;))\n");
  check("#define SET(x) x = 0;\nSET(\nat18)\n");
}

TEST(a_call_that_is_not_understood_is_left_alone) {
  /* Here at17 stands on line 18, so it is "right" only if nothing was done. */
  SCOPED_FREE char *compiled = with_lines("TWICE(a;\nat17;)\n", "\n");
  SCOPED_FREE char *changed = with_lines("TWICE(b;\nat17;)\n", "\n");
  assert_int_equal(part("g++", compiled, compiled).wrong, 2);
  assert_int_equal(part("g++", compiled, changed).wrong, 0);
  check("SAME(\n#if __has_include(<no/such.h>)\nat17;\n#else\nat17;\n#endif\n)\n");
}

TEST(code_without_long_calls_needs_no_second_preprocessing) {
  SCOPED_FREE char *source = with_lines(
      "NONE void f(int a,\nint b) {\nTWICE(a);\nTWICE(b);\ng(a,\nNONE b);\nQUOTE(g(a,\nh(b)));\n}\n", "\n");
  assert_int_equal(part("g++", source, source).joined_lines, 0);
}

static unsigned pick(unsigned count) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (unsigned)(state >> 33) % count;
}

static void add_random_code(struct buffer *out, unsigned depth) {
  static const char *const macros[] = {"SAME",  "TWICE",  "DROP",   "NAMED",  "QUOTE",  "LABEL", "PICKED",
                                       "COMMA", "OPTION", "UNROLL", "SHARED", "itself", "NESTED"};
  static const char *const pieces[] = {"@;",   "\n@;",   "\n@;\n", "\\\n@;",   "/*\n*/",
                                       "\n\n", " NONE ", "{ @; }", "h(1, 2);", "\n#if 0\n@;\n#endif\n"};
  for (unsigned count = pick(5); count--;) {
    if (!depth || pick(3)) {
      buffer_add_text(out, pieces[pick(LENGTH(pieces))]);
      continue;
    }
    buffer_printf(out, " %s%s(", macros[pick(LENGTH(macros))], pick(8) ? "" : "\n");
    add_random_code(out, depth - 1);
    buffer_add_text(out, ")");
  }
}

TEST(random_calls_get_their_lines) {
  for (int round = 0; round < 10; round++) {
    SCOPED(buffer_free) struct buffer text = {0};
    for (int i = 0; i < 60; i++) {
      add_random_code(&text, 4);
      buffer_add_text(&text, "\n@;\n");
    }
    check(text.data);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(what_stands_around_a_call_keeps_its_line),
      cmocka_unit_test(backslashes_and_comments_join_nothing),
      cmocka_unit_test(literals_and_pasted_tokens_are_matched),
      cmocka_unit_test(only_the_branch_that_is_taken_gets_lines),
      cmocka_unit_test(a_macro_is_what_it_was_at_the_call),
      cmocka_unit_test(a_body_counts_where_its_macro_is_used),
      cmocka_unit_test(a_call_that_is_not_understood_is_left_alone),
      cmocka_unit_test(code_without_long_calls_needs_no_second_preprocessing),
      cmocka_unit_test(random_calls_get_their_lines),
  };
  return cmocka_run_group_tests(tests, make_file, remove_file);
}
