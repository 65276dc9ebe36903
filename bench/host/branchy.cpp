// Branchy host code on as many threads as its argument says. It prints the least processor time that each
// workload took in milliseconds, and a checksum.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <numeric>
#include <thread>
#include <vector>

static unsigned next_random(unsigned &state) {
  state = state * 1664525 + 1013904223;
  return state >> 8;
}

static long collatz(int start) {
  long steps = 0;
  for (long n = start + 1; n != 1; steps++) {
    if (n % 2)
      n = 3 * n + 1;
    else
      n /= 2;
  }
  return steps;
}

static long insertion_sort(int seed) {
  unsigned state = seed, keys[48];
  for (unsigned &key : keys) key = next_random(state);
  for (int i = 1; i < 48; i++) {
    unsigned key = keys[i];
    int j = i;
    while (j > 0 && keys[j - 1] > key) {
      keys[j] = keys[j - 1];
      j--;
    }
    keys[j] = key;
  }
  return keys[seed % 48] % 1000;
}

static long tokenise(int seed) {
  static const char alphabet[] = "abcdefg 0123 ,;\"";
  unsigned state = seed;
  long words = 0, number = 0;
  bool is_quoted = false;
  for (int i = 0; i < 200; i++) {
    char c = alphabet[next_random(state) >> 20];
    if (c == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    switch (c) {
      case ' ':
      case ',':
        words++;
        break;
      case ';':
        number = 0;
        break;
      default:
        number += c >= '0' && c <= '9' ? c - '0' : 1;
    }
  }
  return words + number;
}

static std::vector<unsigned> table;

static long search(int seed) {
  unsigned state = seed;
  long found = 0;
  for (int i = 0; i < 16; i++) {
    unsigned wanted = next_random(state);
    size_t low = 0, high = table.size();
    while (low < high) {
      size_t middle = (low + high) / 2;
      if (table[middle] < wanted)
        low = middle + 1;
      else
        high = middle;
    }
    found += low;
  }
  return found;
}

static double processor_ms() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

template <long (*work)(int)>
void measure(const char *name, int thread_count) {
  double best = 1e9;
  std::atomic<long> total{0};
  for (int repeat = 0; repeat < 7; repeat++) {
    std::vector<double> times(thread_count);
    std::vector<std::thread> threads;
    for (int thread = 0; thread < thread_count; thread++) {
      threads.emplace_back([&total, &times, thread] {
        double start = processor_ms();
        long sum = 0;
        for (int i = 5000 * thread; i < 5000 * (thread + 1); i++) sum += work(i);
        total += sum;
        times[thread] = processor_ms() - start;
      });
    }
    for (std::thread &thread : threads) thread.join();
    double time = std::accumulate(times.begin(), times.end(), 0.0);
    if (time < best) best = time;
  }
  printf("%s %.3f %ld\n", name, best, total.load());
}

int main(int, char **argv) {
  for (unsigned i = 0; i < 1 << 14; i++) table.push_back(i << 10);
  measure<collatz>("collatz", atoi(argv[1]));
  measure<insertion_sort>("insertion_sort", atoi(argv[1]));
  measure<tokenise>("tokenise", atoi(argv[1]));
  measure<search>("search", atoi(argv[1]));
}
