#include "calc.hpp"

inline int Report() {
  return sizeof("AddNumbers gives") + AddNumbers(2, 3);
}
