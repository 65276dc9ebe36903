"""Reports point at the lines where a string was written. A //@ marks each line that must count."""

import sys

from nvrtc_tools import PROGRAMS, latest, lines, marked, set_up, shown

IMPORT = "from rtc import Program\n"

FORMATS = r'''
import string, textwrap
N, body = 4, "x[1] = 2;"
A = f"""
__global__ void f_string(int *x) {{ //@
  if (x[0] > {N * {"a": 1}["a"]}) //@
    x[0] = {N}; //@
}}"""
B = """
__global__ void with_format({type} *x) {{ //@
  x[{0}] = 1; //@
}}""".format(3, type="float")
C = """
__global__ void with_percent(%(type)s *x) { //@
  x[0] = x[1] %% %(n)d; //@
}""" % {"type": "int", "n": 3}
D = string.Template("""
__global__ void with_dollars(${type} *x) { //@
  $more
  x[0] = 1; //@
}""").substitute(type="int", more="")
E = textwrap.dedent("""\
    __global__ void with_replace(REAL *x) { //@
      printf("%d\\n", 1); //@
    }""").replace("REAL", "double")
F = (
    "__global__ void side_by_side(int *x) {"  # //@
    "if (x[0])"  # //@
    'x[0] = 0;'  # //@
    "}"
)
G = ("__global__ void with_plus(int *x) {\n"  # //@
     "  x[" + str(N) + "] = 1;\n"  # //@
     "  x[0] = 3;\n}")  # //@
INNER = """
  if (x[7] > 70) { //@
    x[7] = x[8] + x[9]; //@
  }"""
H = f"""
__global__ void with_inner(int *x) {{ //@
  {INNER}
  x[0] = 0; //@
}}"""
I = """
#line 100 "not_a_file.cu"
#define TWICE(a) a; a
#define STEPS 2
#define UNROLL _Pragma("unroll")
__global__ void with_macros(int *x) { //@
  TWICE(x[0]++); //@
#pragma unroll STEPS
  for (int i = 0; i < x[1]; i++) //@
    x[2] += i; //@
  UNROLL
  for (int i = 0; i < 3; i++) //@
    x[3] += i; //@
}"""
J = "\n".join([
    "__global__ void from_a_list(int *x) {",  # //@
    "  if (x[1]) {",  # //@
    "    x[0] = 0;",  # //@
    "  }",
    f"  if (x[{N}]) {{",  # //@
    "    x[0] = 0;",  # //@
    "  }",
    "}",
])
K = """// \N{DEGREE SIGN}
__global__ void with_any_word(dtype *x) { //@
  dtype y = x[<<n>>]; //@
}""".replace("dtype", "float").replace("<<n>>", "2")
for source in A, B, C, D, E, F, G, H, I, J, K:
    Program(source).show()
'''


def cover(work, script, *flags, folder="."):
    set_up(work).write("app.py", IMPORT + script)
    command = [sys.executable, work.path / "app.py"]
    results = shown(
        work.cucov("run", f"--db={work.path}/cucov.db", *flags, "--", *command, cwd=work.path / folder)
    )
    assert results and all(facts["probed"] == ["PTX", "CUBIN"] for facts in results), results
    assert not latest(work, "message", "problems")


def generated(work):
    return sorted((path.split("/")[-1], line) for path, line in lines(work) if path.startswith(".generated/"))


def test_every_way_to_format_a_string(work):
    cover(work, FORMATS)
    assert lines(work) == marked(work, "app.py")


def test_files_that_are_read_pasted_passed_or_included(work):
    function = "__device__ int {}(int x) {{ //@\n  return x + 1; //@\n}}\n"
    for name in "pasted", "passed", "included":
        work.write(f"src/{name}.cuh", function.format(name))
    includes = '#include "pasted.cuh"\n#include "passed.h"\n#include <included.cuh>\n'
    work.write(
        "src/k.cu",
        includes + "__global__ void k(int *x) { //@\n  *x = pasted(passed(included(*x))); //@\n}\n",
    )
    work.write("build/CMakeCache.txt", "")
    work.write("build/k.cu", (work.path / "src/k.cu").read_text())
    script = """
def read(name): return open("../src/" + name).read()
source = "#define N 1\\n" + read("k.cu").replace('#include "pasted.cuh"', read("pasted.cuh"))
Program(source, "-arch=sm_90", "-I../src", name="../src/k.cu", headers={"passed.h": read("passed.cuh")}).show()
"""
    cover(work, script, folder="build")
    assert lines(work) == marked(work, "src/k.cu", "src/pasted.cuh", "src/passed.cuh", "src/included.cuh")


