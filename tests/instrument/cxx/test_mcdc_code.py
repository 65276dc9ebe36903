"""MC/DC in code that is hard to edit. A line that ends in `// shows` has a letter for each operand, with `|`
between decisions: both values were shown (b), only true (t), only false (f), none (n), or it is unmeasured (?).
"""

import re
import shutil

import pytest

LITERALS = r"""
#include <assert.h>
#define TWICE(x) ((x) + (x))
#define EITHER(a, b) ((a) || (b))
static int same(int x) { return x; }
static int count(int a, int b, int c) {
  int n = 0;
  n += a && "why";                          // shows t
  n += (a || b) && 1 && c;                  // shows nnf
  n += (0 && a) || b || c;                  // shows ff
  n += (a || b) && 0;
  n += a && (b || 1);                       // shows t
  n += (b || a) && sizeof(int) > 1;         // shows nt
  n += (b || a) && sizeof(int) == 1;        // shows nn
  n += (a && (1 > 2 || 3 > 4)) || c;        // shows nf
  n += !(a && b) && !!(c || !(b));          // shows nfnt
  n += same(a && b) || c;                   // shows ff|nf
  n += (a && b) + (a || b);                 // shows nf|tn
  n += (n, a && b) || (a ? b || c : 0);     // shows ff|nf|ff
  n += TWICE((a && b) || c                  // shows nff
  );
  n += EITHER(a && b, c) || a;              // shows nnnt
  n += (int)sizeof((a || b) && c);
  n += (a                                   // shows nnf
        || b) &&
       c;
  if (!a) goto end;
  assert((b || a) && !c);                   // shows ntt
end:
  return n;
}
int main(void) { return count(1, 0, 0) != 6 + sizeof(1 && 1); }
"""

PLACES = r"""
#include <initializer_list>
int yes = 1, no = 0;
bool global = yes && (no || yes);                       // shows tnt
bool other = (no || yes) && yes;                        // shows ???
struct Pair {
  bool first, second, third = no || yes;                // shows nt
  Pair(int a, int b)
      : first(a && (b || a)),                           // shows tnt
        second((b || a) && a ? a : b) {}                // shows ntt
  constexpr Pair(char a) : first(), second((a || a) && a), third() {} // shows ???
};
struct Lock {
  ~Lock() { no = 0; }
  bool take() { return no = 1; }
};
struct Reads {
  int seen;
  Reads(bool) : seen(no) {}
};
template <class... Bases> struct Holder : Bases... {
  Reads member;
  Holder(int a) : Bases((a || a) && a)..., member(a) {} // shows ???
  Holder(int a, int b) : member((a || b) && Lock().take()) {} // shows ???
  Holder(int a, int *b) : member{(!a || b) && a > 0} {} // shows ntt
};
int defaults(bool x = no || yes) { return x; }          // shows nt
int guarded(int a, int b) try {
  do a++;
  while ((b || a < 3) && a);                            // shows fbt
  throw 1;
} catch (int) {
  return (b && a) || a;                                 // shows nnt
}
template <class... T> int expands(int a, T... rest) {
  int n = 0;
  for (bool x : {(bool)((rest || a) && rest)...}) n += x; // shows tnb
  return n;
}
template <class... T> bool folds(T... all) { return (all && ...); } // shows ?
template <bool B> struct Is { static constexpr bool value = B; };
constexpr int twice(int x) { return 2 * x; }
int constants(int a) {
  const bool known = (twice(0) || twice(1)) && twice(2); // shows ???
  static_assert(Is<(known || false) && known>::value, "");
  auto captures = [=, both = (a || no) && yes] {        // shows tnt
    return (no && a) || both;                           // shows nnt
  };
  return captures();
}
int main() {
  Pair pair(1, 0);
  if (Holder<>(1, 0).member.seen - Holder<>(1, &no).member.seen - Holder<Reads>(1).seen != 1) return 1;
  return defaults() + guarded(0, 0) + expands(1, 0, 1) + folds(1, 1) + constants(1) + pair.second != 6;
}
"""

CXX11 = r"""
constexpr bool simple(int a, int b) { return a && (b || a); } // shows tnt
constexpr bool needy(int a, int b) { return (b || a) && a; }  // shows ???
static_assert(simple(1, 0) && needy(1, 0), "");
int main(int count, char **) { return simple(count, 0) + needy(count, 0) != 2; }
"""

