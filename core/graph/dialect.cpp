#include "core/graph/dialect.h"

#include "core/base/error.h"

namespace netwright {

Model Dialect::toOnnx(const Model&, const std::stop_token&) const {
    refuse("{} models cannot be converted to ONNX, or run.", name());
}

} // namespace netwright
