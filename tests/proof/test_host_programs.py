"""Host coverage in real builds: threads, libraries, constructors and forks, on a machine with no GPU.

A line that ends in `// ran` must be covered, and one that ends in `// never` missed.
"""

import re

import pytest

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def build(work, name, source, *flags):
    work.write(name, source)
    assert work.cucov("--root=.", "--explain", "nvcc", "-O2", name, *flags).stderr == ""


def assert_marked_lines(work, *names):
    expected = {
        (name, number): {"ran": "covered", "never": "missed"}[mark[1]]
        for name in names
        for number, line in enumerate((work.path / name).read_text().split("\n"), 1)
        if (mark := re.search("// (ran|never)$", line))
    }
    rows = work.sql("SELECT path, line, state FROM line_coverage WHERE side = 'host'")
    assert {(path, line): state for path, line, state in rows if (path, line) in expected} == expected
    assert expected


ARMS = "".join(
    f"    case {n}:\n      return x * {n}; // {'never' if n % 5 == 4 else 'ran'}\n" for n in range(40)
)
CHOOSE = f"""
static int choose(int x) {{
  switch (x % 5 == 4 ? 0 : x) {{
{ARMS}  }}
  return -1; // never
}}
"""
SUM = sum(n * n for n in range(40) if n % 5 != 4)
OPENMP = f"""{CHOOSE}
int main() {{
  int sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(8) schedule(static, 1)
  for (int i = 0; i < 40; i++)
    sum += choose(i); // ran
  return sum != {SUM};
}}
"""
THREADS = f"""#include <pthread.h>
{CHOOSE}
static pthread_barrier_t start;
static int results[40];
static void *run(void *index) {{
  pthread_barrier_wait(&start);
  results[(long)index] = choose((int)(long)index) + choose(0); // ran
  pthread_exit(0);
  return 0; // never
}}
int main() {{
  pthread_t threads[40];
  pthread_barrier_init(&start, 0, 40);
  for (long i = 0; i < 40; i++) pthread_create(&threads[i], 0, run, (void *)i);
  int sum = 0;
  for (int i = 0; i < 40; i++) sum += pthread_join(threads[i], 0) + results[i];
  return sum != {SUM};
}}
"""


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        (OPENMP, "-fopenmp"),
        (THREADS, "-pthread"),
        (THREADS, "-fsanitize=thread"),
        (THREADS, "-fsanitize=address"),
    ],
    ids=["openmp", "threads", "thread-sanitizer", "address-sanitizer"],
)
def test_threads_that_set_neighbouring_probes_lose_none(work, source, flags):
    build(work, "a.cu", source, f"-Xcompiler={flags}")
    if "sanitize" in flags and "FATAL" in work.run("./a.out", status=None).stderr:
        pytest.skip("the sanitizer does not work with this kernel")
    assert work.collect("./a.out", env=NO_GPU).stderr.count("Sanitizer") == 0
    assert_marked_lines(work, "a.cu")


LIBRARY = """
static volatile int state;
static struct lifetime {
  lifetime() {
    state = 1; // ran
  }
  ~lifetime() {
    state = 2; // ran
  }
} lifetime;
extern "C" __attribute__((visibility("default"))) int pick(int x) {
  if (x == 1)
    return 10; // ran
  if (x == 2)
    return 20; // ran
  return 0; // never
}
"""
USERS = {
    "linked": ("int pick(int);\nint main(void) { return pick(1) + pick(2) != 30; }", ["-L.", "-lpick"]),
    "closed-and-reopened": (
        """#include <dlfcn.h>
        int main(void) {
          for (int x = 1; x <= 2; x++) {
            void *library = dlopen("./libpick.so", RTLD_NOW);
            if (((int (*)(int))dlsym(library, "pick"))(x) != 10 * x || dlclose(library)) return 1;
            if (dlopen("./libpick.so", RTLD_NOW | RTLD_NOLOAD)) return 2;
          }
          return 0;
        }""",
        ["-ldl"],
    ),
    "left-open": (
        """#include <dlfcn.h>
        int main(void) {
          int (*pick)(int) = (int (*)(int))dlsym(dlopen("./libpick.so", RTLD_LAZY | RTLD_DEEPBIND), "pick");
          return pick(1) + pick(2) != 30;
        }""",
        ["-ldl"],
    ),
}


@pytest.fixture(scope="module")
def library(module_work):
    flags = ["-shared", "-Xcompiler=-fPIC,-fvisibility=hidden", "-Xlinker=--no-undefined", "-o", "libpick.so"]
    build(module_work, "pick.cu", LIBRARY, *flags)
    return module_work


@pytest.mark.parametrize("user", USERS)
def test_a_shared_library_in_a_plain_c_program(library, user):
    source, flags = USERS[user]
    (library.path / "cucov.db").unlink(missing_ok=True)
    library.run("gcc", library.write("main.c", source), *flags, "-Wl,-rpath,$ORIGIN")
    library.collect("./a.out", env=NO_GPU)
    assert_marked_lines(library, "pick.cu")


LIFE = """#include <cstdlib>
#include <sys/wait.h>
#include <unistd.h>
static volatile int state;
static int initial() {
  return state + 1; // ran
}
static int first = initial();
static struct early {
  early() {
    state = first; // ran
  }
  ~early() {
    state = 0; // ran
  }
} early __attribute__((init_priority(102)));
__attribute__((constructor)) static void before() {
  state = 3; // ran
}
__attribute__((destructor)) static void after() {
  state = 4; // ran
}
static void at_exit() {
  state = 5; // ran
}
int main(int argc, char **argv) {
  if (argc > 1) {
    state = 6; // ran
    return 0;
  }
  atexit(at_exit);
  if (!fork()) {
    state = 7; // ran
    exit(0);
  }
  if (!fork()) {
    execl(argv[0], argv[0], "again", (char *)0);
    abort(); // never
  }
  for (int status; wait(&status) > 0;)
    if (status)
      return 1; // never
  exit(7); // ran
  return 0; // never
}
"""


@pytest.fixture(scope="module")
def life(module_work):
    build(module_work, "life.cu", LIFE, "-o", "life")
    return module_work


def test_what_runs_before_main_after_it_and_in_children(life):
    (life.path / "cucov.db").unlink(missing_ok=True)
    assert life.cucov("run", "--", "./life", status=7, env=NO_GPU).stdout == ""
    assert_marked_lines(life, "life.cu")


def test_with_no_collector_the_program_writes_nothing(life, tmp_path):
    done = life.run(life.path / "life", status=7, cwd=tmp_path)
    assert (done.stdout, done.stderr, list(tmp_path.iterdir())) == ("", "", [])


def test_a_collector_that_is_not_there_does_no_harm(life):
    life.run("./life", status=7, env={"CUDA_INJECTION64_PATH": "/nowhere/libcucov.so"})
