#include "core/teaching/execution.h"
#include "ui/debug/debugger.h"
#include "ui/text.h"
#include "ui/timeline/views/timeline_view.h"
#include "ui/widgets/basics.h"

#include <QBoxLayout>

namespace netwright {
namespace {

/// The nodes as they ran, through loops, branches and calls.
class ExecutionView : public TimelineView {
public:
    ExecutionView() {
        m_list->setModel(&m_rows);
        m_list->setAccessibleName("Executed steps");
        QPushButton* inputs = makeLink("Change the Inputs…");
        auto* layout = new QVBoxLayout(this);
        layout->addWidget(inputs, 0, Qt::AlignLeft);
        layout->addWidget(m_list, 1);
        connect(inputs, &QPushButton::clicked, this, [this] {
            if (m_document)
                m_document->messenger().askForInputs();
        });
        connect(m_list, &RowView::chosen, this,
                [this](const QModelIndex& index) { Q_EMIT positionChosen(index.row() + 1); });
    }

    ReelPtr reelFor(const WalkthroughPtr&, Document& document) override {
        Debugger& debugger = document.debugger();
        const TracePtr trace = debugger.trace();
        if (!trace && !debugger.job().isRunning() && debugger.refusal().isEmpty() &&
            std::exchange(m_asked, document.version()).lock() != document.version())
            // Later, since starting a run tells the timeline of it.
            QMetaObject::invokeMethod(&debugger, [&debugger] { debugger.withTrace([] {}); }, Qt::QueuedConnection);
        if (!trace)
            m_list->setPlaceholder(debugger.refusal().isEmpty() ? "Running the model…" : debugger.refusal());
        if (std::exchange(m_trace, trace) != trace)
            adopt(document);
        return m_execution;
    }

private:
    void adopt(Document& document) {
        m_execution = nullptr;
        try {
            if (m_trace) {
                m_asked.reset();
                m_execution = std::make_shared<const Execution>(m_trace);
                document.viewState().changeView(
                    [&](ViewOptions& options) { options.open.merge(teachingView(document.model()).open); });
            }
        } catch (const Refusal& refusal) {
            m_list->setPlaceholder(toQt(refusal.what()));
        }
        m_rows.setRows(m_execution ? m_execution->steps().size() : 0, [execution = m_execution](int row) {
            const Execution::Step& step = execution->steps()[row];
            return RowList::Row{QString(static_cast<qsizetype>(4 * step.place.size()), ' ') +
                                    toLine(execution->nameOf(step.node)),
                                toLine(execution->whereIs(step))};
        });
    }

    void refresh() override { m_list->showCurrent(m_rows.index(m_moment.reel ? m_moment.reelFrame - 1 : -1)); }

    TracePtr m_trace;
    std::weak_ptr<const Version> m_asked;
    std::shared_ptr<const Execution> m_execution;
    RowView* m_list = new RowView;
    RowList m_rows;
};

} // namespace

TimelineView* makeExecutionView() {
    return new ExecutionView;
}

} // namespace netwright
