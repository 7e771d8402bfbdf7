// The process that ONNX Runtime runs in. It answers each message on standard input with one on standard output.

#include "core/base/framing.h"
#include "core/base/heap.h"
#include "core/base/os.h"
#include "core/runtime/onnxruntime/session.h"

#include <fstream>
#include <iostream>

using namespace netwright;

namespace {

/// Returns false once there are no more requests.
bool answerNext(std::ostream& out) {
    const auto reply = [&](const RunAnswer& answer) { sendMessage(out, encodeMessage(answer)); };
    try {
        // The message is freed before the model is loaded.
        const std::optional<RunRequest> request = receiveMessage(std::cin).transform(decodeRequest);
        if (request)
            answerWithOnnxRuntime(*request, reply);
        return request.has_value();
    } catch (const std::bad_alloc& error) {
        reply(RunAnswer{.error = error.what()});
        return false;
    }
}

} // namespace

int main(int argc, char** argv) try {
    if (argc > 1 && argv[1] == std::string_view("--background"))
        os::lowerPriority();
    // The process that holds the user's edits must outlast a lack of memory, and an endless Loop must not outlive it.
    os::becomeExpendable();
    // Each run frees its tensors, and the next would else have the system clear those pages again.
    os::prepareHeap();
    prepareOnnxRuntime();
    std::ios::sync_with_stdio(false);
    // A library of custom operators may print.
    std::ofstream out(os::divertStandardOutput(), std::ios::binary | std::ios::app);
    while (answerNext(out)) {
    }
    return 0;
} catch (const std::exception&) {
    return 1;
}
