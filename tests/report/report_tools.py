"""Databases whose right answers can be read off, made with no compiler and no GPU."""

import json
import re

import pytest

SORT = """\
// Sorting, on both sides.
__host__ __device__ int clamp(int x) {
  if (x < 0 ||
      x > 9)
    return 0;
  return x;
}

__global__ void sort(int *a) {
  int x = clamp(*a);
  *a = x +
       (x > 4 ? 1 : 2);
}

__global__ void scan(int *a) {
  a[1] += a[0];
}

template <class T> __device__ T unused(T x) {
  return x;
}
"""

MAIN = """\
int main(int argc, char **) {
  if (argc > 5)
    return 1;
  return 0;
}
void odd() {
  strange();
}
"""

# Device lines: 2 3 6 9 10 11 15 16 ran, 5 did not, and 19 20 have no code. That is 8 of 11.
# Host lines: 2 3 5 of sort.cu and 1 2 4 of main.cu ran, 6 and 3 did not, and 6 7 are unmeasured: 6 of 8.
# On either side: 9 of 11 in sort.cu, and 3 of 4 in main.cu. That is 12 of 15.
UNITS = """
unit k device level=condition
file src/sort.cu
function 2 0 clamp last=7
line 2 0
line 3 0 last=4
branch 3 1 0
branch 3 2 1
condition 3 7 0
condition 3 2 1
line 5 1
line 6 2
function 9 3 sort last=13
line 9 3
line 10 3
line 11 3 last=12
branch 12 4 0
branch 12 5 1
function 15 6 scan last=17
line 15 6
line 16 6
function 19 - "unused<T, U>" last=21
line 19 -
line 20 -
unit h host level=condition
file src/sort.cu
function 2 0 clamp last=7
line 2 0
line 3 0 last=4
branch 3 1 0
branch 3 2 1
line 5 1
line 6 2
file main.cu
function 1 3 main last=5
line 1 3
line 2 3
branch 2 4 0
branch 2 5 1
line 3 4
line 4 5
function 6 - odd last=8 cause="it is too strange"
line 6 - cause="it is too strange"
line 7 - cause="it is too strange"
"""

TESTS = """
gpu sm_90
test small
launch "sort(int*)" k:0,2,3,5 times=3
launch "scan(int*)" k:6
bits h:3,5
test again
launch "sort(int*)" k:0,2,3,5 times=2
test negative
bits h:0,1,3,5
"""


def make(work, script):
    tool = work.prefix / "testing" / "make_database"
    if not tool.exists():
        pytest.skip("needs a build folder with CUCOV_TESTS=ON")
    assert work.run(tool, input=script).stderr == ""


def make_sample(work, more=""):
    work.write("src/sort.cu", SORT)
    work.write("main.cu", MAIN)
    make(work, f"{UNITS}process run=sample{TESTS}{more}")


def quoted(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def sites(text):
    """A line that ends in ; or { counts, with its number as its probe. One that is not indented is a function."""
    lines = text.splitlines()
    for number, line in enumerate(lines, 1):
        if function := re.match(r"\w.*?(\w+)\(.*\{$", line):
            yield f"function {number} {number} {function[1]} last={lines.index('}', number) + 1}"
        if function or re.match(r" .*[;{]$", line):
            yield f"line {number} {number}"


def record(work, run, files, tests, side="device", more="", load=""):
    """Each test is a list of words. It runs the lines that hold one, and the first lines of their functions."""
    script = []
    for i, (path, text) in enumerate(files.items()):
        work.write(path, text)
        script += [f"unit u{i} {side} source={quoted(path)}", f"file {quoted(path)}", *sites(text)]
    script += [f"process run={quoted(run)}", *(f"load u{i} {load}" for i in range(len(files)))]
    for test, words in tests.items():
        bits = []
        for i, text in enumerate(files.values()):
            head, probes = None, []
            for number, line in enumerate(text.splitlines(), 1):
                head = number if re.match(r"\w.*\{$", line) else head
                if any(word in line for word in words):
                    probes.append(f"{head},{number}")
            bits.append(f"u{i}:" + ",".join(probes))
        script += [f"test {quoted(test)}", ("launch k " if side == "device" else "bits ") + " ".join(bits)]
    make(work, "\n".join([*script, more, ""]))
    work.cucov("report", "--run", run)  # keeps the sources, as `cucov run` does


def as_json(work, command, *arguments, **options):
    return json.loads(work.cucov(command, "--format", "json", *arguments, **options).stdout)


def total(work, *arguments, **options):
    return work.cucov("report", *arguments, **options).stdout.splitlines()[-1]


def git(work, *arguments, **options):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "core.autocrlf=false"]
    return work.run("git", *identity, *arguments, **options).stdout


