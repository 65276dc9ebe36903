// Code that format 1's cucov counted in another way. base.sql is its run of this file, which must not change.
// clang-format off
#define CHECK(call) do { if ((call) != 0) return -1; } while (0)
#define ONCE_THEN(x) do {} while (0); if (x)
#define CALL(...) __VA_ARGS__()
#define DEFINE(...) __VA_ARGS__
int sum;

int refuse(int x) { throw x; }
int through_cast(void *entry, int x) {
  x = ((int (*)(int))entry)(x);
  return x + 1;
}

DEFINE(int unused() { return 1; }
       int used() { return 2; })

struct Rows { int n; Rows(int v, int) : n(v) {} Rows(int v) { n = v; } };
template <class F> void operator>>(Rows rows, F each) { if (rows.n) each(); }
int chosen = sum ? 1 : 2;
constexpr int twice(int x) { return 2 * x; }
static_assert(twice(1) == 2, "");

int steps(int x) {
  CHECK(x - 1);
  ONCE_THEN(x) sum++;
  while (true)
    if (++x > 2) break;
  Rows(0) >> [] {
    sum = 100;
  };
  [] { sum++; }();
  CALL([&] {
    if (x > 9) sum = 100;
    if (x) sum++;
  });
  return 0;
}

int optional() {
  return 7;
}

int main(int count, char **) {
  try { through_cast((void *)refuse, 1); } catch (int) { sum++; }
  if (count == 1) {
    CHECK(optional() - 7);
    sum += 10;
  }
  return steps(1) + used() != 2;
}
