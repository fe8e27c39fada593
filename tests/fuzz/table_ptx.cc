// Prints the PTX of each table of instructions that is named, for seeds.py.
#include <iostream>

#include "tests/instructions/table/family.h"

int main(int count, char** words) {
  for (int at = 1; at < count; ++at) std::cout << wg::instructions::Family(words[at]).ptx() << '\f';
}