def test_files_with_a_byte_order_mark_or_jinjas_tags(work):
    work.write("k.cu", "\ufeff__global__ void marked(int *x) { //@\r\n\r\n  *x = 1; //@\r\n}\r\n")
    work.write("k.j2", "__global__ void tags({{ T }} *x) { //@\n{% if a %}\n  *x = 2; //@\n{% endif %}\n}\n")
    script = """import re
Program(open("k.cu", encoding="utf-8-sig").read()).show()
Program(re.sub("{%.*%}", "", re.sub("{{ T }}", "int", open("k.j2").read()))).show()
"""
    cover(work, script)
    assert lines(work) == marked(work, "k.cu", "k.j2")


def test_an_installed_copy_of_the_project_is_reported_in_its_tree(work):
    header = "__device__ int twice(int x) { //@\n  return 2 * x; //@\n}\n"
    module = '''import os
from rtc import Program
SOURCE = """#include "outer.cuh"
__global__ void k(int *x) { //@
  *x = twice(*x) + foreign(*x); //@
}"""
Program(SOURCE, "-arch=sm_90", "-I" + os.path.dirname(__file__)).show()
'''
    for folder in "src", "env/site-packages":
        work.write(f"{folder}/own/__init__.py", module)
        work.write(f"{folder}/own/outer.cuh", '#include "inner.cuh"\n#include "foreign.cuh"\n')
        work.write(f"{folder}/own/inner.cuh", header)
    work.write("env/site-packages/own/foreign.cuh", header.replace("twice", "foreign"))
    cover(work, "import sys\nsys.path.append('env/site-packages')\nimport own\n")
    assert lines(work) == marked(work, "src/own/__init__.py", "src/own/inner.cuh")


def test_generated_source_is_kept_and_reported_under_its_programs_name(work):
    script = """
for n in 1, 2:
    words = ["__global__ void", "made(int *x)", "{", "\\n", *["x[0]", "++", ";", "\\n"] * n, "}"]
    Program(" ".join(words), name="dir/made.cu").show()
"""
    cover(work, script)
    assert generated(work) == [("made.cu", line) for line in (1, 1, 2, 2, 3)] and len(lines(work)) == 5
    (work.path / "app.py").unlink()
    report = work.cucov("report", "--annotate").stdout
    assert report.count("x[0] ++ ;") == 3 and "missing" not in report


def test_equal_strings_are_told_apart_by_who_compiles_or_else_kept_as_generated(work):
    source = '"""\n__global__ void twin(int *x) { //@\n  *x = 12345; //@\n}"""'
    work.write("other.py", f"SOURCE = {source}\n")
    cover(work, f"Program({source}).show()\n")
    assert lines(work) == marked(work, "app.py")
    cover(work, f"Program({source.replace('12345', '%d')} % 12345).show()\n")
    assert lines(work) == marked(work, "app.py")
    cover(work, f"first = {source}\nsecond = {source}\nProgram(second, name='twin.cu').show()\n")
    assert generated(work) == [("twin.cu", 2), ("twin.cu", 3)] and len(lines(work)) == 2


def test_a_copy_that_differs_is_not_taken_for_the_string(work):
    work.write("new.py", 'SOURCE = """\n__global__ void edited(int *x) {\n  if (*x < 5) *x = 0;\n}"""\n')
    cover(work, "import new\nProgram(new.SOURCE.replace('< 5', '< 6')).show()\n")
    assert generated(work) == [("program.cu", 2), ("program.cu", 3)] and len(lines(work)) == 2


def test_the_projects_part_of_a_librarys_program(work):
    frame = "%s\\n__global__ void frame(int *x) {\\n  if (*x) *x = f(*x);\\n}"
    work.write("env/site-packages/rtc.py", (PROGRAMS / "rtc.py").read_text())
    work.write("env/site-packages/library.py", IMPORT + f'def build(f): Program("{frame}" % f).show()\n')
    script = '''
import sys
sys.path.insert(0, "env/site-packages"), sys.modules.pop("rtc")
import library
library.build("""
__device__ int f(int x) { //@
  if (x > 3) // LCOV_EXCL_LINE
    x = 3; //@
  return x > 0 && x < 2 ? x : -x; //@
}""")
'''
    cover(work, script, "--level=mcdc")
    assert lines(work) == marked(work, "app.py")
    assert latest(work, "line, condition", "mcdc_coverage") == [(10, 0), (10, 1)]
    assert ("x > 0",) in [
        ((work.path / "app.py").read_bytes()[begin:end].decode(),)
        for begin, end in work.sql("SELECT begin_byte, end_byte FROM item")
    ]
