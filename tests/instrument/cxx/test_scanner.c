/* The scanner on small texts, with no compiler. */
#include <string.h>

#include "instrument/cxx/rewrite.h"
#include "tests/unit.h"

static const char LIBRARY[] =
    "# 1 \"library.h\" 3\ntemplate <class T> constexpr int size(T);\n"
    "template <int N, int M = 0> int scaled(int);\n# 1 \"a.cu\"\n";

static struct scan_options options;
static struct buffer edited, decisions, names;

static int start(void **state) {
  (void)state;
  options = (struct scan_options){.side = SIDE_HOST, .level = LEVEL_CONDITION, .empty_probes = true};
  return 0;
}

static void remove_all(struct buffer *text, const char *word) {
  for (char *at; (at = strstr(text->data, word)); text->size -= strlen(word))
    memmove(at, at + strlen(word), strlen(at + strlen(word)) + 1);
}

/* Fills in the text with its edits, a letter for each decision, and the functions' names. A branch is B and
 * an operand C, in lower case if it is unmeasured. */
static void scan_text(const char *source) {
  char *text = must_printf("%s%s", LIBRARY, source);
  struct tokens tokens;
  struct scan scan;
  struct error error;
  options.wanted_files = (const bool[]){false, false, true};
  assert_true(tokens_read(text, strlen(text), &tokens, &error));
  assert_true(scan_tokens(&tokens, &options, &scan, &error));
  buffer_free(&edited);
  buffer_free(&decisions);
  buffer_free(&names);
  rewrite_source(&tokens, &scan, &options, "bytes", "", &edited);
  remove_all(&edited, INSERTION_OPENS);
  remove_all(&edited, INSERTION_CLOSES);
  EACH(found, &scan.sites) {
    const struct site *site = &found->site;
    bool has_probe = site->probe != NOTES_NO_PROBE;
    if (site->kind == SITE_FUNCTION) buffer_printf(&names, "%s ", site->text);
    if (site->kind == SITE_BRANCH && !site->outcome) buffer_add_text(&decisions, has_probe ? "B" : "b");
    if (site->kind == SITE_CONDITION && !site->outcome) buffer_add_text(&decisions, has_probe ? "C" : "c");
  }
  scan_free(&scan);
  tokens_free(&tokens);
  free(text);
}

static void check(const char *statements, const char *expected, const char *expected_decisions) {
  char *source = must_printf("void f(int a, int b, R r) {%s}", statements);
  char *wanted = must_printf("void f(int a, int b, R r) {{}%s}", expected);
  scan_text(source);
  assert_string_equal(strstr(edited.data, "void f("), wanted);
  assert_string_equal(buffer_text(&decisions), expected_decisions);
  free(wanted);
  free(source);
}

TEST(each_operand_and_condition_is_wrapped_once) {
  check("a = b || a && r ? 1 : 2;", "a = bool(bool(b) || bool(a) && bool(r)) ? 1 : 2;", "BCCC");
  check("g(a, !(a || b) && b);", "g(a, !(bool(a) || bool(b)) && bool(b));", "CCC");
}

TEST(an_else_stays_with_its_if) {
  options.level = LEVEL_LINE;
  check("if (a) if (b) a++; else b++;", "if (a){{} if (b){{} a++;} else{{} b++;}}", "");
}

TEST(comparisons_of_a_member_are_no_template_arguments) {
  check("a = r.size < 1 ? 1 : r.size > (b) ? b : 0;",
        "a = bool(r.size < 1) ? 1 : bool(r.size > (b)) ? b : 0;", "BB");
  check("a = r.size < (a || b) > b;", "a = r.size < (bool(a) || bool(b)) > b;", "CC");
  check("g(r.size < a, b > (a) ? 1 : 2);", "g(r.size < a, bool(b > (a)) ? 1 : 2);", "B");
}

TEST(what_may_be_template_arguments_is_left_alone_and_listed) {
  check("a = scaled<N ? 2 : 3>(a) ? a : b;", "a = scaled<N ? 2 : 3>(a) ? a : b;", "bb");
  check("a = scaled<1, 2>(a) ? a : b;", "a = bool(scaled<1, 2>(a)) ? a : b;", "B");
}

