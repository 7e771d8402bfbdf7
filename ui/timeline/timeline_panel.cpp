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

} // namespace

TimelinePanel::TimelinePanel(QWidget* parent)
    : Panel(parent), m_counter(makeLabel({}, "muted")), m_sentence(makeLabel()), m_givens(makeLabel({}, "muted")),
      m_values(makeLabel({}, "muted")) {
    m_values->setObjectName("stepValues");
    m_values->setMinimumWidth(200);
    m_sentence->setObjectName("sentence");
    m_sentence->setMinimumWidth(200);
    m_views->setDocumentMode(true);
    m_views->setAccessibleName("Timeline views");
    m_views->setTabPosition(QTabWidget::South);
    for (std::size_t at = 0; const auto make : {makeAlgorithmView, makeMemoryView, makeLifetimeView, makeBufferView,
                                                makeParallelView, makeExecutionView}) {
        TimelineView* tab = make();
        const QString name = timelineTabNames.at(at++);
        m_views->addTab(tab, name.front().toUpper() + name.sliced(1));
        tab->layout()->setContentsMargins(0, 2, 0, 0);
        connect(tab, &TimelineView::positionChosen, this, [this](int position) {
            if (m_moment)
                goTo(m_moment.reel ? position : m_moment.walkthrough->frameOfStep(position));
        });
        connect(tab, &TimelineView::changed, this, &TimelinePanel::present);
        connect(tab, &TimelineView::selected, this, [this](const Selection& selection) {
            document()->viewState().reveal(document()->viewState().graph(), selection);
        });
    }
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(12, 8, 12, 0);
    layout->addLayout(buildControls());
    layout->addWidget(m_sentence);
    layout->addWidget(m_givens);
    layout->addWidget(m_values);
    m_givens->hide();
    layout->addWidget(m_views, 1);
    m_ticker.setInterval(16);
    connect(&m_ticker, &QTimer::timeout, this, &TimelinePanel::advance);
    connect(m_views, &QTabWidget::currentChanged, this, [this](int index) {
        if (document())
            document()->orderState().playhead().tab = static_cast<TimelineTab>(index);
        present();
    });
    setPlaying(false);
}

QLayout* TimelinePanel::buildControls() {
    for (const OrderName& order : orderNames())
        m_order->addItem(toQt(order.id));
    m_order->addItem("runtime");
    m_order->setPlaceholderText("your own");
    m_order->setAccessibleName("Order to play");
    for (const double speed : speeds)
        m_speed->addItem(toQt(text("{} {} a second", speed, speed == 1 ? "step" : "steps")));
    m_speed->setCurrentIndex(1);
    m_speed->setAccessibleName("Speed");
    m_slider->setAccessibleName("Step");
    m_follow->setChecked(true);
    m_follow->setToolTip("Keeps the running node in view");
    m_counter->setWordWrap(false);
    m_counter->setObjectName("counter");
    m_play->setProperty("role", "primary");

    m_hints->setChecked(true);
    m_hints->setToolTip("Marks the nodes that are ready");

    // Two halves, of which the second goes below the first where the panel is narrow.
    auto* row = new QHBoxLayout;
    const auto addButton = [&](QPushButton* button, const QString& name, const std::function<void()>& run) {
        button->setAccessibleName(name);
        button->setToolTip(name);
        row->addWidget(button);
        connect(button, &QPushButton::clicked, this, run);
    };
    addButton(new QPushButton("‹"), "Step back", [this] { stepBy(-1); });
    addButton(m_play, "Play or pause", [this] { togglePlaying(); });
    addButton(new QPushButton("›"), "Step forward", [this] { stepBy(1); });
    addButton(m_continue, "Continue to the next breakpoint", [this] { continueToBreakpoint(); });
    row->addWidget(m_slider, 1);
    row->addWidget(m_counter);
    auto* controls = new QBoxLayout(QBoxLayout::LeftToRight);
    controls->setObjectName("controls");
    controls->addLayout(row, 1);
    row = new QHBoxLayout;
    controls->addLayout(row);
    for (QWidget* control : std::initializer_list<QWidget*>{m_order, m_speed, m_follow, m_hints})
        row->addWidget(control);
    row->addStretch();
    addButton(m_exercise, "Choose each node yourself", [this] { startExercise(); });

    connect(m_slider, &QSlider::valueChanged, this, [this](int frame) {
        if (frame != m_moment.shownFrame())
            goTo(frame);
    });
    connect(m_hints, &QCheckBox::clicked, this, &TimelinePanel::present);
    connect(m_order, &QComboBox::activated, this, [this](int index) {
        index < std::ssize(orderNames()) ? document()->orderState().chooseOrder(orderNames()[index].kind)
                                         : document()->orderState().chooseMeasuredOrder();
    });
    return controls;
}

