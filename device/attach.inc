// The end of each instrumented host object: it hands its notes and probes to the collector, if there is one. See
// struct cucov_object in layout.h. It is both C and C++. It has only reserved names, since any other may be a macro or
// a variable of the user's, and its strings come as numbers, which -fexec-charset leaves alone.

//: included
#pragma GCC system_header
#line 1 "<cucov>"
${>begin}
//: preprocessed

# 1 "<cucov>" 3
${>begin}
//: abi
// That of the C library, also under -mabi=ms. Other processors ignore it.
__attribute__((__sysv_abi__))
//: function
// To optimise these would take longer than a small file does. There is no __noinline__, which is a macro in CUDA 12.4.
static ${>abi} __attribute__((__optimize__(0), __optnone__, __no_instrument_function__,
                              __no_sanitize__("cfi", "memory", "thread")))
//: begin
// These are weak, so that linking needs no flag.
static char **__cucov_environ __attribute__((__weakref__("__environ")));
static ${>abi} unsigned long __cucov_auxiliary(unsigned long) __attribute__((__weakref__("__getauxval")));
static ${>abi} int *__cucov_errno(void) __attribute__((__weakref__("__errno_location")));
static const char __cucov_notes[] = ""
//: end
;
@object_layout@
static struct __cucov_object __cucov_this = {
    ${layout}, ${kind}, ${hits}, ${probe_count}, __cucov_notes, sizeof __cucov_notes - 1, 0, 0, 0,
    ${mirror_distance}};
typedef ${>abi} void (*__cucov_entry)(const struct __cucov_object *);
typedef ${>abi} void *(*__cucov_loader)(const char *, int);
static __cucov_entry __cucov_detach;

// As in elf.h and link.h, for 64 bits.
struct __cucov_segment { unsigned __type, __flags; unsigned long __offset, __address, __more[4]; };
struct __cucov_symbol { unsigned __name; unsigned char __info, __other; unsigned short __section; unsigned long __value, __size; };
struct __cucov_binary { unsigned long __base, __name, *__dynamic; struct __cucov_binary *__next; };

${>function} const char *__cucov_after(const char *__text, const char *__start) {
  while (*__start && *__text == *__start) __text++, __start++;
  return *__start ? 0 : __text;
}

// The loader adds the base to an entry only where it can write to it.
${>function} unsigned long __cucov_table(unsigned long __base, const unsigned long *__entry, unsigned long __tag) {
  while (*__entry && *__entry != __tag) __entry += 2;
  return *__entry && __entry[1] ? __entry[1] + (__entry[1] < __base ? __base : 0) : 0;
}

// The first function of that name that this binary or a later one exports. It stands in for dlsym, which is no reserved name.
${>function} unsigned long __cucov_find(const struct __cucov_binary *__in, const char *__name) {
  unsigned __hash = 5381, __at;
  for (__at = 0; __name[__at]; __at++) __hash = (unsigned)((__hash * 33ul + (unsigned char)__name[__at]) & 0xFFFFFFFF);
  for (; __in; __in = __in->__next) {
    const unsigned *__head = (const unsigned *)__cucov_table(__in->__base, __in->__dynamic, ${DT_GNU_HASH}), *__buckets;
    if (!__head || !*__head) continue;
    __buckets = __head + 4 + 2 * __head[2];
    for (__at = __buckets[__hash % *__head]; __at; __at = __buckets[*__head + __at - __head[1]] & 1 ? 0 : __at + 1) {
      const struct __cucov_symbol *__symbol =
          (const struct __cucov_symbol *)__cucov_table(__in->__base, __in->__dynamic, ${DT_SYMTAB}) + __at;
      const char *__rest =
          __cucov_after((const char *)__cucov_table(__in->__base, __in->__dynamic, ${DT_STRTAB}) + __symbol->__name, __name);
      if (__rest && !*__rest && __symbol->__section && (__symbol->__info & 15) == ${STT_FUNC})
        return __in->__base + __symbol->__value;
    }
  }
  return 0;
}

// The head of the loader's list. A static program, which would crash in the collector, has none.
${>function} const struct __cucov_binary *__cucov_program(void) {
  const struct __cucov_segment *__first = (const struct __cucov_segment *)__cucov_auxiliary(${AT_PHDR}), *__at;
  unsigned long __base = 0, __dynamic = 0, __debug = 0, __has_loader = 0;
  for (__at = __first + __cucov_auxiliary(${AT_PHNUM}); __at-- != __first;) {
    if (__at->__type == ${PT_PHDR}) __base = (unsigned long)__first - __at->__address;
    if (__at->__type == ${PT_DYNAMIC}) __dynamic = __at->__address;
    __has_loader |= __at->__type == ${PT_INTERP};
  }
  if (__has_loader && __dynamic) __debug = __cucov_table(0, (const unsigned long *)(__base + __dynamic), ${DT_DEBUG});
  return __debug ? ((const struct __cucov_binary **)__debug)[1] : 0;
}

// The priority puts this before the program's constructors.
${>function} __attribute__((__constructor__(101))) void __cucov_join(void) {
  const char *__path = 0, *__at;
  char **__variable;
  int __is_ours = 0, __saved_errno;
  if (sizeof __path != 8 || !&__cucov_environ || !&__cucov_auxiliary || !&__cucov_errno) return;
  for (__variable = __cucov_environ; __variable && *__variable && !__path; __variable++)
    __path = __cucov_after(*__variable, ${CUDA_INJECTION64_PATH=});
  for (__at = __path; __at && *__at; __at++) __is_ours = *__at != ${slash} && (__is_ours || __cucov_after(__at, ${cucov}));
  __saved_errno = *__cucov_errno();
  if (__is_ours && !__cucov_auxiliary(${AT_SECURE})) {
    const struct __cucov_binary *__program = __cucov_program();
    __cucov_loader __open = (__cucov_loader)__cucov_find(__program, ${dlopen});
    __cucov_loader __forget_error = (__cucov_loader)__cucov_find(__program, ${dlerror});
    const struct __cucov_binary *__collector;
    __cucov_entry __attach;
    // Before glibc 2.34 dlopen is in libdl, which the program may lack, and libc has one for its own use.
    if (!__open) __open = (__cucov_loader)__cucov_find(__program, ${__libc_dlopen_mode});
    __collector = __open ? (const struct __cucov_binary *)__open(__path, ${RTLD_LAZY}) : 0;
    __attach = (__cucov_entry)__cucov_find(__collector, ${cucov_attach});
    __cucov_detach = (__cucov_entry)__cucov_find(__collector, ${cucov_detach});
    if (__attach) __attach(&__cucov_this);
    if (!__collector && __forget_error) __forget_error(0, 0);
  }
  *__cucov_errno() = __saved_errno;
}

// A program's own priorities start at 101, so this follows all its destructors.
${>function} __attribute__((__destructor__(100))) void __cucov_leave(void) {
  if (__cucov_detach) __cucov_detach(&__cucov_this);
}

//: witness
// Of an inline function the linker keeps one copy, which may come from a file without probes. So each copy leaves
// its name twice, once in its own section group, which goes if the copy does. Neither section is loaded.
template <> ${spaces} __attribute__((__always_inline__, __no_instrument_function__)) inline
void __cucov_set<${probe}>() noexcept {
  __asm__(".pushsection .cucov.made, \"\"\n.asciz \"${name}\"\n.popsection\n"
      ".pushsection .cucov.kept, \"?\"\n.asciz \"${name}\"\n.popsection");
${touch}
}
