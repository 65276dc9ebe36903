"""Each outcome knows the bytes of its own expression, or none."""

import random
import re
import shutil

import pytest

MACROS = """\
#define N 4
#define NOTHING
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define TWICE(a) ((a) + (a))
#define EITHER x > 1 || y > 1
#define CHECK(c) if (!(c)) r++
#define GUARD(e) if (x) e
#define RUN(...) do { __VA_ARGS__ } while (0)
#define IF if (
"""
# «…» is a branch's condition or label, and ‹…› an operand. Any other decision must have no place.
BODY = """\
  if («x < 0») r++; if («x < 0») r--;
\tif\t(  «‹x   >  y›  &&\t‹x   >  y›»  ) r++;
  /* 漢字 😀 if (x) */ r += "é(" [0] + («x» ? 1 : 2); // if (x)
  if («‹x < N› && ‹N > y›») r += TWICE(y);
  if («TWICE(x) > TWICE(y)») r += N;
  if («MAX(x, y) > 2») r++;
  NOTHING if (NOTHING «y» NOTHING) r++;
  if («EITHER») r++;
  CHECK(x && y); if («x») r++;
  GUARD(x ? r++ : r--);
  IF x) r++;
  if («‹x > 2› &&
      // a comment
      (‹y < N› ||
       ‹y > 9›)»)
    r++;
  r += «x
       > y» ? 1
           : 2;
  for (int i = 0; «i < N + x»; i++) r++;
  while («r > 99») r--;
  do r++; while («r < y»);
  switch («x + N») {
    «case N»: r++; break;
    «case 5»: «case 6»: r--;
  }
  RUN(
    if («‹x == 7› || ‹y == N›») r++;
    r += «y» ? 1 : 2;
  );
  if («‹x > 3› && \\
      ‹y›») r++;
#if 0
  if (it's { not
#endif
  if («x >> 1») r++;
"""


def unmarked(text):
    """The bytes without marks, and the (kind, begin, end) of each pair of them."""
    source, starts, extents = b"", [], set()
    for piece in re.split("([«»‹›])", text):
        if piece in ("«", "‹"):
            starts.append(len(source))
        elif piece in ("»", "›"):
            extents.add((2 if piece == "»" else 3, starts.pop(), len(source)))
        else:
            source += piece.encode()
    return source, extents


def program(body):
    return f"{MACROS}int f(int x, int y) {{\n  int r = 0;\n{body}  return r;\n}}\nint main() {{ return 0 * f(1, 2); }}\n"


def extents_of(work, compiler, name, source):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    work.write(name, source)
    work.cucov("--level=condition", compiler, "-w", name, "-o", "app")
    work.cucov("run", "--", "./app")
    return set(work.sql("select kind, begin_byte, end_byte from item where end_byte"))


def spelled(source, extents):
    return [(begin, source[begin:end]) for _, begin, end in sorted(extents, key=lambda extent: extent[1:])]


@pytest.mark.parametrize(
    ("compiler", "name", "start", "line_end"),
    [
        ("g++", "a.cpp", "", "\n"),
        ("g++", "a.cpp", "\ufeff", "\r\n"),
        ("g++", "a.cpp", "", "\r"),
        ("clang++", "a.cpp", "", "\n"),
        ("nvcc", "a.cu", "", "\r\n"),
    ],
)
def test_outcomes_lie_where_they_were_written(work, compiler, name, start, line_end):
    text = program(BODY)
    if compiler == "nvcc":
        text = (
            text.replace("int f(", "__host__ __device__ int f(")
            + "__global__ void k(int *a) { *a = f(*a, a[1]); }\n"
        )
    source, expected = unmarked(start + text.replace("\n", line_end))
    assert spelled(source, extents_of(work, compiler, name, source)) == spelled(source, expected)


def test_no_mix_of_macros_and_equal_conditions_gives_a_wrong_place(work):
    choose = random.Random(14).choice
    values = [
        "x",
        "x",
        "y",
        "N + x",
        "x NOTHING + y",
        "TWICE(x)",
        "MAX(x, y)",
        "MAX(x ? x : y, x)",
        "f(x, N)",
    ]

    def condition():
        operands = [
            f"{choose(values)}{choose(['', ' > y', '<x + 1', ' != N'])}" for _ in range(choose([1, 2, 3]))
        ]
        joint = choose([" && ", "||", " &&\n ", "\n\t|| "])
        return "«" + (joint.join(f"‹{each}›" for each in operands) if operands[1:] else operands[0]) + "»"

    forms = [
        "if (@) r++;",
        "r += (@ ? x : N);",
        "while (@) x = y = 0;",
        "CHECK(x);",
        "GUARD(r++);",
        "IF x) r++;",
    ]
    body = "".join(choose(forms).replace("@", condition()) + choose([" ", "\n", "\n"]) for _ in range(400))
    source, expected = unmarked(program(body + "\n").replace("0 * f(1, 2)", "0"))
    found = extents_of(work, "g++", "a.cpp", source)
    assert spelled(source, found - expected) == []
    assert len(found) > len(expected) / 2
