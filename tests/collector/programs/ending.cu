// Host code that ends abruptly. Its argument says how, and each line that only one way runs is marked with
// that way.
#include <cucov.h>
#include <dlfcn.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <initializer_list>
#include <string>

volatile int sink;
int *volatile nowhere;

// The optimiser would like to keep this loop's probes in registers until it ends.
__attribute__((noinline)) void crash_in_a_loop(int last) {
  for (int i = 0;; i++) {
    if (i == 3) {
      sink = 1;  // in loop
    }
    volatile int *target = i < last ? &sink : nowhere;
    *target = 0;
  }
}

void await(int descriptor) {
  if (read(descriptor, &descriptor, 1) < 0) abort();
}

// Each is in another test while the other runs its lines.
void overlap() {
  int to_child[2], to_parent[2];
  if (pipe(to_child) || pipe(to_parent)) abort();
  cucov_set_test("first");
  if (!fork()) {
    close(to_child[1]);
    await(to_child[0]);
    sink = 2;  // in first
    _exit(0);
  }
  cucov_set_test("second");
  sink = 3;  // in second
  close(to_child[1]);
  wait(nullptr);
}

void use_library() {
  void *library = dlopen("./library.so", RTLD_NOW);
  reinterpret_cast<void (*)()>(dlsym(library, "called"))();
  dlclose(library);
}

// A write gets as far as a limit of 0 allows, and raises SIGXFSZ. With no descriptors it is as after chroot
// or setuid.
void take_away(int resource) {
  rlimit limit;
  getrlimit(resource, &limit);
  limit.rlim_cur = 0;
  setrlimit(resource, &limit);
}

void fork_without_a_shard(const std::string &way) {
  rlimit descriptors;
  getrlimit(RLIMIT_NOFILE, &descriptors);
  cucov_set_test("host");
  if (way == "starved") take_away(RLIMIT_NOFILE);
  long child = way == "starved" ? fork() : syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
  setrlimit(RLIMIT_NOFILE, &descriptors);
  if (!child) {
    sink = 11;  // in guest
    if (way == "clone_library") use_library();
    exit(0);
  }
  wait(nullptr);
  cucov_set_test("later");
  sink = 12;  // in later
}

volatile sig_atomic_t forks;

void fork_in_handler(int) {
  int status;
  if (!fork()) {
    sink = 13;  // in handler
    _exit(0);
  }
  if (wait(&status) < 0 || status) _exit(1);
  if (++forks < 200) ualarm(100, 0);
}

void exit_in_handler(int) {
  exit(0);
}

void allocate_under(void (*handler)(int)) {
  static void *volatile blocks[999];
  signal(SIGALRM, handler);
  ualarm(2000, 0);
  while (forks < 200) {
    int i = rand() % 999;
    free(blocks[i]);
    blocks[i] = malloc(rand() % 5000);
  }
}

int main(int argc, char **argv) {
  std::string way = argv[1];
  sink = 4;  // always
  if (way == "_exit") _exit(0);
  if (way == "quick_exit") quick_exit(0);
  if (way == "abort") abort();
  if (way == "throw") throw 1;
  if (way == "term") raise(SIGTERM);
  if (way == "kill") raise(SIGKILL);
  if (way == "exec") execlp("true", "true", nullptr);
  if (way == "exec_cat") execlp("cat", "cat", nullptr);
  if (way == "exec_self") execl(argv[0], argv[0], "_exit", nullptr);
  if (way == "loop") crash_in_a_loop(argc + 8);
  if (way == "overlap") overlap();
  if (way == "close") {
    for (int descriptor = 0; descriptor < 1024; descriptor++) close(descriptor);
    cucov_set_test("closed");
    sink = 5;  // in closed
    _exit(0);
  }
  if (way == "vfork") {
    if (!vfork()) {
      sink = 6;  // in vfork
      _exit(0);
    }
    pid_t child;
    char name[] = "true", *arguments[] = {name, nullptr};
    posix_spawnp(&child, name, nullptr, nullptr, arguments, environ);
    wait(nullptr), wait(nullptr);
  }
  if (way == "orphan" && !fork()) {
    await(STDIN_FILENO);
    sink = 7;  // in orphan
    _exit(0);
  }
  for (int i = 0; way == "many" && i < 70; i++) {
    cucov_set_test(std::to_string(i).c_str());
    if (!fork()) {
      sink = 10;  // in many
      _exit(0);
    }
    wait(nullptr);
  }
  if (way == "library") {
    for (const char *test : {"once", "twice"}) {
      cucov_set_test(test);
      for (int i = 0; i < 300; i++) use_library();
    }
    cucov_set_test("never");
    _exit(0);
  }
  if (way == "full") {
    rlimit limit = {1, 1};
    setrlimit(RLIMIT_FSIZE, &limit);
    sink = 8;  // in full
    _exit(0);
  }
  if (way == "no_size" || way == "jail") {
    take_away(way == "jail" ? RLIMIT_NOFILE : RLIMIT_FSIZE);
    cucov_set_test("confined");
    sink = 14;  // in confined
  }
  if (way == "no_memory") {
    take_away(RLIMIT_AS);
    for (void *volatile block = &way; block;) block = malloc(16);
  }
  if (way == "starved" || way == "clone" || way == "clone_library") fork_without_a_shard(way);
  if (way == "fork_in_handler") allocate_under(fork_in_handler);
  if (way == "exit_in_handler") allocate_under(exit_in_handler);
  if (argc > 9) {
    sink = 9;  // never
  }
}
