// The end of each instrumented host object: it hands its notes and probes to the collector, if there is one. See
// struct cucov_object in layout.h. It is both C and C++. The C library is referred to weakly, so that linking needs no flag.

//: included
#pragma GCC system_header
#line 1 "<cucov>"
${>begin}
//: preprocessed

# 1 "<cucov>" 3
${>begin}
//: begin
static char *__cucov_getenv(const char *) __attribute__((weakref("secure_getenv")));
static int *__cucov_errno(void) __attribute__((weakref("__errno_location")));
static void *__cucov_dlsym(void *, const char *) __attribute__((weakref("dlsym")));
static char *__cucov_dlerror(void) __attribute__((weakref("dlerror")));
static const char __cucov_notes[] = ""
//: end
;
@object_layout@
static struct __cucov_object __cucov_this = {
    ${layout}, ${kind}, ${hits}, ${probe_count}, __cucov_notes, sizeof __cucov_notes - 1, 0, 0, 0,
    ${mirror_distance}};
static void (*__cucov_detach)(const struct __cucov_object *);

// The priority puts this before the program's constructors.
__attribute__((constructor(101), no_instrument_function)) static void __cucov_join(void) {
  const char *path = &__cucov_dlsym && &__cucov_errno && &__cucov_getenv ? __cucov_getenv("CUDA_INJECTION64_PATH") : 0;
  int is_ours = 0;
  const char *at;
  for (at = path; at && *at; at++)
    is_ours = *at != '/' && (is_ours || (at[0] == 'c' && at[1] == 'u' && at[2] == 'c' && at[3] == 'o' && at[4] == 'v'));
  if (!is_ours) return;
  int saved_errno = *__cucov_errno();
  // A static program, which would crash in the collector, finds none. Nor does the linker warn of it, or wrap it.
  void *__cucov_dlopen = __cucov_dlsym(0, "dlopen");
  void *collector = __cucov_dlopen ? ((void *(*)(const char *, int))__cucov_dlopen)(path, 1) : 0;
  void *attach = collector ? __cucov_dlsym(collector, "cucov_attach") : 0;
  if (attach) {
    __cucov_detach = (void (*)(const struct __cucov_object *))__cucov_dlsym(collector, "cucov_detach");
    ((void (*)(const struct __cucov_object *))attach)(&__cucov_this);
  } else {
    __cucov_dlerror();
  }
  *__cucov_errno() = saved_errno;
}

// A program's own priorities start at 101, so this follows all its destructors.
__attribute__((destructor(100), no_instrument_function)) static void __cucov_leave(void) {
  if (__cucov_detach) __cucov_detach(&__cucov_this);
}

//: witness
// Of an inline function the linker keeps one copy, which may come from a file without probes. So each copy leaves
// its name twice, once in its own section group, which goes if the copy does. Neither section is loaded.
template <> ${spaces} __attribute__((always_inline, no_instrument_function)) inline
void __cucov_set<${probe}>() noexcept {
  __asm__(".pushsection .cucov.made, \"\"\n.asciz \"${name}\"\n.popsection\n"
      ".pushsection .cucov.kept, \"?\"\n.asciz \"${name}\"\n.popsection");
  __cucov_touch<${probe}>();
}
