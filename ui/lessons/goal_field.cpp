#include "ui/lessons/goal_field.h"

#include "core/analysis/schedule/narration.h"
#include "core/graph/dialect.h"
#include "ui/text.h"

#include <QGridLayout>

#include <ranges>

namespace netwright {

GoalField::GoalField() {
    m_kind->addItems({"No exercise: the step shows its view", "Exercise: find any valid order",
                      "Exercise: follow a named order", "Exercise: run the first node before the second",
                      "Exercise: keep the peak within…", "Exercise: finish on the workers within…"});
    for (const OrderName& order : orderNames())
        m_order->addItem(toQt(order.id));
    m_limit->setDecimals(0);
    m_limit->setMaximum(1e15);
    m_hints->setToolTip("Lets the student see which nodes are ready");
    auto* fields = new QHBoxLayout;
    for (const auto& [field, name] : std::initializer_list<std::pair<QWidget*, const char*>>{
             {m_order, "Order to follow"}, {m_first, "First node"}, {m_second, "Second node"}, {m_limit, "Limit"}}) {
        field->setAccessibleName(name);
        fields->addWidget(field, 1);
    }
    fields->addWidget(m_hints);
    m_kind->setAccessibleName("Goal");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(m_kind);
    layout->addLayout(fields);
    connect(m_kind, &QComboBox::activated, this, &GoalField::propose);
    for (const QComboBox* choice : {m_order, m_first, m_second})
        connect(choice, &QComboBox::activated, this, &GoalField::take);
    connect(m_limit, &QDoubleSpinBox::valueChanged, this, &GoalField::take);
    connect(m_hints, &QCheckBox::clicked, this, [this](bool allows) {
        m_cue.playhead.allowsHints = allows;
        Q_EMIT edited();
    });
    showFields();
}

void GoalField::present(const VersionPtr& version, const Lesson::Cue& cue) {
    m_version = version;
    m_cue = cue;
    const Goal goal = cue.playhead.goal.value_or(Goal{});
    m_kind->setCurrentIndex(!cue.isExercise()                      ? NoExercise
                            : goal.order                           ? NamedOrder
                            : !goal.before.empty()                 ? Before
                            : goal.makespan                        ? Makespan
                            : goal.peakBytes || !cue.playhead.goal ? Peak
                                                                   : AnyOrder);
    m_order->setCurrentIndex(std::to_underlying(goal.order.value_or(cue.order.by)));
    const Model& model = version->model;
    const auto pair = goal.before.empty() ? std::pair<NodeId, NodeId>() : goal.before.front();
    for (const auto& [choice, chosen] : {std::pair(m_first, pair.first), std::pair(m_second, pair.second)}) {
        choice->clear();
        for (const auto [number, node] : std::views::enumerate(model.graph(model.root).nodes))
            if (!isFolded(model, model.node(node)))
                choice->addItem(toLine(briefName(model.node(node), number)), node.index);
        choice->setCurrentIndex(chosen ? choice->findData(chosen.index) : choice == m_first ? 0 : 1);
    }
    const QSignalBlocker quiet(m_limit);
    m_limit->setSpecialValueText(cue.isExercise() && !cue.playhead.goal ? "the lowest there is" : "");
    m_limit->setValue(static_cast<double>(goal.makespan.value_or(goal.peakBytes.value_or(0))));
    m_hints->setChecked(cue.playhead.allowsHints);
    showFields();
}

/// A limit starts as the best that the built-in orders reach.
void GoalField::propose() {
    if (const int kind = m_kind->currentIndex(); kind == Peak || kind == Makespan) {
        const ScheduleRequest request{.by = kind == Peak ? OrderKind::LowMemory : OrderKind::File,
                                      .outputs = m_cue.order.outputs};
        const GraphId root = m_version->model.root;
        const std::int64_t best = kind == Peak
                                      ? Exercise(m_version, root, request, {}, {}).goal().peakBytes.value_or(0)
                                      : analyzeParallelism({m_version, root, request}, m_cue.playhead.workers).finish;
        const QSignalBlocker quiet(m_limit);
        m_limit->setValue(static_cast<double>(best));
        m_cue.playhead.tab = kind == Peak ? TimelineTab::Memory : TimelineTab::Parallel;
    }
    take();
}

void GoalField::take() {
    const int kind = m_kind->currentIndex();
    Goal goal;
    if (kind == NamedOrder)
        goal.order = orderNames()[m_order->currentIndex()].kind;
    if (kind == Before)
        goal.before = {{{m_first->currentData().toUInt()}, {m_second->currentData().toUInt()}}};
    if (kind == Peak || kind == Makespan)
        (kind == Peak ? goal.peakBytes : goal.makespan) = std::llround(m_limit->value());
    Playhead& playhead = m_cue.playhead;
    playhead.goal = kind == NoExercise ? std::nullopt : std::optional(goal);
    if (m_cue.isExercise() != (kind != NoExercise)) {
        m_cue.order.unfinished = kind != NoExercise;
        m_cue.order.given = m_cue.isExercise() ? std::optional(std::vector<NodeId>()) : std::nullopt;
        playhead.frame = playhead.reelFrame = m_cue.isExercise() ? -1 : 0;
        playhead.atPeak = false;
        playhead.tab = playhead.tab == TimelineTab::Execution ? TimelineTab::Algorithm : playhead.tab;
    }
    showFields();
    Q_EMIT edited();
}

void GoalField::showFields() {
    const int kind = m_kind->currentIndex();
    m_order->setVisible(kind == NamedOrder);
    m_first->setVisible(kind == Before);
    m_second->setVisible(kind == Before);
    m_limit->setVisible(kind == Peak || kind == Makespan);
    const QSignalBlocker quiet(m_limit);
    m_limit->setSuffix(kind == Peak ? " bytes" : " units of time");
    m_hints->setVisible(kind != NoExercise);
}

} // namespace netwright
