#include "core/debug/examiner.h"

#include "core/debug/onnx/infinities.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "core/graph/tensors.h"

#include <ranges>

namespace netwright {
namespace {

std::int64_t positiveInfinitiesOf(const Summary& summary) {
    return summary.infinities - summary.negativeInfinities;
}

/// Exporters mask with the lowest number of a type or with a round one, and adding two such overflows.
bool holdsMaskingNumber(const Summary& summary) {
    const double lowest = summary.lowest;
    return lowest <= -1e9 || lowest == -65504 || lowest == -1e4 || (lowest < -1e4 && summary.highest <= 0);
}

bool overflowsBesideInf(const Operator& op, const Summary& made, std::span<const Summary* const> reads) {
    double explained = 0;
    std::int64_t positive = 0;
    for (const Summary* read : reads) {
        explained += static_cast<double>(read->infinities) * static_cast<double>(made.count) /
                     static_cast<double>(std::max<std::int64_t>(read->count, 1));
        positive += positiveInfinitiesOf(*read);
    }
    return (keepsSignOfInfinity(op) && positive == 0 && positiveInfinitiesOf(made) > 0) ||
           (worksElementwise(op) && static_cast<double>(made.infinities) > explained + 0.5);
}

} // namespace

Examiner::Examiner(const Trace& trace)
    : m_trace(trace), m_model(trace.version->model), m_functions(m_model.functionsByOperator()) {}

const Summary* Examiner::summaryAt(ValueId value, PlaceView place) {
    if (const Summary* summary = m_trace.summaryAt(value, place))
        return summary;
    value = homeOf(m_model, value, place).first;
    const TensorPtr tensor = value ? constantOf(m_model, value) : nullptr;
    if (tensor && !m_stored.contains(value))
        m_stored.emplace(value, summaryOf(Datum::of(plainForm(tensor))));
    return tensor ? &m_stored.at(value) : nullptr;
}

bool Examiner::hasNonFiniteInside(NodeId id, PlaceView place) const {
    return !forEachStepOf(m_model, m_trace.inside, id, place, [&](NodeId inner, PlaceView at) {
        return at.size() == place.size() || std::ranges::none_of(m_model.node(inner).outputs, [&](ValueId output) {
                   const Summary* summary = m_trace.summaryAt(output, at);
                   return summary && summary->nonFinite() > 0;
               });
    });
}

std::optional<Examiner::Origin> Examiner::originAt(NodeId id, PlaceView place) {
    const Node& node = m_model.node(id);
    for (const ValueId output : node.outputs) {
        const Summary* made = m_trace.summaryAt(output, place);
        if (!made || made->nonFinite() == 0 || m_trace.isOverridden(output, place))
            continue;
        std::vector<const Summary*> reads;
        Summary all;
        for (const ValueId read : readsOf(m_model, id)) {
            // Inside, a sequence is not looked at, and may hold anything.
            if (const Summary* summary = summaryAt(read, place))
                all.add(*reads.emplace_back(summary));
            else if (m_trace.version->analysis.typeOf(read).kind > Type::Kind::Tensor)
                return std::nullopt;
        }
        if (hasNonFiniteInside(id, place))
            return std::nullopt;
        const auto isNonFinite = [](const Tensor* tensor) {
            return summaryOf(Datum::of(plainForm(std::make_shared<const Tensor>(*tensor)))).nonFinite() > 0;
        };
        if (all.nonFinite() == 0)
            return Origin{output, std::ranges::any_of(tensorsOf(node), isNonFinite) ? NonFiniteCause::Attribute
                                                                                    : NonFiniteCause::FiniteInputs};
        if (all.nans == 0 && made->nans > 0)
            return Origin{output, NonFiniteCause::NanFromInf};
        if (all.nans == 0 && overflowsBesideInf(node.op, *made, reads))
            return Origin{output, NonFiniteCause::OverflowBesideInf};
    }
    return std::nullopt;
}

bool Examiner::isMask(ValueId made, PlaceView place) {
    const NodeId producer = m_model.value(made).producer;
    const Summary& summary = *m_trace.summaryAt(made, place);
    const auto isMasking = [&](ValueId read) {
        const Summary* found = summaryAt(read, place);
        return found && holdsMaskingNumber(*found);
    };
    if (summary.nonFinite() > summary.negativeInfinities ||
        (!takesLogarithm(m_model.node(producer).op) && std::ranges::none_of(readsOf(m_model, producer), isMasking)))
        return false;
    const auto [known, isNew] = m_endsInSoftmax.try_emplace(made);
    if (isNew) {
        // A mask that hides a whole row makes the Softmax give NaN, and that is the Softmax's finding.
        const Spreading spreading = follow(made, place);
        known->second = spreading.masks && (!spreading.output || m_trace.summaryOf(spreading.output)->nans > 0);
    }
    return known->second;
}

/// `calls` are those that have been entered, and so may be left.
std::vector<ValueId> Examiner::stepsFrom(ValueId value, std::set<NodeId>& calls, bool& masks) const {
    std::vector<ValueId> next;
    for (const Use use : m_model.value(value).uses) {
        const Node& reader = m_model.node(use.node);
        masks = masks || takesMasks(reader.op);
        const auto called = m_functions.find(reader.op);
        if (called != m_functions.end() && m_trace.watched.contains(called->second)) {
            calls.insert(use.node);
            if (const auto& ports = m_model.graph(called->second).inputs; use.slot < std::ssize(ports))
                next.push_back(ports[use.slot].value);
            continue;
        }
        for (const GraphId body : bodiesOf(reader))
            next.append_range(valuesOf(m_model.graph(body).inputs));
        next.append_range(reader.outputs);
        for (GraphId graph = reader.graph; m_model.graph(graph).owner && !m_trace.watched.contains(graph);
             graph = m_model.graph(graph).parent)
            next.append_range(m_model.node(m_model.graph(graph).owner).outputs);
    }
    for (const GraphId id : m_model.value(value).outputOf) {
        const Graph& graph = m_model.graph(id);
        if (graph.owner) {
            next.append_range(m_model.node(graph.owner).outputs);
            next.append_range(valuesOf(graph.inputs));
        }
        for (const NodeId call : calls)
            for (const auto& [port, output] : std::views::zip(graph.outputs, m_model.node(call).outputs))
                if (port.value == value && graph.function && graph.function->op == m_model.node(call).op)
                    next.push_back(output);
    }
    return next;
}

Spreading Examiner::follow(ValueId start, PlaceView place) {
    const auto carriesIt = [this](ValueId id) {
        const Summary* summary = m_trace.summaryOf(id);
        const Value& value = m_model.value(id);
        return summary
                   ? summary->nonFinite() > 0
                   : value.graph != m_model.root && ((value.isInput && m_model.graph(value.graph).function) ||
                                                     m_trace.version->analysis.typeOf(id).kind > Type::Kind::Tensor);
    };
    std::set<NodeId> calls(std::from_range, whenOf(place).calls);
    Spreading spreading{{start}, {{start, {}}}};
    const auto reach = [&](ValueId value, ValueId from) {
        if (value && carriesIt(value) && spreading.from.emplace(value, from).second)
            spreading.values.push_back(value);
    };
    std::vector<ValueId> exits;
    for (std::size_t next = 0; next < spreading.values.size(); ++next) {
        const ValueId value = spreading.values[next];
        if (!spreading.output && std::ranges::contains(m_model.value(value).outputOf, m_model.root))
            spreading.output = value;
        if (m_model.graph(m_model.value(value).graph).function && !m_model.value(value).outputOf.empty())
            exits.push_back(value);
        const std::size_t entered = calls.size();
        for (const ValueId step : stepsFrom(value, calls, spreading.masks))
            reach(step, value);
        // A function that has been passed through already is left by each further call too.
        if (calls.size() > entered)
            for (const ValueId exit : exits)
                for (const ValueId step : stepsFrom(exit, calls, spreading.masks))
                    reach(step, value);
    }
    return spreading;
}

} // namespace netwright
