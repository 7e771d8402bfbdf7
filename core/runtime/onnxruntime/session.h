#pragma once

#include "core/runtime/protocol.h"

#include <functional>

namespace netwright {

/// Does the part of starting up that needs no model.
void prepareOnnxRuntime();

/// Runs a model in this process. A failure is an answer with an error. `reply` is called before the model is unloaded,
/// which takes nearly a tenth of the time of loading it, and which nobody need wait for.
void answerWithOnnxRuntime(const RunRequest& request, const std::function<void(const RunAnswer&)>& reply);

} // namespace netwright
