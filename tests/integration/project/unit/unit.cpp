#include <gtest/gtest.h>

#include "../sign.h"

TEST(Sign, Negative) {
  EXPECT_EQ(sign_on_both_sides(-1), -1);
}

TEST(Sign, Positive) {
  EXPECT_EQ(sign_on_both_sides(1), 1);
}
