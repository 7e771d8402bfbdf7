#include "core/debug/profile.h"

#include "core/edits/catalogue.h"
#include "core/files/scratch_folder.h"
#include "core/runtime/trace.h"

#include "core/debug/onnx/timing_frames.h"
#include "core/formats/onnx/onnx.h"
#include "core/graph/dialect.h"
#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

/// The profiler drops all events after its millionth. A node makes up to three, and the first run does not count.
constexpr std::int64_t mostStepsRecorded = 300'000;
constexpr int mostTimedRuns = 10;

/// The profiler writes names into its JSON unescaped, and the runtime names nodes of its own after values. It would
/// also expand calls under names from which the call cannot be told. Here, each node's name lists the calls around it.
Model preparedForProfiler(const Model& source, const std::stop_token& stop) {
    Model model = source;
    if (model.dialect != &onnx_format::dialect())
        return model;
    for (const NodeId node : model.allNodes())
        model.rename(node, markedNameOf(node));
    for (const ValueId value : model.allValues())
        if (model.value(value).name.find_first_of("\"\\") != std::string::npos ||
            std::ranges::any_of(model.value(value).name, [](unsigned char code) { return code < ' ' || code > '~'; }))
            model.rename(value, text("netwright_value_{}", value.index));
    try {
        return model.functions.empty() ? model : applyStep(makeVersion(model, stop), {"inline"}, stop)->model;
    } catch (const Refusal&) {
        return model;
    }
}

/// The optimiser names a node in a blocked layout after the value that it yields.
std::unordered_map<std::string, NodeId> blockedNames(const Model& model) {
    std::unordered_map<std::string, NodeId> names;
    for (const NodeId node : model.graph(model.root).nodes)
        if (const std::vector<ValueId>& outputs = model.node(node).outputs; !outputs.empty() && outputs.front())
            names.emplace(model.value(outputs.front()).name + "_nchwc", node);
    return names;
}

class Profiler {
public:
    Profiler(const Runtime& runtime, const VersionPtr& version, Feed feed, std::span<const ValueId> outputs)
        : m_runtime(runtime), m_source(version->model), m_model(preparedForProfiler(m_source, runtime.stop)),
          m_feed(std::move(feed)), m_profile{version, std::vector(m_source.nodeCapacity(), std::nan(""))} {
        std::erase_if(m_feed, [this](const auto& entry) { return m_source.value(entry.first).graph != m_source.root; });
        m_outputs = resultsOfRun(m_model, outputs);
        m_nodes = nodesToRun(m_model, m_feed, outputs);
        m_steps = std::ssize(m_nodes);
        if (std::ranges::any_of(m_model.allNodes(),
                                [this](NodeId node) { return bodiesOf(m_model.node(node)).size() == 1; }))
            timeLongLoopsWhole(outputs);
    }

    Profile run() {
        RunAnswer answer = timeRuns(m_model, m_feed);
        if (const std::vector<NodeId> expanded = findExpanded(answer); !expanded.empty()) {
            Model framed = m_model;
            frameForTiming(framed, expanded, m_feed);
            try {
                answer = timeRuns(framed, m_feed);
            } catch (const RunFailure&) { // NOLINT(bugprone-empty-catch): Their times then stay unknown.
            }
        }
        if (answer.timedRuns == 0)
            refuse("One run has more steps than ONNX Runtime's profiler records.");
        m_profile.runs = answer.timedRuns;
        const auto blocked = m_runtime.optimize ? blockedNames(m_model) : std::unordered_map<std::string, NodeId>();
        for (const auto& [name, op, microseconds, outer] : answer.timings) {
            m_profile.total += outer;
            const NodeId ran = blocked.contains(name) ? blocked.at(name) : nodeMarkedIn(name);
            if (!credit(ran, microseconds) && outer > 0)
                m_profile.added[op] += outer;
        }
        if (!m_profile.timedWhole.empty()) {
            Addresses addresses(m_source);
            std::ranges::stable_sort(m_profile.order, {}, [&](NodeId node) { return addresses.positionOf(node); });
        }
        return std::move(m_profile);
    }

private:
    RunAnswer timeRuns(const Model& model, const Feed& feed) const {
        ScratchFolder scratch;
        return runPart(m_runtime, model, m_nodes, feed, m_outputs,
                       {.outputs = std::vector<RunRequest::Output>(m_outputs.size(), {.needed = false}),
                        .profileFolder = scratch.path().string(),
                        .mostTimedRuns = static_cast<int>(
                            std::clamp<std::int64_t>(mostStepsRecorded / (m_steps + 1) - 1, 1, mostTimedRuns))});
    }

    std::int64_t stepsInside(NodeId node, const InnerRecord& record) const {
        std::int64_t steps = 0;
        for (const GraphId body : bodiesOf(m_model.node(node))) {
            const auto entered = record.timesEntered.find(body);
            steps +=
                (entered == record.timesEntered.end() ? 0 : entered->second) * std::ssize(m_model.graph(body).nodes);
            for (const NodeId inner : m_model.graph(body).nodes)
                steps += stepsInside(inner, record);
        }
        return steps;
    }

