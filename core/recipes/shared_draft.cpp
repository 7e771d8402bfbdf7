#include "core/recipes/shared_draft.h"

#include "core/edits/parameters/kinds.h"

#include <algorithm>

namespace netwright {
namespace {

/// With fewer, little would be gained.
constexpr std::size_t fewestSharing = 8;

bool isLocalStep(const Step& step) {
    const auto edit = std::ranges::find(catalogue(), step.edit, &Edit::id);
    return edit != catalogue().end() && edit->isLocal;
}

class SharedDraft {
public:
    SharedDraft(const VersionPtr& version, const std::stop_token& stop, const Runtime* runtime)
        : transaction(version, stop, runtime), m_base(version->model), m_addresses(std::make_shared<Addresses>(m_base)),
          m_keepsPositions(std::ranges::none_of(version->analysis.problems, isAboutOrder)) {}

    /// Whether each address of a step means in the base what it would mean in the draft.
    bool canTake(Step step) try {
        for (auto& [name, argument] : step.arguments) {
            const ParameterKind::Refers refers = kindOf(editNamed(step.edit).parameter(name)).refersTo;
            if (refers != ParameterKind::Refers::Nodes && refers != ParameterKind::Refers::Values)
                continue;
            // A constant takes its type from what is inferred of its neighbours, which a draft does not keep up.
            for (const std::string* address : textsIn(argument))
                if (!address->empty() &&
                    ((address->contains('#') && !m_keepsPositions) ||
                     !(refers == ParameterKind::Refers::Nodes ? isStillThere(m_addresses->node(*address))
                                                              : isStillThere(m_addresses->value(*address)))))
                    return false;
        }
        return true;
    } catch (const Refusal&) {
        return false;
    }

    void take(const Step& step) {
        const Model& draft = transaction.model();
        applyToDraft(transaction, step, m_addresses);
        // Nodes that come, go or read other values may move others.
        m_keepsPositions = m_keepsPositions && draft.nodeCapacity() == m_base.nodeCapacity() && step.edit != "bypass" &&
                           step.edit != "connect" && !step.arguments.contains("inputs");
    }

    Transaction transaction;

private:
    bool isStillThere(NodeId id) {
        const Node* node = transaction.model().find(id);
        return node && node->name == m_base.node(id).name;
    }

    bool isStillThere(ValueId id) {
        const Value& value = transaction.model().value(id);
        return value.name == m_base.value(id).name && value.isDefined();
    }

    const Model& m_base;
    std::shared_ptr<Addresses> m_addresses;
    bool m_keepsPositions;
};

} // namespace

StepsTaken applyInOneDraft(const VersionPtr& version, std::span<const Step> steps, const std::stop_token& stop,
                           const Runtime* runtime) {
    if (steps.size() < fewestSharing || !std::ranges::all_of(steps.first(fewestSharing), isLocalStep))
        return {};
    SharedDraft draft(version, stop, runtime);
    std::size_t count = 0;
    try {
        for (; count < steps.size() && isLocalStep(steps[count]) && draft.canTake(steps[count]); ++count) {
            stopIfAsked(stop);
            draft.take(steps[count]);
        }
    } catch (const Refusal&) {
        return applyInOneDraft(version, steps.first(count), stop, runtime);
    }
    try {
        if (count > 0 && !draft.transaction.hasFreedWantedName())
            return {count, finishDraft(draft.transaction, *version, runtime)};
    } catch (const Refusal&) {
        return {count};
    }
    return {std::max(count, 1UZ)};
}

} // namespace netwright
