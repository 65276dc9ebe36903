#pragma once

int sign_on_both_sides(int value);
