#include <iconv.h>
#include <string.h>

#include "common/must.h"
#include "common/scoped.h"
#include "common/settings/ini.h"
#include "tests/unit.h"

/* Like "build.level=line|", or the error. */
static void expect_bytes(const char *bytes, size_t size, const char *expected) {
  SCOPED(settings_file_free) struct settings_file file = {.path = must_strdup("/p/.cucov.ini")};
  SCOPED(buffer_free) struct buffer found = {0};
  struct error error;
  if (settings_file_parse(&file, (struct span){bytes, size}, &error)) {
    EACH(each, &file.settings)
      buffer_printf(&found, "%s.%s=%s|", each->key->section, each->key->name, each->value);
  } else {
    buffer_printf(&found, "%.*s", (int)strlen(expected), error.message + strlen(file.path));
  }
  assert_string_equal(buffer_text(&found), expected);
}

static void expect(const char *text, const char *expected) {
  expect_bytes(text, strlen(text), expected);
}

#define USUAL "build.level=line|build.exclude=a|build.exclude=b*|build.eager=1|report.fail-under=87.5|"

TEST(test_each_way_to_type_it_gives_the_same) {
  static const char *const texts[] = {
      "[build]\nlevel = line\nexclude = a:b*\neager = 1\n[report]\nfail-under = 87.5\n",
      "\xEF\xBB\xBF[build]\r\nlevel=line\r\nexclude=a,b*\r\neager=yes\r\n[report]\r\nfail_under=87,5",
      "[ Build ]\rLEVEL: Line\rExclude: a b*\rEager: TRUE\r[REPORT]\rFail Under: 87.5 %\r\x1A",
      "  [build]\n    level = line\n\t\texclude = a\n\t\t\texclude = b*\n\t\t\t\teager\n\t\t\t\t\t[report]\n "
      "fail-under=87.5%",
      "; a\n[build] # b\nlevel = 'line' # c\nexclude = \"a\", \"b*\"; d\n# e\neager = on ; "
      "f\n[report]\n--fail-under=\"87.5\"",
      "[build]\nlevel =\n  line\nexclude =\n  a  # b\n\n  # c\n  b*\n  eager = 1\n[report]\nfail-under = "
      "87.5\n",
      "[build]\nlevel = line\nexclude = [\"a\", \"b*\"]\n[run]\ntest =\n[build]\neager = "
      "true\n[report]\nfail-under = 87.5",
      "[build]\nlevel = line\nexclude = [\n  \"a\",\n  \"b*\",\n]\neager = true\n[report]\nfail-under = 87.5",
      "[build]\nlevel\u00A0=\u00A0\u201C\uFF4Cine\u201D\nexclude = a \\\n  "
      "b*\neager=1\n[report]\nfail\u2013under "
      "= 87.5",
  };
  for (size_t i = 0; i < LENGTH(texts); i++) expect(texts[i], USUAL);
}

TEST(test_wide_encodings_give_the_same) {
  static const char *const encodings[] = {"UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"};
  for (size_t i = 0; i < 2 * LENGTH(encodings); i++) {
    char text[] = "\uFEFF[build]\r\nexclude = gr\u00FCn\r\n", wide[200], *in = text + (i % 2 ? 3 : 0),
         *out = wide;
    size_t size = strlen(in), room = sizeof wide;
    iconv_t converter = iconv_open(encodings[i / 2], "UTF-8");
    assert_int_equal(iconv(converter, &in, &size, &out, &room), 0);
    iconv_close(converter);
    expect_bytes(wide, (size_t)(out - wide), "build.exclude=gr\u00FCn|");
  }
}

TEST(test_a_long_line_is_read_whole) {
  for (int size = 180; size < 50000; size += size < 210 ? 1 : size) {
    SCOPED_FREE char *text = must_printf("# %0*d level = x\n[build]\nexclude = %0*d,%*sz\nlevel =%*sline",
                                         size, 0, size, 0, size, "", size, "");
    SCOPED_FREE char *expected = must_printf("build.exclude=%0*d|build.exclude=z|build.level=line|", size, 0);
    expect(text, expected);
  }
}

TEST(test_text_stays_text) {
  expect("[build]\nexclude = \"a b # c\" c#d it's [ab]*.cu",
         "build.exclude=a b # c|build.exclude=c#d|build.exclude=it's|build.exclude=[ab]*.cu|");
  expect("[build]\nexclude =\n  run\n  root\n  [ab]*",
         "build.exclude=run|build.exclude=root|build.exclude=[ab]*|");
  expect("[run]\nlabel = a=B, c\n  d=e\ndb = x y.db\narray = n::a:bits",
         "run.label=a=B, c|run.label=d=e|run.db=/p/x y.db|run.array=n::a:bits|");
  expect("[report]\noutput = -\nroot = /src", "report.output=-|report.root=/src|");
}

TEST(test_an_error_has_its_line) {
  expect("\r\n[biuld]\r\n", ":2: there is no section [biuld]");
  expect("[build]\nexclude = a\n  levle = line", ":3: there is no key \"levle\" in [build]");
  expect("[build]\nexclude = a\n  levle: line", ":3: there is no key \"levle\" in [build]");
  expect("level = line", ":1: the key \"level\" belongs under [build]");
  expect("[build]\nfail_under = 1", ":2: the key \"fail_under\" belongs under [report]");
  expect("[build]\nlevel line", ":2: \"level line\" is neither");
  expect("[build]\nlevel = line\n  branch", ":3: \"branch\" is neither");
  expect("[build\nlevel = line", ":1: a section is a line of its own");
  expect("[build] level = line", ":1: a section is a line of its own");
  expect("[build]\nlevel = \"line", ":2: a quote is not closed");
  expect("[build]\neager = maybe", ":2: this key takes true or false");
  expect("[report]\nfail-under = 1.2.3", ":2: this key takes a percentage");
  expect_bytes("[build]\0\n", 9, " is not text");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_each_way_to_type_it_gives_the_same),
      cmocka_unit_test(test_wide_encodings_give_the_same), cmocka_unit_test(test_a_long_line_is_read_whole),
      cmocka_unit_test(test_text_stays_text), cmocka_unit_test(test_an_error_has_its_line)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