void TimelinePanel::host(QWidget* lessonBar) {
    if (m_guest == lessonBar)
        return;
    if (m_guest) {
        layout()->removeWidget(m_guest);
        m_guest->hide();
    }
    m_guest = lessonBar;
    findChild<QBoxLayout*>("controls")->setDirection(lessonBar ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
    m_follow->setVisible(!lessonBar);
    if (!lessonBar)
        return;
    static_cast<QBoxLayout*>(layout())->insertWidget(0, lessonBar);
    lessonBar->show();
}

TimelineView& TimelinePanel::view() const {
    return *static_cast<TimelineView*>(m_views->currentWidget());
}

void TimelinePanel::attach() {
    if (m_marked != document() || !document())
        rest();
    follow(&OrderState::orderingChanged, &TimelinePanel::record);
    follow(&ViewState::selectionChanged, &TimelinePanel::pickSelected);
    follow(&Debugger::runChanged, &TimelinePanel::present);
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
    m_recording = {};
    if (m_marked)
        std::exchange(m_marked, nullptr)->orderState().setMoment({});
    for (int tab = 0; tab < m_views->count(); ++tab)
        static_cast<TimelineView*>(m_views->widget(tab))->present({}, nullptr);
    m_slider->setRange(0, 0);
    m_counter->clear();
    showValues();
    m_hints->hide();
    m_givens->hide();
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
        [version = document()->version(), graph = document()->viewState().graph(), request,
         playhead = document()->orderState().playhead()](const std::stop_token& stop) {
            Recording made{std::make_shared<const Walkthrough>(version, graph, request, stop)};
            const Walkthrough& own = *made.walkthrough;
            const bool hasGoal = request.unfinished && playhead.goal;
            if (!request.given || request.measured || (!own.isFinished() && !hasGoal))
                return made;
            const Exercise exercise(version, graph, request, hasGoal ? playhead.goal : std::nullopt, playhead.workers,
                                    stop);
            made.goal = hasGoal ? exercise.describeGoal() : "";
            made.givens = hasGoal ? exercise.describeGivens() : "";
            if (own.isFinished())
                made.verdict = exercise.judge(own.topology().nodes(own.order()));
            return made;
        },
        [this](const Recording& made) {
            m_recording = made;
            present();
            if (std::exchange(m_continuing, false))
                continueToBreakpoint();
        },
        [this](const QString& message) {
            rest();
            m_sentence->setText(message);
        });
}

void TimelinePanel::goTo(int frame) {
    if (!m_moment || !document())
        return;
    Playhead& playhead = document()->orderState().playhead();
    (m_moment.reel ? playhead.reelFrame : playhead.frame) =
        frame >= m_moment.frameCount() - 1 ? -1 : std::max(frame, 0);
    playhead.atPeak = playhead.atPeak && m_moment.reel;
    present();
}

