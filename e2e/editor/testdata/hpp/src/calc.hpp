#pragma once

const int Limit = 10;

// AddNumbers gives the sum of two numbers.
inline int AddNumbers(int a, int b) {
  return a + b;
}
