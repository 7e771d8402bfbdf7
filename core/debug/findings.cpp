#include "core/debug/findings.h"

#include "core/analysis/query/perimeter.h"
#include "core/graph/address.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "core/graph/tensors.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

using Test = std::function<bool(const Summary&)>;

bool isNonFinite(const Summary& summary) {
    return summary.nonFinite() > 0;
}

bool hasNan(const Summary& summary) {
    return summary.nans > 0;
}

/// Puts tests to computed and stored values alike. Weights are only read if they are asked about.
class Examiner {
public:
    explicit Examiner(const Trace& trace) : m_trace(trace), m_model(trace.version->model) {}

    bool holds(const Test& test, ValueId value) {
        if (const Summary* summary = m_trace.summaryOf(value))
            return test(*summary);
        const TensorPtr tensor = value ? constantOf(m_model, value) : nullptr;
        if (tensor && !m_stored.contains(value))
            m_stored.emplace(value, summaryOf(Datum::of(plainForm(tensor))));
        return tensor && test(m_stored.at(value));
    }

    /// The output for which a test holds, if it does for nothing that goes into the node.
    ValueId startsAt(const Test& test, NodeId id) {
        const Node& node = m_model.node(id);
        const auto made = std::ranges::find_if(
            node.outputs, [&](ValueId output) { return !m_trace.feed.contains(output) && holds(test, output); });
        // A node that fills a mask with -Inf from its attribute is a constant in all but name.
        const auto isIn = [&](const Tensor* tensor) {
            return test(summaryOf(Datum::of(plainForm(std::make_shared<const Tensor>(*tensor)))));
        };
        return made == node.outputs.end() ||
                       std::ranges::any_of(readsOf(m_model, id), [&](ValueId read) { return holds(test, read); }) ||
                       std::ranges::any_of(tensorsOf(node), isIn)
                   ? ValueId{}
                   : *made;
    }

    Spot first(const Test& test, const std::stop_token& stop) {
        for (const NodeId node : m_model.graph(m_model.root).nodes) {
            stopIfAsked(stop);
            if (const ValueId value =
                    m_model.dialect->isConstant(m_model.node(node)) ? ValueId{} : startsAt(test, node))
                return {node, value};
        }
        return {};
    }

    ValueId sourceOf(ValueId value) {
        while (m_model.value(value).producer && !m_trace.feed.contains(value)) {
            const std::vector<ValueId> reads = readsOf(m_model, m_model.value(value).producer);
            // A NaN is followed back to where it is made, and not on to the Inf that it is made from.
            const Test test = holds(hasNan, value) ? hasNan : isNonFinite;
            const auto from = std::ranges::find_if(reads, [&](ValueId read) { return holds(test, read); });
            if (from == reads.end())
                break;
            value = *from;
        }
        return value;
    }

private:
    const Trace& m_trace;
    const Model& m_model;
    std::unordered_map<ValueId, Summary> m_stored;
};

void followSpread(const Trace& trace, ValueId start, NonFiniteReport& nonFinite) {
    const Model& model = trace.version->model;
    // Breadth first, each with the value that it was reached from.
    std::vector<ValueId> queue{start};
    std::unordered_map<ValueId, ValueId> from{{start, {}}};
    for (std::size_t next = 0; next < queue.size(); ++next)
        for (const Use use : model.value(queue[next]).uses)
            for (const ValueId output : model.node(holderIn(model, model.root, use.node)).outputs)
                if (const Summary* summary = trace.summaryOf(output);
                    summary && isNonFinite(*summary) && from.emplace(output, queue[next]).second)
                    queue.push_back(output);
    const auto output = std::ranges::find_if(
        queue, [&](ValueId value) { return std::ranges::contains(model.value(value).outputOf, model.root); });
    nonFinite.reachesOutput = output != queue.end();
    for (ValueId value = nonFinite.reachesOutput ? *output : queue.back(); value; value = from.at(value))
        if (!isStored(model, value) && model.value(value).producer)
            nonFinite.path.push_back(model.value(value).producer);
    std::ranges::reverse(nonFinite.path);
    std::ranges::copy_if(trace.nodes, std::back_inserter(nonFinite.reached), [&](NodeId node) {
        return std::ranges::any_of(model.node(node).outputs, [&](ValueId value) { return from.contains(value); });
    });
}

} // namespace

