#pragma once

#include "core/edits/edit.h"

namespace netwright {

/// Every edit, in the order of the menus.
std::span<const Edit> catalogue();

/// Refuses an id that names no edit.
const Edit& editNamed(std::string_view id);

/// The version after one step, which may have new problems. Refuses a step that does not fit.
VersionPtr applyStep(const VersionPtr& version, const Step& step, const std::stop_token& stop = {});
/// The same, with what the edit has to say.
VersionPtr applyStep(const VersionPtr& version, const Step& step, std::vector<std::string>& notes,
                     const std::stop_token& stop = {});

using AfterStep = std::function<void(const Step&, const VersionPtr&, std::span<const std::string> notes)>;

/// The version after all steps. Refuses if a step does not fit or if the result has a new problem.
VersionPtr applyRecipe(const VersionPtr& version, std::span<const Step> steps, const std::stop_token& stop = {},
                       const AfterStep& afterStep = {});

/// The paths among a step's arguments, to read or to change.
std::vector<std::string*> pathsIn(Step& step);

/// Why a menu entry does not apply to a selection, or nothing if it does.
std::string whyNot(const Edit& edit, const Entry& entry, const Model& model, const Selection& selection);

/// The step that a menu entry's form starts from, with the selection turned into explicit arguments.
Step stepFor(const Edit& edit, const Entry& entry, const Model& model, const Selection& selection);

/// The main arguments, to follow a title in the history: ": conv1 → Relu".
std::string detailOf(const Step& step);

/// For the history: its menu entry and its details.
std::string titleOf(const Step& step);

} // namespace netwright
