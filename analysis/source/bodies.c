#include "analysis/source/bodies.h"

#include "analysis/source/outline.h"
#include "common/hash.h"
#include "common/scoped.h"

/* What has been read of a declaration outside all functions. */
struct head {
  const char *name; /* the token before its parameters; NULL until those come */
  int parentheses, angles;
  bool in_template_head;
  bool is_namespace, is_class, has_bases;
  bool has_value, has_initialisers;
  bool is_compile_time, is_constrained, awaits_requirements;
  bool is_host, is_device;
};

/* Braces that are no namespace or class, from the outermost on. */
struct block {
  const char *start;
  int depth;
  bool is_in_head; /* as in a default argument */
  bool has_tokens, has_statement;
};

struct place {
  struct head head;
  struct block block;
  struct span previous, before_previous;
};

struct reader {
  struct blanked_text code, with_literals; /* a token is at the same offset in both */
  struct span rest;
  struct place now;
  LIST(struct place) at_conditions; /* each arm of an #if goes on from there */
  body_list bodies;
};

/* A literal's text is in the gap between two tokens. */
static uint64_t hash_tokens(const struct reader *reader, struct span code) {
  uint64_t hash = 0;
  for (struct span last = {code.bytes, 0}, token; (token = take_token(&code)).size; last = token) {
    struct span gap = {reader->with_literals.copy + (span_end(last) - reader->code.copy),
                       (size_t)(token.bytes - span_end(last))};
    bool is_quoted = span_equal(last, token) && (span_is(token, "\"") || span_is(token, "'"));
    if (!is_quoted) gap = span_trim(gap);
    hash = hash_more(hash_more(hash, gap.bytes, gap.size), token.bytes, token.size);
  }
  return hash;
}

/* With no statement, it may be a macro's use, or only a constructor's initialisers. But `T<f(1)> x{2};` is
 * data. */
static bool block_is_body(const struct reader *reader) {
  const struct head *head = &reader->now.head;
  const struct block *block = &reader->now.block;
  if (head->is_compile_time || head->awaits_requirements) return false;
  if (block->has_statement) return true;
  if (block->is_in_head || !head->name || head->has_value) return false;
  struct span rest = reader->rest, next = take_token(&rest);
  return head->has_initialisers || (block->has_tokens && !span_is(next, ";") && !span_is(next, ","));
}

static void end_block(struct reader *reader, const char *end) {
  struct place *now = &reader->now;
  const char *start = now->head.name && !now->block.is_in_head ? now->head.name : now->block.start;
  if (block_is_body(reader))
    LIST_ADD(&reader->bodies,
             (struct body){
                 lines_number_at(&reader->code.code, start), lines_number_at(&reader->code.code, end - 1),
                 hash_tokens(reader, span_between(start, end)), now->head.is_device && !now->head.is_host,
                 (size_t)(start - reader->code.copy), (size_t)(end - reader->code.copy)});
  now->head.awaits_requirements = false;
  if (!now->block.is_in_head) now->head = (struct head){0};
  now->block = (struct block){0};
}

static void read_in_block(struct reader *reader, struct span token) {
  struct block *block = &reader->now.block;
  block->depth += span_is(token, "{") - span_is(token, "}");
  if (!block->depth) return end_block(reader, span_end(token));
  block->has_tokens = true;
  block->has_statement |= span_is(token, ";");
}

static void open_brace(struct place *now, struct span token) {
  struct head *head = &now->head;
  bool is_member_value =
      head->has_initialisers && (is_word_byte(*now->previous.bytes) || span_is(now->previous, ">"));
  bool is_in_head = head->parentheses || head->awaits_requirements || is_member_value;
  bool is_scope = head->is_namespace || span_is(now->previous, "\"") /* extern "C" */ ||
                  (head->is_class && !head->name && !head->has_value);
  if (is_scope && !is_in_head)
    *head = (struct head){0};
  else
    now->block = (struct block){token.bytes, 1, .is_in_head = is_in_head};
}

static bool is_class_key(struct span token) {
  static const char *const keys[] = {"class", "struct", "union", "enum", NULL};
  return token_is_one_of(token, keys);
}

/* In `struct ALIGN(8) x`, the word after the key can only be an attribute. */
static bool opens_parameters(const struct place *now) {
  static const char *const others[] = {"alignas",       "decltype",   "noexcept",  "throw",    "requires",
                                       "__attribute__", "__declspec", "__align__", "_Alignas", NULL};
  const struct head *head = &now->head;
  if (head->in_template_head || head->has_initialisers || token_is_one_of(now->previous, others))
    return false;
  return !head->is_class || !(head->has_bases || head->angles > 0 || is_class_key(now->before_previous));
}

static void read_colon(struct place *now) {
  static const char *const access[] = {"public", "protected", "private", NULL};
  struct head *head = &now->head;
  if (token_is_one_of(now->previous, access))
    *head = (struct head){0};
  else if (head->name)
    head->has_initialisers = !head->has_value;
  else
    head->has_bases = true;
}

