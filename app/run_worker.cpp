// The process that ONNX Runtime runs in. It answers each message on standard input with one on standard output.

#include "core/base/os.h"
#include "core/runtime/onnxruntime/session.h"

#include <iostream>

using namespace netwright;

namespace {

std::string take(std::size_t count) {
    std::string bytes(count, '\0');
    std::cin.read(bytes.data(), static_cast<std::streamsize>(count));
    return bytes;
}

void reply(const RunAnswer& answer) {
    const std::string message = encodeMessage(answer);
    std::cout << encodeLength(message.size()) << message << std::flush;
}

void answerNext(std::size_t length) {
    try {
        const RunRequest request = decodeRequest(take(length));
        answerWithOnnxRuntime(request, reply);
    } catch (const std::bad_alloc& error) {
        reply({.error = error.what()});
    }
}

} // namespace

int main() try {
    // The process that holds the user's edits must outlast a lack of memory, and an endless Loop must not outlive it.
    os::becomeExpendable();
    prepareOnnxRuntime();
    std::ios::sync_with_stdio(false);
    for (std::string length = take(lengthBytes); std::cin; length = take(lengthBytes))
        answerNext(decodeLength(length));
    return 0;
} catch (const std::exception&) {
    return 1;
}
