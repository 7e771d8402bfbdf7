#pragma once

#include "core/edits/onnx/batch/node_trace.h"

namespace netwright::batch {

/// Traces subgraphs, and forgets the mends of any that it has traced before for the same node.
using TraceBodies = std::function<void(std::span<const GraphId>)>;

/// Takes the batch through an If, a Loop or a Scan. Any other node with subgraphs must not meet it.
void followSubgraphs(TraceState& state, NodeId id, NodeTrace& node, const TraceBodies& traceBodies);

} // namespace netwright::batch
