#pragma once

#include "core/analysis/version.h"
#include "core/runtime/runtime.h"

namespace netwright {

/// ONNX's checker wants a type and a rank for each input and output of a model. Where an edit has made one that
/// inference has none for, they are taken from a run. Returns `after` itself if there is nothing to add.
VersionPtr withRanksOfPorts(const Version& before, const VersionPtr& after, const Runtime& runtime);

} // namespace netwright
