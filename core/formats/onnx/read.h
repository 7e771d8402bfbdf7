#pragma once

#include "core/formats/onnx/external_data.h"

#include <set>

namespace netwright::onnx_format {

/// All that the model in a file refers to, found without making a graph of it.
std::set<ExternalReference> referencesIn(const SourceFilePtr& file);

} // namespace netwright::onnx_format
