#pragma once

#include <string>

namespace netwright {

/// An error from ONNX Runtime as a sentence, without the source locations and C++ signatures in it.
std::string runtimeErrorText(std::string message);
bool isOutOfMemory(const std::string& message);

} // namespace netwright