void TimelinePanel::present() {
    // While another recording is being made, the playhead is already that one's.
    if (!document() || !m_recording.walkthrough || m_job.isRunning())
        return showValues();
    const Playhead& playhead = document()->orderState().playhead();
    const bool isExercise = m_recording.walkthrough->request().unfinished;
    const QSignalBlocker quietTabs(m_views);
    const QSignalBlocker quietSlider(m_slider);
    m_views->setCurrentIndex(std::to_underlying(playhead.tab));
    m_hints->setVisible(isExercise && playhead.allowsHints);
    // Another order would give the answer away, and drop the picks.
    m_order->setEnabled(!isExercise || !playhead.goal);
    m_exercise->setText(isExercise ? "Start Again" : "Try It Yourself");
    m_moment = cued({.walkthrough = m_recording.walkthrough,
                     .reel = view().reelFor(m_recording.walkthrough, *document()),
                     .hidesHints = isExercise && !(playhead.allowsHints && m_hints->isChecked())},
                    playhead);
    const int last = m_moment.frameCount() - 1;
    m_slider->setRange(0, last);
    m_slider->setPageStep(std::max(1, last / 20));
    m_slider->setValue(m_moment.shownFrame());
    m_counter->setMinimumWidth(m_counter->fontMetrics().horizontalAdvance(toQt(m_moment.at(last).counter())));
    m_counter->setText(toQt(m_moment.counter()));
    presentSentence();
    view().present(m_moment, document());
    // An exercise is picked on the canvas, which therefore shows what is ready, and not what the workers are doing.
    Moment onCanvas = m_moment;
    onCanvas.reel = isExercise ? nullptr : onCanvas.reel;
    (m_marked = document())->orderState().setMoment(onCanvas, m_follow->isChecked());
    showValues();
    if (m_moment.shownFrame() == last)
        setPlaying(false);
    // A function cannot be opened in place, so a run that enters one takes the canvas along.
    const Model& model = document()->model();
    if (const Node* node = playhead.tab == TimelineTab::Execution ? model.find(m_moment.focus()) : nullptr;
        node && m_follow->isChecked() && !model.encloses(document()->viewState().graph(), node->graph))
        document()->viewState().enter(model.outermost(node->graph));
}

void TimelinePanel::presentSentence() {
    const Walkthrough& walkthrough = *m_moment.walkthrough;
    const bool atEnd = m_moment.shownFrame() == m_moment.frameCount() - 1 &&
                       document()->orderState().playhead().tab != TimelineTab::Execution;
    const bool isStalled =
        atEnd && !walkthrough.isFinished() && walkthrough.heldAt(walkthrough.frameCount() - 1).empty();
    // Outside an exercise, the verdict is on the memory of one worker.
    const bool isJudged = walkthrough.request().unfinished || !m_moment.reel;
    const std::optional<Verdict> verdict = atEnd && isJudged ? m_recording.verdict : std::nullopt;
    const bool isWrong = verdict && !verdict->isMet && walkthrough.request().unfinished;
    if (const char* role = isStalled || isWrong ? "danger" : "heading"; m_sentence->property("role") != role)
        setRole(m_sentence, role);
    const std::string goal = atEnd && !m_recording.goal.empty() ? m_recording.goal + " " : "";
    m_givens->setText(toLine(m_recording.givens));
    m_givens->setHidden(m_recording.givens.empty());
    m_sentence->setText(toLine(verdict ? verdict->sentence : goal + m_moment.caption()));
}

void TimelinePanel::setPlaying(bool playing) {
    playing ? m_ticker.start() : m_ticker.stop();
    m_clock.start();
    m_owed = 1;
    m_play->setText(playing ? "Pause" : "Play");
    m_play->setMinimumWidth(fontMetrics().horizontalAdvance("Pause") + 30);
}

void TimelinePanel::togglePlaying() {
    if (m_moment && m_moment.shownFrame() == m_moment.frameCount() - 1)
        goTo(0);
    setPlaying(!m_ticker.isActive());
}

void TimelinePanel::advance() {
    // By the clock, so that a slow frame skips steps and does not slow them.
    m_owed += speeds.at(m_speed->currentIndex()) * static_cast<double>(m_clock.restart()) / 1000;
    if (const int due = static_cast<int>(m_owed); due > 0 && m_moment) {
        m_owed -= due;
        if (m_moment.reel)
            return goTo(m_moment.reelFrame + due);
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
    goTo(m_moment.shownFrame() + frames);
}

void TimelinePanel::startExercise() {
    setPlaying(false);
    document()->viewState().select({});
    if (Playhead& playhead = document()->orderState().playhead(); playhead.tab == TimelineTab::Execution)
        playhead.tab = TimelineTab::Algorithm;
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

} // namespace netwright
