#include "ui/timeline/timeline_views.h"

#include "core/analysis/schedule/narration.h"
#include "core/base/text.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QBoxLayout>

#include <ranges>

namespace netwright {
namespace {

constexpr int linesOfCode = 5;

QPushButton* makeLink(const QString& caption) {
    auto* button = new QPushButton(caption);
    button->setObjectName(caption);
    button->setProperty("role", "link");
    return button;
}

} // namespace

void TimelineView::relay(TimelineChart* chart) const {
    connect(chart, &TimelineChart::stepChosen, this, &TimelineView::stepChosen);
    connect(chart, &TimelineChart::selected, this, &TimelineView::selected);
}

TitledList::TitledList(const QString& name, TimelineView& owner) : m_title(makeLabel({}, "heading")) {
    auto* view = new RowView;
    view->setModel(&m_rows);
    view->setAccessibleName(name);
    view->setMinimumHeight(20);
    m_title->setObjectName(name + " title");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(2);
    layout->addWidget(m_title);
    layout->addWidget(view, 1);
    connect(view, &RowView::chosen, this,
            [this, &owner](const QModelIndex& index) { Q_EMIT owner.selected(m_rowAt(index.row()).second); });
}

void TitledList::fill(const QString& title, std::size_t count,
                      std::function<std::pair<RowList::Row, Selection>(int)> rowAt) {
    m_title->setText(title);
    m_rowAt = std::move(rowAt);
    m_rows.setRows(count, [this](int row) { return m_rowAt(row).first; });
}

AlgorithmView::AlgorithmView() : m_held(new TitledList("Held", *this)), m_waiting(new TitledList("Waiting", *this)) {
    auto* code = new QVBoxLayout;
    code->setSpacing(0);
    for (int line = 0; line < linesOfCode; ++line) {
        m_lines.push_back(makeLabel());
        m_lines.back()->setWordWrap(false);
        code->addWidget(m_lines.back());
    }
    code->addStretch();
    auto* row = new QHBoxLayout(this);
    row->setSpacing(18);
    row->addLayout(code, 4);
    row->addWidget(m_held, 3);
    row->addWidget(m_waiting, 3);
}

void AlgorithmView::present(const Moment& moment) {
    const auto& [walkthrough, frame] = moment;
    if (!moment) {
        m_held->fill("", 0, {});
        return m_waiting->fill("", 0, {});
    }
    const int current = lineAt(*walkthrough, frame);
    for (int line = 0; const auto& [label, code] : std::views::zip(m_lines, pseudocodeOf(*walkthrough))) {
        label->setText(toQt(code));
        if (const char* role = line++ == current ? "currentCode" : "code"; label->property("role") != role)
            setRole(label, role);
    }
    const std::vector<int> held = walkthrough->heldAt(frame);
    m_held->fill(toQt(text("{} ({})", containerOf(*walkthrough), held.size())), held.size(), [moment, held](int row) {
        const Walkthrough& shown = *moment.walkthrough;
        const bool taken = shown.frame(moment.frame).position == held[row];
        return std::pair(
            RowList::Row{(taken ? "▶ " : "") + toLine(briefName(shown, held[row])), toLine(keyOf(shown, held[row]))},
            Selection{{shown.topology().node(held[row])}});
    });
    if (walkthrough->sorting().method == SortMethod::Stack) {
        const std::span<const int> order = walkthrough->order();
        const bool searching = frame == 0 || walkthrough->frame(frame).searching;
        const auto isPlaced = [&](int position) {
            return !searching || (walkthrough->stateOf(frame, walkthrough->topology().node(position)) !=
                                      Walkthrough::State::Waiting &&
                                  !std::ranges::contains(held, position));
        };
        const auto first = searching ? std::ranges::partition_point(order, std::not_fn(isPlaced)) - order.begin()
                                     : walkthrough->frame(frame).done;
        return m_waiting->fill(searching ? "The order, filled from the back" : "Still to run", order.size() - first,
                               [moment, first](int row) {
                                   const int position = moment.walkthrough->order()[first + row];
                                   return std::pair(RowList::Row{toLine(briefName(*moment.walkthrough, position)),
                                                                 QString("step %1").arg(first + row + 1)},
                                                    Selection{{moment.walkthrough->topology().node(position)}});
                               });
    }
    const std::vector<std::pair<int, int>> waiting = walkthrough->waitingAt(frame);
    m_waiting->fill(toQt(text("Partly fed ({})", waiting.size())), waiting.size(), [moment, waiting](int row) {
        const auto [position, missing] = waiting[row];
        return std::pair(
            RowList::Row{toLine(briefName(*moment.walkthrough, position)), QString("misses %1").arg(missing)},
            Selection{{moment.walkthrough->topology().node(position)}});
    });
}

MemoryView::MemoryView() : m_alive(new TitledList("Alive", *this)) {
    m_chart->setAccessibleName("Memory plot");
    m_rival->setAccessibleName("Compare with");
    m_rival->addItem("Compare with…");
    for (const OrderName& order : orderNames())
        m_rival->addItem(toQt(order.id));
    QPushButton* peak = makeLink("Go to the Peak");
    auto* side = new QVBoxLayout;
    side->addWidget(m_rival);
    side->addWidget(peak);
    side->addStretch();
    auto* row = new QHBoxLayout(this);
    row->addLayout(side);
    row->addWidget(m_chart, 5);
    row->addWidget(m_alive, 2);
    relay(m_chart);
    connect(m_rival, &QComboBox::currentIndexChanged, this, &MemoryView::refreshRival);
    connect(peak, &QPushButton::clicked, this, [this] {
        if (m_moment)
            Q_EMIT stepChosen(m_moment.walkthrough->peakStep());
    });
}

void MemoryView::compareWith(std::optional<OrderKind> kind) {
    m_rival->setCurrentIndex(kind ? static_cast<int>(*kind) + 1 : 0);
}

void MemoryView::refreshRival() {
    m_job.cancel();
    m_chart->setRival(nullptr, {});
    if (!m_moment || m_rival->currentIndex() == 0)
        return;
    const ScheduleRequest& own = m_moment.walkthrough->request();
    const ScheduleRequest request{
        .by = orderNames()[m_rival->currentIndex() - 1].kind, .outputs = own.outputs, .sizes = own.sizes};
    m_job.start(
        [shown = m_moment.walkthrough, request](const std::stop_token& stop) {
            return std::make_shared<const Walkthrough>(shown->version(), shown->topology().graph(), request, stop);
        },
        [this](const WalkthroughPtr& rival) { m_chart->setRival(rival, m_rival->currentText()); },
        [](const QString&) {});
}

void MemoryView::present(const Moment& moment) {
    if (std::exchange(m_moment, moment).walkthrough != moment.walkthrough)
        refreshRival();
    m_chart->setMoment(moment);
    if (!moment || moment.frame == 0 || moment.walkthrough->frame(moment.frame).searching)
        return m_alive->fill("Nothing is alive yet", 0, {});
    const int step = moment.walkthrough->frame(moment.frame).done;
    const std::vector<Walkthrough::Lifetime> alive = moment.walkthrough->aliveAt(step);
    const std::int64_t bytes = std::ranges::fold_left(alive | std::views::transform(&Walkthrough::Lifetime::bytes),
                                                      std::int64_t{0}, std::plus());
    const std::span<const std::int64_t> totals = moment.walkthrough->liveBytes();
    const std::int64_t inside = step < std::ssize(totals) ? totals[step] - bytes : 0;
    m_alive->fill(
        toQt("Alive: " + humanBytes(bytes) + (inside > 0 ? ", and " + humanBytes(inside) + " in the node" : "")),
        alive.size(), [moment, alive](int row) {
            const QString name = toLine(moment.walkthrough->version()->model.value(alive[row].value).name);
            return std::pair(RowList::Row{name, toQt(humanBytes(alive[row].bytes)), name},
                             Selection{.value = alive[row].value});
        });
}

LifetimeView::LifetimeView() {
    m_chart->setAccessibleName("Lifetimes");
    (new QHBoxLayout(this))->addWidget(m_chart);
    relay(m_chart);
}

ParallelView::ParallelView() : m_summary(makeLabel({}, "muted")) {
    m_workers->setRange(1, 64);
    m_workers->setValue(2);
    m_workers->setPrefix("Workers: ");
    m_workers->setAccessibleName("Workers");
    m_cost->addItems({"Each node takes 1", "By operations"});
    m_cost->setAccessibleName("Cost of a node");
    m_summary->setObjectName("parallelism");
    m_chart->setAccessibleName("Workers' schedule");
    QPushButton* path = makeLink("Select the Critical Path");
    auto* side = new QVBoxLayout;
    for (QWidget* control : std::initializer_list<QWidget*>{m_workers, m_cost, path})
        side->addWidget(control);
    side->addStretch();
    auto* main = new QVBoxLayout;
    main->addWidget(m_summary);
    main->addWidget(m_chart, 1);
    auto* row = new QHBoxLayout(this);
    row->addLayout(side);
    row->addLayout(main, 1);
    relay(m_chart);
    connect(m_workers, &QSpinBox::valueChanged, this, &ParallelView::refresh);
    connect(m_cost, &QComboBox::currentIndexChanged, this, &ParallelView::refresh);
    connect(path, &QPushButton::clicked, this, [this] {
        if (m_found)
            Q_EMIT selected({m_found->criticalPath});
    });
}

void ParallelView::present(const Moment& moment) {
    if (std::exchange(m_walkthrough, moment.walkthrough) == moment.walkthrough)
        return;
    m_chart->setMoment(moment);
    refresh();
}

void ParallelView::refresh() {
    m_job.cancel();
    m_chart->setParallelism(m_found = nullptr, 1);
    if (!m_walkthrough)
        return;
    const int workers = m_workers->value();
    const auto cost = static_cast<TaskCost>(m_cost->currentIndex());
    m_job.start(
        [shown = m_walkthrough, workers, cost](const std::stop_token& stop) {
            return std::make_shared<const Parallelism>(analyzeParallelism(*shown, workers, cost, stop));
        },
        [this, workers, cost](const std::shared_ptr<const Parallelism>& found) {
            m_chart->setParallelism(m_found = found, workers);
            m_summary->setText(toQt(describe(*found, workers, cost)));
        },
        [this](const QString& message) { m_summary->setText(message); });
}

} // namespace netwright
