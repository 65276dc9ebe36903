// Its decisions take several words of bits.
#define DECIDE(n) mixed = at > -(n) ? mixed * 3 + (n) : mixed / 2;
#define DECIDE_4(n) DECIDE(n) DECIDE(n + 1) DECIDE(n + 2) DECIDE(n + 3)
#define DECIDE_20 DECIDE_4(0) DECIDE_4(4) DECIDE_4(8) DECIDE_4(12) DECIDE_4(16)

extern "C" __device__ double there(const int *next, short salt, double sum, int at);

extern "C" __device__ double back(const int *next, short salt, double sum, int at) {
  unsigned mixed = salt;
  DECIDE_20
  return there(next, mixed % 100, sum, next[at]) + at;
}
