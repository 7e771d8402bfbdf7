#pragma once

#include "core/graph/model.h"

namespace netwright {

/// An input that gets what an output held in the step before.
struct FeedBack {
    ValueId input;
    ValueId output;
};

/// By their names, as with `past` and `present` or `state` and `stateN`, and then by a shape that only two ports have.
std::vector<FeedBack> proposeFeedBack(const Model& model);

} // namespace netwright
