// What the calls that the scanner inserts do. It goes at the top of a preprocessed file, so it has no macros, and
// it must be C++11 but for the pieces that C uses. Everything is static: each unit numbers its probes from 0.

//: inline
static ${spaces} ${always_inline} __inline__
//: words
// The usual way on the device. To the optimiser a probe is an ordinary OR into a variable, which it keeps in a
// register, merges with its neighbours and turns into selects. Lowering then removes the variable. Its words lie
// apart and are strangely aligned, so that their stores are neither vectorised nor merged with the user's.
${>variable}
template <unsigned W, unsigned Possible> ${>inline} void __cucov_or(unsigned bits) noexcept {
  __cucov_words[W * (${stride} / 4)] |= bits;
}
${>on_device}
//: variable
extern __attribute__((shared)) __attribute__((aligned(${stride}))) unsigned __cucov_words[];
//: light_words
// The two ways for a kernel's light body, which lacks some probes.
${>variable}
${>light_begin}
  if (kept) __cucov_words[W * (${stride} / 4)] |= bits & kept;
}
${>on_device}
//: light_markers
${>light_begin}
  if (kept) asm volatile("cucov %0, %1, %2;" ::"n"(W), "n"(kept), "r"(bits & kept));
}
${>on_device}
//: light_begin
template <unsigned W> struct __cucov_dropped { enum : unsigned { bits = 0 }; };
template <unsigned W, unsigned Possible> ${>inline} void __cucov_or(unsigned bits) noexcept {
  constexpr unsigned kept = Possible & ~__cucov_dropped<W>::bits;
//: dropped
template <> struct __cucov_dropped<${word}> { enum : unsigned { bits = ${bits}u }; };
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
// On the host a byte is tested before it is set, so that threads share its cache line. Its mirror is in a file, and is
// volatile so that the store stays in a loop that never ends.
  if (__builtin_expect(__cucov_hits[${index}] != ${hit}, 0)) {
    *(volatile __cucov_hit *)((unsigned long)(__cucov_hits + ${index}) + __cucov_mirror_distance) = (__cucov_hit)${hit};
    __cucov_hits[${index}] = (__cucov_hit)${hit};
  }
//: atomic_bytes
// The same for ThreadSanitizer, which would report those harmless races.
  unsigned char *__byte = (unsigned char *)(__cucov_hits + ${index});
  if (__atomic_load_n(__byte, 0) == ${hit}) return;
  __atomic_store_n((unsigned char *)((unsigned long)__byte + __atomic_load_n(&__cucov_mirror_distance, 0)), ${hit}, 0);
  __atomic_store_n(__byte, ${hit}, 0);
//: x86_bytes
// The same as one statement, in both syntaxes. Branches and stores that the optimiser can see take it time that grows
// faster than the function. So would a volatile statement in Clang, which keeps one that writes memory. No sanitizer
// looks inside. A load and a comparison that fuses with its jump are quicker than a comparison with memory.
  __asm__ ${volatile} __inline__(
      "{movzbl %0,%%r11d|movzx r11d,byte ptr %0}\n\t{cmpb $${hit},%%r11b|cmp r11b,${hit}}\n\t"
      "jne 8641f\n8642:\n\t.subsection 86\n"
      "8641:\t{lea %0,%%r11|lea r11,%0}\n\t{add %1,%%r11|add r11,%1}\n\t{movb $${hit},(%%r11)|mov byte ptr [r11],${hit}}\n\t"
      "{movb $${hit},%0|mov byte ptr %0,${hit}}\n\tjmp 8642b\n\t.previous"
      : ${byte_is}(__cucov_hits[${index}]) ${and} "m"(__cucov_mirror_distance) : "r11", "cc");

//: storage
__attribute__((used)) __attribute__((aligned(64))) static __cucov_hit __cucov_hits[${padded_count}];
__attribute__((used)) static unsigned long long __cucov_mirror_distance;
//: on_host
// A type of its own tells the optimiser that a byte is none of the user's data.
enum __cucov_hit : unsigned char {};
${>storage}
// Unoptimised code, and an entry, for which a witness may stand in, call a function for each probe.
template <unsigned N> ${>inline} void __cucov_set() noexcept {
${touch}
}
// Other code calls these, which the compiler works on just once. As templates, they pass nvcc's front end as they stand.
template <int = 0> ${>inline} void __cucov_set(unsigned long N) noexcept {
${touch}
}
template <int = 0> ${>inline} constexpr bool __cucov_probe(unsigned long N${and_uncached}) noexcept {
  return ${is_constant} ? true : (__cucov_set(N), true);
}
template <int = 0> ${>inline} constexpr bool __cucov_decide(unsigned long N, bool outcome${and_uncached}) noexcept {
  return ${is_constant} ? outcome : (__cucov_set(N + !outcome), outcome);
}
template <int = 0> ${>inline} constexpr bool __cucov_branch(unsigned long N, bool outcome${and_uncached}) noexcept {
  return ${is_constant} ? outcome : outcome ? (__cucov_set(N), true) : (__cucov_set(N + 1), false);
}
template <unsigned N> ${>inline} void __cucov_set_either(bool first) noexcept { __cucov_set(N + !first); }
${>calls}
//: on_host_in_c
// Also for C++98.
typedef unsigned char __cucov_hit;
${>storage}
${>inline} void __cucov_set(const unsigned long N) {
${touch}
}
${>inline} int __cucov_is_constant(const int one) { return !one; }
${>inline} int __cucov_decide(const unsigned long N, const int outcome) { return __cucov_set(N + !outcome), outcome; }
${>inline} int __cucov_branch(const unsigned long N, const int outcome) {
  return outcome ? (__cucov_set(N), 1) : (__cucov_set(N + 1), 0);
}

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
// them this is an error that tells the scanner which expression to leave alone. The error is a missing member, since
// CUDA 12 does not name an incomplete type.
template <unsigned Expression> struct __cucov_overloaded {};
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
  static_assert(__cucov_overloaded<Expression>::is_measured, "");
  return static_cast<T &&>(operand);
}

