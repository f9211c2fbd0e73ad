#include <ctype.h>

#include "calc.hpp"

inline int Total() {
  return AddNumbers(Limit, 1);
}

inline int Shout(char letter) {
  return toupper(letter);
}
