// The process that Graphviz runs in. It answers each message on standard input with one on standard output.

#include "core/base/framing.h"
#include "core/layout/graphviz/dot.h"

#include <iostream>

using namespace netwright;

int main() try {
    while (const std::optional<std::string> request = receiveMessage(std::cin))
        sendMessage(std::cout, answerWithDot(*request));
    return 0;
} catch (const std::exception&) {
    return 1;
}