TEST(a_rejected_line_gets_the_other_reading_and_then_no_probe) {
  struct rejected_line line = {{2, 1}, 1};
  options.rejected = &(struct rejected_lines){{&line, 1, 1}};
  check("g(size<a,b>(a)?1:2);", "g(size<a,bool(b>(a))?1:2);", "B");
  line.times = MAX_REJECTIONS;
  check("g(size<a,b>(a)?1:2);", "g(size<a,b>(a)?1:2);", "b");
}

TEST(a_probe_before_a_greater_sign_cannot_pass_for_a_template_argument) {
  options.empty_probes = false;
  scan_text("void f(int a) { g(unknown<1, a ? 1 : 2>(a)); }");
  assert_non_null(strstr(edited.data, "<1, ::__cucov_decide(1,a?true:false)>0 ? 1"));
}

TEST(a_mask_test_is_no_declaration) {
  check("flags & bit(a) ? a++ : b++;", "bool(flags & bit(a)) ? a++ : b++;", "B");
  check("ready && start(a);", "bool(ready) && bool(start(a));", "CC");
  check("R &&moved(g(r));", "R &&moved(g(r));", "");
}

TEST(a_subscript_before_braces_is_no_lambda) {
  check("a = a && (r)[0] || R{};", "a = bool(a) && bool((r)[0]) || bool(R{});", "CCC");
}

TEST(a_cast_of_a_label_is_no_operand_but_a_size_is) {
  check("r = (void *)&&end;", "r = (void *)&&end;", "");
  check("a = a == sizeof(int *) && b;", "a = bool(a == sizeof(int *)) && bool(b);", "CC");
}

TEST(constants_get_no_probe) {
  check("constexpr int n = 2 > 1 ? 1 : 2;", "constexpr int n = 2 > 1 ? 1 : 2;", "");
  check("const int n = sizeof(R) ? 1 : 2;", "const int n = sizeof(R) ? 1 : 2;", "b");
}

TEST(a_condition_that_literals_settle_has_no_outcomes) {
  check("0 ? g() : h();", "0 ? g() : h();", "");
  check("a = (g(), !0) ? 1 : (char)256 ? 2 : a && false ? 3 : 4;",
        "a = (g(), !0) ? 1 : (char)256 ? 2 : a && false ? 3 : 4;", "");
  check("a = false && (a || b);", "a = false && (a || b);", "");
  check("a = b || 0 ? 1 : 2;", "a = bool(bool(b) || 0) ? 1 : 2;", "BC");
  check("a = *(int *)64 ? 1 : 2;", "a = bool(*(int *)64) ? 1 : 2;", "B");
  scan_text("void f() { if (unknown<int, 1>(2)) g(); while (int n = 0) g(); }");
  assert_string_equal(buffer_text(&decisions), "BB");
}

TEST(an_initialiser_holds_the_probe_only_where_a_comma_changes_nothing) {
  scan_text("S::S(int a) : p(0), q(\"\"), r{1}, s(a, a, g(a)), t({a}), u(scaled<1, 2>(a)), v{.x = a} {}");
  assert_string_equal(strstr(edited.data, "p(0)"),
                      "p(0), q(\"\"), r{1}, s(((void)0,a), a, ((void)0,g(a))), t({a}), u(scaled<1, 2>(a)), "
                      "v{.x = a} {{}}");
}

TEST(parameters_and_concepts_hold_no_operands) {
  scan_text(
      "void f(R &&a, [[maybe_unused]] R &&b, int (&c)[n ? n : 1]); template <class T> concept C = A<T> && "
      "B;");
  assert_string_equal(buffer_text(&decisions), "");
  scan_text("struct S {}; typedef S T; namespace n {} void f(S &&a); void g(T &&a); void h(n::U &&a);");
  assert_string_equal(buffer_text(&decisions), "");
  scan_text("R r(a || b); void f(R &&a, int b = n ? 1 : 2);");
  assert_string_equal(buffer_text(&decisions), "BCC");
}

TEST(tile_code_is_unmeasured_device_code) {
  static const char source[] =
      "__attribute__((tile_global)) void k(int a) { if (a) g(); }"
      "__attribute__((global, launch_bounds(tile))) void l(int a) { if (a) g(); }";
  scan_text(source);
  assert_string_equal(buffer_text(&names), "");
  options.side = SIDE_DEVICE;
  scan_text(source);
  assert_string_equal(buffer_text(&decisions), "bB");
}

