// What the calls that the scanner inserts do. It goes at the top of a preprocessed file, so it has no macros, and
// it must be C++11. Everything is static: each unit numbers its probes from 0.

//: inline
static __attribute__((host)) __attribute__((device)) ${always_inline} inline
//: words
// The usual way on the device. To the optimiser a probe is an ordinary OR into a variable, which it keeps in a
// register, merges with its neighbours and turns into selects. Lowering then removes the variable. Its words lie
// apart and are strangely aligned, so that their stores are neither vectorised nor merged with the user's.
extern __attribute__((shared)) __attribute__((aligned(${stride}))) unsigned __cucov_words[];
template <unsigned W, unsigned Possible> ${>inline} void __cucov_or(unsigned bits) noexcept {
  __cucov_words[W * (${stride} / 4)] |= bits;
}
${>on_device}
//: markers
// The way on the device when a probe must stay just where it is.
template <unsigned W, unsigned Possible> ${>inline} void __cucov_or(unsigned bits) noexcept {
  asm volatile("cucov %0, %1, %2;" ::"n"(W), "n"(Possible), "r"(bits));
}
${>on_device}
//: on_device
template <unsigned N> ${>inline} void __cucov_set() noexcept {
  __cucov_or<N / 32, (1u << N % 32)>(1u << N % 32);
}
template <unsigned N> ${>inline} void __cucov_set_either(bool first) noexcept {
  __cucov_or<N / 32, (3u << N % 32)>(first ? 1u << N % 32 : 2u << N % 32);
}
template <unsigned N> ${>inline} constexpr bool __cucov_if_true(bool outcome) noexcept {
  return __builtin_is_constant_evaluated()
             ? outcome
             : (__cucov_or<N / 32, (1u << N % 32)>(outcome ? 1u << N % 32 : 0u), outcome);
}
${>calls}

//: bytes
// On the host a byte is tested before it is set, so that threads share its cache line. A type of its own tells the
// optimiser that it is none of the user's data. Its mirror is in a file, and is volatile so that the store stays in a
// loop that never ends.
enum __cucov_hit : unsigned char {};
__attribute__((used)) __attribute__((aligned(64))) static __cucov_hit __cucov_hits[${padded_count}];
__attribute__((used)) static unsigned long long __cucov_mirror_distance;
template <unsigned N> ${>inline} void __cucov_touch() noexcept {
  if (__builtin_expect(__cucov_hits[N] != ${hit}, 0)) {
    *reinterpret_cast<volatile __cucov_hit *>(reinterpret_cast<unsigned long>(__cucov_hits + N) + __cucov_mirror_distance) =
        static_cast<__cucov_hit>(${hit});
    __cucov_hits[N] = static_cast<__cucov_hit>(${hit});
  }
}
${>on_host}
//: atomic_bytes
// The same for ThreadSanitizer, which would report those harmless races.
__attribute__((used)) static unsigned char __cucov_hits[${padded_count}];
__attribute__((used)) static unsigned long long __cucov_mirror_distance;
template <unsigned N> ${>inline} void __cucov_touch() noexcept {
  if (__atomic_load_n(&__cucov_hits[N], 0) == ${hit}) return;
  unsigned long mirror = reinterpret_cast<unsigned long>(__cucov_hits + N) + __atomic_load_n(&__cucov_mirror_distance, 0);
  __atomic_store_n(reinterpret_cast<unsigned char *>(mirror), ${hit}, 0);
  __atomic_store_n(&__cucov_hits[N], ${hit}, 0);
}
${>on_host}
//: on_host
template <unsigned N> ${>inline} void __cucov_set() noexcept { __cucov_touch<N>(); }
template <unsigned N> ${>inline} void __cucov_set_either(bool first) noexcept {
  if (first) __cucov_touch<N>(); else __cucov_touch<N + 1>();
}
${>calls}

//: calls
template <unsigned N> ${>inline} constexpr bool __cucov_probe(${uncached}) noexcept {
  return ${is_constant} ? true : (__cucov_set<N>(), true);
}
template <unsigned N> ${>inline} constexpr bool __cucov_decide(bool outcome${and_uncached}) noexcept {
  return ${is_constant} ? outcome : (__cucov_set_either<N>(outcome), outcome);
}

//: gcc
// When GCC tries to initialise a global at compile time, __builtin_is_constant_evaluated can make it give up, and the
// global is then initialised late. GCC tries the same for locals, whose probes must stay. So where that builtin has no
// value, __cucov_is_constant is true in a global's attempt, and else is no constant. At run time it is false. It is a
// template so that nvcc's front end passes it on as it stands.
// A built-in function that is redeclared always_inline is folded only outside functions.
extern "C" inline __attribute__((always_inline, gnu_inline)) int __builtin_parityimax(unsigned long) noexcept { return 0; }
//: old_gcc
// Up to version 12 this befalls any object with a constructor. A const double may be read only in such an attempt,
// whose results are not cached for other calls.
${>gcc}
static const double __cucov_one = 1;
template <class T> ${>inline} constexpr bool __cucov_is_constant(T one) noexcept {
  return __builtin_constant_p(T(__builtin_is_constant_evaluated()))
             ? __builtin_is_constant_evaluated()
             : __builtin_constant_p(one) && __cucov_one > 0 && __builtin_parityimax(one);
}
//: new_gcc
// From version 13 it befalls arrays. Only a call with a reference to a temporary is not cached, so probes take one too.
${>gcc}
struct __cucov_new {};
template <class T> ${>inline} constexpr bool __cucov_is_constant(const T &one) noexcept {
  return __builtin_constant_p(T(__builtin_is_constant_evaluated()))
             ? __builtin_is_constant_evaluated()
             : __builtin_constant_p(one) && __builtin_parityimax(one);
}

//: operands
// An operand of && or || in a file that overloads one of them. Only classes and enums can call an overload, and for
// them this is an error that tells the scanner which expression to leave alone.
template <unsigned Expression> struct __cucov_overloaded;
template <class T> struct __cucov_is_builtin {
  static constexpr bool value = !__is_class(T) && !__is_union(T) && !__is_enum(T);
};
template <class T> struct __cucov_is_builtin<T &> : __cucov_is_builtin<T> {};
template <bool, class T> struct __cucov_when {};
template <class T> struct __cucov_when<true, T> { typedef T type; };
template <unsigned N, unsigned Expression, class T>
${>inline} constexpr typename __cucov_when<__cucov_is_builtin<T>::value, bool>::type __cucov_operand(T operand) noexcept {
  return __cucov_decide<N>(static_cast<bool>(operand));
}
template <unsigned N, unsigned Expression, class T>
${>inline} constexpr typename __cucov_when<!__cucov_is_builtin<T>::value, T &&>::type __cucov_operand(T &&operand) noexcept {
  static_assert(sizeof(__cucov_overloaded<Expression>) != 0, "");
  return static_cast<T &&>(operand);
}
