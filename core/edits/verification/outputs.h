#pragma once

#include "core/graph/model.h"

namespace netwright {

/// An output of an edited model, and the value of its source that it stands for, which need not be an output there.
struct OutputPair {
    ValueId result;
    ValueId source;
};

/// An output that has another value's name goes by that name, as a caller would, unless `followsRenaming`.
std::vector<OutputPair> pairOutputs(const Model& source, const Model& result, bool followsRenaming);

/// How the names or the order of the outputs differ, as a sentence, or nothing.
std::string describeOtherOutputs(const Model& source, const Model& result);

} // namespace netwright