TEST(a_constexpr_function_is_unmeasured_if_gcc_must_initialise_a_static_that_is_jumped_past) {
  static const char source[] =
      "constexpr int g(int a) { return a ? 1 : 2; }"
      "void f(int a) { switch (a) { case 0: static R r(1); case 1:; } }";
  scan_text(source);
  assert_string_equal(buffer_text(&decisions), "BB");
  options.gcc = 12;
  scan_text(source);
  assert_string_equal(buffer_text(&decisions), "bB");
}

TEST(the_device_passes_by_only_what_is_sure_to_stay_on_the_host) {
  options.side = SIDE_DEVICE;
  scan_text(
      "__attribute__((device)) void declared(Alias); void declared(int) { g(); } void plain() { g(); }"
      "template <class T> void generic(T) { [] { g(); }(); } constexpr int folded() { return 1; }"
      "struct S { S() { g(); } void member() { g(); } };");
  assert_string_equal(buffer_text(&names), "declared generic::{lambda()#1} folded S::S ");
}

TEST(functions_have_their_qualified_names) {
  scan_text(
      "namespace n { struct S { int get() const { return [] { return 1; }(); } }; }"
      "bool operator<(n::S, n::S) { return true; } int not_one(1), nor_this{2};");
  assert_string_equal(buffer_text(&names), "n::S::get n::S::get::{lambda()#1} operator< ");
}

TEST(code_outside_any_function_that_was_recognised_is_listed) {
  scan_text("{ if (a) return; }");
  assert_string_equal(buffer_text(&decisions), "b");
  scan_text("new_syntax f { a++; } void g() { h(^{ a++; }); requires { a; }; } int list[][1] = {{}, {a}};");
  assert_string_equal(buffer_text(&names), "{unknown} g g::{unknown} ");
  scan_text("__attribute__((naked)) void f() { asm(\"ret\"); }");
  assert_string_equal(buffer_text(&names), "f ");
  assert_null(strstr(edited.data, "{{}"));
}

TEST(a_lambda_is_found_wherever_it_stands) {
  scan_text(
      "template <auto F = [] { a++; }> struct S : B<decltype([] { a++; })> { int n : [] { return 1; }(); };");
  assert_string_equal(buffer_text(&names), "{lambda()#1} {lambda()#1} S::{lambda()#1} ");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup(each_operand_and_condition_is_wrapped_once, start),
      cmocka_unit_test_setup(an_else_stays_with_its_if, start),
      cmocka_unit_test_setup(comparisons_of_a_member_are_no_template_arguments, start),
      cmocka_unit_test_setup(what_may_be_template_arguments_is_left_alone_and_listed, start),
      cmocka_unit_test_setup(a_rejected_line_gets_the_other_reading_and_then_no_probe, start),
      cmocka_unit_test_setup(a_probe_before_a_greater_sign_cannot_pass_for_a_template_argument, start),
      cmocka_unit_test_setup(a_mask_test_is_no_declaration, start),
      cmocka_unit_test_setup(a_subscript_before_braces_is_no_lambda, start),
      cmocka_unit_test_setup(a_cast_of_a_label_is_no_operand_but_a_size_is, start),
      cmocka_unit_test_setup(constants_get_no_probe, start),
      cmocka_unit_test_setup(a_condition_that_literals_settle_has_no_outcomes, start),
      cmocka_unit_test_setup(an_initialiser_holds_the_probe_only_where_a_comma_changes_nothing, start),
      cmocka_unit_test_setup(parameters_and_concepts_hold_no_operands, start),
      cmocka_unit_test_setup(tile_code_is_unmeasured_device_code, start),
      cmocka_unit_test_setup(a_lambda_is_found_wherever_it_stands, start),
      cmocka_unit_test_setup(
          a_constexpr_function_is_unmeasured_if_gcc_must_initialise_a_static_that_is_jumped_past, start),
      cmocka_unit_test_setup(the_device_passes_by_only_what_is_sure_to_stay_on_the_host, start),
      cmocka_unit_test_setup(functions_have_their_qualified_names, start),
      cmocka_unit_test_setup(code_outside_any_function_that_was_recognised_is_listed, start),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
