// What the calls that the scanner inserts do. It goes at the top of a preprocessed file, so it has no macros, and
// it must be C++11. Everything is static: each unit numbers its probes from 0.

//: inline
static __attribute__((host)) __attribute__((device)) __attribute__((always_inline)) inline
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
${>calls}

//: bytes
// On the host a byte is tested before it is set, so that threads share its cache line. A type of its own tells the
// optimiser that it is none of the user's data.
enum __cucov_hit : unsigned char {};
__attribute__((used)) __attribute__((aligned(64))) static __cucov_hit __cucov_hits[${padded_count}];
${>inline} void __cucov_touch(unsigned probe) noexcept {
  if (__builtin_expect(__cucov_hits[probe] != ${hit}, 0)) __cucov_hits[probe] = static_cast<__cucov_hit>(${hit});
}
${>on_host}
//: atomic_bytes
// The same for ThreadSanitizer, which would report those harmless races.
__attribute__((used)) static unsigned char __cucov_hits[${padded_count}];
${>inline} void __cucov_touch(unsigned probe) noexcept {
  if (__atomic_load_n(&__cucov_hits[probe], 0) != ${hit}) __atomic_store_n(&__cucov_hits[probe], ${hit}, 0);
}
${>on_host}
//: on_host
template <unsigned N> ${>inline} void __cucov_set() noexcept { __cucov_touch(N); }
template <unsigned N> ${>inline} void __cucov_set_either(bool first) noexcept { __cucov_touch(N + !first); }
${>calls}

//: calls
template <unsigned N> ${>inline} constexpr bool __cucov_probe() noexcept {
  return __builtin_is_constant_evaluated() ? true : (__cucov_set<N>(), true);
}
template <unsigned N> ${>inline} constexpr bool __cucov_decide(bool outcome) noexcept {
  return __builtin_is_constant_evaluated() ? outcome : (__cucov_set_either<N>(outcome), outcome);
}

//: operands
// An operand of && or ||. A scalar keeps its type. A class becomes a bool, as the built-in operator would make it,
// unless an overload may be meant: then it passes untouched.
template <class T> T &&__cucov_some();
template <bool, class T> struct __cucov_when {};
template <class T> struct __cucov_when<true, T> { typedef T type; };
template <class T> struct __cucov_is_class { static constexpr bool value = __is_class(T) || __is_union(T); };
template <class T> struct __cucov_is_class<T &> : __cucov_is_class<T> {};
template <class A, class B> auto __cucov_and(int) -> decltype((void)operator&&(__cucov_some<A>(), __cucov_some<B>()), 'y');
template <class A, class B> auto __cucov_and(long) -> decltype((void)__cucov_some<A>().operator&&(__cucov_some<B>()), 'y');
template <class A, class B> long __cucov_and(...);
template <class A, class B> auto __cucov_or_else(int) -> decltype((void)operator||(__cucov_some<A>(), __cucov_some<B>()), 'y');
template <class A, class B> auto __cucov_or_else(long) -> decltype((void)__cucov_some<A>().operator||(__cucov_some<B>()), 'y');
template <class A, class B> long __cucov_or_else(...);
template <class T> auto __cucov_to_bool(int) -> decltype((void)static_cast<bool>(__cucov_some<T>()), 'y');
template <class T> long __cucov_to_bool(...);
template <class A, class B> struct __cucov_overloads {
  static constexpr bool value = sizeof(__cucov_and<A, B>(0)) == 1 || sizeof(__cucov_or_else<A, B>(0)) == 1;
};
template <class T, bool = __cucov_is_class<T>::value> struct __cucov_converts { static constexpr bool value = false; };
template <class T> struct __cucov_converts<T, true> {
  static constexpr bool value = sizeof(__cucov_to_bool<T>(0)) == 1 && !__cucov_overloads<T, T>::value &&
                                !__cucov_overloads<T, bool>::value && !__cucov_overloads<bool, T>::value;
};
template <unsigned N, bool Convert, class T>
${>inline} constexpr typename __cucov_when<!__cucov_is_class<T>::value, T>::type __cucov_operand(T operand) noexcept {
  return (void)__cucov_decide<N>(static_cast<bool>(operand)), operand;
}
#pragma nv_exec_check_disable
template <unsigned N, bool Convert, class T>
${>inline} constexpr typename __cucov_when<Convert && __cucov_converts<T>::value, bool>::type __cucov_operand(T &&operand) {
  return __cucov_decide<N>(static_cast<bool>(static_cast<T &&>(operand)));
}
template <unsigned N, bool Convert, class T>
${>inline} constexpr typename __cucov_when<__cucov_is_class<T>::value && !(Convert && __cucov_converts<T>::value), T &&>::type
__cucov_operand(T &&operand) noexcept {
  return static_cast<T &&>(operand);
}
