// Macros alone, which every test includes.
#define REPORT(name, value) printf("%s %ld\n", name, (long)(value))
