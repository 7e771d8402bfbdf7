#include "core/base/text.h"
#include "core/graph/address.h"
#include "ui/text.h"
#include "ui/timeline/views/timeline_view.h"
#include "ui/widgets/basics.h"

#include <QBoxLayout>
#include <QComboBox>

#include <ranges>

namespace netwright {
namespace {

class MemoryView : public TimelineView {
public:
    MemoryView() : m_alive(new TitledList("Alive", *this)) {
        m_rival->setAccessibleName("Compare with");
        m_rival->addItem("Compare with…");
        for (const OrderName& order : orderNames())
            m_rival->addItem(toQt(order.id));
        QPushButton* peak = makeLink("Go to the Peak");
        m_recompute->setToolTip(
            "Computes the selected value again for its late consumers, so that it can be freed sooner");
        auto* controls = new QHBoxLayout;
        for (QWidget* control : std::initializer_list<QWidget*>{m_rival, peak, m_recompute})
            controls->addWidget(control);
        controls->addStretch();
        auto* layout = new QGridLayout(this);
        layout->addLayout(controls, 0, 0, 1, 2);
        layout->addWidget(addChart(m_chart, "Memory plot"), 1, 0);
        layout->addWidget(m_alive, 1, 1);
        layout->setRowStretch(1, 1);
        layout->setColumnStretch(0, 3);
        layout->setColumnStretch(1, 1);
        m_alive->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        connect(m_rival, &QComboBox::activated, this, [this](int index) {
            if (m_document)
                m_document->orderState().playhead().compare =
                    index == 0 ? std::nullopt : std::optional(orderNames()[index - 1].kind);
            Q_EMIT changed();
        });
        connect(peak, &QPushButton::clicked, this, [this] {
            if (m_moment)
                Q_EMIT positionChosen(m_moment.walkthrough->peakStep());
        });
        connect(m_recompute, &QPushButton::clicked, this, &MemoryView::recomputeSelection);
    }

private:
    void recomputeSelection() {
        if (!m_document)
            return;
        Addresses addresses(m_document->model());
        std::vector<std::string> values;
        for (const ValueId value : resultsOf(m_document->model(), m_document->viewState().selection()))
            values.push_back(addresses.of(value));
        if (values.empty())
            return m_document->messenger().announce("First click a value: an edge, or a row of those that are alive.");
        m_document->orderState().playhead().atPeak = true;
        m_document->apply({"recompute", {{"values", values}}});
    }

    void refresh() override {
        const std::optional<OrderKind> kind = m_moment ? m_document->orderState().playhead().compare : std::nullopt;
        if (const std::pair wanted(m_moment.walkthrough, kind); std::exchange(m_compared, wanted) != wanted)
            refreshRival(kind);
        m_recompute->setVisible(m_moment && !m_moment.walkthrough->request().unfinished);
        if (!m_moment || m_moment.frame == 0 || m_moment.walkthrough->frame(m_moment.frame).searching)
            return m_alive->fill("Nothing is alive yet", 0, {});
        const int step = m_moment.walkthrough->frame(m_moment.frame).done;
        const std::vector<Walkthrough::Lifetime> alive = m_moment.walkthrough->aliveAt(step);
        const std::int64_t bytes = std::ranges::fold_left(alive | std::views::transform(&Walkthrough::Lifetime::bytes),
                                                          std::int64_t{0}, std::plus());
        const std::span<const std::int64_t> totals = m_moment.walkthrough->liveBytes();
        const std::int64_t inside = step < std::ssize(totals) ? totals[step] - bytes : 0;
        m_alive->fill(
            toQt("Alive: " + humanBytes(bytes) + (inside > 0 ? ", and " + humanBytes(inside) + " in the node" : "")),
            alive.size(), [version = m_moment.walkthrough->version(), alive](int row) {
                const QString name = toLine(version->model.value(alive[row].value).name);
                return std::pair(RowList::Row{name, toQt(humanBytes(alive[row].bytes)), name},
                                 Selection{.value = alive[row].value});
            });
    }

    void refreshRival(std::optional<OrderKind> kind) {
        m_job.cancel();
        m_chart.rival = nullptr;
        m_rival->setCurrentIndex(kind ? std::to_underlying(*kind) + 1 : 0);
        if (!kind)
            return;
        m_job.start(
            [shown = m_moment.walkthrough, by = *kind](const std::stop_token& stop) {
                const ScheduleRequest request{
                    .by = by, .outputs = shown->request().outputs, .sizes = shown->request().sizes};
                return std::make_shared<const Walkthrough>(shown->version(), shown->topology().graph(), request, stop);
            },
            [this](const WalkthroughPtr& rival) {
                m_chart.rival = rival;
                update();
            },
            [](const QString&) {});
    }

    MemoryChart m_chart;
    std::pair<WalkthroughPtr, std::optional<OrderKind>> m_compared;
    QComboBox* m_rival = new QComboBox;
    QPushButton* m_recompute = makeLink("Recompute the Value");
    TitledList* m_alive;
    Job m_job;
};

class LifetimeView : public TimelineView {
public:
    LifetimeView() { (new QHBoxLayout(this))->addWidget(addChart(m_chart, "Lifetimes")); }

private:
    void refresh() override {}

    LifetimeChart m_chart;
};

class BufferView : public TimelineView {
public:
    BufferView() {
        m_summary->setObjectName("bufferPlan");
        auto* layout = new QVBoxLayout(this);
        layout->addWidget(m_summary);
        layout->addWidget(addChart(m_chart, "Buffer"), 1);
    }

private:
    void refresh() override {
        if (std::exchange(m_planned, m_moment.walkthrough) == m_moment.walkthrough)
            return;
        m_job.cancel();
        m_chart.plan = nullptr;
        m_summary->clear();
        if (!m_moment)
            return;
        m_job.start(
            [shown = m_planned](const std::stop_token& stop) {
                return std::make_shared<const BufferPlan>(planBuffer(*shown, stop));
            },
            [this](const std::shared_ptr<const BufferPlan>& plan) {
                m_chart.plan = plan;
                m_summary->setText(toQt(describe(*plan)));
                update();
            },
            [this](const QString& message) { m_summary->setText(message); });
    }

    BufferChart m_chart;
    WalkthroughPtr m_planned;
    QLabel* m_summary = makeLabel({}, "muted");
    Job m_job;
};

} // namespace

TimelineView* makeMemoryView() {
    return new MemoryView;
}

TimelineView* makeLifetimeView() {
    return new LifetimeView;
}

TimelineView* makeBufferView() {
    return new BufferView;
}

} // namespace netwright
