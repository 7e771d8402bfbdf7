#include "ui/timeline/timeline_panel.h"

#include "core/analysis/schedule/narration.h"
#include "core/base/text.h"
#include "core/graph/dialect.h"
#include "ui/debug/debugger.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QBoxLayout>

#include <algorithm>

namespace netwright {
namespace {

/// Frames a second.
constexpr std::array speeds{0.5, 1.0, 2.0, 10.0, 60.0, 500.0, 5000.0};
constexpr std::array viewNames{"Algorithm", "Memory", "Lifetimes", "Parallel"};

} // namespace

TimelinePanel::TimelinePanel(QWidget* parent)
    : Panel(parent), m_counter(makeLabel({}, "muted")), m_sentence(makeLabel()), m_values(makeLabel({}, "muted")) {
    m_values->setObjectName("stepValues");
    m_values->setMinimumWidth(200);
    m_sentence->setObjectName("sentence");
    m_sentence->setMinimumWidth(200);
    m_views->setDocumentMode(true);
    m_views->setAccessibleName("Timeline views");
    m_views->setTabPosition(QTabWidget::South);
    for (std::size_t at = 0; TimelineView* view : std::initializer_list<TimelineView*>{
                                 new AlgorithmView, m_memory, new LifetimeView, new ParallelView}) {
        m_views->addTab(view, viewNames.at(at++));
        view->layout()->setContentsMargins(0, 2, 0, 0);
        connect(view, &TimelineView::stepChosen, this,
                [this](int step) { goTo(m_moment.walkthrough->frameOfStep(step)); });
        connect(view, &TimelineView::selected, this, [this](const Selection& selection) {
            document()->viewState().reveal(document()->viewState().graph(), selection);
        });
    }
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(12, 8, 12, 0);
    layout->addLayout(buildControls());
    layout->addWidget(m_sentence);
    layout->addWidget(m_values);
    layout->addWidget(m_views, 1);
    m_ticker.setInterval(16);
    connect(&m_ticker, &QTimer::timeout, this, &TimelinePanel::advance);
    connect(m_views, &QTabWidget::currentChanged, this, [this] { goTo(m_moment.frame); });
    setPlaying(false);
}

QLayout* TimelinePanel::buildControls() {
    for (const OrderName& order : orderNames())
        m_order->addItem(toQt(order.id));
    m_order->addItem("runtime");
    m_order->setPlaceholderText("your own");
    m_order->setAccessibleName("Order to play");
    for (const double speed : speeds)
        m_speed->addItem(toQt(text("{} a second", speed)));
    m_speed->setCurrentIndex(1);
    m_speed->setAccessibleName("Speed");
    m_slider->setAccessibleName("Step");
    m_follow->setChecked(true);
    m_follow->setToolTip("Keeps the running node in view");
    m_counter->setWordWrap(false);
    m_counter->setObjectName("counter");
    m_play->setProperty("role", "primary");

    auto* row = new QHBoxLayout;
    const auto addButton = [&](QPushButton* button, const QString& name, const std::function<void()>& run) {
        button->setAccessibleName(name);
        button->setToolTip(name);
        row->addWidget(button);
        connect(button, &QPushButton::clicked, this, run);
    };
    row->addWidget(m_order);
    addButton(new QPushButton("‹"), "Step back", [this] { stepBy(-1); });
    addButton(m_play, "Play or pause", [this] { togglePlaying(); });
    addButton(new QPushButton("›"), "Step forward", [this] { stepBy(1); });
    addButton(m_continue, "Continue to the next breakpoint", [this] { continueToBreakpoint(); });
    row->addWidget(m_slider, 1);
    for (QWidget* control : std::initializer_list<QWidget*>{m_counter, m_speed, m_follow})
        row->addWidget(control);
    addButton(m_exercise, "Choose each node yourself", [this] { startExercise(); });

    connect(m_slider, &QSlider::valueChanged, this, [this](int frame) {
        if (frame != m_moment.frame)
            goTo(frame);
    });
    connect(m_order, &QComboBox::activated, this, [this](int index) {
        index < std::ssize(orderNames()) ? document()->orderState().chooseOrder(orderNames()[index].kind)
                                         : document()->orderState().chooseMeasuredOrder();
    });
    return row;
}

void TimelinePanel::attach() {
    rest();
    follow(&OrderState::orderingChanged, &TimelinePanel::record);
    follow(&ViewState::selectionChanged, &TimelinePanel::pickSelected);
    follow(&Debugger::runChanged, &TimelinePanel::showValues);
}

void TimelinePanel::catchUp() {
    if (document() && !document()->orderState().ordering())
        document()->orderState().setOrdering(ScheduleRequest{});
    else
        record();
}

void TimelinePanel::rest() {
    m_job.cancel();
    setPlaying(false);
    m_moment = {};
    if (m_marked)
        std::exchange(m_marked, nullptr)->orderState().setMoment({});
    for (int tab = 0; tab < m_views->count(); ++tab)
        static_cast<TimelineView*>(m_views->widget(tab))->present({});
    m_slider->setRange(0, 0);
    m_counter->clear();
    showValues();
    m_exercise->setText("Try It Yourself");
    m_sentence->setText("Choose an order to watch it being made, one node at a time.");
}

void TimelinePanel::record() {
    setEnabled(document() != nullptr);
    if (!document() || !isOnShow() || !document()->orderState().ordering())
        return rest();
    const ScheduleRequest request = *document()->orderState().ordering();
    m_order->setCurrentIndex(request.measured ? m_order->count() - 1
                             : request.given  ? -1
                                              : static_cast<int>(request.by));
    m_job.start(
        [version = document()->version(), graph = document()->viewState().graph(),
         request](const std::stop_token& stop) {
            const auto own = std::make_shared<const Walkthrough>(version, graph, request, stop);
            const ScheduleRequest lowest{
                .by = OrderKind::LowMemory, .outputs = request.outputs, .sizes = request.sizes};
            return std::pair(own, request.given && !request.measured && own->isFinished()
                                      ? std::make_shared<const Walkthrough>(version, graph, lowest, stop)
                                      : nullptr);
        },
        [this](const std::pair<WalkthroughPtr, WalkthroughPtr>& made) { adopt(made.first, made.second); },
        [this](const QString& message) {
            rest();
            m_sentence->setText(message);
        });
}

void TimelinePanel::adopt(const WalkthroughPtr& walkthrough, const WalkthroughPtr& best) {
    const int last = walkthrough->frameCount() - 1;
    const bool sameOrder = m_moment && m_moment.walkthrough->request().by == walkthrough->request().by &&
                           !m_moment.walkthrough->request().unfinished;
    int frame = walkthrough->request().given && !walkthrough->request().measured ? last
                : sameOrder                                                      ? m_moment.frame
                                                                                 : 0;
    if (const std::optional<Lesson::Cue> cue = std::exchange(m_cue, std::nullopt); cue && !cue->order.unfinished)
        frame = cue->atPeak      ? walkthrough->frameOfStep(walkthrough->peakStep())
                : cue->frame < 0 ? last + 1 + cue->frame
                                 : cue->frame;
    m_moment = {walkthrough, 0};
    m_best = best;
    m_exercise->setText(walkthrough->request().unfinished ? "Start Again" : "Try It Yourself");
    {
        const QSignalBlocker quiet(m_slider);
        m_slider->setRange(0, last);
        m_slider->setPageStep(std::max(1, last / 20));
    }
    m_counter->setMinimumWidth(fontMetrics().horizontalAdvance(toQt(text("Step {0} of {0}", grouped(last)))));
    goTo(frame);
    if (std::exchange(m_continuing, false))
        continueToBreakpoint();
}

void TimelinePanel::goTo(int frame) {
    if (!m_moment || !document())
        return;
    const Walkthrough& walkthrough = *m_moment.walkthrough;
    m_moment.frame = frame = std::clamp(frame, 0, walkthrough.frameCount() - 1);
    m_slider->setValue(frame);
    const Walkthrough::Frame& now = walkthrough.frame(frame);
    const bool atEnd = frame == walkthrough.frameCount() - 1;
    const auto total = std::ranges::count(walkthrough.sorting().included, true);
    m_counter->setText(
        now.searching ? "Searching"
                      : toQt(text("Step {} of {}", grouped(now.done + (now.position < 0 ? 0 : 1)), grouped(total))));
    const bool stalled = atEnd && !walkthrough.isFinished() && walkthrough.heldAt(frame).empty();
    if (const char* role = stalled ? "danger" : "heading"; m_sentence->property("role") != role)
        setRole(m_sentence, role);
    m_sentence->setText(toLine(atEnd && m_best ? verdictOn(walkthrough, *m_best) : explain(walkthrough, frame)));
    static_cast<TimelineView*>(m_views->currentWidget())->present(m_moment);
    (m_marked = document())->orderState().setMoment(m_moment, m_follow->isChecked());
    showValues();
    if (atEnd)
        setPlaying(false);
}

void TimelinePanel::setPlaying(bool playing) {
    playing ? m_ticker.start() : m_ticker.stop();
    m_clock.start();
    m_owed = 1;
    m_play->setText(playing ? "Pause" : "Play");
    m_play->setMinimumWidth(fontMetrics().horizontalAdvance("Pause") + 30);
}

void TimelinePanel::togglePlaying() {
    if (m_moment && m_moment.frame == m_moment.walkthrough->frameCount() - 1)
        goTo(0);
    setPlaying(!m_ticker.isActive());
}

void TimelinePanel::advance() {
    // By the clock, so that a slow frame skips steps and does not slow them.
    m_owed += speeds.at(m_speed->currentIndex()) * static_cast<double>(m_clock.restart()) / 1000;
    if (const int due = static_cast<int>(m_owed); due > 0 && m_moment) {
        m_owed -= due;
        const int frame = nextStop(m_moment.frame + due);
        goTo(frame);
        if (!reasonToStopAt(frame).empty())
            setPlaying(false);
    }
}

void TimelinePanel::stepBy(int frames) {
    setPlaying(false);
    // In an exercise, a step back takes the last choice back.
    if (std::optional<ScheduleRequest> request = document() ? document()->orderState().ordering() : std::nullopt;
        request && request->unfinished && frames < 0 && !request->given->empty()) {
        const Model& model = document()->model();
        do
            request->given->pop_back();
        while (!request->given->empty() && isFolded(model, model.node(request->given->back())));
        return document()->orderState().setOrdering(request);
    }
    goTo(m_moment.frame + frames);
}

void TimelinePanel::startExercise() {
    setPlaying(false);
    document()->viewState().select({});
    document()->orderState().setOrdering(
        ScheduleRequest{.outputs = document()->orderState().ordering().value_or(ScheduleRequest{}).outputs,
                        .given = std::vector<NodeId>(),
                        .unfinished = true});
}

void TimelinePanel::pickSelected() {
    if (!m_moment || !document() || !m_moment.walkthrough->request().unfinished || m_moment.walkthrough->isFinished() ||
        m_job.isRunning() || document()->viewState().selection().nodes.empty())
        return;
    const Walkthrough& walkthrough = *m_moment.walkthrough;
    const std::vector<NodeId> picked = document()->viewState().selection().nodes;
    const std::string obstacle = picked.size() > 1 ? "Pick one node at a time. Open a group to reach its nodes."
                                                   : whyNotNext(walkthrough, picked.front());
    // Deselected afterwards, so that the same node can be picked again.
    QMetaObject::invokeMethod(
        this, [marked = m_marked] { marked ? marked->viewState().select({}) : void(); }, Qt::QueuedConnection);
    if (!obstacle.empty()) {
        setRole(m_sentence, "danger");
        return m_sentence->setText(toLine(obstacle));
    }
    ScheduleRequest request = walkthrough.request();
    request.given = withNext(walkthrough, picked.front());
    document()->orderState().setOrdering(request);
}

void TimelinePanel::takeCue(const Lesson::Cue& cue) {
    setPlaying(false);
    m_cue = cue;
    m_memory->compareWith(cue.compare);
    m_views->setCurrentIndex(static_cast<int>(std::ranges::find(viewNames, cue.view, lowercase) - viewNames.begin()));
    rest();
    document()->viewState().select({cue.select});
    document()->orderState().setOrdering(cue.order);
}

} // namespace netwright