//: mcdc
// Each passes an operand's value on. `word` is a local of the decision, with a bit for each probe that is still to be set
// if nothing masks it. The compiler's own evaluation only binds the reference, so a constant stays one.
template <unsigned KeptIfTrue, unsigned AddedIfTrue, unsigned KeptIfFalse, unsigned AddedIfFalse>
${>inline} constexpr bool __cucov_choose(unsigned &word, bool value${and_uncached}) noexcept {
  return ${is_constant} ? value : (word = value ? (word & KeptIfTrue) | AddedIfTrue : (word & KeptIfFalse) | AddedIfFalse, value);
}
template <unsigned W, unsigned IfTrue, unsigned IfFalse>
${>inline} constexpr bool __cucov_show(unsigned &word, bool value${and_uncached}) noexcept {
  return ${is_constant} ? value : (__cucov_or<W, (IfTrue | IfFalse)>(value ? word & IfTrue : word & IfFalse), value);
}
//: mcdc_on_device
${>mcdc}
//: mcdc_on_host
template <unsigned Possible> struct __cucov_bits {};
template <unsigned W> ${>inline} void __cucov_set_each(unsigned, __cucov_bits<0>) noexcept {}
template <unsigned W, unsigned Possible> ${>inline} void __cucov_set_each(unsigned bits, __cucov_bits<Possible>) noexcept {
  if (bits & Possible & ~(Possible - 1)) __cucov_set<W * 32 + __builtin_ctz(Possible)>();
  __cucov_set_each<W>(bits, __cucov_bits<(Possible & (Possible - 1))>());
}
template <unsigned W, unsigned Possible> ${>inline} void __cucov_or(unsigned bits) noexcept {
  __cucov_set_each<W>(bits, __cucov_bits<Possible>());
}
${>mcdc}
//: mcdc_in_c
${>inline} int __cucov_choose(const unsigned kept_if_true, const unsigned added_if_true, const unsigned kept_if_false,
                              const unsigned added_if_false, unsigned *const word, const int value) {
  return *word = value ? (*word & kept_if_true) | added_if_true : (*word & kept_if_false) | added_if_false, value;
}
${>inline} int __cucov_show(const unsigned long W, const unsigned if_true, const unsigned if_false, const unsigned *const word,
                            const int value) {
  unsigned bits = *word & (value ? if_true : if_false);
  for (; bits; bits &= bits - 1) __cucov_set(W * 32 + (unsigned long)__builtin_ctz(bits));
  return value;
}
