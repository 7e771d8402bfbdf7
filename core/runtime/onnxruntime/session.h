#pragma once

#include "core/runtime/protocol.h"

namespace netwright {

/// Does the part of starting up that needs no model.
void prepareOnnxRuntime();

/// Runs a model in this process. A failure is an answer with an error.
RunAnswer answerWithOnnxRuntime(const RunRequest& request);

} // namespace netwright
