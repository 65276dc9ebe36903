// The ways in which one test leaves a result for the next.
#include <pthread.h>

#include "logic.h"

struct Table {
  int entries[4];
  Table() {
    for (int i = 0; i < 4; i++) entries[i] = i * 3 + 1;
  }
};

int table_entry(int i) {
  static const Table table;
  return table.entries[i];
}

static int squares[8];

static int multiply(int a, int b) {
  return a * b + 0;
}

int square(int n) {
  int &slot = squares[n];
  if (!slot) slot = multiply(n, n);
  return slot;
}

namespace {
bool is_ready;
int stored;

int measure() {
  return 17;
}
}  // namespace

int threshold() {
  if (!is_ready) {
    stored = measure() + 1;
    is_ready = true;
  }
  return stored;
}

static int started;

static void start() {
  started = 23;
}

int once_value() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  return started;
}

class Shape {
  mutable int cached = 0;
  int compute() const { return 6 * 7; }

 public:
  int area() const {
    if (cached == 0) cached = compute();
    return cached;
  }
};

static const Shape shape{};

int lazy_area() {
  return shape.area();
}

struct Registry {
  int count = 0;
  void add(int more) { count += more; }
};

static Registry &registry() {
  static Registry only;
  return only;
}

int registered() {
  registry().add(2);
  return registry().count;
}

static int padded(int size) {
  return size + 8;
}

template <class T>
int size_of() {
  static int size = padded(sizeof(T));
  return size;
}

int typed_size(bool is_wide) {
  return is_wide ? size_of<long>() : size_of<char>();
}

#define CACHED(name, value) static int name = value

static int slow_value() {
  return 31;
}

int macro_value() {
  CACHED(value, slow_value());
  return value;
}

int mode = 1, penalty;

void set_mode(int level) {
  mode = level * 2;
  if (level > 3) {
    penalty = 5;
  }
}

int mode_cost() {
  return mode + 10;
}

int mode_penalty() {
  return penalty;
}
