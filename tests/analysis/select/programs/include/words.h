#pragma once
extern const int weights[3];
int score(int letter, int bonus = 5);
