// The timeline's part in debugging: real values at each step, and breakpoints.

#include "ui/debug/debugger.h"
#include "ui/text.h"
#include "ui/timeline/timeline_panel.h"
#include "ui/widgets/basics.h"

#include "core/teaching/execution.h"
#include <QLabel>

namespace netwright {

std::string TimelinePanel::reasonToStopAt(int frame) const {
    const Walkthrough& walkthrough = *m_moment.walkthrough;
    const NodeId node = walkthrough.frame(frame).searching ? NodeId{} : walkthrough.nodeAt(frame);
    const Debugger& debugger = document()->debugger();
    const Trace* trace =
        debugger.trace() && debugger.trace()->version == walkthrough.version() ? debugger.trace().get() : nullptr;
    if (node && trace && trace->failure && trace->failure->node == node)
        return "the run fails";
    return node && !debugger.breakpoints().empty() ? debugger.breakpoints().hitAt(trace, node) : "";
}

int TimelinePanel::nextStop(int last) const {
    last = std::min(last, m_moment.walkthrough->frameCount() - 1);
    int frame = std::min(m_moment.frame + 1, last);
    while (frame < last && reasonToStopAt(frame).empty())
        ++frame;
    return frame;
}

void TimelinePanel::continueToBreakpoint() {
    setPlaying(false);
    if (document()->debugger().mayStopInside())
        return document()->debugger().goToNextHit();
    if (Playhead& playhead = document()->orderState().playhead(); playhead.playsReel())
        playhead.tab = TimelineTab::Algorithm;
    document()->debugger().withTrace([this, asking = document()] {
        present();
        m_continuing = asking == document() && !m_moment;
        if (asking != document() || !m_moment)
            return;
        if (m_moment.frame == m_moment.walkthrough->frameCount() - 1)
            goTo(0);
        goTo(nextStop(INT_MAX));
        if (const NodeId node = m_moment.walkthrough->nodeAt(m_moment.frame))
            document()->viewState().reveal(document()->viewState().graph(), {{node}});
        document()->messenger().showPanel(PanelId::Values);
    });
}

void TimelinePanel::showValues() {
    const Debugger* debugger = document() && m_moment ? &document()->debugger() : nullptr;
    const bool hasValues = debugger && (debugger->trace() || !debugger->breakpoints().empty());
    m_continue->setVisible(hasValues && !m_moment.reel && (!m_guest || !debugger->breakpoints().empty()));
    m_values->setVisible(hasValues);
    if (!hasValues)
        return;
    const NodeId node = m_moment.focus();
    const std::string reason = m_moment.reel ? "" : reasonToStopAt(m_moment.frame);
    const auto* execution = dynamic_cast<const Execution*>(m_moment.reel.get());
    std::string line = reason.empty() ? "" : "Stopped, because " + reason + ". ";
    const Model& model = document()->model();
    for (const ValueId output : model.find(node) ? model.node(node).outputs : std::vector<ValueId>())
        if (const Summary* summary =
                !output     ? nullptr
                : execution ? execution->trace().summaryAt(output, execution->steps()[m_moment.reelFrame - 1].place)
                            : debugger->chosen().summaryOf(output)) {
            line += text("→ {} · {}", describe(summary->type), describe(*summary));
            break;
        }
    m_values->setText(toLine(line));
    if (const char* role = reason.empty() ? "muted" : "danger"; m_values->property("role") != role)
        setRole(m_values, role);
}

} // namespace netwright
