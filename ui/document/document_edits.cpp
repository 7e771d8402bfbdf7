// The edits that are made at once, with no form, and the costs that follow each version.

#include "core/base/error.h"
#include "core/edits/catalogue.h"
#include "ui/debug/debugger.h"
#include "ui/document/document.h"
#include "ui/text.h"

namespace netwright {

void Document::apply(const Step& step, const std::function<void()>& then) {
    attempt(step, false, then);
}

void Document::applyOrAsk(const Step& step) {
    attempt(step, true, [] {});
}

void Document::attempt(const Step& step, bool mayAsk, const std::function<void()>& then) {
    if (m_editJob.isRunning())
        return Q_EMIT announced("Still working on the last action.");
    struct Result {
        VersionPtr version;
        Changes changes;
    };
    m_editJob.start(
        [before = version(), step](const std::stop_token& stop) {
            const VersionPtr after = applyStep(before, step, stop);
            return Result{after, findChanges(*before, *after)};
        },
        [this, step, mayAsk, then](const Result& result) {
            const std::vector<Problem>& problems = result.changes.newProblems;
            if (mayAsk && !problems.empty())
                return Q_EMIT formWanted(step);
            push({titleOf(step), step, result.version});
            if (const std::vector<NodeId>& added = result.changes.added; !added.empty())
                reveal(graph(), {added});
            Q_EMIT announced(toLine(problems.empty() ? joined(result.changes.sentences, " ")
                                                     : "This adds a problem. " + problems.front().message));
            then();
        },
        [this, step, mayAsk](const QString& message) {
            mayAsk ? Q_EMIT formWanted(step) : Q_EMIT failed("The edit was refused", message);
        });
}

std::shared_ptr<const Costs> Document::costs() const {
    return m_costs && m_costs->version() == version() ? m_costs : nullptr;
}

void Document::refreshCosts() {
    if (costs() && m_costs->sizes() == m_viewOptions.sizes)
        return Q_EMIT costsChanged();
    m_costJob.start([counted = version(), sizes = m_viewOptions.sizes](
                        const std::stop_token& stop) { return std::make_shared<const Costs>(counted, sizes, stop); },
                    [this](const std::shared_ptr<const Costs>& found) {
                        m_costs = found;
                        Q_EMIT costsChanged();
                        if (m_colouring != Colouring::Kind)
                            Q_EMIT marksChanged();
                    },
                    [this](const QString& message) { Q_EMIT announced(message); });
}

void Document::colourBy(Colouring colouring) {
    m_colouring = colouring;
    Q_EMIT marksChanged();
    if (colouring == Colouring::Time)
        m_debugger->withProfile([] {});
    else if (colouring > Colouring::Time)
        m_debugger->withTrace([] {});
}

} // namespace netwright
