#include <stdlib.h>
#include <string.h>

#include "analysis/source/bodies.h"
#include "tests/unit.h"

static void expect_bodies(const char *const *texts, size_t count, size_t expected) {
  for (size_t i = 0; i < count; i++) {
    body_list bodies = bodies_find(texts[i], strlen(texts[i]), SIZE_MAX);
    if (bodies.count != expected) fail_msg("%zu bodies in: %s", bodies.count, texts[i]);
    free(bodies.items);
  }
}

static uint64_t hash_of(const char *text) {
  body_list bodies = bodies_find(text, strlen(text), 1);
  assert_int_equal(bodies.count, 1);
  uint64_t hash = bodies.items[0].hash;
  free(bodies.items);
  return hash;
}

TEST(declarations_and_data_have_no_body) {
  static const char *const texts[] = {
      "int f(int x = g(1)); extern \"C\" { void h(); }",
      "namespace a::b VISIBLE(default) { struct X { int a; void f() const; X() = default; }; }",
      "struct __align__(8) X { int a; }; class API(x) Y final : public B<decltype(f())> { int b; };",
      "template <class T, int N = f(3)> struct X<T, R(A...), sizeof(T)> { int a; };",
      "class API ALIGN(alignof(T)) complex<T> { T a; };",
      "typedef struct { int a : 3; } X; union { int a; } u; enum class E : int { A = f(1), B };",
      "BEGIN(x) struct X { DECLARE(y) public: struct Y { int a; }; };",
      "int table[] = {1, f(2)}; X x{1}; std::array<int, f(2)> y{1, 2}; struct P p = {1}; int z = f(1) + X{2}",
      "void f(X x = {}, Y y = Y{1}); void empty() {}",
      "#define CHECK(x) \\\n  do { f(x); } while (0)\n",
      "// void f() { g(); }\nconst char *s = R\"(f() { g(); })\";",
      "template <class T> concept C = requires(T t) { t.f(); }; consteval int f() { return 1; }",
      "template <class T> requires requires(T t) { t.f(); } void f(T);",
  };
  expect_bodies(texts, LENGTH(texts), 0);
}

TEST(each_kind_of_function_has_one) {
  static const char *const texts[] = {
      "__global__ void __launch_bounds__(32) k(int *p) { if (*p) { *p = 1; } }",
      "namespace a { extern \"C\" { struct X { struct Y { int f() { return 1; } }; }; } }",
      "X next() const & requires forward<T> { return {}; }",
      "struct X F(int) const { return {}; }",
      "struct X *f(void) { return 0; }",
      "struct X (*f(void))(int) { return 0; }",
      "enum E f() { return A; }",
      "struct A<int> f() { return {}; }",
      "auto f() -> struct X { return {}; }",
      "template <class T, class = enable_if_t<(N > 1)>> T f(T x) noexcept(true) { return x; }",
      "template <class T> requires requires(T t) { t.f(); } void f(T) { g(); }",
      "struct X operator<(X, X) { return {}; }",
      "bool operator==(X, X) { COMPARE() }",
      "struct X { X() : a{1}, b(2), c<int>{3} {} };",
      "int old(a) int a; { return a; }",
      "TEST(Suite, Case) { EXPECT(1) }",
      "auto f = [] { return 1; };",
      "static Registrar r(\"x\", [](int) { g(); });",
      "struct X { int a = [] { return 1; }(); };",
      "void f() {\n#if A\n  if (a) {\n#else\n  if (b) {\n#endif\n    g();\n  }\n}\nstruct X { int a; };",
      "void f() { g('}', \"}\"); /* } */ h(); }",
      "void cut_short() { g();",
  };
  expect_bodies(texts, LENGTH(texts), 1);
}

TEST(a_head_in_each_arm_gives_a_body_for_each) {
  expect_bodies(
      (const char *[]){"#if A\nvoid f(int) { g();\n#else\nvoid f() {\n#endif\nh(); }\nint x[] = {1};"}, 1, 2);
}

TEST(only_comments_and_layout_leave_the_hash_alone) {
  uint64_t hash = hash_of("int f(int x) { return g(x, \"a b\", R\"(c)\"); }");
  assert_int_equal(hash, hash_of("// f\nint f(int x)\n{\n  return g(x, /* 1 */ \"a b\", R\"(c)\"); // 2\n}"));
  assert_int_not_equal(hash, hash_of("int f(int x) { return g(x, \"a b \", R\"(c)\"); }"));
  assert_int_not_equal(hash, hash_of("int f(int x) { return g(x, \"a b\", R\"(d)\"); }"));
  assert_int_not_equal(hash, hash_of("int f(long x) { return g(x, \"a b\", R\"(c)\"); }"));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(declarations_and_data_have_no_body),
                                     cmocka_unit_test(each_kind_of_function_has_one),
                                     cmocka_unit_test(a_head_in_each_arm_gives_a_body_for_each),
                                     cmocka_unit_test(only_comments_and_layout_leave_the_hash_alone)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