    void timeLongLoopsWhole(std::span<const ValueId> outputs) {
        const Trace trace =
            traceModel(m_runtime, makeVersion(m_model, m_runtime.stop), m_feed, outputs, {.isThorough = false});
        if (trace.failure)
            throw RunFailure(*trace.failure);
        std::multimap<std::int64_t, NodeId, std::greater<>> bySteps;
        for (const NodeId node : m_nodes)
            m_steps += bySteps.emplace(stepsInside(node, trace.inside), node)->first;
        for (const auto& [steps, node] : bySteps) {
            if (2 * m_steps <= mostStepsRecorded || steps == 0)
                break;
            timeWhole(node);
            m_steps -= steps;
        }
    }

    void timeWhole(NodeId node) {
        std::vector<ValueId> reads = readsOf(m_model, node);
        std::erase_if(reads, [this](ValueId read) { return isStored(m_model, read) || m_feed.contains(read); });
        Feed feed = reads.empty() ? Feed{} : runModel(m_runtime, m_model, m_feed, reads);
        feed.insert_range(m_feed);
        std::vector<ValueId> made = m_model.node(node).outputs;
        std::erase(made, ValueId{});
        RunAnswer answer =
            runPart(m_runtime, m_model, {&node, 1}, feed, made,
                    {.outputs = std::vector<RunRequest::Output>(made.size()), .mostTimedRuns = mostTimedRuns});
        m_feed.merge(*outputsIn(answer, m_model, made));
        std::erase(m_nodes, node);
        credit(node, answer.microsecondsOfRun);
        m_profile.total += answer.microsecondsOfRun;
        m_profile.timedWhole.push_back(chainOf(node).back());
    }

    /// The nodes with no time, in graphs that ran, if some time went to nodes without a known name.
    std::vector<NodeId> findExpanded(const RunAnswer& answer) const {
        std::set<NodeId> timed;
        std::set<GraphId> bodies;
        for (const RunAnswer::Timing& timing : answer.timings)
            if (const NodeId node = nodeMarkedIn(timing.name); m_model.find(node)) {
                timed.insert(node);
                bodies.insert_range(bodiesOf(m_model.node(node)));
            }
        if (timed.size() == answer.timings.size() || m_runtime.optimize || m_model.dialect != &onnx_format::dialect())
            return {};
        std::vector<NodeId> nodes = m_nodes;
        for (const GraphId body : bodies)
            nodes.append_range(m_model.graph(body).nodes);
        std::erase_if(nodes, [&](NodeId id) {
            const Node& node = m_model.node(id);
            return timed.contains(id) || m_model.dialect->isConstant(node) || !bodiesOf(node).empty() ||
                   m_model.dialect->traitsOf(node.op).passesOn;
        });
        return nodes;
    }

    /// The calls around a node that ran, and then the source's node.
    std::vector<NodeId> chainOf(NodeId ran) const {
        if (m_source.find(ran))
            return {ran};
        return m_model.find(ran) ? nodesMarkedIn(m_model.node(ran).name) : std::vector<NodeId>();
    }

    bool credit(NodeId ran, double microseconds) {
        std::vector<NodeId> chain = chainOf(ran);
        const bool isKnown = !chain.empty();
        for (; !chain.empty(); chain.pop_back()) {
            double& sum = m_profile.microseconds.at(chain.back().index);
            const GraphId graph = m_source.node(chain.back()).graph;
            if (graph == m_source.root && std::isnan(sum))
                m_profile.order.push_back(chain.back());
            sum = (std::isnan(sum) ? 0 : sum) + microseconds;
            if (chain.size() > 1)
                m_profile.byCall[chain] += microseconds;
            // What lies in a body is counted in the node around it already.
            if (m_source.graph(graph).owner)
                break;
        }
        return isKnown;
    }

    const Runtime& m_runtime;
    const Model& m_source;
    Model m_model;
    Feed m_feed;
    Profile m_profile;
    std::vector<ValueId> m_outputs;
    std::vector<NodeId> m_nodes;
    std::int64_t m_steps = 0;
};

} // namespace

double Profile::of(std::span<const NodeId> nodes) const {
    double sum = std::nan("");
    for (const NodeId node : nodes)
        if (const double time = microseconds.at(node.index); !std::isnan(time))
            sum = std::isnan(sum) ? time : sum + time;
    return sum;
}

Profile profileModel(const Runtime& runtime, const VersionPtr& version, const Feed& feed,
                     std::span<const ValueId> outputs) try {
    return Profiler(runtime, version, feed, outputs).run();
} catch (const RunFailure& failure) {
    diagnose(runtime, version->model, feed, outputs, failure);
}

std::string humanTime(double microseconds) {
    return std::isnan(microseconds) ? "unknown"
           : microseconds < 1       ? "under 1 µs"
           : microseconds < 999.5   ? text("{:.3g} µs", microseconds)
           : microseconds < 999'500 ? text("{:.3g} ms", microseconds / 1e3)
                                    : text("{:.2f} s", microseconds / 1e6);
}

std::string describe(const Profile& profile) {
    std::string said =
        text("The nodes take {}, as the mean of {}.", humanTime(profile.total), counted(profile.runs, "run"));
    if (const double added = std::ranges::fold_left(profile.added | std::views::values, 0.0, std::plus()); added > 0)
        said += text(" Of that, {} is in nodes that the runtime made: {}.", humanTime(added),
                     listed(profile.added | std::views::keys | std::ranges::to<std::vector>(), 4));
    for (const NodeId node : profile.timedWhole)
        said += text(" {} has more steps than the profiler records, and is timed as a whole.",
                     mentionAt(node, {}, profile.version->model));
    return said;
}

} // namespace netwright