OVERLOADS = r"""
struct Flag { int x; };
int operator&&(Flag a, Flag b) { return a.x * 10 + b.x; }
int main(int count, char **) {
  Flag one{1}, two{2};
  int n = (count > 1 || count) && count;  // shows ntt
  n += (one && two) || count;             // shows ???
  n += one && two;                        // shows ??
  return n != 14;
}
"""

# It does not look like a constant, and so gets a word.
HIDDEN_CONSTANT = r"""
constexpr bool never(const int &) { return false; }
int main(int x, char **) {
  const bool known = (never(x) || !never(x)) && !never(x); // shows nnn
  static_assert(known, "");
}
"""

# Unoptimised, only the front end removes the call.
DEAD_ARM = r"""
int defined_nowhere();
template <bool On> int check(int a, int b) {
  return (On && defined_nowhere()) || (a && b) || a;
}
int main(int count, char **) { return !check<false>(count, 0); }
"""

# The first operand is masked in each evaluation, but would not be if threads shared a word.
OPENMP = r"""
int main(void) {
  int n = 0, zero = 0, i, j;
#pragma omp parallel for reduction(+ : n) num_threads(8) default(none)
  for (i = 0; i < 800000; i++) {
    volatile int a = i & 1, b = !a, c = !a;
    n += (a || b) && c;                               // shows ntb
  }
#pragma omp parallel for reduction(+ : n) num_threads(2)
  for (i = 0; i < ((zero || zero) && zero); i++) n += 0; // shows ???
#pragma omp parallel for collapse(2) reduction(+ : n) num_threads(2)
  for (i = 0; i < 2; i++)
    for (j = 0; j < (zero && zero); j++) n += 0;      // shows ??
  return n != 400000;
}
"""


def shown(work):
    query = """SELECT line, decision, state, to_show_true IS NULL, to_show_false IS NULL FROM mcdc_coverage
               ORDER BY line, decision, condition"""
    lines = {}
    for line, decision, state, true, false in work.sql(query):
        letter = "?" if state == "unmeasured" else "nftb"[2 * true + false]
        lines.setdefault(line, {}).setdefault(decision, []).append(letter)
    return {line: "|".join(map("".join, decisions.values())) for line, decisions in lines.items()}


def run(work, name, source, command):
    if not shutil.which(command.split()[0]):
        pytest.skip("needs clang")
    command = [*command.split(), "-w", work.write(name, source)]
    assert work.cucov("--root=.", "--level=mcdc", *command).stderr == ""
    work.cucov("run", "--", "./a.out")


@pytest.mark.parametrize(
    ("name", "source", "command"),
    [
        ("a.c", LITERALS, "gcc -O2"),
        ("a.c", LITERALS, "gcc -O0 -std=gnu89"),
        ("a.cpp", LITERALS, "g++ -O1 -std=c++98"),
        ("a.cpp", LITERALS, "clang++ -O2"),
        ("a.cpp", PLACES, "g++ -O2 -std=c++17"),
        ("a.cpp", PLACES, "clang++ -O1 -std=c++17"),
        ("a.cpp", CXX11, "g++ -O2 -std=c++11"),
        ("a.cpp", OVERLOADS, "g++ -O2"),
        ("a.cpp", HIDDEN_CONSTANT, "g++ -O2"),
        ("a.c", OPENMP, "gcc -O1 -fopenmp"),
    ],
    ids=[
        "c",
        "c89",
        "c++98",
        "literals",
        "places",
        "places-clang",
        "c++11",
        "overloads",
        "constant",
        "openmp",
    ],
)
def test_each_line_shows_what_it_says(work, name, source, command):
    run(work, name, source, command)
    marks = (re.search(r"// shows (\S+)$", line) for line in source.split("\n"))
    assert shown(work) == {number: mark[1] for number, mark in enumerate(marks, 1) if mark}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_dead_arm_is_still_removed(work, compiler):
    run(work, "a.cpp", DEAD_ARM, f"{compiler} -O0")
    assert shown(work)[4] == ("nnnnt" if compiler == "g++" else "?????")
