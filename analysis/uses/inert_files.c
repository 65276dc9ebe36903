#include "analysis/uses/inert_files.h"

#include <fnmatch.h>
#include <string.h>

#include "common/hash.h"

bool matches_one_of(const char *text, const char *const *globs, int flags) {
  while (*globs && fnmatch(*globs, text, flags)) globs++;
  return *globs;
}

static bool is_one_of(const char *text, const char *const *globs) {
  return matches_one_of(text, globs, FNM_CASEFOLD);
}

bool is_document(const char *path) {
  static const char *const anywhere[] = {".clang-format", ".clang-tidy", ".editorconfig", "CODEOWNERS", NULL};
  static const char *const folders[] = {"doc/*", "docs/*", ".github/*", NULL};
  static const char *const kinds[] = {"*.md", "*.rst", "*.adoc", "*.dox", NULL};
  static const char *const images[] = {"*.png", "*.svg", "*.jpg", "*.gif", "*.css", "*.html", NULL};
  static const char *const at_top[] = {"README",
                                       "LICENSE",
                                       "LICENSE.txt",
                                       "COPYING",
                                       "NOTICE",
                                       "AUTHORS",
                                       "CHANGELOG",
                                       "CITATION.cff",
                                       ".gitignore",
                                       ".mailmap",
                                       ".pre-commit-config.yaml",
                                       ".readthedocs.y*ml",
                                       "codecov.yml",
                                       ".github/dependabot.yml",
                                       NULL};
  if (is_one_of(basename(path), anywhere) || is_one_of(path, at_top)) return true;
  if (is_one_of(path, folders)) return is_one_of(path, kinds) || is_one_of(path, images);
  return !strchr(path, '/') && is_one_of(path, kinds);
}

/* Others may install the compiler. */
static bool uses_inert_action(struct span line) {
  if (span_starts_with(line, "- ")) line = span_after(line, 2);
  return span_starts_with(line, "uses: actions/") && !span_holds(line, "setup");
}

bool is_inert_workflow_change(const char *path, const struct patch_file *changed) {
  if (fnmatch(".github/workflows/*", path, 0) || changed->binary) return false;
  uint64_t actions[2] = {0};
  EACH(line, &changed->lines) {
    struct span text = span_trim(line->text);
    if (line->mark == ' ' || !text.size || span_is(text, "#") || span_starts_with(text, "# ")) continue;
    const char *version = memchr(text.bytes, '@', text.size);
    if (!version || !uses_inert_action(text)) return false;
    uint64_t *side = &actions[line->mark == '+'];
    *side = hash_more(*side, text.bytes, (size_t)(version - text.bytes));
  }
  return actions[PATCH_OLD] == actions[PATCH_NEW];
}
