#include "ui/document/document.h"

#include "core/formats/saving.h"
#include "core/graph/address.h"
#include "ui/debug/debugger.h"
#include "ui/document/writing.h"
#include "ui/text.h"

#include <QFileInfo>

namespace netwright {
namespace {

bool isOwnOrder(const ScheduleRequest& request) {
    return request.given && !request.measured && !request.unfinished;
}

} // namespace

Document::Document(History history, QString path, QString name, QObject* parent)
    : QObject(parent), m_history(std::move(history)), m_path(std::move(path)), m_name(std::move(name)),
      m_saved(m_path.isEmpty() ? m_history.entries().front().version : nullptr), m_trail{model().root},
      m_debugger(new Debugger(*this)) {
    // A recovered history may have been saved several times, and its file may have been replaced since.
    for (const History::Entry& entry : m_history.entries())
        if (!entry.files.empty() && entry.files.front().path == entryOf(toPath(m_path)) && !areCurrent(m_files)) {
            m_saved = entry.version;
            m_files = entry.files;
        }
    m_costDelay.setSingleShot(true);
    m_costDelay.setInterval(120);
    connect(&m_costDelay, &QTimer::timeout, this, &Document::refreshCosts);
    connect(this, &Document::viewChanged, &m_costDelay, qOverload<>(&QTimer::start));
    m_costDelay.start();
}

std::vector<Problem> Document::unsavedProblems() const {
    return newProblems((m_saved ? m_saved : m_history.entries().front().version)->analysis.problems,
                       version()->analysis.problems);
}

void Document::save(const QString& path, const std::function<void()>& saved) {
    const QFileInfo file(path);
    const Path target = toPath(file.absoluteFilePath());
    Model written = model();
    // Its own files are those that it was last saved to.
    if (!m_files.empty() && m_files.front().path == entryOf(target))
        written.origin = std::make_shared<const Origin>(m_files, written.origin->others);
    const auto plan = [written, target](const std::stop_token& stop) {
        return std::vector{planSave(written, target, stop)};
    };
    const auto done = [this, file, saved, savedVersion = version()](const FileStamps& files) {
        m_saved = savedVersion;
        m_files = files;
        m_history.noteSaved(m_saved, m_files);
        m_path = file.absoluteFilePath();
        m_name = file.fileName();
        Q_EMIT fileChanged();
        saved();
    };
    startWriting(*this, m_saveJob, {"The model was not saved", plan, done, true});
}

void Document::push(History::Entry entry) {
    m_history.push(std::move(entry));
    adoptVersion();
}

void Document::push(const std::vector<History::Entry>& entries) {
    for (const History::Entry& entry : entries)
        m_history.push(entry);
    adoptVersion();
}

void Document::goTo(std::size_t position) {
    if (position == m_history.position())
        return;
    m_history.goTo(position);
    adoptVersion();
}

void Document::adoptVersion() {
    m_editJob.cancel();
    m_trail.erase(std::ranges::find_if(m_trail, [this](GraphId id) { return !model().find(id); }), m_trail.end());
    if (m_trail.empty() || m_trail.front() != model().root)
        m_trail = {model().root};
    m_preview = {};
    m_debugger->followVersion();
    refreshView();
    Q_EMIT versionChanged();
    Q_EMIT fileChanged();
}

void Document::refreshView() {
    m_topology.reset();
    // What was measured or picked in an exercise belongs to one version of one graph. The user's own order lasts.
    if (m_ordering && m_ordering->given)
        m_ordering = ScheduleRequest{.hideConstants = m_ordering->hideConstants,
                                     .hideShapeOperators = m_ordering->hideShapeOperators,
                                     .given = isOwnOrder(*m_ordering) ? m_handWork.ownOrder(graph()) : std::nullopt};
    m_selection = surviving(model(), graph(), std::move(m_selection));
    refreshOrder();
    Q_EMIT viewChanged();
    Q_EMIT selectionChanged();
}

void Document::changeView(const std::function<void(ViewOptions&)>& change) {
    const ViewOptions before = m_viewOptions;
    change(m_viewOptions);
    if (m_viewOptions.sizes != before.sizes)
        refreshOrder();
    if (m_viewOptions != before)
        Q_EMIT viewChanged();
}

GraphId Document::scope() const {
    if (!m_selection.nodes.empty())
        return model().node(m_selection.nodes.front()).graph;
    const GraphId home = m_selection.value ? model().value(m_selection.value).graph : graph();
    return model().encloses(graph(), home) ? home : graph();
}

const Topology& Document::topology() {
    if (!m_topology || m_topology->graph() != scope())
        m_topology.emplace(model(), scope());
    return *m_topology;
}

void Document::enter(GraphId graph) {
    if (graph == m_trail.back() || !model().find(graph))
        return;
    // A body is reached through its parent, and a function from wherever one is.
    std::vector<GraphId> way{graph};
    while (!std::ranges::contains(m_trail, way.back()) && model().graph(way.back()).parent)
        way.push_back(model().graph(way.back()).parent);
    m_trail.erase(std::ranges::find(m_trail, way.back()), m_trail.end());
    m_trail.insert(m_trail.end(), way.rbegin(), way.rend());
    m_selection = {};
    m_viewOptions.focus.clear();
    refreshView();
}

void Document::select(Selection selection) {
    const Selection before = std::exchange(m_selection, surviving(model(), graph(), std::move(selection)));
    std::vector<NodeId>& nodes = m_selection.nodes;
    if (nodes.size() > 1)
        std::ranges::sort(nodes, {}, [&order = topology()](NodeId id) { return order.position(id); });
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    if (m_selection != before)
        Q_EMIT selectionChanged();
}

void Document::reveal(GraphId graph, Selection selection) {
    Q_EMIT aboutToReveal();
    enter(graph);
    select(std::move(selection));
    Q_EMIT revealRequested();
}

void Document::setOrdering(std::optional<ScheduleRequest> ordering) {
    m_ordering = std::move(ordering);
    if (m_ordering && isOwnOrder(*m_ordering))
        m_handWork.setOwnOrder(graph(), *m_ordering->given);
    refreshOrder();
    // An order cannot be shown past a cycle, so the cycle is shown instead.
    if (m_ordering)
        for (const Problem& problem : version()->analysis.problems)
            if (problem.kind == ProblemKind::Cycle && model().encloses(graph(), problem.graph))
                return reveal(problem.graph, {problem.nodes});
}

void Document::chooseOrder(OrderKind kind) {
    ScheduleRequest request = m_ordering.value_or(ScheduleRequest{});
    request.by = kind;
    request.given.reset();
    request.unfinished = request.measured = false;
    setOrdering(request);
}

void Document::chooseOwnOrder() {
    const ScheduleRequest before = m_ordering.value_or(ScheduleRequest{});
    setOrdering(ScheduleRequest{.hideConstants = before.hideConstants,
                                .hideShapeOperators = before.hideShapeOperators,
                                .given = m_handWork.ownOrder(graph())});
}

bool Document::storeGivenOrder(const std::function<void()>& then) {
    if (!m_ordering || !m_ordering->given)
        return false;
    Addresses addresses(model());
    std::vector<std::string> order;
    for (const NodeId node : *m_ordering->given)
        order.push_back(addresses.of(node));
    // An edit may have made it invalid, and then the nearest valid order is stored in its place.
    const auto noteStored = [this, ordered = graph(), isOwn = isOwnOrder(*m_ordering), then] {
        if (isOwn) {
            m_handWork.setOwnOrder(ordered, model().graph(ordered).nodes);
            refreshView();
        }
        then();
    };
    order.empty() ? Q_EMIT announced("Choose some nodes first.") : apply({"sort", {{"order", order}}}, noteStored);
    return true;
}

void Document::chooseMeasuredOrder() {
    m_debugger->withProfile([this] {
        enter(model().root);
        const ScheduleRequest before = m_ordering.value_or(ScheduleRequest{});
        setOrdering(ScheduleRequest{.hideConstants = before.hideConstants,
                                    .hideShapeOperators = before.hideShapeOperators,
                                    .given = m_debugger->profile()->order,
                                    .measured = true});
    });
}

void Document::setMoment(Moment moment, bool follow) {
    m_moment = std::move(moment);
    Q_EMIT momentChanged(follow);
}

void Document::refreshOrder() {
    m_schedule = {};
    m_orderRefusal.clear();
    m_orderJob.cancel();
    if (m_ordering) {
        m_ordering->sizes = m_viewOptions.sizes;
        std::erase_if(m_ordering->outputs, [this](ValueId value) { return !model().find(value); });
    }
    Q_EMIT orderingChanged();
    if (m_ordering)
        m_orderJob.start(
            [ordered = version(), id = graph(), request = *m_ordering](const std::stop_token& stop) {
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

void Document::setPreview(Changes preview) {
    m_preview = std::move(preview);
    Q_EMIT marksChanged();
}

void Document::setFound(std::vector<NodeId> found) {
    m_found = std::move(found);
    Q_EMIT marksChanged();
}

} // namespace netwright