def commit(work):
    if not (work.path / ".git").exists():
        git(work, "init", "-q", "-b", "main")
        work.write(".git/info/exclude", "cucov.db*\n*.patch\n")
    git(work, "add", "-A")
    git(work, "commit", "-q", "--allow-empty", "-m", "step")


def thrust_kernel(last_type):
    """Two of these differ only after kilobytes."""
    ns = "thrust::THRUST_200500_900_NS::"
    pointers = [
        f"{ns}detail::normal_iterator<{ns}device_ptr<{each}> >" for each in ["float"] * 19 + [last_type]
    ]
    work = f"{ns}cuda_cub::for_each_f<{ns}zip_iterator<{ns}tuple<{', '.join(pointers)} > > >"
    agent = f"{ns}cuda_cub::__parallel_for::ParallelForAgent<{work}, long>"
    return f"void {ns}cuda_cub::core::_kernel_agent<{agent}, {work}, long>({work}, long)"


TILE = (
    "cutlass::transform::threadblock::PredicatedTileAccessIterator<cutlass::MatrixShape<128, 32>, cutlass::half_t, "
    "cutlass::layout::RowMajor, 1, cutlass::Array<cutlass::half_t, 8, false>, (cutlass::arch::CacheOperation::Kind)1>"
)
GEMM = (
    "cutlass::gemm::kernel::Gemm<cutlass::gemm::threadblock::MmaMultistage<cutlass::gemm::GemmShape<128, 128, 32>, "
    f"{', '.join([TILE] * 12)} >, false>"
)
KOKKOS = "Kokkos::Impl::ParallelFor<main::{lambda(int)#2}, Kokkos::MDRangePolicy<Kokkos::Cuda>, Kokkos::Cuda>"
LONG_NAMES = [
    thrust_kernel("int"),
    thrust_kernel("long"),
    (
        "void cub::CUB_200500_900_NS::detail::DeviceReduceKernel<cub::CUB_200500_900_NS::DeviceReducePolicy<int, "
        "unsigned int>::Policy600, int const*, unsigned int, cub::CUB_200500_900_NS::Sum, int>(int const*, int*)"
    ),
    f"void cutlass::Kernel<{GEMM} >({GEMM}::Params)",
    f"void Kokkos::Impl::cuda_parallel_launch_local_memory<{KOKKOS} >({KOKKOS})",
    (
        "void at::native::(anonymous namespace)::apply<(at::native::Mode)2, &at::operator<, ((3)>(2)), "
        "(anonymous namespace)::Policy>(at::Tensor)"
    ),
    "lib::plain(std::vector<int, std::allocator<int> >*, std::__cxx11::basic_string<char, std::char_traits<char> >)",
]


def make_long_names(work):
    """Test tN launches the Nth kernel, and the first never ends."""
    launches = [
        f"test t{i}\nlaunch {quoted(name)} k:0 finished={int(i > 0)}\n" for i, name in enumerate(LONG_NAMES)
    ]
    work.write("src/sort.cu", SORT)
    work.write("main.cu", MAIN)
    make(
        work,
        f"{UNITS}process run=long\ngpu sm_90\n{''.join(launches)}",
    )
