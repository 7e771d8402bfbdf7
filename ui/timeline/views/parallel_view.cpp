#include "ui/debug/debugger.h"
#include "ui/text.h"
#include "ui/timeline/views/timeline_view.h"
#include "ui/widgets/basics.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QInputDialog>
#include <QSpinBox>

namespace netwright {
namespace {

class ParallelView : public TimelineView {
public:
    ParallelView() {
        m_workers->setRange(1, WorkerPlan::mostWorkers);
        m_workers->setPrefix("Workers: ");
        m_workers->setAccessibleName("Workers");
        // In the order of TaskCost.
        m_cost->addItems({"Each node takes 1", "By operations", "Given durations", "As measured"});
        m_cost->setAccessibleName("Cost of a node");
        m_summary->setObjectName("parallelism");
        auto* controls = new QHBoxLayout;
        for (QWidget* control : controlsOfPlan())
            controls->addWidget(control);
        controls->addStretch();
        auto* layout = new QVBoxLayout(this);
        layout->addLayout(controls);
        layout->addWidget(addChart(m_chart, "Workers' schedule"), 1);
        layout->addWidget(m_summary);
        connect(m_workers, &QSpinBox::valueChanged, this,
                [this](int count) { changePlan([count](WorkerPlan& plan) { plan.workers = count; }); });
        connect(m_cost, &QComboBox::activated, this, [this](int index) { chooseCost(static_cast<TaskCost>(index)); });
        connect(m_duration, &QPushButton::clicked, this, &ParallelView::askForDuration);
        connect(m_path, &QPushButton::clicked, this, [this] {
            if (m_reel)
                Q_EMIT selected({m_reel->parallelism().criticalPath});
        });
    }

    ReelPtr reelFor(const WalkthroughPtr& walkthrough, Document& document) override {
        const WorkerPlan& plan = document.orderState().playhead().workers;
        if (const std::pair wanted(walkthrough, plan); std::exchange(m_asked, wanted) == wanted)
            return m_reel;
        using Made = std::pair<std::shared_ptr<const WorkerReel>, std::optional<double>>;
        m_job.start(
            [walkthrough, plan](const std::stop_token& stop) {
                return Made(std::make_shared<const WorkerReel>(walkthrough, plan, stop),
                            countValidOrders(*walkthrough, stop));
            },
            [this](const Made& made) {
                m_reel = made.first;
                // The critical path is of the whole graph, and the rest of the picks so far.
                m_summary->setVisible(m_asked.first->isFinished());
                m_summary->setText(
                    toQt(describe(m_reel->parallelism()) + " " + describeFreedom(m_reel->parallelism(), made.second)));
                Q_EMIT changed();
            },
            [this](const QString& message) { m_summary->setText(message); });
        return m_reel = nullptr;
    }

private:
    std::array<QWidget*, 4> controlsOfPlan() const { return {m_workers, m_cost, m_duration, m_path}; }

    void refresh() override {
        if (!m_moment)
            return;
        const Playhead& playhead = m_document->orderState().playhead();
        const QSignalBlocker quiet(m_workers);
        m_workers->setValue(playhead.workers.workers);
        m_cost->setCurrentIndex(std::to_underlying(playhead.workers.cost));
        // An answer is marked on the lesson's own workers and durations.
        for (QWidget* control : controlsOfPlan())
            control->setEnabled(!m_moment.walkthrough->request().unfinished || !playhead.goal);
    }

    void changePlan(const std::function<void(WorkerPlan&)>& change) {
        if (m_document)
            change(m_document->orderState().playhead().workers);
        Q_EMIT changed();
    }

    void chooseCost(TaskCost cost) {
        if (cost != TaskCost::Measured || !m_document)
            return changePlan([cost](WorkerPlan& plan) { plan.cost = cost; });
        m_document->debugger().withProfile([this, document = m_document] {
            WorkerPlan& plan = document->orderState().playhead().workers;
            plan = {plan.workers, TaskCost::Measured};
            for (const NodeId node : document->model().allNodes())
                if (const double time = document->debugger().profile()->of({&node, 1}); time >= 1)
                    plan.durations[node] = std::llround(time);
            Q_EMIT changed();
        });
    }

    void askForDuration() {
        if (!m_document)
            return;
        const std::vector<NodeId> nodes = m_document->viewState().selection().nodes;
        if (nodes.empty())
            return m_document->messenger().announce("First click the node that is to get a duration.");
        const WorkerPlan& now = m_document->orderState().playhead().workers;
        auto* dialog = new QInputDialog(this);
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        dialog->setWindowTitle("Set a Duration");
        dialog->setLabelText("The selection takes this many units of time:");
        dialog->setIntRange(1, INT_MAX);
        dialog->setIntValue(now.durations.contains(nodes.front()) ? static_cast<int>(now.durations.at(nodes.front()))
                                                                  : 1);
        connect(dialog, &QInputDialog::intValueSelected, this, [this, nodes](int duration) {
            changePlan([&](WorkerPlan& plan) {
                plan.cost = std::max(plan.cost, TaskCost::Given);
                for (const NodeId node : nodes)
                    plan.durations[node] = duration;
            });
        });
        dialog->open();
    }

    WorkerChart m_chart;
    std::pair<WalkthroughPtr, WorkerPlan> m_asked;
    std::shared_ptr<const WorkerReel> m_reel;
    QSpinBox* m_workers = new QSpinBox;
    QComboBox* m_cost = new QComboBox;
    QPushButton* m_duration = makeLink("Set a Duration…");
    QPushButton* m_path = makeLink("Critical Path");
    QLabel* m_summary = makeLabel({}, "muted");
    Job m_job;
};

} // namespace

TimelineView* makeParallelView() {
    return new ParallelView;
}

} // namespace netwright
