#include "core/runtime/onnx/probes.h"

#include "core/base/text.h"
#include "core/formats/onnx/onnx.h"
#include "core/graph/tensor_data.h"

#include <array>
#include <ranges>

namespace netwright {
namespace {

class ProbeWriter {
public:
    ProbeWriter(const Version& version, const ProbePlan& plan)
        : m_source(version.model), m_analysis(version.analysis), m_plan(plan), m_result{version.model},
          m_model(m_result.model), m_functions(m_source.functionsByOperator()) {}

    ProbedModel write() {
        m_countsVisits = std::ranges::any_of(m_source.allValues(), [this](ValueId value) {
            return m_source.value(value).graph != m_source.root && m_plan.labelOf(value);
        });
        const ValueId mainVisit = fresh(m_source.root);
        probe(m_source.root, mainVisit);
        for (const GraphId function : m_source.functions) {
            const ValueId visit = m_countsVisits ? fresh(function) : ValueId{};
            probe(function, visit);
            if (std::optional<Function>& header = m_model.editGraph(function).function)
                setVersion(header->opsets, probeDomain, 1);
            if (!visit)
                continue;
            std::vector<Port> inputs = m_source.graph(function).inputs;
            inputs.insert(inputs.begin(), {visit});
            m_model.setInputs(function, std::move(inputs));
        }
        if (!m_result.hasProbes)
            return {m_source};
        setVersion(m_model.opsets, probeDomain, 1);
        m_result.feed.emplace(mainVisit, Datum::of(makeTensor({}, std::array<std::int64_t, 1>{})));
        return std::move(m_result);
    }

private:
    ValueId fresh(GraphId graph) { return m_model.addValue(graph, text("{}{}", probePrefix, m_model.valueCapacity())); }

    ValueId add(GraphId graph, Operator op, std::vector<ValueId> inputs, std::vector<Attribute> attributes,
                ValueId output = {}) {
        output = output ? output : fresh(graph);
        m_model.addNode({.name = text("{}{}", probePrefix, m_model.nodeCapacity()),
                         .op = std::move(op),
                         .inputs = std::move(inputs),
                         .outputs = {output},
                         .attributes = std::move(attributes),
                         .graph = graph});
        m_result.hasProbes = true;
        return output;
    }

    ValueId enter(GraphId graph, ValueId outerVisit, const Level& level) {
        const Level site = m_plan.siteOf(level);
        m_result.watched.insert(level.graph);
        return add(
            graph, {"Enter", probeDomain}, {outerVisit},
            {{"site", std::vector<std::int64_t>{site.node.index, site.graph.index, site.iteration, site.isCall}}});
    }

    void watch(ValueId value, ValueId visit) {
        if (!value || !canBeWatched(m_analysis.typeOf(value)))
            return;
        const ValueId label = m_plan.labelOf(value);
        if (!label && !(m_plan.roundsHalves && isHalfPrecision(m_analysis.typeOf(value).element)))
            return;
        const GraphId graph = m_source.value(value).graph;
        const ValueId seen = fresh(graph);
        m_model.moveUses(value, seen);
        // The runtime infers a call's types without its custom operators, so a standard one must hand the type on.
        const bool isInFunction = m_source.outermost(graph) != m_source.root;
        const ValueId probed = isInFunction ? fresh(graph) : seen;
        if (label)
            add(graph, {"Watch", probeDomain}, {value, visit}, {{"label", std::int64_t{label.index}}}, probed);
        else
            add(graph, {"Round", probeDomain}, {value}, {}, probed);
        if (isInFunction)
            add(graph, {"CastLike"}, {probed, value}, {}, seen);
        if (graph != m_source.root && std::ranges::contains(m_source.value(value).outputOf, graph))
            handOut(value, seen);
    }

    /// The runtime infers no shape across a probe, and needs that of whatever a loop stacks.
    void handOut(ValueId value, ValueId seen) {
        const GraphId id = m_source.value(value).graph;
        const Graph& graph = m_source.graph(id);
        const std::string owner = graph.owner ? m_source.node(graph.owner).op.type : "";
        for (const auto& [slot, port] : std::views::enumerate(graph.outputs)) {
            if (port.value != value)
                continue;
            m_model.setOutput(id, slot, seen);
            const bool isStacked = owner == "Scan" || (owner == "Loop" && slot + 1 >= std::ssize(graph.inputs));
            if (const Type& type = m_analysis.typeOf(value); isStacked && !m_source.value(value).declared.shape)
                m_model.retype(seen,
                               m_source.outermost(id) == m_source.root ? withoutMadeUpSizes(type) : withoutSizes(type));
        }
    }

