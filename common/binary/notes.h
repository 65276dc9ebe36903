/* Notes say what the probes of one unit mean. A unit is one source file compiled for one side and, on the
 * device, one target. Notes travel inside the binary as a blob that starts with NOTES_MAGIC and carries its
 * own size and checksum, so that it can be found in any file without knowing the container. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

#define NOTES_MAGIC "\177CUCOVN\n"
#define NOTES_NO_PROBE UINT32_MAX
#define NOTES_NO_FILE UINT32_MAX
/* In place of a cause: it is left to the compiler, and counts only if its probe is set or another unit counts
 * it. */
#define NOTES_COMPILE_TIME "only the compiler runs this"
/* In place of a cause: unless its probe is set, it counts like a site with no code, and so yields to that
 * one. */
#define NOTES_UNCALLED "nothing in its unit calls this"
/* Starts the cause of code that ran, or may have, without probes. Unless it is covered it is unmeasured, even
 * if another unit has probes for it. */
#define NOTES_RAN_PLAIN "may have run without probes: "
/* The target of a unit that holds no code, and so says the same on every machine. */
#define NOTES_ANY_ARCH "any"
/* The cause of an inline function that was not seen to run, and of which the linker dropped the probed copy.
 */
#define NOTES_PLAIN_COPY "the linker may have kept a copy without probes"
#define NOTES_UNPROBED_COPY "another copy of it has no probes, and may have run"
/* Stands for the folders of an input that lies outside the root and is not covered, like a generated header.
 */
#define NOTES_ELSEWHERE "../"
/* Starts the path of a source that a program made as it ran, and that is on no disk. */
#define NOTES_GENERATED ".generated/"
enum { NOTES_VERSION = 2 };

enum side { SIDE_DEVICE, SIDE_HOST };
enum level { LEVEL_LINE, LEVEL_BRANCH, LEVEL_CONDITION, LEVEL_MCDC };
enum site_kind { SITE_LINE, SITE_FUNCTION, SITE_BRANCH, SITE_CONDITION, SITE_MCDC, SITE_KINDS };

struct notes_file {
  const char *path; /* relative to the unit's root if it lies below it, else absolute; no symlinks */
  uint64_t hash;    /* hash_bytes of the contents at build time */
};

/* Bytes of a source file, from `begin` up to `end`. */
struct extent {
  uint32_t begin, end;
};

/* One reason to count something as covered: "if `probe` is set, this ran". The same line, function or outcome
 * may have several sites, and any one of them covers it.
 *
 *   a line       is known by  file, line
 *   a function                file, line, text
 *   an outcome                file, line, kind, decision, outcome
 *
 * For MC/DC an outcome is a value of an operand: 2n is operand n's true, and the next its false. The line is
 * the decision's first, and the text an assignment that shows the value: T, F or "-" for each operand. */
struct site {
  enum site_kind kind;
  uint32_t file; /* index into `files` */
  uint32_t line;
  uint32_t last_line;   /* where the function, MC/DC's decision or the statement's head ends */
  uint32_t probe;       /* NOTES_NO_PROBE if unmeasured, or if no code was generated (which is missed) */
  uint32_t position;    /* of the decision among this unit's decisions of its kind on the line, from 0 */
  uint32_t outcome;     /* from 0: true then false, or a switch's labels in order, then its missing default */
  uint64_t decision;    /* hash of its tokens; decisions of different units merge only if it matches */
  const char *text;     /* a function's qualified name; an outcome's label, like "true" or "case 3"; or "" */
  const char *cause;    /* why it is unmeasured, unless it has a probe that is set; or NULL */
  struct extent extent; /* of an outcome's condition or label; empty if unknown */
};

static inline bool site_is_of_decision(const struct site *site) {
  return site->kind >= SITE_BRANCH;
}

/* A function of the device's code, after inlining. A launch that does not end may have run any that it
 * reaches. */
