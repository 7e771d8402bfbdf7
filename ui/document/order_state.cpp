#include "ui/document/order_state.h"

#include "core/graph/address.h"
#include "ui/debug/debugger.h"
#include "ui/document/document.h"

namespace netwright {
namespace {

bool isOwnOrder(const ScheduleRequest& request) {
    return request.given && !request.measured && !request.unfinished;
}

} // namespace

OrderState::OrderState(Document& document) : m_document(document) {
    connect(&document.viewState(), &ViewState::graphChanged, this, &OrderState::followGraph);
    connect(&document.viewState(), &ViewState::sizesChanged, this, &OrderState::refreshOrder);
}

void OrderState::followGraph() {
    // A sort may give another order when it starts from its own result, and what was stored is the file's order now.
    const History& history = m_document.history();
    const bool isOtherVersion = std::exchange(m_followed, history.current()).lock() != history.current();
    if (isOtherVersion && m_ordering && history.entries()[history.position()].step.edit == "sort")
        m_ordering->by = OrderKind::File;
    // What was measured or picked in an exercise belongs to one version of one graph. The user's own order lasts.
    if (m_ordering && m_ordering->given)
        m_ordering = ScheduleRequest{.hideConstants = m_ordering->hideConstants,
                                     .hideShapeOperators = m_ordering->hideShapeOperators,
                                     .given = isOwnOrder(*m_ordering)
                                                  ? m_document.handWork().ownOrder(m_document.viewState().graph())
                                                  : std::nullopt};
    refreshOrder();
}

void OrderState::setOrdering(std::optional<ScheduleRequest> ordering) {
    const bool isOwn = ordering && ordering->given && !ordering->measured;
    if (isOwn || !ordering || !m_ordering || ordering->by != m_ordering->by || m_ordering->given) {
        m_playhead.frame = m_playhead.reelFrame = isOwn ? -1 : 0;
        m_playhead.atPeak = false;
    }
    m_ordering = std::move(ordering);
    if (m_ordering && isOwnOrder(*m_ordering))
        m_document.handWork().setOwnOrder(m_document.viewState().graph(), *m_ordering->given);
    refreshOrder();
    // An order cannot be shown past a cycle, so the cycle is shown instead.
    if (m_ordering)
        for (const Problem& problem : m_document.version()->analysis.problems)
            if (problem.kind == ProblemKind::Cycle &&
                m_document.model().encloses(m_document.viewState().graph(), problem.graph))
                return m_document.viewState().reveal(problem.graph, {problem.nodes});
}

void OrderState::takeCue(const Lesson::Cue& cue, const std::vector<NodeId>& picks) {
    ViewState& view = m_document.viewState();
    view.enter(m_document.model().root);
    setMoment({});
    m_ordering = cue.order;
    if (cue.isExercise())
        m_ordering->given = picks;
    m_playhead = cue.playhead;
    refreshOrder();
    view.select({cue.isExercise() ? std::vector<NodeId>() : cue.select});
}

Lesson::Cue OrderState::captureCue() const {
    Lesson::Cue cue{.order = m_ordering.value_or(ScheduleRequest{}),
                    .playhead = m_playhead,
                    .select = m_document.viewState().selection().nodes};
    // A lesson hides no steps, so its frames are counted with all of them.
    if (m_moment && (cue.order.hideConstants || cue.order.hideShapeOperators))
        cue.playhead.frame =
            m_playhead.frame > 0 ? m_moment.walkthrough->frame(m_moment.frame).done + 1 : m_playhead.frame;
    cue.order.hideConstants = cue.order.hideShapeOperators = cue.order.measured = false;
    if (cue.isExercise())
        cue.order.given = std::vector<NodeId>();
    return cue;
}

void OrderState::chooseOrder(OrderKind kind) {
    ScheduleRequest request = m_ordering.value_or(ScheduleRequest{});
    request.by = kind;
    request.given.reset();
    request.unfinished = request.measured = false;
    setOrdering(request);
}

void OrderState::chooseOwnOrder() {
    const ScheduleRequest before = m_ordering.value_or(ScheduleRequest{});
    setOrdering(ScheduleRequest{.hideConstants = before.hideConstants,
                                .hideShapeOperators = before.hideShapeOperators,
                                .given = m_document.handWork().ownOrder(m_document.viewState().graph())});
}

bool OrderState::storeGivenOrder(const std::function<void()>& then) {
    if (!m_ordering || !m_ordering->given)
        return false;
    Addresses addresses(m_document.model());
    std::vector<std::string> order;
    for (const NodeId node : *m_ordering->given)
        order.push_back(addresses.of(node));
    // An edit may have made it invalid, and then the nearest valid order is stored in its place.
    const auto noteStored = [this, ordered = m_document.viewState().graph(), isOwn = isOwnOrder(*m_ordering), then] {
        if (isOwn) {
            m_document.handWork().setOwnOrder(ordered, m_document.model().graph(ordered).nodes);
            followGraph();
        }
        then();
    };
    order.empty() ? m_document.messenger().announce("Choose some nodes first.")
                  : m_document.apply({"sort", {{"order", order}}}, noteStored);
    return true;
}

void OrderState::chooseMeasuredOrder() {
    m_document.debugger().withProfile([this] {
        m_document.viewState().enter(m_document.model().root);
        const ScheduleRequest before = m_ordering.value_or(ScheduleRequest{});
        setOrdering(ScheduleRequest{.hideConstants = before.hideConstants,
                                    .hideShapeOperators = before.hideShapeOperators,
                                    .given = m_document.debugger().profile()->order,
                                    .measured = true});
    });
}

void OrderState::setMoment(Moment moment, bool follow) {
    m_moment = std::move(moment);
    Q_EMIT momentChanged(follow);
}

void OrderState::refreshOrder() {
    m_schedule = {};
    m_orderRefusal.clear();
    m_orderJob.cancel();
    if (m_ordering) {
        m_ordering->sizes = m_document.viewState().viewOptions().sizes;
        std::erase_if(m_ordering->outputs, [this](ValueId value) { return !m_document.model().find(value); });
    }
    Q_EMIT orderingChanged();
    if (m_ordering)
        m_orderJob.start(
            [ordered = m_document.version(), id = m_document.viewState().graph(),
             request = *m_ordering](const std::stop_token& stop) {
                return makeSchedule(ordered->model, ordered->analysis, id, request, stop);
            },
            [this](const Schedule& schedule) {
                m_schedule = schedule;
                Q_EMIT orderChanged();
            },
            [this](const QString& message) {
                m_orderRefusal = message;
                Q_EMIT orderChanged();
            });
    Q_EMIT orderChanged();
}

} // namespace netwright
