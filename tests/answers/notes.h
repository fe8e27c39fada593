// Scenarios that print what each call answers, to be compared with a real GPU's answers.
#pragma once

#include "../runtime/checks.h"

inline void note(const char* text, long long value) {
  printf("%s -> %lld\n", text, value);
  fflush(stdout);
}

#define NOTE(...) note(#__VA_ARGS__, (long long)(__VA_ARGS__))