struct notes_function {
  uint64_t symbol; /* hash_bytes of its mangled name. For calls through pointers, a signature stands for all
                      that have it. */
  uint32_t first_word, word_count; /* of its probes */
  uint32_t failure_probe;          /* set if a thread asserts or traps in it; or NOTES_NO_PROBE */
  bool is_kernel;
  bool always_reports; /* a thread that returns from it has set a bit */
  bool is_shared;      /* other units can call it */
};

struct notes_call {
  uint32_t caller; /* index into `functions`; these rise */
  uint64_t symbol; /* that it calls or launches */
};

/* A kernel that was compiled. One of code that is not covered has NOTES_NO_FILE. It is listed, unless it is a
 * template's, so that its launches are not taken for those of a static kernel with the same name. */
struct notes_kernel {
  const char *symbol;
  uint32_t function;   /* index into `functions` */
  uint32_t file, line; /* of its definition */
  const char *cause;   /* why it has no probe at its start, or NULL */
};

struct notes {
  uint64_t id; /* hash of the blob; names the unit's array on the device. Set by encoding and decoding. */
  enum side side;
  enum level level;
  bool eager;
  const char *arch;   /* "sm_90" or "sm_90a", also for a PTX-only target; "" for the host */
  const char *source; /* the file that was compiled, spelled like the paths in `files` */
  const char *root;   /* absolute, at build time; "" if there was none */
  uint32_t probe_count;
  struct notes_file *files;
  size_t file_count;
  struct site *sites;
  size_t site_count;
  const char **problems; /* what the build knew to be less than exact, as sentences */
  size_t problem_count;
  const char **weak_symbols; /* probed device functions of which a linker keeps only one unit's copy */
  size_t weak_symbol_count;
  const char *exclude; /* the build's globs, separated by colons; NULL or "" if it had none */
  struct notes_function *functions;
  size_t function_count;
  struct notes_call *calls;
  size_t call_count;
  const char *
      *system_files; /* below the root, and without probes only because they are system headers here */
  size_t system_file_count;
  struct notes_file *inputs; /* the project's files that it read, with code or without; none if unknown */
  size_t input_count;
  uint32_t *other_names; /* of all else that it read, as notes_name_hash has them */
  size_t other_name_count;
  bool is_of_whole_build; /* `cucov build` made it */
  struct notes_kernel *kernels;
  size_t kernel_count;
  const char **texts; /* of the files below NOTES_GENERATED */
  size_t text_count;
};

/* Appends the blob to `out`, and sets `notes->id`. */
void notes_encode(struct notes *notes, struct buffer *out);

/* A whole blob with a right checksum, of any version. */
struct notes_blob {
  const void *bytes;
  size_t size;
  uint64_t id;
};

/* Finds the next blob at or after `*offset`, and moves `*offset` past it. */
bool notes_find(const void *bytes, size_t size, size_t *offset, struct notes_blob *blob);

/* Strings in `notes` point into the blob, which must outlive it. Free it with notes_free after success. */
bool notes_decode(const struct notes_blob *blob, struct notes *notes, struct error *error);

/* Like notes_decode, but fills in only what comes before `files`, and allocates nothing. */
bool notes_decode_head(const struct notes_blob *blob, struct notes *notes, struct error *error);

/* Like notes_decode, but of the lists it fills in only `functions` and those after it, but for
 * `kernels`. */
bool notes_decode_calls(const struct notes_blob *blob, struct notes *notes, struct error *error);

void notes_free(struct notes *notes);

/* Appends a blob that differs only in having no root, and gives its id. The head must be readable. */
uint64_t notes_without_root(const struct notes_blob *blob, struct buffer *out);

/* It also rises with each release that changes what counts, or how an item is known. */
uint32_t notes_version(const struct notes_blob *blob);

/* Notes of an older version are read where they were stored. A binary that carries them is not measured,
 * since its probes may work in another way, and this is the cause. NULL for any other notes. */
const char *notes_need_rebuild(const struct notes_blob *blob);

uint32_t notes_name_hash(const char *path); /* without its folders */

const char *side_name(enum side side);
const char *level_name(enum level level);
bool level_find(const char *name, enum level *level); /* it stays as it was if there is none */
