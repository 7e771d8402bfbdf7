#include "core/analysis/schedule/walkthrough.h"

#include "core/graph/address.h"

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <ranges>
#include <utility>

namespace netwright {

Walkthrough::Walkthrough(VersionPtr version, GraphId graph, ScheduleRequest request, const std::stop_token& stop)
    : m_version(std::move(version)), m_request(std::move(request)), m_topology(m_version->model, graph) {
    std::vector<SortEvent> events;
    m_sorting = sortGraph(
        m_version->model, m_version->analysis, m_topology, m_request, [&](SortEvent event) { events.push_back(event); },
        stop);

    Addresses addresses(m_version->model);
    for (const NodeId node : m_version->model.graph(graph).nodes)
        m_numbers.push_back(static_cast<int>(addresses.positionOf(node)));
    m_finished = std::ssize(order()) == std::ranges::count(m_sorting.included, true);
    record(events);
    indexHeld(events);
    makeFrames(events);
    countMemory();
}

void Walkthrough::record(std::span<const SortEvent> events) {
    m_steps.assign(m_topology.size(), INT_MAX);
    m_pushed = m_popped = m_steps;
    for (int step = 0; const int position : order())
        m_steps[position] = step++;
    std::vector<std::pair<int, int>> satisfied;
    for (int time = 0; const auto [kind, position] : events) {
        if (kind == SortEvent::Kind::Satisfy)
            satisfied.emplace_back(position, time);
        else
            (kind == SortEvent::Kind::Push ? m_pushed : m_popped)[position] = time;
        ++time;
    }
    m_satisfied = Adjacency(m_topology.size(), satisfied);
}

void Walkthrough::indexHeld(std::span<const SortEvent> events) {
    const auto isShown = [&](int position) { return m_sorting.included[position] && !m_sorting.hidden[position]; };
    m_byPop.assign_range(std::views::iota(0, m_topology.size()) | std::views::filter(isShown));
    std::ranges::stable_sort(m_byPop, {}, [&](int position) { return m_popped[position]; });
    const std::size_t leaves = std::bit_ceil(m_byPop.size());
    m_earliestPush.assign(2 * leaves, INT_MAX);
    for (std::size_t at = 0; at < m_byPop.size(); ++at)
        m_earliestPush[leaves + at] = m_pushed[m_byPop[at]];
    for (std::size_t at = leaves - 1; at > 0; --at)
        m_earliestPush[at] = std::min(m_earliestPush[2 * at], m_earliestPush[2 * at + 1]);
    m_heldCounts = {0};
    for (const auto [kind, position] : events)
        m_heldCounts.push_back(m_heldCounts.back() + (!isShown(position) || kind == SortEvent::Kind::Satisfy ? 0
                                                      : kind == SortEvent::Kind::Push                        ? 1
                                                                                                             : -1));
}

void Walkthrough::makeFrames(std::span<const SortEvent> events) {
    const bool searches = m_sorting.method == SortMethod::Stack;
    const auto isShown = [&](int position) { return m_sorting.included[position] && !m_sorting.hidden[position]; };
    const auto count = static_cast<int>(events.size());
    // The sort may go on past the last step, where an exercise has stopped.
    int end = count;
    for (int position = 0; position < m_topology.size() && m_request.unfinished; ++position)
        end = m_steps[position] == INT_MAX ? std::min(end, m_popped[position]) : end;

    m_frames.push_back({searches ? 0
                                 : static_cast<int>(std::ranges::find(events, SortEvent::Kind::Pop, &SortEvent::kind) -
                                                    events.begin())});
    for (int time = 0; searches && time < count; ++time)
        if (isShown(events[time].position))
            m_frames.push_back({time + 1, 0, events[time].position, true});
    for (int step = 0; step < std::ssize(order()); ++step)
        if (isShown(order()[step]))
            m_frames.push_back({searches ? end : m_popped[order()[step]], step, order()[step]});
    m_frames.push_back({end, static_cast<int>(order().size())});
}

void Walkthrough::countMemory() {
    const MemoryModel memory(m_version->model, m_version->analysis, m_topology, m_sorting.results, m_sorting.included,
                             m_request.sizes);
    m_guesses = memory.guesses();
    MemoryModel::Run run(memory);
    const int end = static_cast<int>(order().size());
    for (int step = 0; const int position : order()) {
        m_liveBytes.push_back(run.live() + memory.allocatedBy(position));
        run.step(position);
        for (const int slot : memory.readsOf(position))
            if (run.readersLeft(slot) == 0)
                m_lifetimes[m_lifetimeOf.at(memory.valueOf(slot))].last = step;
        for (const int slot : memory.outputsOf(position)) {
            m_lifetimeOf[memory.valueOf(slot)] = m_lifetimes.size();
            m_lifetimes.push_back(
                {memory.valueOf(slot), memory.bytesOf(slot), step, run.readersLeft(slot) == 0 ? step : end});
        }
        ++step;
    }
}

int Walkthrough::stepOf(NodeId node) const {
    const int position = m_topology.position(node);
    return position < 0 || m_steps[position] == INT_MAX ? -1 : m_steps[position];
}

int Walkthrough::frameOfStep(int step) const {
    const auto isEarlier = [step](const Frame& frame) { return frame.searching || frame.done < step; };
    const auto found = std::ranges::partition_point(m_frames | std::views::drop(1), isEarlier);
    return std::min(static_cast<int>(found - m_frames.begin()), frameCount() - 1);
}

NodeId Walkthrough::nodeAt(int frame) const {
    return m_frames[frame].position < 0 ? NodeId{} : m_topology.node(m_frames[frame].position);
}

int Walkthrough::missingOf(int frame, NodeId node) const {
    return static_cast<int>(std::ranges::count_if(m_topology.parents(m_topology.position(node)),
                                                  [&](int parent) { return m_steps[parent] >= m_frames[frame].done; }));
}

std::optional<Walkthrough::State> Walkthrough::stateOf(int frame, NodeId node) const {
    const int position = m_topology.position(node);
    if (position < 0)
        return std::nullopt;
    const Frame& now = m_frames[frame];
    if (now.searching || (frame == 0 && m_sorting.method == SortMethod::Stack))
        return position == now.position          ? State::Running
               : m_popped[position] < now.events ? State::Done
               : m_pushed[position] < now.events ? State::Ready
                                                 : State::Waiting;
    return m_steps[position] < now.done                                  ? State::Done
           : position == now.position                                    ? State::Running
           : m_sorting.included[position] && missingOf(frame, node) == 0 ? State::Ready
                                                                         : State::Waiting;
}

bool Walkthrough::hasPassed(int frame, NodeId node) const {
    const int position = m_topology.position(node);
    const Frame& now = m_frames[frame];
    return position >= 0 && (now.searching ? m_popped[position] < now.events : m_steps[position] < now.done);
}

std::pair<std::vector<int>, std::size_t> Walkthrough::firstHeldAt(int frame, std::size_t most) const {
    const int time = m_frames[frame].events;
    const auto start = static_cast<std::size_t>(
        std::ranges::lower_bound(m_byPop, time, {}, [&](int position) { return m_popped[position]; }) -
        m_byPop.begin());
    std::vector<int> held;
    // Each branch to search, with the range of leaves under it.
    std::vector<std::array<std::size_t, 3>> pending{{1, 0, m_earliestPush.size() / 2}};
    while (!pending.empty() && held.size() < most) {
        const auto [branch, from, to] = pending.back();
        pending.pop_back();
        if (to <= start || m_earliestPush[branch] >= time)
            continue;
        if (to - from == 1)
            held.push_back(m_byPop[from]);
        else
            pending.insert(pending.end(), {{2 * branch + 1, (from + to) / 2, to}, {2 * branch, from, (from + to) / 2}});
    }
    return {std::move(held), m_heldCounts[time]};
}

std::vector<int> Walkthrough::heldAt(int frame) const {
    // Whatever is held together leaves in the order of the heap, queue or stack. An exercise must not give the answer
    // away.
    std::vector<int> held = firstHeldAt(frame, SIZE_MAX).first;
    if (m_request.unfinished)
        std::ranges::sort(held);
    return held;
}

std::vector<std::pair<int, int>> Walkthrough::waitingAt(int frame) const {
    const int time = m_frames[frame].events;
    std::vector<std::pair<int, int>> waiting;
    for (int position = 0; position < m_topology.size(); ++position) {
        const std::span<const int> times = m_satisfied[position];
        if (m_pushed[position] >= time && !times.empty() && times.front() < time && m_sorting.included[position] &&
            !m_sorting.hidden[position])
            waiting.emplace_back(position, std::ssize(m_topology.parents(position)) -
                                               (std::ranges::lower_bound(times, time) - times.begin()));
    }
    return waiting;
}

int Walkthrough::peakStep() const {
    return static_cast<int>(std::ranges::max_element(m_liveBytes) - m_liveBytes.begin());
}

std::vector<Walkthrough::Lifetime> Walkthrough::aliveAt(int step) const {
    std::vector<Lifetime> alive;
    std::ranges::copy_if(m_lifetimes, std::back_inserter(alive),
                         [step](const Lifetime& life) { return life.first <= step && step <= life.last; });
    std::ranges::stable_sort(alive, std::greater(), &Lifetime::bytes);
    return alive;
}

bool Walkthrough::isLive(int frame, ValueId value) const {
    const auto found = m_lifetimeOf.find(value);
    const Frame& now = m_frames[frame];
    if (found == m_lifetimeOf.end() || frame == 0 || now.searching)
        return false;
    return m_lifetimes[found->second].first <= now.done && now.done <= m_lifetimes[found->second].last;
}

std::optional<int> firstDifference(const Walkthrough& a, const Walkthrough& b) {
    const auto [one, other] = std::ranges::mismatch(a.order(), b.order());
    return one == a.order().end() || other == b.order().end()
               ? std::nullopt
               : std::optional(static_cast<int>(one - a.order().begin()));
}

std::vector<NodeId> withStepMoved(const Topology& topology, std::vector<NodeId> order, std::size_t from,
                                  std::size_t to) {
    const int moved = topology.position(order.at(from));
    const std::span<const int> bounds = to < from ? topology.parents(moved) : topology.children(moved);
    while (from != std::min(to, order.size() - 1)) {
        const std::size_t next = to < from ? from - 1 : from + 1;
        if (std::ranges::binary_search(bounds, topology.position(order[next])))
            break;
        std::swap(order[std::exchange(from, next)], order[next]);
    }
    return order;
}

std::vector<NodeId> withNext(const Walkthrough& exercise, NodeId node) {
    const Topology& topology = exercise.topology();
    std::vector<NodeId> order = topology.nodes(exercise.order());
    for (const int parent : topology.parents(topology.position(node)))
        if (exercise.stepOf(topology.node(parent)) < 0)
            order.push_back(topology.node(parent));
    order.push_back(node);
    return order;
}

} // namespace netwright
