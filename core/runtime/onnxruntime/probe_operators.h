#pragma once

#include "core/runtime/inside/watch.h"

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

namespace netwright {

/// The kernels of the nodes that core/runtime/onnx/probes.h describes.
void addProbeOperators(Ort::SessionOptions& options);

/// While it lives, the probes of all sessions report to one observer.
class Observing {
public:
    explicit Observing(Observer& observer);
    ~Observing();
    Observing(const Observing&) = delete;
    Observing& operator=(const Observing&) = delete;
};

} // namespace netwright
