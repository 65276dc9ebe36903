// The names that misreadable.py uses. Most of them mean one thing here and another a few lines on.
#pragma once
#include <algorithm>    // count, less
#include <array>        // size, data, get
#include <type_traits>  // rank

using Word = unsigned;
enum Mode { OFF, SLOW, FAST };
enum class Colour { RED, GREEN, BLUE };

// Constants, of which only some look like it.
const int lanes = 4;
const int wide(lanes);
constexpr bool narrow = false;
enum { DEPTH = 3 };

// Counts how often it is asked, so a condition that is evaluated twice changes the result.
struct Flag {
  unsigned value, *asked;
  __host__ __device__ explicit operator bool() const { return ++*asked, value & 1; }
};

#ifdef OVERLOADS
// Its operators take anything and give other answers than the built-in ones, so text that is added to it
// shows.
struct Vote {
  unsigned value;
  __host__ __device__ explicit operator bool() const { return value & 1; }
  __host__ __device__ Vote operator!() const { return {value >> 1}; }
  template <typename T>
  __host__ __device__ Vote operator&&(const T &other) const {
    return {value + 1 + bool(other)};
  }
  template <typename T>
  __host__ __device__ Vote operator||(const T &other) const {
    return {(value >> 1) + bool(other)};
  }
  template <typename T>
  __host__ __device__ Vote operator,(const T &) const {
    return {value + 1};
  }
};
#endif

// Its numbers stay below 8, so they can be multiplied and shifted by.
struct Record {
  int size, count, rank;
  unsigned less, data, get;
  unsigned low : 3, high : 1;
  Mode mode;
  Colour colour;
  const unsigned *cell;  // or null
  Flag flag;
};

__host__ __device__ inline Record record(unsigned bits, unsigned *g) {
  Record r;
  r.size = bits & 7, r.count = bits >> 3 & 7, r.rank = bits >> 6 & 7;
  r.less = bits >> 9 & 7, r.data = bits >> 12 & 7, r.get = bits >> 15 & 7;
  r.low = bits >> 18, r.high = bits >> 21;
  r.mode = Mode((bits >> 22) % 3), r.colour = Colour((bits >> 24) % 3);
  r.cell = bits >> 28 & 1 ? g : nullptr;
  r.flag = Flag{bits >> 29, g + CONVERSIONS};
  return r;
}

__host__ __device__ inline unsigned digest(const Record &r) {
  return mix(mix(mix(r.size, r.count), mix(r.rank, r.less)), mix(mix(r.data, r.get), r.low + 8 * r.high));
}

__host__ __device__ inline unsigned bit(unsigned index) {
  return 1u << index % 3;
}

// With its default, two arguments that are taken for one still compile.
__host__ __device__ inline unsigned score(unsigned first, unsigned second = 5) {
  return 3 * first + second;
}

// Functions hide these two behind variables, or leave them in sight.
template <int N, int M = 1>
__host__ __device__ unsigned size(unsigned value) {
  return value * M + N;
}

template <int N, int M = 2>
__host__ __device__ unsigned count(unsigned value) {
  return (value ^ N) + M;
}

// `box.get<1>(a)` is a call, and `r.get<1>(a)` two comparisons.
template <typename T>
struct Box {
  T data;
  template <int N>
  __host__ __device__ unsigned get(unsigned value) const {
    return data + N * value;
  }
};

template <int N>
struct Tag {
  static constexpr int rank = N;
};

template <int N>
constexpr int twice = 2 * N;
