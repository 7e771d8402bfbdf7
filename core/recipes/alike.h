#pragma once

#include "core/analysis/version.h"
#include "core/transform/step.h"

/// Carrying a step over to the groups that are like the one that it is in, and to later versions.
namespace netwright {

/// The innermost group around what a step is about, among those that have others like them.
struct Alike {
    std::string name;
    int count = 0;
};
std::optional<Alike> alikeFor(const Version& version, const Step& step);

/// A step that was meant for `version`, with the addresses that the same elements have in `now`.
Step readdressedFor(const Model& now, const Version& version, const Step& step);

/// Calls `take` with the step for each of the other groups, as addressed in what `current` gives by then.
void repeatInAlike(const Version& version, const Step& step, const std::function<const Model&()>& current,
                   const std::function<void(const Step&)>& take);

} // namespace netwright
