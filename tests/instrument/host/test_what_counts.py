"""Code that no probe of its own shows to have run: the compiler's, another level's, and a destructor's way out."""

import pytest
from host_tools import build, each_cxx_compiler, states

SIZES = """\
constexpr int half(int x) {
  return x ? x / 2 : 0;
}
static_assert(half(4) == 2, "");
int main(int count, char **) {
  const int size = [] {
    return 4;
  }();
  return count + size - 5;
}
"""
SIGN = """\
int other = 1;
struct Unit { int size = other ? 1 : 2; };
inline int sign(int x, int unit = Unit().size) {
  if (x < 0)
    return -unit;
  return unit;
}
inline int unused(int x) { return x ? 1 : 2; }
"""
THROWS = """\
struct Last {
  bool value;
  ~Last() noexcept(false) { if (rounds++ == 2) throw 1; }
  static int rounds;
};
int Last::rounds;
#define TRY(...) try { Last::rounds = start; __VA_ARGS__ } catch (int) {}
int main() {
  int start = 2, n = 0;
  TRY(if (Last{true}.value) n++;)
  TRY(while (Last{true}.value) n++;)
  TRY(do n++; while (Last{true}.value);)
  TRY(do { n++; } while (Last{false}.value);)
  start = 0;
  TRY(do { n++; } while (Last{Last::rounds < 2}.value);)
  TRY(do n++; while (Last{Last::rounds < 1}.value);)
  TRY(do { break; } while (Last{true}.value);)
  return n - 7;
}
"""


def patch(line, old, new):
    return f"--- a/a.cpp\n+++ b/a.cpp\n@@ -{line} +{line} @@\n-{old}\n+{new}\n"


def outcomes(work, path):
    """{line: a sign for each outcome}"""
    signs, found = {"covered": "+", "missed": "-", "unmeasured": "?"}, {}
    for line, state in work.sql(
        "SELECT line, state FROM branch_coverage WHERE path = ? ORDER BY branch", path
    ):
        found[line] = found.get(line, "") + signs[state]
    return found


def test_what_only_the_compiler_runs_does_not_count_but_an_edit_of_it_chooses_its_tests(work):
    work.write("a.cpp", SIZES)
    build(work, "g++", "-std=c++17", "a.cpp")
    work.cucov("run", "--", "./a.out", env={"CUCOV_TEST": "sizes"})
    assert states(work, "a.cpp") == dict.fromkeys([5, 6, 9], "covered")
    assert work.sql("SELECT function FROM function_coverage") == [("main",)]
    assert "unmeasured:" not in work.cucov("report", "--fail-under", "100").stdout.lower()
    assert "not counted on the host (only the compiler runs this)" in work.cucov("who", "a.cpp:2").stdout
    for line in 2, 7:
        text = SIZES.split("\n")[line - 1]
        work.write("edit.diff", patch(line, text, text.replace("return", "return 1 +")))
        assert work.cucov("select", "edit.diff").stdout == "sizes\n"
    work.write("made.diff", patch(2, "  return x / 2;", "  return x ? x / 2 : 0;"))
    work.cucov("report", "--patch", "made.diff", "--fail-under", "100")


def test_a_diff_tells_of_a_function_that_tests_have_left_to_the_compiler(work):
    work.write("half.h", SIZES.partition("int main")[0])
    for run, value in ("before", "half(count)"), ("after", "count - 1"):
        work.write("a.cpp", f'#include "half.h"\nint main(int count, char **) {{ return {value}; }}\n')
        build(work, "g++", "a.cpp")
        work.cucov("run", "--run", run, "--", "./a.out")
    assert "only the compiler runs this" in work.cucov("diff", "before", "after", status=1).stdout


@pytest.mark.parametrize("order", [("lines", "branches"), ("branches", "lines")])
def test_an_outcome_that_may_have_run_at_a_lower_level_is_unmeasured(work, order):
    work.write("sign.h", SIGN)
    for name, level, x in ("lines", "line", -1), ("branches", "branch", 1):
        work.write(f"{name}.cpp", f'#include "sign.h"\nint main() {{ return sign({x}) != {x}; }}\n')
        build(work, f"--level={level}", "g++", f"{name}.cpp", "-o", name)
    work.cucov("run", "--", "sh", "-c", f"./{order[0]} && ./{order[1]}")
    assert outcomes(work, "sign.h") == {2: "+?", 4: "?+", 8: "--"}


@each_cxx_compiler
@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_no_outcome_is_taken_if_a_destructor_throws_after_the_condition(work, cxx, flags):
    """As in gcov."""
    work.write("a.cpp", THROWS)
    build(work, cxx, flags, "a.cpp")
    work.cucov("run", "--", "./a.out")
    assert outcomes(work, "a.cpp") == {3: "++", 15: "+-", 16: "++"} | dict.fromkeys(
        [10, 11, 12, 13, 17], "--"
    )
