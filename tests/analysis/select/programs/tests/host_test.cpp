#include <dlfcn.h>
#include <stdio.h>

#include "config.h"
int main(int count, char **words) {
  REPORT("sides", count > 1 ? *(int *)dlsym(dlopen(words[1], RTLD_NOW), "sides") : 0);
}
