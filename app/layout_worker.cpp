// The process that Graphviz runs in. It answers each line of standard input with one line of output.

#include "core/layout/graphviz/dot.h"

#include <iostream>

int main() try {
    for (std::string request; std::getline(std::cin, request);)
        std::cout << netwright::answerWithDot(request) << '\n' << std::flush;
    return 0;
} catch (const std::exception&) {
    return 1;
}