NonFiniteReport reportNonFinite(const Trace& trace, const std::stop_token& stop) {
    const Model& model = trace.version->model;
    Examiner examiner(trace);
    NonFiniteReport nonFinite{examiner.first(isNonFinite, stop), examiner.first(hasNan, stop)};
    nonFinite.culprit = nonFinite.firstNonFinite ? nonFinite.firstNonFinite : nonFinite.firstNan;
    if (nonFinite.culprit)
        followSpread(trace, nonFinite.culprit.value, nonFinite);
    for (const Port& port : model.graph(model.root).outputs) {
        if (nonFinite.reachesOutput || !examiner.holds(isNonFinite, port.value))
            continue;
        const ValueId origin = examiner.sourceOf(port.value);
        const NodeId maker =
            trace.feed.contains(origin) || isStored(model, origin) ? NodeId{} : model.value(origin).producer;
        nonFinite = {nonFinite.firstNonFinite, nonFinite.firstNan, {maker, origin}, maker ? ValueId{} : origin};
        followSpread(trace, origin, nonFinite);
    }
    return nonFinite;
}

std::string describe(const NonFiniteReport& nonFinite, const Trace& trace) {
    const Model& model = trace.version->model;
    if (!nonFinite.found())
        return text("No node makes a NaN or an Inf {}.{}", trace.failure ? "before the run fails" : "with these inputs",
                    model.allGraphs().size() > 1 ? " Bodies and functions are judged by what leaves them." : "");
    const std::int64_t further = std::ssize(nonFinite.reached) - (nonFinite.source ? 0 : 1);
    const std::string spread =
        further <= 0 && !nonFinite.reachesOutput
            ? "It goes no further."
            : text("It spreads to {} and {}.", counted(std::max<std::int64_t>(further, 0), "more node"),
                   nonFinite.reachesOutput ? "reaches an output" : "reaches no output");
    Addresses addresses(model);
    const std::string harmless =
        nonFinite.firstNonFinite && nonFinite.firstNonFinite.node != nonFinite.culprit.node
            ? text(" The first node to leave the finite numbers is {}, but no output has it from there.",
                   addresses.mention(nonFinite.firstNonFinite.node))
            : "";
    if (nonFinite.source)
        return text("'{}' holds a NaN or an Inf from the start. {}{}", model.value(nonFinite.source).name, spread,
                    harmless);
    const Summary& summary = *trace.summaryOf(nonFinite.culprit.value);
    const bool readsInf = std::ranges::any_of(readsOf(model, nonFinite.culprit.node),
                                              [&](ValueId read) { return Examiner(trace).holds(isNonFinite, read); });
    const bool overflowed = summary.type.element == ElementType::Float16 && summary.infinities > 0;
    return text("{} makes {} from {}.{} {}{}", addresses.mention(nonFinite.culprit.node), describeNonFinite(summary),
                readsInf ? "inputs that hold Inf but no NaN" : "finite inputs",
                overflowed ? " float16 ends at 65,504." : "", spread, harmless);
}

std::string Breakpoints::hitAt(const Trace* trace, NodeId node) const {
    if (nodes.contains(node))
        return "it has a breakpoint";
    if (!trace || trace->version->model.dialect->isConstant(trace->version->model.node(node)))
        return "";
    Examiner examiner(*trace);
    for (const auto test : {isNonFinite, hasNan})
        if (const ValueId value = onNonFinite ? examiner.startsAt(test, node) : ValueId{})
            return "it makes " + describeNonFinite(*trace->summaryOf(value));
    const auto isAbove = [this](const Summary& summary) {
        return summary.infinities > 0 || summary.magnitude() > *magnitudeAbove;
    };
    // Only a computed value can have passed the limit at an earlier node. A large weight or input is no excuse.
    const auto hasPassed = [&](ValueId value) {
        const Summary* summary = trace->feed.contains(value) ? nullptr : trace->summaryOf(value);
        return summary && isAbove(*summary);
    };
    const Model& model = trace->version->model;
    if (magnitudeAbove && std::ranges::none_of(readsOf(model, node), hasPassed))
        for (const ValueId output : model.node(node).outputs | std::views::filter(hasPassed))
            return text("its output reaches {:.4g}",
                        trace->summaryOf(output)->infinities > 0 ? HUGE_VAL : trace->summaryOf(output)->magnitude());
    return "";
}

} // namespace netwright
