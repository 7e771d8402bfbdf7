#include "core/runtime/stages.h"

#include "core/base/numbers.h"
#include "core/graph/address.h"
#include "core/graph/dialect.h"
#include "core/runtime/inputs.h"

#include "core/runtime/inside/visits.h"
#include <algorithm>
#include <array>
#include <ranges>

namespace netwright {
namespace {

/// The runtime takes longer for each node of a larger model, and progress should move.
constexpr std::size_t mostNodesInStage = 1000;

/// Throws if the runtime refuses the model whatever its nodes, as it does an opset that is too new.
void runWithoutNodes(const Runtime& runtime, Model model) {
    const ValueId value = model.addValue(model.root, "x");
    const Feed feed{{value, Datum::of(makeTensor({}, std::array<std::int64_t, 1>{}))}};
    try {
        runPart(runtime, model, {}, feed, {&value, 1}, {.outputs = {{}}});
    } catch (const RunFailure& failure) {
        throw RunFailure(text("ONNX Runtime cannot load the model. {}", failure.what()));
    }
}

} // namespace

Stages::Stages(const Runtime& runtime, VersionPtr version, Feed feed, std::span<const ValueId> outputs, Watch watch)
    : m_runtime(runtime), m_version(std::move(version)), m_model(m_version->model), m_watch(std::move(watch)),
      m_live(std::move(feed)), m_nodes(nodesToRun(m_model, m_live, outputs)) {
    const Model& model = m_version->model;
    for (const auto& [value, datum] : m_live)
        if (model.value(value).graph != model.root)
            m_watch.overrides.emplace(value, datum);
    m_watch.mostBytes = runtime.budget / 2;
    m_probed = withProbes(*m_version, {[&](ValueId value) {
        const bool isWanted =
            m_watch.mostSummaries > 0 || m_watch.overrides.contains(value) || value == m_watch.captured;
        return isWanted && model.value(value).graph != model.root ? value : ValueId{};
    }});
    m_live.insert_range(m_probed.feed);
    std::erase_if(m_nodes, [&](NodeId id) {
        const Node& node = model.node(id);
        return model.dialect->isConstant(node) ||
               std::ranges::all_of(node.outputs, [this](ValueId output) { return !output || m_live.contains(output); });
    });
    for (const auto& [step, id] : std::views::enumerate(m_nodes))
        forEachRead(model, model.node(id), [&](ValueId read) {
            const Type& type = m_version->analysis.typeOf(read);
            if (m_lastRead.insert_or_assign(read, step).second && type.known() && type.kind != Type::Kind::Tensor &&
                model.value(read).producer)
                for (Model* typed : {&m_model, &m_probed.model})
                    typed->retype(read, withoutShape(type));
        });
    // What is fed stays to the end, since it also takes the place of what a node makes.
    for (const ValueId fed : m_live | std::views::keys)
        m_lastRead[fed] = m_nodes.size();
    m_sizes = sizesBoundBy(m_probed.model, m_live);
    for (const auto& [value, datum] : m_live)
        m_bytesOf[value] = datum.bytes();
    std::int64_t weights = 0;
    for (const NodeId node : m_nodes) {
        const Estimate found = estimate(node);
        m_expectedBytes = cappedSum(m_expectedBytes, found.made);
        weights = cappedSum(weights, found.weights);
    }
    m_keepsLoaded = runtime.repeats && weights <= runtime.budget / 2;
}

const Type& Stages::expectedTypeOf(ValueId value) {
    const auto [type, isNew] = m_types.try_emplace(&m_version->analysis.factOf(value));
    if (isNew)
        type->second = withSizes(m_version->analysis.typeOf(value), m_sizes);
    return type->second;
}

Stages::Estimate Stages::estimate(NodeId id) {
    const Model& model = m_version->model;
    Estimate found;
    std::int64_t largestRead = 0;
    bool readsKnownSizes = true;
    for (const ValueId read : readsOf(model, id)) {
        if (const TensorPtr tensor = constantOf(model, read))
            found.weights = cappedSum(found.weights, tensor->storedBytes());
        else
            largestRead = std::max(largestRead, m_bytesOf[read]);
        readsKnownSizes = readsKnownSizes && hasAllSizes(expectedTypeOf(read));
    }
    for (const ValueId output : model.node(id).outputs) {
        if (!output)
            continue;
        // Where inference cannot tell, what comes out is taken to be as large as what went in.
        const bool known = hasAllSizes(expectedTypeOf(output));
        m_bytesOf[output] = std::max(estimatedBytes(expectedTypeOf(output)), known ? 0 : largestRead);
        found.made = cappedSum(found.made, m_bytesOf[output]);
        found.isWild = found.isWild || (!known && readsKnownSizes && model.dialect->traitsOf(model.node(id).op).grows);
        // With no probe to round it, it must leave the runtime.
        found.isWild = found.isWild || (!m_probed.hasProbes && isHalfPrecision(expectedTypeOf(output).element));
    }
    return found;
}

std::size_t Stages::endOfStage() {
    const std::size_t last = std::min(m_next + mostNodesInStage, m_next < m_suspect ? m_suspect : m_nodes.size());
    std::int64_t bytes = 0;
    for (std::size_t step = m_next; step < last; ++step) {
        const auto [made, weights, isWild] = estimate(m_nodes[step]);
        bytes = cappedSum(bytes, cappedSum(made, weights));
        if (step > m_next && bytes > m_runtime.budget / 2)
            return step;
        if (isWild)
            return step + 1;
    }
    return last;
}

std::vector<Stages::Result> Stages::advance(const std::function<bool(ValueId)>& wanted, std::int64_t largestSpare,
                                            std::int64_t spareBytes) {
    // A stage that fails is cut short, at the node that the runtime names or else in half, until one node is left.
    for (std::size_t end = endOfStage();;) {
        stopIfAsked(m_runtime.stop);
        try {
            return runUpTo(end, wanted, {.largestSpare = largestSpare, .spareBytes = spareBytes, .summarize = true});
        } catch (const RunFailure& failure) {
            if (end == m_next + 1)
                throw blame(m_nodes[m_next], failure);
            if (failure.cause == RunFailure::Cause::Exhaustion)
                throw;
            const auto stage = std::span(m_nodes).subspan(m_next, end - m_next);
            const NodeId named = m_model.find(failure.node) ? holderIn(m_model, m_model.root, failure.node) : NodeId{};
            const auto before = static_cast<std::size_t>(std::ranges::find(stage, named) - stage.begin());
            m_suspect = before < stage.size() ? m_next + before + 1 : end;
            end = m_next + (before < stage.size() ? std::max<std::size_t>(before, 1) : stage.size() / 2);
        }
    }
}

std::vector<Stages::Result> Stages::runUpTo(std::size_t end, const std::function<bool(ValueId)>& wanted,
                                            RunRequest request) {
    const auto stage = std::span(m_nodes).subspan(m_next, end - m_next);
    const auto isCarried = [&](ValueId value) {
        const auto last = m_lastRead.find(value);
        return last != m_lastRead.end() && last->second >= end;
    };
    std::vector<ValueId> outputs;
    for (const NodeId node : stage)
        for (const auto& [slot, output] : std::views::enumerate(m_model.node(node).outputs))
            if (output && !m_live.contains(output) && !m_model.dialect->isScratch(m_model.node(node), slot)) {
                outputs.push_back(output);
                request.outputs.push_back({.needed = isCarried(output) || wanted(output)});
            }
    RunAnswer answer = outputs.empty() ? RunAnswer{} : runNodes(stage, outputs, std::move(request));

    std::erase_if(m_live, [&](const auto& entry) { return !isCarried(entry.first); });
    std::vector<Result> results;
    for (auto&& [value, output] : std::views::zip(outputs, answer.outputs)) {
        if (isCarried(value)) {
            m_live.emplace(value, *output.datum);
            m_bytesOf[value] = output.datum->bytes();
        }
        results.push_back({value, std::move(output.summary), std::move(output.datum), isCarried(value)});
    }
    m_next = end;
    return results;
}

RunAnswer Stages::runNodes(std::span<const NodeId> nodes, std::span<const ValueId> outputs, RunRequest request) {
    request.keepsLoaded = m_keepsLoaded;
    if (!m_probed.hasProbes)
        return runPart(m_runtime, m_model, nodes, m_live, outputs, std::move(request));
    RunRequest watching = request;
    watching.watch = m_watch;
    RunAnswer answer = Part(m_runtime, m_probed.model, nodes, m_live, outputs, std::move(watching)).ask({&m_live, 1});
    if (answer.error.empty()) {
        take(std::move(answer.inside));
        return answer;
    }
    if (nodes.size() > 1)
        throw failureIn(answer, m_model);
    // The probes may be at fault: the runtime knows no shapes across them, and a function may change its types.
    if (m_watch.overrides.empty() && !m_watch.captured) {
        RunAnswer plain = Part(m_runtime, m_model, nodes, m_live, outputs, std::move(request)).ask({&m_live, 1});
        if (plain.error.empty()) {
            stopWatching(nodes.front());
            return plain;
        }
        if (!answer.hasLoaded)
            answer = std::move(plain);
    }
    take(std::move(answer.inside));
    throw failureIn(answer, m_model);
}

void Stages::stopWatching(NodeId node) {
    for (const GraphId graph : innerGraphsOf(m_model, m_model.node(node)))
        if (m_probed.watched.erase(graph) > 0)
            for (const NodeId inner : m_model.graph(graph).nodes)
                stopWatching(inner);
}

void Stages::take(InnerRecord record) {
    // What is left of the allowance goes to the next stage, which always gets enough for a few iterations.
    constexpr std::int64_t fewestSummaries = 1000;
    for (const Summaries& summaries : record.visits | std::views::values)
        if (m_watch.mostSummaries > fewestSummaries)
            m_watch.mostSummaries = std::max(m_watch.mostSummaries - std::ssize(summaries) / 2, fewestSummaries);
    m_inside.visits.merge(record.visits);
    for (const auto& [value, summary] : record.totals)
        m_inside.totals[value].add(summary);
    for (const auto& [graph, times] : record.timesEntered)
        m_inside.timesEntered[graph] += times;
    m_inside.skipsIterations = m_inside.skipsIterations || record.skipsIterations;
    m_inside.captures.append_range(record.captures);
}

std::string Stages::describeRead(ValueId read, PlaceView place) const {
    const auto [value, home] = homeOf(m_model, read, place);
    const auto live = m_live.find(value);
    const Summary* summary = innerSummaryOf(m_inside, value, home);
    const TensorPtr tensor = live != m_live.end() ? live->second.tensor : value ? constantOf(m_model, value) : nullptr;
    const Type type = summary                ? summary->type
                      : live != m_live.end() ? live->second.type()
                                             : m_version->analysis.typeOf(read);
    const std::string content = tensor ? summarize(*tensor) : summary ? describe(*summary) : "";
    return text("'{}' ({}{})", m_model.value(read).name, describe(type),
                content.starts_with('[') || content.starts_with('=') ? " " + content : "");
}

RunFailure Stages::blame(NodeId node, const RunFailure& failure) const {
    if (!failure.node && failure.cause != RunFailure::Cause::Exhaustion)
        runWithoutNodes(m_runtime, m_model);
    const NodeId failed = failure.inner ? failure.inner : node;
    const Place place = failure.inner ? placeOfFailure(m_model, m_inside, node, failed) : Place{};
    std::vector<std::string> inputs;
    for (const ValueId read : argumentsOf(m_model, failed))
        inputs.push_back(describeRead(read, place));
    const std::string subject = failure.inner && place.empty() ? text("{}, inside {},", mentionAt(failed, {}, m_model),
                                                                      mentionAt(node, {}, m_model))
                                                               : mentionAt(failed, place, m_model);
    RunFailure blamed(
        text("{} failed. {}{}", subject, failure.what(), inputs.empty() ? "" : " It reads " + listed(inputs) + "."),
        node, failure.cause);
    blamed.inner = failure.inner;
    blamed.place = std::make_shared<Place>(place);
    return blamed;
}

} // namespace netwright
