#include "instrument/strings/origins.h"

#include <ctype.h>

#include "common/scoped.h"
#include "common/system/file.h"
#include "common/text/ascii.h"
#include "common/text/lines.h"
#include "instrument/strings/patterns.h"

/* So much text is no coincidence. */
enum { UNMISTAKABLE = 120 };

/* Of the literals that hold a byte, the one with most merit has it. These count in their order. */
struct merit {
  uint32_t reach;    /* with what fills its holes, unless that is most of it */
  uint32_t evidence; /* that the file is at work */
  uint32_t fixed_size;
  uint32_t nearness; /* to the string with the kernel's name */
};

struct subject {
  struct traced_text dense;
  struct merit *merits; /* for each byte of it */
};

struct search {
  struct origins *origins;
  struct subject *subjects;
  span_list kernels;
  bool is_cupys; /* one of its own kernels, by their names */
};

/* A file that is being tried. */
struct candidate {
  struct holder holder;
  uint32_t number;
  literal_list literals;
  LIST(uint32_t) names; /* the offsets of strings that name a kernel */
  bool names_kernel, is_caller, is_namesake, is_used;
};

span_list kernel_names_in(struct span text) {
  span_list names = {0};
  for (const char *at = text.bytes; (at = strstr(at, "__global__"));) {
    at++;
    for (const char *open = at; *(open += strcspn(open, "(;{")) == '('; open++) {
      const char *end = open;
      while (isspace((unsigned char)end[-1])) end--;
      const char *start = end;
      while (start > at && is_name_byte(start[-1])) start--;
      if (start == end || start == at || !strncmp(start, "__", 2)) continue;
      LIST_ADD(&names, span_between(start, end));
      break;
    }
  }
  return names;
}

static struct span stem_of(const char *path) {
  return (struct span){basename(path), strcspn(basename(path), ".")};
}

static void weigh_file(const struct search *search, struct candidate *file) {
  const char *path = file->holder.path;
  EACH(kernel, &search->kernels) {
    EACH(literal, &file->literals)
      if (span_is(*kernel, literal->bytes.data)) LIST_ADD(&file->names, literal->offsets.items[0]);
    file->names_kernel |=
        span_is(*kernel, DEFAULT_KERNEL_NAME) && strstr(buffer_text(&file->holder.text), "ElementwiseKernel");
  }
  file->names_kernel |= file->names.count > 0;
  EACH(caller, &search->origins->callers) {
    file->is_caller |= !strcmp(*caller, path);
    file->is_namesake |= span_equal(stem_of(*caller), stem_of(path));
  }
  EACH(text, &search->origins->texts) {
    file->is_caller |= file_is_same(text->name, path);
    file->is_namesake |= !strcmp(basename(text->name), basename(path));
  }
}

/* Up to holes, and the semicolon that CuPy adds. */
static bool fills_lines(const char *pattern, const struct buffer *subject, const struct occurrence *found) {
  const struct run *first = found->runs.items, *last = first + found->runs.count - 1;
  const char *after = subject->data + found->end;
  return (first->in_pattern || subject->data[found->begin - 1] == '\n') &&
         (pattern[last->in_pattern + last->size] || after[strspn(after, ";")] == '\n');
}

static bool is_mostly_fixed(const struct occurrence *found) {
  return 2 * found->fixed_size >= found->end - found->begin;
}

static bool is_believable(const struct search *search, const struct candidate *file, const char *pattern,
                          const struct buffer *subject, const struct occurrence *found) {
  enum author author = search->origins->author;
  if (found->fixed_size < LONG_LITERAL) {
    bool is_whole = found->runs.count == 1 && !found->runs.items->in_pattern && !pattern[found->fixed_size];
    return (file->names_kernel || (file->is_caller && author != AUTHOR_LIBRARY)) && is_mostly_fixed(found) &&
           (is_whole || found->fixed_size >= LONG_LITERAL / 4) &&
           (fills_lines(pattern, subject, found) ||
            (is_whole && strchr(pattern, '?') && strchr(pattern, ':')));
  }
  if (author == AUTHOR_PROJECT) return true;
  if (search->is_cupys && !file->names_kernel) return false;
  if (found->fixed_size >= UNMISTAKABLE) return true;
  bool has_function = (strstr(pattern, "){") || strstr(pattern, ")\n{")) && strchr(pattern, '}');
  return is_mostly_fixed(found) && (file->names_kernel || author == AUTHOR_TEMPLATE || has_function);
}

