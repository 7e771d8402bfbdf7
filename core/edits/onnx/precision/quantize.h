#pragma once

#include "core/edits/onnx/precision/search.h"

namespace netwright {

/// What each layer that a `quantize` step could take would cost the outputs alone, on its samples or on generated
/// inputs. The nodes are those of the version.
std::vector<LayerError> measureQuantization(const VersionPtr& version, const Step& step, const Runtime& runtime);

} // namespace netwright
