#pragma once

#include "core/files/file_plan.h"
#include "core/runtime/trace.h"

namespace netwright {

/// The inputs that one node had in a trace, if it has any, and then that node as a model of its own.
std::vector<FilePlan> planReproducer(const Runtime& runtime, const Trace& trace, NodeId node, const Path& target);

} // namespace netwright