/* As in `class API ALIGN(8) name`. */
static bool follows_attribute(const struct place *now, struct span token) {
  static const char *const qualifiers[] = {"const", "volatile", "noexcept", "override",
                                           "final", "requires", "try",      NULL};
  if (!now->head.is_class || !now->head.name || !span_is(now->previous, ")")) return false;
  struct span name = take_token(&(struct span){now->head.name, (size_t)(token.bytes - now->head.name)});
  return is_word_byte(*name.bytes) && is_like_macro(name) && !is_like_macro(token) && *token.bytes != '_' &&
         !token_is_one_of(token, qualifiers);
}

/* Macros with no semicolon may have come before, so a keyword starts afresh. */
static void read_word(struct place *now, struct span token) {
  struct head *head = &now->head;
  bool is_result_type = span_is(now->previous, ">") && span_is(now->before_previous, "-");
  if (is_class_key(token) && !is_result_type) *head = (struct head){.is_class = true};
  if (follows_attribute(now, token)) head->name = NULL;
  if (span_is(token, "operator")) head->name = token.bytes;
  head->is_namespace |= span_is(token, "namespace");
  head->is_compile_time |= span_is(token, "consteval") || span_is(token, "concept");
  head->is_host |= span_is(token, "__host__");
  head->is_device |= span_is(token, "__device__") || span_is(token, "__global__");
}

/* The word also starts a clause, which has no braces of its own, and may follow a member function's `&`. */
static void read_requires(struct place *now, struct span rest) {
  static const char *const before_operand[] = {"requires", "|", "=", "(", "!", NULL};
  struct span next = take_token(&rest);
  bool is_operand = token_is_one_of(now->previous, before_operand) ||
                    (span_is(now->previous, "&") && now->head.is_constrained);
  now->head.awaits_requirements = is_operand && (span_is(next, "(") || span_is(next, "{"));
  now->head.is_constrained = true;
}

static void read_in_head(struct place *now, struct span token) {
  struct head *head = &now->head;
  if (span_is(token, "{")) {
    open_brace(now, token);
  } else if (span_is(token, ";") || span_is(token, "}")) {
    *head = (struct head){0};
  } else if (span_is(token, "(")) {
    if (!head->parentheses++ && opens_parameters(now)) head->name = now->previous.bytes;
  } else if (head->parentheses) {
    head->parentheses -= span_is(token, ")");
  } else if (span_is(token, "<")) {
    head->in_template_head |= span_is(now->previous, "template");
    head->angles++;
  } else if (span_is(token, ">")) {
    head->angles -= head->angles > 0;
    head->in_template_head &= head->angles > 0;
  } else if (head->in_template_head) {
    return;
  } else if (span_is(token, "=")) {
    head->has_value |=
        !head->angles && !(head->name && span_starts_with(span_between(head->name, token.bytes), "operator"));
  } else if (span_is(token, ":")) {
    read_colon(now);
  } else {
    read_word(now, token);
  }
}

static void read_directive(struct reader *reader) {
  struct span directive = take_directive(&reader->rest), word = take_token(&directive);
  if (reader->now.block.depth) reader->now.block.has_tokens = true;
  if (span_starts_with(word, "if")) LIST_ADD(&reader->at_conditions, reader->now);
  if (!reader->at_conditions.count) return;
  if (span_is(word, "endif")) reader->at_conditions.count--;
  if (!span_starts_with(word, "el")) return;
  struct place at_condition = reader->at_conditions.items[reader->at_conditions.count - 1];
  if (reader->now.block.depth && reader->now.block.start != at_condition.block.start)
    end_block(reader, word.bytes);
  if (reader->now.block.depth) at_condition.block.has_statement |= reader->now.block.has_statement;
  reader->now = at_condition;
}

body_list bodies_find(const char *text, size_t size, size_t most) {
  struct reader reader = {outline_blank(text, size, BLANK_COMMENTS_AND_LITERALS),
                          .with_literals = outline_blank(text, size, BLANK_COMMENTS)};
  reader.rest = (struct span){reader.code.copy, size};
  reader.now.previous = reader.now.before_previous = (struct span){reader.code.copy, 0};
  for (struct span token; reader.bodies.count < most && (token = take_token(&reader.rest)).size;) {
    if (span_is(token, "#")) {
      read_directive(&reader);
      continue;
    }
    if (!reader.now.block.depth && span_is(token, "requires")) read_requires(&reader.now, reader.rest);
    if (reader.now.block.depth)
      read_in_block(&reader, token);
    else
      read_in_head(&reader.now, token);
    reader.now.before_previous = reader.now.previous;
    reader.now.previous = token;
  }
  if (reader.now.block.depth && reader.bodies.count < most) end_block(&reader, reader.code.copy + size);
  free(reader.at_conditions.items);
  blanked_text_free(&reader.code);
  blanked_text_free(&reader.with_literals);
  return reader.bodies;
}
