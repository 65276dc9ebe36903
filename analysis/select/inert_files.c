#include "analysis/select/inert_files.h"

#include <fnmatch.h>
#include <string.h>

#include "common/hash.h"

static bool matches_one_of(const char *text, const char *const *globs) {
  while (*globs && fnmatch(*globs, text, FNM_CASEFOLD)) globs++;
  return *globs;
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
  if (matches_one_of(basename(path), anywhere) || matches_one_of(path, at_top)) return true;
  if (matches_one_of(path, folders)) return matches_one_of(path, kinds) || matches_one_of(path, images);
  return !strchr(path, '/') && matches_one_of(path, kinds);
}

bool is_inert_workflow_change(const char *path, const struct patch_file *changed) {
  if (fnmatch(".github/workflows/*", path, 0) || changed->binary) return false;
  uint64_t actions[2] = {0};
  EACH(line, &changed->lines) {
    struct span text = span_trim(line->text);
    if (line->mark == ' ' || !text.size || span_starts_with(text, "#")) continue;
    const char *version = memchr(text.bytes, '@', text.size);
    if (!version || !(span_starts_with(text, "uses:") || span_starts_with(text, "- uses:"))) return false;
    uint64_t *side = &actions[line->mark == '+'];
    *side = hash_more(*side, text.bytes, (size_t)(version - text.bytes));
  }
  return actions[PATCH_OLD] == actions[PATCH_NEW];
}
