#include "core/teaching/goal.h"

#include "core/analysis/schedule/narration.h"
#include "core/base/error.h"
#include "core/graph/dialect.h"

#include <random>
#include <ranges>
#include <set>

namespace netwright {
namespace {

ScheduleRequest named(const ScheduleRequest& like, OrderKind kind) {
    return {.by = kind, .outputs = like.outputs, .sizes = like.sizes};
}

ScheduleRequest picked(const ScheduleRequest& like, std::vector<NodeId> order) {
    return {.outputs = like.outputs, .sizes = like.sizes, .given = std::move(order), .unfinished = true};
}

/// In full, since two amounts that differ may round to the same.
std::string exactBytes(std::int64_t bytes) {
    return counted(bytes, "byte");
}

/// A valid order, drawn at random, in which the pairs of the goal are in order too if they can be.
std::vector<NodeId> randomOrder(const Walkthrough& start, const Goal& goal, std::mt19937& random) {
    const Topology& topology = start.topology();
    std::vector<int> wish(std::from_range, std::views::iota(0, topology.size()));
    std::ranges::shuffle(wish, random);
    std::vector<int> order;
    std::vector<bool> hasRun(topology.size());
    const auto isReady = [&](int position) {
        return !hasRun[position] &&
               std::ranges::all_of(topology.parents(position), [&](int parent) { return hasRun[parent]; }) &&
               std::ranges::none_of(goal.before, [&](const auto& pair) {
                   return pair.second == topology.node(position) && !hasRun[topology.position(pair.first)];
               });
    };
    for (auto next = wish.begin(); (next = std::ranges::find_if(wish, isReady)) != wish.end(); hasRun[*next] = true)
        if (start.sorting().included[*next])
            order.push_back(*next);
    return topology.nodes(order);
}

} // namespace

Exercise::Exercise(VersionPtr version, GraphId graph, const ScheduleRequest& request, const std::optional<Goal>& goal,
                   WorkerPlan workers, const std::stop_token& stop)
    : m_start(std::move(version), graph, picked(request, {}), stop), m_goal(goal.value_or(Goal{})),
      m_workers(std::move(workers)) {
    if (!goal) {
        // Replayed, since a learner cannot run a constant any earlier or later than it is needed.
        const Walkthrough lowest(m_start.version(), graph, named(request, OrderKind::LowMemory), stop);
        m_goal.peakBytes = replay(picksOf(lowest.topology().nodes(lowest.order())))->peakBytes();
    }
    // An edit may have removed a node since the goal was set.
    std::erase_if(m_goal.before, [this](const auto& pair) {
        return m_start.topology().position(pair.first) < 0 || m_start.topology().position(pair.second) < 0;
    });
    if (!m_goal.order)
        return;
    const Walkthrough wanted(m_start.version(), graph, named(request, *m_goal.order), stop);
    for (const NodeId node : picksOf(wanted.topology().nodes(wanted.order())))
        m_expected.emplace_back(node, explain(wanted, wanted.frameOfStep(wanted.stepOf(node))));
}

std::string Exercise::nameOf(NodeId node) const {
    return briefName(m_start, m_start.topology().position(node));
}

std::vector<NodeId> Exercise::picksOf(std::span<const NodeId> order) const {
    const Model& model = m_start.version()->model;
    std::vector<NodeId> picks(std::from_range, order);
    std::erase_if(picks, [&](NodeId node) { return isFolded(model, model.node(node)); });
    return picks;
}

WalkthroughPtr Exercise::replay(std::span<const NodeId> picks) const {
    const Topology& topology = m_start.topology();
    std::vector<NodeId> order;
    std::set<NodeId> done;
    for (const NodeId pick : picks) {
        for (const NodeId parent : topology.nodes(topology.parents(topology.position(pick))))
            if (done.insert(parent).second)
                order.push_back(parent);
        done.insert(pick);
        order.push_back(pick);
    }
    return std::make_shared<const Walkthrough>(m_start.version(), topology.graph(), picked(m_start.request(), order));
}

std::string Exercise::describeGoal() const {
    std::vector<std::string> parts;
    if (m_goal.order)
        parts.push_back(text("follow the {} order", orderNames()[std::to_underlying(*m_goal.order)].id));
    for (const auto& [first, second] : m_goal.before)
        parts.push_back(text("run {} before {}", nameOf(first), nameOf(second)));
    if (m_goal.peakBytes)
        parts.push_back(text("keep the peak within {}", exactBytes(*m_goal.peakBytes)));
    if (m_goal.makespan)
        parts.push_back(
            text("finish within {} on {}", m_workers.spell(*m_goal.makespan), counted(m_workers.workers, "worker")));
    return text("Goal: {}.", parts.empty() ? "run all nodes in any valid order" : listed(parts));
}

std::string Exercise::describeGivens() const {
    constexpr std::size_t mostListed = 40;
    std::vector<std::string> facts;
    const Walkthrough whole(m_start.version(), m_start.topology().graph(), named(m_start.request(), OrderKind::File));
    if (m_goal.makespan)
        for (const Parallelism::Task& task : analyzeParallelism(whole, m_workers).tasks)
            facts.push_back(text("{} takes {}", nameOf(task.node), grouped(task.end - task.start)));
    if (m_goal.peakBytes)
        for (const Walkthrough::Lifetime& life : whole.lifetimes())
            facts.push_back(text("{} is {}", whole.version()->model.value(life.value).name, exactBytes(life.bytes)));
    std::ranges::sort(facts);
    return facts.empty() ? ""
                         : listed(facts, mostListed) + "." +
                               (m_goal.makespan ? " Each pick goes to the worker that can start it first." : "");
}

std::string Exercise::faultOfValidity(std::span<const NodeId> picks) const {
    const Topology& topology = m_start.topology();
    std::set<NodeId> done;
    for (const auto& [index, pick] : std::views::enumerate(picks)) {
        const int position = topology.position(pick);
        if (position < 0 || !m_start.sorting().included[position])
            return text("Pick {} is no part of this order.", index + 1);
        for (const NodeId parent : picksOf(topology.nodes(topology.parents(position))))
            if (!done.contains(parent))
                return text("Pick {}: {} cannot run before {}.", index + 1, nameOf(pick), nameOf(parent));
        if (!done.insert(pick).second)
            return text("Pick {}: {} has run already.", index + 1, nameOf(pick));
    }
    for (const NodeId node : picksOf(m_start.version()->model.graph(topology.graph()).nodes))
        if (m_start.sorting().included[topology.position(node)] && !done.contains(node))
            return text("The order is not finished: {} has not run.", nameOf(node));
    return "";
}

std::string Exercise::faultOfOrder(std::span<const NodeId> picks) const {
    for (std::size_t index = 0; index < picks.size(); ++index) {
        if (index < m_expected.size() && picks[index] != m_expected[index].first)
            return text("Pick {} was {}, where this order takes {}. {}", index + 1, nameOf(picks[index]),
                        nameOf(m_expected[index].first), m_expected[index].second);
        for (const auto& [first, second] : m_goal.before)
            if (second == picks[index] && !std::ranges::contains(picks.first(index), first))
                return text("Pick {} was {}, but {} was to run before it.", index + 1, nameOf(second), nameOf(first));
    }
    return "";
}

std::string Exercise::faultOfPeak(const Walkthrough& attempt) const {
    const std::int64_t limit = m_goal.peakBytes.value_or(INT64_MAX);
    const auto over = std::ranges::find_if(attempt.liveBytes(), [limit](std::int64_t bytes) { return bytes > limit; });
    if (over == attempt.liveBytes().end())
        return "";
    const auto step = static_cast<int>(over - attempt.liveBytes().begin());
    std::vector<std::string> names;
    for (const Walkthrough::Lifetime& life : attempt.aliveAt(step))
        names.push_back(attempt.version()->model.value(life.value).name);
    return text("While {} runs, {} take {}, and the goal is {}.", briefName(attempt, attempt.order()[step]),
                listed(names, 4), exactBytes(*over), exactBytes(limit));
}

std::string Exercise::faultOfMakespan(const Walkthrough& attempt) const {
    if (!m_goal.makespan)
        return "";
    const Parallelism run = analyzeParallelism(attempt, m_workers);
    const auto late = std::ranges::find_if(run.tasks, [limit = *m_goal.makespan](const Parallelism::Task& task) {
        return task.remaining > limit - task.start;
    });
    if (late == run.tasks.end())
        return "";
    return text("It takes {}. {} starts at time {}, too late for the chain of {} that it begins.",
                m_workers.spell(run.finish), nameOf(late->node), grouped(late->start),
                m_workers.spell(late->remaining));
}

Verdict Exercise::judge(std::span<const NodeId> given) const {
    const std::vector<NodeId> picks = picksOf(given);
    if (const std::string fault = faultOfValidity(picks); !fault.empty())
        return {false, fault};
    const WalkthroughPtr attempt = replay(picks);
    for (const std::string& fault : {faultOfOrder(picks), faultOfPeak(*attempt), faultOfMakespan(*attempt)})
        if (!fault.empty())
            return {false, fault};
    return {true, m_goal.peakBytes ? text("Well done. Your peak is {}.", exactBytes(attempt->peakBytes()))
                                   : "Well done. That meets the goal."};
}

bool Exercise::isTrivial(const std::stop_token& stop) const {
    constexpr int tries = 200;
    constexpr int largestTried = 100;
    if (m_start.topology().size() > largestTried ||
        !(m_goal.order || m_goal.peakBytes || m_goal.makespan || !m_goal.before.empty()))
        return false;
    std::seed_seq seeds{tries};
    std::mt19937 random(seeds);
    return std::ranges::all_of(std::views::iota(0, tries), [&](int) {
        stopIfAsked(stop);
        return judge(randomOrder(m_start, {}, random)).isMet;
    });
}

std::optional<std::vector<NodeId>> Exercise::solve(const std::stop_token& stop) const {
    constexpr int mostTries = 3000;
    constexpr int largestSearched = 100;
    const Topology& topology = m_start.topology();
    const auto orderBy = [&](OrderKind kind) {
        return Walkthrough(m_start.version(), topology.graph(), named(m_start.request(), kind), stop);
    };
    std::vector<std::vector<NodeId>> candidates;
    for (const OrderName& order : orderNames())
        candidates.push_back(topology.nodes(orderBy(order.kind).order()));
    candidates.emplace_back(std::from_range, analyzeParallelism(orderBy(OrderKind::File), m_workers).tasks |
                                                 std::views::transform(&Parallelism::Task::node));
    std::seed_seq seeds{topology.size()};
    std::mt19937 random(seeds);
    for (int tries = 0; tries < std::ssize(candidates) + (topology.size() <= largestSearched ? mostTries : 0);
         ++tries) {
        stopIfAsked(stop);
        std::vector<NodeId> picks =
            picksOf(tries < std::ssize(candidates) ? candidates[tries] : randomOrder(m_start, m_goal, random));
        if (judge(picks).isMet)
            return picks;
    }
    return std::nullopt;
}

} // namespace netwright
