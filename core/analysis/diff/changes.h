#pragma once

#include "core/analysis/version.h"

namespace netwright {

/// What an edit did, from the versions before and after it.
struct Changes {
    /// Nodes of the earlier version, bodies included.
    std::vector<NodeId> removed;
    /// Nodes of both whose operator, attributes, wires, name or priority differ.
    std::vector<NodeId> altered;
    /// Nodes of the later version.
    std::vector<NodeId> added;
    std::int64_t moved = 0;
    std::int64_t weightsRemoved = 0;
    std::int64_t functionsRemoved = 0;
    std::int64_t bytesRemoved = 0;
    std::int64_t bytesAdded = 0;
    std::vector<Problem> newProblems;
    /// The above, with the changes to ports, names and opsets, as short sentences. Empty if nothing changed.
    std::vector<std::string> sentences;
};

/// The two versions must come from one model, so that their ids agree.
Changes findChanges(const Version& before, const Version& after);

} // namespace netwright
