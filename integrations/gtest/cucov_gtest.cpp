// Compile this into a GoogleTest program, and cucov records each case as Suite.Case. A name in CUCOV_TEST
// wins, so that under CTest the names stay ones that CTest knows.
#ifndef CUCOV_DISABLE
#define CUCOV_DISABLE  // this file has no probes
#endif
#include <cucov.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

namespace {

class CucovListener : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo &test) override {
    cucov_set_test((std::string(test.test_suite_name()) + "." + test.name()).c_str());
  }

  void OnTestEnd(const testing::TestInfo &) override { cucov_set_test(nullptr); }
};

struct CucovRegistration {
  CucovRegistration() {
    const char *name = std::getenv("CUCOV_TEST");
    if (!name || !*name) testing::UnitTest::GetInstance()->listeners().Append(new CucovListener);
  }
} cucov_registration;

}  // namespace
