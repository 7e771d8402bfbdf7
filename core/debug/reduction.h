#pragma once

#include "core/debug/excerpts.h"

namespace netwright {

struct Reduction {
    std::vector<NodeId> nodes;
    Excerpt excerpt;
    std::int64_t tries = 0;
};

/// Finds nodes of the main graph on which something still fails, and from which no single one can be taken. It is
/// Zeller's delta debugging, over the order of the run. Refuses if it does not fail on all of them.
/// `shrunk` hears of each smaller part.
Reduction reduce(const Excerpts& excerpts, std::span<const NodeId> nodes,
                 const std::function<bool(const Excerpt&)>& stillFails,
                 const std::function<void(const Reduction&)>& shrunk = {});

/// The same for the failure of the trace itself, in ONNX Runtime. Returns the files of a reproducer.
std::vector<FilePlan> planReducedFailure(const Runtime& runtime, const Trace& trace, const Path& target);

} // namespace netwright
