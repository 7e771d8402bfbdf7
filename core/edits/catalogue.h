#pragma once

#include "core/edits/edit.h"

namespace netwright {

/// Every edit, in the order of the menus.
std::span<const Edit> catalogue();

/// Refuses an id that names no edit.
const Edit& editNamed(std::string_view id);

/// The version after one step, which may have new problems and is not verified. Refuses a step that does not fit.
/// Whatever a user asks for goes through `perform`, in core/recipes/action.h.
VersionPtr applyStep(const VersionPtr& version, const Step& step, const std::stop_token& stop = {});

struct Applied {
    VersionPtr version;
    /// What the edit has to say.
    std::vector<std::string> notes;
    /// See Transaction::repeatableStep.
    std::optional<Step> repeatableStep;
};
/// The same, with a runtime for an edit that runs the model. It may be null.
Applied applyStep(const VersionPtr& version, const Step& step, const std::stop_token& stop, const Runtime* runtime);

/// The two halves of that. `addresses` are of the draft's base.
void applyToDraft(Transaction& transaction, const Step& step, const std::shared_ptr<Addresses>& addresses);
Applied finishDraft(Transaction& transaction, const Version& before, const Runtime* runtime);

/// For an edit that is made of others. The draft must be unchanged, and what the step has to say is dropped.
void applyInside(Transaction& transaction, const Step& step);

/// The paths among a step's arguments, to read or to change.
std::vector<std::string*> pathsIn(Step& step);

/// Why a format cannot express an edit, or nothing.
std::string whyNot(const Edit& edit, const Dialect& dialect);
/// Why a menu entry does not apply to a selection, or nothing if it does.
std::string whyNot(const Edit& edit, const Entry& entry, const Model& model, const Selection& selection);

/// The step that a menu entry's form starts from, with the selection turned into explicit arguments.
Step stepFor(const Edit& edit, const Entry& entry, const Model& model, const Selection& selection);

/// The main arguments, to follow a title in the history: ": conv1 → Relu".
std::string detailOf(const Step& step);

/// For the history: its menu entry and its details.
std::string titleOf(const Step& step);

} // namespace netwright
