#pragma once

#include "core/edits/catalogue.h"

namespace netwright {

/// Committing a step costs as much as the model is large, which a recipe with a step for each node cannot afford. This
/// takes as many of the first steps as give the same result in one draft.
struct StepsTaken {
    /// Without a result, so many are to be taken one by one, which also words any refusal.
    std::size_t count = 1;
    std::optional<Applied> result;
};

StepsTaken applyInOneDraft(const VersionPtr& version, std::span<const Step> steps, const std::stop_token& stop,
                           const Runtime* runtime);

} // namespace netwright