/* If the literal has the name in it, its equals have it too, and which is nearer means nothing. */
static struct merit merit_of(const struct search *search, const struct candidate *file,
                             const struct traced_text *pattern, const struct occurrence *found) {
  struct merit merit = {(uint32_t)(is_mostly_fixed(found) ? found->end - found->begin : found->fixed_size),
                        4U * file->names_kernel + 2U * file->is_caller + file->is_namesake,
                        (uint32_t)found->fixed_size, 0};
  EACH(kernel, &search->kernels)
    if (memmem(pattern->bytes.data, pattern->bytes.size, kernel->bytes, kernel->size) &&
        strstr(pattern->bytes.data, "__global__"))
      return merit;
  uint32_t end = pattern->offsets.items[pattern->offsets.count - 1];
  EACH(name, &file->names) {
    uint32_t nearness = *name > end ? UINT32_MAX - (*name - end) : 0; /* CuPy takes the name after the code */
    if (nearness > merit.nearness) merit.nearness = nearness;
  }
  return merit;
}

static int compare_merits(struct merit a, struct merit b, bool is_same_file) {
  if (a.reach != b.reach) return ORDER(a.reach, b.reach);
  if (a.evidence != b.evidence) return ORDER(a.evidence, b.evidence);
  if (a.fixed_size != b.fixed_size) return ORDER(a.fixed_size, b.fixed_size);
  return is_same_file ? ORDER(a.nearness, b.nearness) : 0;
}

static void claim(struct program_text *text, struct subject *subject, struct candidate *file,
                  const struct traced_text *pattern, const struct occurrence *found, struct merit merit) {
  if (!text->origins) {
    text->origins = must_calloc(text->text.size + 1, sizeof *text->origins);
    subject->merits = must_calloc(subject->dense.bytes.size, sizeof *subject->merits);
  }
  EACH(run, &found->runs)
    for (size_t i = 0, at = run->in_subject; i < run->size; i++, at++) {
      if (subject->dense.bytes.data[at] == '\n') continue;
      struct origin *known = &text->origins[subject->dense.offsets.items[at]];
      struct origin origin = {file->number, pattern->offsets.items[run->in_pattern + i]};
      bool is_same_file = known->holder == file->number ||
                          (known->holder == HOLDER_IN_DOUBT && known->offset == file->number);
      int order = compare_merits(merit, subject->merits[at], is_same_file);
      if (order < 0 || (!order && known->holder == origin.holder && known->offset == origin.offset)) continue;
      *known = order ? origin : (struct origin){HOLDER_IN_DOUBT, is_same_file ? file->number : 0};
      subject->merits[at] = merit;
      file->is_used = true;
    }
}

/* True if it is there. */
static bool try_pattern(struct search *search, struct candidate *file, const struct traced_text *pattern,
                        size_t text) {
  struct subject *subject = &search->subjects[text];
  struct occurrence found = {0};
  bool is_there = false;
  while (pattern_find_next(pattern, &subject->dense.bytes, &found)) {
    if (!is_believable(search, file, pattern->bytes.data, &subject->dense.bytes, &found)) continue;
    claim(&search->origins->texts.items[text], subject, file, pattern, &found,
          merit_of(search, file, pattern, &found));
    is_there = true;
  }
  free(found.runs.items);
  return is_there;
}

static bool may_be_in(const struct buffer *subject, const struct traced_text *bare_patterns) {
  for (enum reading reading = 0; reading < READING_COUNT; reading++) {
    struct span run = pattern_longest_run(&bare_patterns[reading]);
    if (memmem(subject->data, subject->size, run.bytes, run.size)) return true;
  }
  return false;
}

static void try_literal(struct search *search, struct candidate *file, const struct traced_text *literal) {
  struct traced_text bare[READING_COUNT];
  for (enum reading reading = 0; reading < READING_COUNT; reading++)
    bare[reading] = pattern_make(literal, reading, NULL);
  for (size_t text = 0; text < search->origins->texts.count; text++) {
    const struct buffer *subject = &search->subjects[text].dense.bytes;
    bool is_due = may_be_in(subject, bare);
    for (enum reading reading = 0; is_due && reading < READING_COUNT; reading++) {
      SCOPED(traced_free) struct traced_text pattern = pattern_make(literal, reading, subject);
      is_due = !try_pattern(search, file, &pattern, text);
    }
  }
  for (enum reading reading = 0; reading < READING_COUNT; reading++) traced_free(&bare[reading]);
}

static void try_file(struct search *search, const char *path) {
  struct candidate file = {{must_strdup(path), {0}}, .number = (uint32_t)search->origins->holders.count + 1};
  struct error ignored;
  file_read(path, &file.holder.text, &ignored);
  file.literals = literals_read(path, (struct span){buffer_text(&file.holder.text), file.holder.text.size});
  weigh_file(search, &file);
  EACH(literal, &file.literals)
    if (literal_may_be_code(literal)) try_literal(search, &file, literal);
  if (file.is_used) {
    LIST_ADD(&search->origins->holders, file.holder);
  } else {
    free(file.holder.path);
    buffer_free(&file.holder.text);
  }
  literals_free(&file.literals);
  free(file.names.items);
}

