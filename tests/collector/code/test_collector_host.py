"""The wrapper's host probes through a process's life, in a program that never starts CUDA."""

PROGRAM = """#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>
volatile int sink;
struct Lasting {
  Lasting() {
    sink = 1;  // covered
  }
  ~Lasting() {
    sink = 2;  // covered
  }
} lasting;
int main(int argc, char **) {
  if (fork() == 0) {
    return 0;  // covered
  }
  wait(nullptr);
  void *library = dlopen("./library.so", RTLD_NOW);
  reinterpret_cast<void (*)()>(dlsym(library, "called"))();
  dlclose(library);
  if (argc > 1) {
    sink = 3;  // missed
  }
}
"""
LIBRARY = """static volatile int sink;
extern "C" void called() {
  sink = 1;  // covered
}
extern "C" void never_called() {
  sink = 2;  // missed
}
"""


def test_constructors_destructors_a_fork_and_dlclose(work):
    work.cucov("nvcc", work.write("program.cu", PROGRAM))
    work.cucov(
        "nvcc", "-shared", "-Xcompiler", "-fPIC", work.write("library.cu", LIBRARY), "-o", "library.so"
    )
    assert work.collect("./a.out", timeout=60).stderr == ""
    for name, source in {"program.cu": PROGRAM, "library.cu": LIBRARY}.items():
        states = dict(work.sql("select line, state from line_coverage where path like ?", f"%{name}"))
        wanted = {n: line.split("// ")[1] for n, line in enumerate(source.splitlines(), 1) if "// " in line}
        assert {line: states[line] for line in wanted} == wanted
    assert work.sql("select ended from processes") == [(1,), (1,)]
