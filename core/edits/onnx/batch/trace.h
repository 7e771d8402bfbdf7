#pragma once

#include "core/analysis/version.h"
#include "core/edits/onnx/batch/flow.h"

namespace netwright::batch {

/// An input of the model, and the axes that may hold its batch.
struct InputChoice {
    ValueId input;
    std::vector<int> axes;
    /// It only gets a batch if the graph needs it to have one.
    bool mayBeShared = false;
};

struct Plan {
    /// By value id. In a function, those of its last call.
    std::vector<Flow> flows;
    std::vector<Mend> mends;
};

/// Finds a place for the batch in every value such that no node mixes samples. The first input has it on its first
/// axis. Refuses with the obstacle that was met furthest into the graph.
Plan traceBatch(const Version& version, std::int64_t oldSize, std::span<const InputChoice> inputs,
                const std::stop_token& stop);

} // namespace netwright::batch