static path_list find_candidates(const struct search *search) {
  const struct origins *origins = search->origins;
  SCOPED(map_free) struct map anchors = {0};
  path_list paths = {0};
  for (size_t i = 0; i < origins->texts.count; i++)
    anchors_add_subject(&anchors, &search->subjects[i].dense.bytes);
  EACH(kernel, &search->kernels) anchors_add_name(&anchors, *kernel);
  EACH(folder, &origins->folders) index_find(*folder, &anchors, &paths);
  EACH(caller, &origins->callers)
    if (origins->author != AUTHOR_LIBRARY && literals_may_be_in(*caller) && file_is_regular(*caller))
      LIST_ADD(&paths, must_strdup(*caller));
  LIST_SORT(&paths, list_by_text);
  return paths;
}

/* In an ElementwiseKernel all is the project's but these lines. */
static bool is_cupys_line(struct span line) {
  static const char *const signs[] = {"__global__", "CUPY_FOR(", "_ind.set(i);", "[_ind.get()];",
                                      "#include",   "typedef ",  "#pragma"};
  for (size_t i = 0; i < LENGTH(signs); i++)
    if (span_holds(line, signs[i])) return true;
  return strspn(line.bytes, " \t;}") >= line.size;
}

static void claim_rest_of_elementwise_kernel(struct program_text *source) {
  if (!source->origins) source->origins = must_calloc(source->text.size + 1, sizeof *source->origins);
  SCOPED(lines_free) struct lines lines = lines_split(source->text.bytes, source->text.size);
  EACH(line, &lines) {
    struct origin *origins = source->origins + (line->bytes - source->text.bytes);
    bool is_claimed = is_cupys_line(*line);
    for (size_t i = 0; i < line->size; i++) is_claimed |= origins[i].holder != 0;
    if (!is_claimed) origins->holder = HOLDER_IN_DOUBT;
  }
}

void origins_find(struct origins *origins) {
  struct search search = {origins, must_calloc(origins->texts.count, sizeof *search.subjects),
                          .kernels = kernel_names_in(origins->texts.items[0].text)};
  for (size_t i = 0; i < origins->texts.count; i++)
    search.subjects[i].dense = pattern_subject(origins->texts.items[i].text);
  EACH(kernel, &search.kernels) search.is_cupys |= span_starts_with(*kernel, "cupy");
  path_list paths = find_candidates(&search);
  EACH(path, &paths)
    if (path == paths.items || strcmp(path[0], path[-1]) != 0) try_file(&search, *path);
  if (origins->author == AUTHOR_TEMPLATE && !search.is_cupys &&
      span_holds(origins->texts.items->text, "CUPY_FOR("))
    claim_rest_of_elementwise_kernel(origins->texts.items);
  EACH(path, &paths) free(*path);
  free(paths.items);
  for (size_t i = 0; i < origins->texts.count; i++) {
    traced_free(&search.subjects[i].dense);
    free(search.subjects[i].merits);
  }
  free(search.subjects);
  free(search.kernels.items);
}

static path_list files_with_name(const struct origins *origins, const char *name) {
  SCOPED(map_free) struct map anchors = {0};
  path_list paths = {0};
  anchors_add_name(&anchors, (struct span){name, strlen(name)});
  EACH(folder, &origins->folders) index_find(*folder, &anchors, &paths);
  return paths;
}

bool origins_speak_of_register_limit(const struct origins *origins) {
  SCOPED_FREE path_list paths = files_with_name(origins, REGISTER_LIMIT_ANCHOR);
  EACH(path, &paths) free(*path);
  return paths.count;
}

char *origins_find_original(const struct origins *origins, const char *copy) {
  SCOPED_FREE path_list paths = files_with_name(origins, basename(copy));
  SCOPED(buffer_free) struct buffer wanted = {0};
  struct error ignored;
  char *original = NULL;
  size_t count = 0;
  if (paths.count) file_read(copy, &wanted, &ignored);
  EACH(path, &paths) {
    SCOPED(buffer_free) struct buffer text = {0};
    bool is_same = !strcmp(basename(*path), basename(copy)) && file_read(*path, &text, &ignored) &&
                   !strcmp(buffer_text(&text), buffer_text(&wanted));
    if (is_same && !count++)
      original = *path;
    else
      free(*path);
  }
  if (count > 1) free(original);
  return count == 1 ? original : NULL;
}

void origins_free(struct origins *origins) {
  EACH(text, &origins->texts) free(text->origins);
  EACH(holder, &origins->holders) {
    free(holder->path);
    buffer_free(&holder->text);
  }
  EACH(folder, &origins->folders) free(folder->path);
  EACH(caller, &origins->callers) free(*caller);
  free(origins->texts.items);
  free(origins->folders.items);
  free(origins->callers.items);
  free(origins->holders.items);
}