    /// The runtime has next to no kernels for bfloat16, so those nodes compute in float32, as a GPU's do.
    bool needsWidening(const Node& node) const {
        const OperatorKind kind = m_source.dialect->kindOf(node.op);
        const bool computes = kind < OperatorKind::Control && kind != OperatorKind::Movement;
        return m_plan.roundsHalves && (computes || node.op.type == "Where") && !m_functions.contains(node.op) &&
               !m_source.dialect->traitsOf(node.op).passesOn && node.op.type != "CastLike" &&
               std::ranges::any_of(node.inputs, [this](ValueId input) { return isBrainFloat(input); });
    }

    bool isBrainFloat(ValueId value) const {
        return value && m_analysis.typeOf(value).element == ElementType::BFloat16;
    }

    ValueId cast(GraphId graph, ValueId value, ElementType to, ValueId output = {}) {
        return add(graph, {"Cast"}, {value}, {{"to", std::int64_t{std::to_underlying(to)}}}, output);
    }

    void widen(NodeId id) {
        const Node& node = m_source.node(id);
        std::vector<ValueId> inputs = m_model.node(id).inputs;
        for (auto&& [input, original] : std::views::zip(inputs, node.inputs))
            input = isBrainFloat(original) ? cast(node.graph, input, ElementType::Float32) : input;
        m_model.setInputs(id, std::move(inputs));
        m_model.editGraph(node.graph).nodes.push_back(id);
        std::vector<ValueId> outputs = node.outputs;
        for (ValueId& output : outputs)
            output = isBrainFloat(output) ? fresh(node.graph) : output;
        m_model.setOutputs(id, outputs);
        for (const auto [wide, original] : std::views::zip(outputs, node.outputs))
            if (wide != original)
                cast(node.graph, wide, ElementType::BFloat16, original);
    }

    void giveVisitToCall(NodeId id, ValueId visit) {
        const Node& node = m_source.node(id);
        const auto called = m_functions.find(node.op);
        if (called == m_functions.end() || !m_countsVisits)
            return;
        std::vector<ValueId> inputs = m_model.node(id).inputs;
        inputs.insert(inputs.begin(), enter(node.graph, visit, {.node = id, .graph = called->second, .isCall = true}));
        m_model.setInputs(id, std::move(inputs));
    }

    /// Lists the nodes anew, each between its probes. In a graph that is not `watched`, only calls change.
    void probe(GraphId id, ValueId visit, bool watched = true) {
        const Graph& graph = m_source.graph(id);
        m_model.editGraph(id).nodes.clear();
        if (graph.owner && watched) {
            const bool isBranch = m_source.node(graph.owner).op.type == "If";
            visit = m_countsVisits ? enter(id, visit, {graph.owner, id, isBranch ? -1 : 0}) : visit;
            for (const ValueId input : fedInputs(m_source, id))
                watch(input, visit);
        }
        for (const NodeId inner : graph.nodes) {
            const Node& node = m_source.node(inner);
            giveVisitToCall(inner, visit);
            if (watched && needsWidening(node))
                widen(inner);
            else
                m_model.editGraph(id).nodes.push_back(inner);
            for (const GraphId body : bodiesOf(node))
                probe(body, visit, watched && !m_source.dialect->traitsOf(node.op).knowsSubgraphsByName);
            if (watched && !m_source.dialect->isConstant(node))
                for (const ValueId output : node.outputs)
                    watch(output, visit);
        }
    }

    const Model& m_source;
    const Analysis& m_analysis;
    const ProbePlan& m_plan;
    ProbedModel m_result;
    Model& m_model;
    std::map<Operator, GraphId> m_functions;
    bool m_countsVisits = false;
};

} // namespace

ProbedModel withProbes(const Version& version, const ProbePlan& plan) {
    return version.model.dialect == &onnx_format::dialect() ? ProbeWriter(version, plan).write()
                                                            : ProbedModel{version.model};
}

bool isProbe(const Node& node) {
    return node.name.starts_with(probePrefix);
}

bool canBeWatched(const Type& type) {
    return type.kind == Type::Kind::Tensor && type.element <= ElementType::BFloat16 && isNumeric(type.element);
}

bool isHalfPrecision(ElementType element) {
    return element == ElementType::Float16 || element == ElementType::BFloat16;
}

} // namespace netwright
