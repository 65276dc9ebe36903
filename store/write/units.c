#include "store/write/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/binary/demangle.h"
#include "common/hash.h"
#include "common/scoped.h"
#include "store/db/intern.h"

enum { PROBE_UNMEASURED = -1, PROBE_NO_CODE = -2 };

static int64_t decision_of(const struct site *site) {
  if (site->kind == SITE_LINE) return 0;
  return (int64_t)(site->kind == SITE_FUNCTION ? hash_text(site->text) : site->decision);
}

static int in_source_order(const void *left, const void *right) {
  const struct site *a = left, *b = right;
  if (a->file != b->file) return ORDER(a->file, b->file);
  if (a->line != b->line) return ORDER(a->line, b->line);
  if (a->kind != b->kind) return ORDER(a->kind, b->kind);
  if (a->position != b->position) return ORDER(a->position, b->position);
  return a->decision != b->decision ? ORDER(a->decision, b->decision) : ORDER(a->outcome, b->outcome);
}

static int64_t next_number(struct database *database, int64_t file, const struct site *site) {
  if (site->kind == SITE_MCDC)
    return sql_number(database, "item_count_other_decisions", file, site->line, decision_of(site));
  return site->kind == SITE_LINE ? 0 : sql_number(database, "item_count", file, site->line, site->kind);
}

static int64_t item_id(struct database *database, int64_t file, const struct site *site) {
  int64_t decision = decision_of(site);
  sqlite3_stmt *row = sql_rows(database, "item_find", file, site->line, site->kind, decision, site->outcome);
  if (sql_next(database, row)) {
    int64_t id = sql_integer(row, 0);
    bool reaches_further = site->last_line > sql_integer(row, 1);
    bool lies_elsewhere = site->extent.end && (site->extent.begin != sql_integer(row, 2) ||
                                               site->extent.end != sql_integer(row, 3));
    sqlite3_reset(row);
    if (lies_elsewhere) sql_do(database, "item_place", id, site->extent.begin, site->extent.end);
    if (reaches_further) sql_do(database, "item_extend", id, site->last_line);
    return id;
  }
  return sql_insert(database, "item_add", file, site->line, site->kind, decision, site->outcome,
                    site->position, next_number(database, file, site), site->last_line, site->text,
                    site->extent.begin, site->extent.end);
}

/* In source order, so that outcomes are numbered from the left and a file's items fill few words of a set. */
static void add_sites(struct database *database, int64_t array, struct notes *notes) {
  qsort(notes->sites, notes->site_count, sizeof *notes->sites, in_source_order);
  int64_t file = 0;
  for (size_t i = 0; i < notes->site_count; i++) {
    const struct site *site = &notes->sites[i];
    if (!i || site->file != site[-1].file) {
      file = file_id(database, notes->files[site->file].path, notes->files[site->file].hash);
      sql_do(database, "unit_file_add", array, file);
    }
    int64_t probe = site->cause ? PROBE_UNMEASURED : PROBE_NO_CODE;
    if (site->probe != NOTES_NO_PROBE) probe = site->probe;
    sql_do(database, "site_add", array, probe, item_id(database, file, site),
           cause_id(database, site->cause));
  }
}

static void add_kernel(struct database *database, int64_t array, const struct notes *notes,
                       const struct notes_kernel *kernel) {
  SCOPED_FREE char *name = sql_need(database, demangle(kernel->symbol));
  SCOPED_FREE char *template = sql_need(database, demangle_template(kernel->symbol, &(bool){false}));
  const struct notes_file *file = kernel->file == NOTES_NO_FILE ? NULL : &notes->files[kernel->file];
  int64_t id = kernel_id(database, name);
  int64_t home = file ? file_id(database, file->path, file->hash) : 0;
  if (file) sql_do(database, "unit_file_add", array, home); /* an empty kernel has no site */
  int64_t compiled = sql_number(database, "compiled_kernel_add", id, home, file ? kernel->line : 0, template);
  const struct notes_function *function = &notes->functions[kernel->function];
  sql_do(database, "unit_kernel_add", array, id, kernel->function, compiled, function->first_word,
         function->word_count, cause_id(database, kernel->cause));
}

static int64_t add_without_root(struct database *database, const struct notes_blob *whole,
                                struct notes *notes) {
  SCOPED(buffer_free) struct buffer blob = {0}, name = {0};
  buffer_printf(&name, "%s#%016" PRIx64, notes->source, notes_without_root(whole, &blob));
  if (blob.failed || name.failed) sql_need(database, NULL);
  int64_t array = sql_number(database, "array_find", name.data, notes->side);
  if (!array) {
    array = sql_number(database, "unit_add", name.data, notes->side, notes->arch, level_name(notes->level),
                       notes->source);
    sql_do(database, "unit_notes_add", array, sql_blob(blob.data, blob.size));
    if (notes->exclude) sql_do(database, "unit_exclude_add", array, notes->exclude);
    add_sites(database, array, notes);
    for (size_t i = 0; i < notes->kernel_count; i++) add_kernel(database, array, notes, &notes->kernels[i]);
    for (size_t i = 0; i < notes->system_file_count; i++)
      sql_do(database, "unit_system_file_add", array, notes->system_files[i]);
    for (size_t i = 0; i < notes->text_count; i++)
      sql_do(database, "unit_text_add", hash_text(notes->texts[i]),
             sql_blob(notes->texts[i], strlen(notes->texts[i])));
    for (size_t i = 0; i < notes->problem_count; i++)
      sql_do(database, "unit_problem_add", array, notes->problems[i]);
  }
  return array;
}

int64_t unit_id(struct database *database, const struct notes_blob *blob, struct error *unreadable) {
  *unreadable->message = 0;
  int64_t array = sql_number(database, "unit_build_find", blob->id);
  struct notes notes;
  if (array || !notes_decode(blob, &notes, unreadable)) return array;
  array = add_without_root(database, blob, &notes);
  sql_do(database, "unit_build_add", blob->id, array);
  notes_free(&notes);
  return array;
}
