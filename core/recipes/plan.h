#pragma once

#include "core/recipes/history.h"

namespace netwright {

/// One step as the window offers it, which may take several.
struct Plan {
    Step step;
    /// Converts the opset first if the step needs a newer one.
    bool convertsOpset = false;
    /// Repeats the step in every group like the one that it is in.
    bool inAllAlike = false;
};

struct Outcome {
    History::Entry entry;
    /// What the edits have to say, beyond the changes.
    std::vector<std::string> notes;
};

Outcome carryOut(const VersionPtr& version, const Plan& plan, std::string title, const std::stop_token& stop = {});

/// The innermost group around what a step is about, among those that have others like them.
struct Alike {
    std::string name;
    int count = 0;
};
std::optional<Alike> alikeFor(const Version& version, const Step& step);

/// An entry for each step of a recipe, or a refusal that names the step that does not fit.
std::vector<History::Entry> replay(const VersionPtr& version, std::span<const Step> steps,
                                   const std::stop_token& stop = {});

} // namespace netwright
