"""An `if` whose outcomes stand in for the probe before it, or which has no branch of ours, is as exact as any."""

import pytest
from host_tools import build, each_c_compiler, states

CHAIN = """\
int pick(int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) {
    if (i == 1)
      sum += 1;
    else if (i == 2)
      sum += 2;
    else if (i == 3)
      sum += 3;
    else
      sum += 4;
  }
  while (n > 9) {
    if (n % 2)
      n--;
    n -= 2;
  }
  return sum;
}
int main(void) { return pick(3) - 7; }
"""


@each_c_compiler
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -xc++"])
def test_lines_and_outcomes(work, cc, flags):
    work.write("a.c", CHAIN)
    build(work, cc, *flags.split(), "a.c")
    work.cucov("run", "--", "./a.out")
    ran, missed = [1, 2, 3, 4, 5, 6, 7, 8, 11, 13, 18, 20], [9, 14, 15, 16]
    assert states(work, "a.c") == dict.fromkeys(ran, "covered") | dict.fromkeys(missed, "missed")
    query = "SELECT line, label FROM branch_coverage WHERE side = 'host' AND state = 'missed' ORDER BY 1, 2"
    assert work.sql(query) == [(8, "true"), (13, "true"), (14, "false"), (14, "true")]


@pytest.mark.parametrize("condition", ["*p", "p[0]", "2 * *p", "n / (n - 1)", "n % (n - 1)", "q->n"])
def test_a_condition_that_faults_has_run(work, condition):
    head = "struct s { int n; };\nint f(int *p, struct s *q, int n) {\n  while (n) {\n"
    tail = "      n--;\n  }\n  return n;\n}\nint main(void) { return f(0, 0, 1); }\n"
    work.write("a.c", f"{head}    if ({condition} > 0)\n{tail}")
    build(work, "gcc", "a.c")
    assert work.cucov("run", "--", "./a.out", status=None).returncode
    assert states(work, "a.c")[4] == "covered"


def test_labels_that_are_sure_to_be_reached(work):
    check = "  switch (0)\n  case 0:\n  default:\n    if (stop(n))\n      n--;\n"
    never = "  switch (0) {\n    case 1:\n      n++;\n  }\n"
    stop = "void exit(int);\nint stop(int n) { if (!n) exit(0); return 1; }\n"
    work.write("a.c", f"{stop}int main(int n, char **words) {{\n{never}{check * 3}}}\n")
    build(work, "gcc", "a.c")
    work.cucov("run", "--", "./a.out")
    ran, missed = [2, 3, 4, *range(8, 17)], [5, 6, *range(17, 23)]
    assert states(work, "a.c") == dict.fromkeys(ran, "covered") | dict.fromkeys(missed, "missed")
