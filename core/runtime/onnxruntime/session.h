#pragma once

#include "core/runtime/protocol.h"

namespace netwright {

/// Runs a model in this process. A failure is an answer with an error.
RunAnswer answerWithOnnxRuntime(const RunRequest& request);

} // namespace netwright
