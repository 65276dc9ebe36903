/* Only the compiler knows whether an && or || calls an overload. In a file that has any, the helper around an
 * operand refuses classes and enums with an error that holds the number of the expression. The file is then
 * scanned again, and that expression is left as it was written. */
#include <stdlib.h>
#include <string.h>

#include "instrument/cxx/scanner.h"

bool declares_logical_operator(const struct scanner *s, uint32_t end) {
  for (uint32_t at = 1; at < end; at++)
    if (symbol_at(s, at) == K_OPERATOR && (symbol_at(s, at + 1) == S_AND || symbol_at(s, at + 1) == S_OR))
      return true;
  return false;
}

bool is_listed_as_overloaded(const struct overloaded_expressions *list, uint32_t expression) {
  for (size_t i = 0; list && i < list->numbers.count; i++)
    if (list->numbers.items[i] == expression) return true;
  return false;
}

bool scan_learn_overloads(const char *messages, struct overloaded_expressions *list) {
  static const char sign[] = "__cucov_overloaded<";
  size_t known = list->numbers.count;
  for (const char *at = messages; (at = strstr(at, sign));) {
    at += strlen(sign);
    uint32_t expression = (uint32_t)strtoul(at, NULL, 10);
    if (expression && !is_listed_as_overloaded(list, expression)) LIST_ADD(&list->numbers, expression);
  }
  return list->numbers.count > known;
}
