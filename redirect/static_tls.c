#include "redirect/static_tls.h"

#include <fcntl.h>

#include "redirect/system_call.h"

#define TUNABLE "glibc.rtld.optional_static_tls="

/* Nobody else spells a number so. */
#define OUR_ENTRY "GLIBC_TUNABLES=" TUNABLE "0x00000000"
#define OUR_PREFIX "CUCOV"
enum { OUR_DIGITS = 8 };

/* The tunable's default, and what glibc's own reserve spares without a restart. */
enum { USUAL_ROOM = 512, SPARE_ROOM = 512 };

static struct process_start process;
static size_t entry_count, users_room = USUAL_ROOM, room, needed;

static size_t read_number(const char *text, size_t base) {
  for (size_t number = 0;; text++) {
    int letter = *text | ' ';
    size_t digit = *text >= '0' && *text <= '9' ? *text - '0' : letter >= 'a' ? letter - 'a' + 10 : 16;
    if (digit >= base) return number;
    number = number * base + digit;
  }
}

static void read_users_tunables(const char *text) {
  for (; text && *text; text++) {
    const char *value = text_after(text, TUNABLE), *hexadecimal = value ? text_after(value, "0x") : NULL;
    if (value) users_room = hexadecimal ? read_number(hexadecimal, 16) : read_number(value, 10);
  }
}

void static_tls_start(struct process_start start) {
  process = start;
  const char *ours = NULL;
  for (char **entry = start.environment; *entry; entry++, entry_count++) {
    if (text_after(*entry, OUR_ENTRY)) {
      ours = text_after(*entry, OUR_ENTRY);
      /* It is renamed and not removed, since programs find the kernel's list by walking past this one. */
      for (size_t i = 0; i < sizeof OUR_PREFIX - 1; i++) (*entry)[i] = OUR_PREFIX[i];
    }
    read_users_tunables(text_after(*entry, "GLIBC_TUNABLES="));
  }
  room = ours ? read_number(ours, 16) : users_room;
}

/* The program and other libraries reach an exported variable as a static one. */
static bool may_be_static(const struct loaded_object *library) {
  if (object_value(library, DT_FLAGS) & DF_STATIC_TLS) return true;
  struct dynamic_symbols symbols = object_symbols(library);
  for (const ElfW(Sym) *symbol = symbols.items; symbol < symbols.items + symbols.count; symbol++)
    if (ELF64_ST_TYPE(symbol->st_info) == STT_TLS && symbol->st_shndx != SHN_UNDEF) return true;
  return false;
}

static long read_start(const char *path, char *text, long most) {
  long file = system_call(SYS_openat, AT_FDCWD, (long)path, O_RDONLY);
  long size = system_call(SYS_read, file, (long)text, most);
  system_call(SYS_close, file, 0, 0);
  return size;
}

/* The kernel has put a script's interpreter first, and perhaps one option. It does so again. */
static char **arguments_as_given(void) {
  char start[3] = "";
  read_start(process.file, start, 2);
  for (size_t i = 0; texts_are_equal(start, "#!") && i <= 2 && process.arguments[i]; i++)
    if (texts_are_equal(process.arguments[i], process.file)) return process.arguments + i;
  return process.arguments;
}

/* For a loader that was run by hand and has taken its own arguments out, and a file that has no name now. */
static void start_as_the_kernel_says(char **environment) {
  enum { MAX_BYTES = 1 << 17, MAX_WORDS = 1 << 12 };
  static char text[MAX_BYTES], *words[MAX_WORDS];
  long size = read_start("/proc/self/cmdline", text, MAX_BYTES);
  size_t count = 0;
  for (long at = 0; at < size && count < MAX_WORDS; at++)
    if (!at || !text[at - 1]) words[count++] = text + at;
  if (count && count < MAX_WORDS && size < MAX_BYTES)
    system_call(SYS_execve, (long)"/proc/self/exe", (long)words, (long)environment);
}

static void start_again(size_t wanted_room) {
  static char entry[sizeof OUR_ENTRY + OUR_DIGITS] = OUR_ENTRY;
  for (size_t i = 0; i < OUR_DIGITS; i++)
    entry[sizeof entry - 2 - i] = "0123456789abcdef"[wanted_room >> 4 * i & 15];
  char *environment[entry_count + 2];
  for (size_t i = 0; i < entry_count; i++) environment[i] = process.environment[i];
  environment[entry_count] = entry;
  environment[entry_count + 1] = NULL;
  if (process.file)
    system_call(SYS_execve, (long)process.file, (long)arguments_as_given(), (long)environment);
  start_as_the_kernel_says(environment);
}

void static_tls_make_room(const struct loaded_object *library) {
  for (size_t i = 0; i < library->segment_count; i++) {
    const ElfW(Phdr) *segment = &library->segments[i];
    if (segment->p_type == PT_TLS && may_be_static(library)) needed += segment->p_memsz + segment->p_align;
  }
  size_t wanted_room = users_room + needed;
  if (process.environment && wanted_room > room + SPARE_ROOM && wanted_room <= UINT32_MAX)
    start_again(wanted_room);
}
