"""An oracle for select: if an edit changes what a test prints, that test must be chosen."""

import difflib
import re
import shutil

import pytest

PROGRAM = """\
extern "C" int printf(const char *, ...);
#define OUT(x) printf("%d ", x)
int offset = 5;
struct Guard {
  int value;
  Guard(int x)
      : value(x + 1) {}
  ~Guard() { OUT(value + 2); }
};
constexpr int size() {
  return 3;
}
int pick(int x, int fallback = 7) {
  switch (x) {
    case 0:
      OUT(10);
    case 1:
      OUT(11);
      break;
    case 2: return 12;
  }
  return fallback;
}
void loops(int x) {
  int i = 0;
  do {
    if (++i == x)
      continue;
    OUT(i + offset);
  } while (i < 4 && x != 2);
  auto twice = [](int y) {
    return y * 2;
  };
  if (x == 3) {
    Guard guard(x);
    goto done;
  } else if (x == 4)
    OUT(twice(x));
  else
    OUT(x > 1
            ? 20
            : 21);
  OUT(22);
done:
  OUT(23);
}
int main(int, char **argv) {
  int x = argv[1][0] - 48;
  char room[size()];
  if (x < 4) OUT(pick(x));
  if (x > 0 && x < 6) {
    loops(x);
  }
  if (x == 6)
    OUT((int)sizeof room);
}
"""
TESTS = list("01234567")


def edits(lines):
    for i, line in enumerate(lines):
        changed = re.sub(r"\b\d+\b", lambda number: str(int(number[0]) + 3), line, count=1)
        for new in [[], ["  OUT(99);\n", line], [changed]]:
            if new != [line]:
                yield lines[:i] + new + lines[i + 1 :]


def outputs(work, program):
    loop = f"for t in {' '.join(TESTS)}; do timeout 2 {program} $t | head -c 500; echo; done"
    return work.run("sh", "-c", loop).stdout.splitlines()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_every_test_whose_output_an_edit_changes_is_chosen(work):
    work.write("app.cu", PROGRAM)
    work.cucov("nvcc", "app.cu", "-o", "app")
    for test in TESTS:
        work.cucov("run", "--run", "r", "--test", test, "--", "./app", test)
    before, lines = outputs(work, "./app"), PROGRAM.splitlines(keepends=True)
    narrowed = 0
    for edited in edits(lines):
        work.write("edited.cpp", "".join(edited))
        if work.run(
            "gcc", "-fno-exceptions", "-Werror=return-type", "edited.cpp", "-o", "edited", status=None
        ).returncode:
            continue
        affected = {
            test
            for test, old, new in zip(TESTS, before, outputs(work, "./edited"), strict=True)
            if old != new
        }
        patch = "".join(difflib.unified_diff(lines, edited, "a/app.cu", "b/app.cu"))
        chosen = set(work.cucov("select", "-", input=patch).stdout.split())
        assert affected <= chosen, patch
        narrowed += 0 < len(affected) <= len(chosen) < len(TESTS)
    assert narrowed > 30


UNRUN = """\
auto global = [](int n) -> int {
  return n + 10;
};
int tile() {
  auto round_up = [](int n) {
    int blocks = (n + 31) / 32;
    return blocks * 32;
  };
  constexpr int size = round_up(40);
  return size + sizeof(char[global(1)]);
}
int pick(int k) {
  int scale = 2;
  switch (k) {
    case 0:
      unsigned char shared,
          second;
      shared = 1;
      return shared;
    case 1: {
      int own = 5;
      return own;
    }
    default:
      shared = second = 300 - k;
      return (shared + second) * scale;
  }
}
int jump(int k) {
  if (k == 4) goto late;
  short passed;
  k++;
late:
  passed = k << 20;
  return passed;
}
int main(int, char **argv) {
  int k = argv[1][0] - 48;
  return 0 * (k < 3 ? pick(k) : k == 3 ? tile() : jump(k));
}
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_code_that_matters_to_tests_that_never_run_it_chooses_them(work):
    work.write("app.cu", UNRUN)
    work.cucov("nvcc", "-std=c++17", "app.cu", "-o", "app")
    for test in "012345":
        work.cucov("run", "--run", "r", "--test", test, "--", "./app", test)
    for old, new, chosen in [
        ("n + 10", "n + 11", "012345"),
        ("n + 31", "n + 1", "3"),
        ("unsigned char shared", "int shared", "012"),
        ("second;", "second, scale;", "012"),
        ("      shared = 1;", "      int scale;\n      shared = 1;", "012"),
        ("short passed", "int passed", "45"),
        ("shared = 1", "shared = 2", "0"),
        ("own = 5", "own = 6", "1"),
        ("k++", "k--", "5"),
    ]:
        versions = UNRUN.splitlines(True), UNRUN.replace(old, new).splitlines(True)
        patch = "".join(difflib.unified_diff(*versions, "a/app.cu", "b/app.cu"))
        assert work.cucov("select", "-", input=patch).stdout.split() == list(chosen), new


SET_UP = """\
#include <cucov.h>
int prepare() {
  return 1;
}
int main(int, char **argv) {
  int ready = argv[1] ? prepare() : 1;
  cucov_set_test(argv[1] ? "prepared" : "bare");
  return ready - 1;
}
"""


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_a_change_to_set_up_chooses_the_tests_that_its_process_named(work):
    work.cucov("--root=.", "nvcc", f"-I{work.prefix / 'include'}", work.write("app.cu", SET_UP), "-o", "app")
    for arguments in [[], ["x"]]:
        work.cucov("run", "--run", "r", "--", "./app", *arguments)
    patch = "--- app.cu\n+++ app.cu\n@@ -3 +3 @@\n-  return 1;\n+  return 2;\n"
    assert work.cucov("select", "-", input=patch).stdout.splitlines() == ["app x", "prepared"]
