#pragma once

#include "core/edits/verification/reach.h"
#include "core/edits/verification/trials.h"
#include "core/runtime/runtime.h"

namespace netwright {

/// The nodes of the main graph that hold a change and that a value depends on, in their order. With no value, all.
std::vector<NodeId> changesBehind(const Model& result, const EditReach& reach, ValueId value);

/// The node itself if it is changed, and else the first changed one inside it.
NodeId innermostChangeIn(const Model& result, const EditReach& reach, NodeId node);

/// The first node of the result whose output is not what the source has there, from a trace of each. May be empty.
NodeId findParting(const Runtime& runtime, const VersionPtr& source, const VersionPtr& result, const Trial& trial,
                   const Feed& resultFeed, double tolerance);

} // namespace netwright
