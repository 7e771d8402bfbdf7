// How the nodes of a graph become the steps of a Dataflow.

#include "core/analysis/idioms/idiom_search.h"
#include "core/analysis/overview/dataflow.h"
#include "core/graph/tensor_data.h"

#include <cmath>
#include <ranges>

namespace netwright {
namespace {

/// Those of a picture or a kernel come with the channels first, whatever the format's order.
std::vector<Dim> dimensionsOf(const Version& version, ValueId value) {
    const Type* type = value ? &version.analysis.typeOf(value) : nullptr;
    if (!type || !type->shape)
        return {};
    std::vector<Dim> dims = *type->shape;
    if (dims.size() == 4 && version.model.dialect->hasChannelsLast())
        std::ranges::rotate(dims | std::views::drop(1), dims.end() - 1);
    return dims;
}

std::int64_t integerSetting(const Node& node, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names)
        if (const Attribute* attribute = findAttribute(node.attributes, name))
            if (const auto items = itemsOf<std::int64_t>(attribute->value); !items.empty())
                return items.front();
    return 0;
}

std::int64_t strideOf(const Node& node) {
    return integerSetting(node, {"strides", "stride", "stride_h"});
}

int halvingsIn(double factor) {
    return factor > 0 ? static_cast<int>(std::lround(std::log2(factor))) : 0;
}

int halvingsOf(const Version& version, const Node& node, Operation operation, ValueId data, ValueId result) {
    const auto stride = static_cast<double>(strideOf(node));
    if (operation != Operation::Resize)
        return operation == Operation::TransposedConvolution ? -halvingsIn(stride) : halvingsIn(stride);
    for (const ValueId input : node.inputs | std::views::drop(1))
        if (const TensorPtr scales = input ? constantOf(version.model, input) : nullptr;
            scales && scales->fault.empty() && isFloating(scales->element) && scales->elementCount() == 4)
            return -halvingsIn(scales->numbers(4).value_or(std::vector(4, 2.0))[2]);
    const auto before = dimensionsOf(version, data);
    const auto after = dimensionsOf(version, result);
    if (before.size() < 3 || after.size() < 3 || after[2].size.value_or(0) <= 0 || !before[2].size)
        return -1;
    return halvingsIn(static_cast<double>(before[2].size.value_or(1)) / static_cast<double>(after[2].size.value_or(1)));
}

void describeConvolution(const Node& node, std::span<const Dim> weight, std::span<const Dim> result,
                         Dataflow::Step& step) {
    const std::size_t rank = result.size() >= 3 ? std::min(result.size(), weight.size()) : weight.size();
    if (rank < 3)
        return;
    const std::size_t spatial = rank - 2;
    const std::size_t outputs = step.operation == Operation::TransposedConvolution ? 1 : 0;
    step.width = result.size() >= 3 ? result[1].size.value_or(0) : 0;
    if (step.width == 0)
        step.width = weight[outputs].size.value_or(0);
    for (const Dim& dim : weight.last(spatial))
        step.kernel = std::max(step.kernel, dim.size.value_or(0));
    step.stride = strideOf(node);
    const bool isGrouped = integerSetting(node, {"group", "groups"}) > 1 || weight.size() > rank;
    step.isDepthwise =
        node.op.type == "DEPTHWISE_CONV_2D" || (isGrouped && weight[weight.size() - spatial - 1].size == 1);
}

void surveySubgraphs(const Model& model, const GroupingIndex& traits, const Node& holder, Dataflow::Step& step) {
    using enum Operation;
    // From the least telling to the most.
    constexpr std::array ranking{Other, Product, Linear, Convolution, Attention, Recurrent};
    for (const GraphId body : bodiesOf(holder))
        for (const NodeId inner : model.graph(body).nodes) {
            step.innerNodes += traits[inner].constant ? 0 : 1;
            if (const auto* rank = std::ranges::find(ranking, traits[inner].operation);
                rank != ranking.end() && rank > std::ranges::find(ranking, step.innerOperation)) {
                step.innerLayer = inner;
                step.innerOperation = *rank;
            }
            if (traits[inner].hasBodies)
                surveySubgraphs(model, traits, model.node(inner), step);
        }
}

} // namespace

bool Dataflow::isData(const GroupingIndex& traits, const GroupingIndex::Source& source) const {
    if (const int producer = m_topology.position(source.producer); producer >= 0)
        return m_roles[producer] == NodeRole::Data;
    return !source.isWeight && !(source.producer && traits[source.producer].constant);
}

void Dataflow::assignRoles(const Version& version, const GroupingIndex& traits) {
    m_roles.assign(m_topology.size(), NodeRole::Data);
    m_folded.resize(m_topology.size());
    m_readsFromOutside.resize(m_topology.size());
    for (const int position : m_order) {
        const NodeId node = m_topology.node(position);
        const GroupingIndex::Trait& trait = traits[node];
        const auto sources = traits.sourcesOf(node);
        m_folded[position] = trait.folded;
        m_readsFromOutside[position] = std::ranges::any_of(sources, [this](const GroupingIndex::Source& source) {
            return !source.isWeight && m_topology.position(source.producer) < 0;
        });
        if (m_topology.children(position).empty() || trait.hasBodies || (sources.empty() && !trait.constant))
            continue;
        if (trait.readsOnlyShapes) {
            m_roles[position] = NodeRole::Shapes;
            continue;
        }
        if (std::ranges::any_of(sources, [&](const auto& source) { return isData(traits, source); }))
            continue;
        const auto givesShapes = [this](int parent) { return m_roles[parent] == NodeRole::Shapes; };
        if (std::ranges::none_of(m_topology.parents(position), givesShapes))
            m_roles[position] = NodeRole::Weights;
        else if (trait.operation != Operation::Range && dimensionsOf(version, trait.output).size() <= 1)
            m_roles[position] = NodeRole::Shapes;
    }
}

void Dataflow::describeStep(const Version& version, const GroupingIndex& traits, Step& step) const {
    using enum Operation;
    const GroupingIndex::Trait& trait = traits[step.node];
    if (trait.hasBodies) {
        surveySubgraphs(version.model, traits, version.model.node(step.node), step);
        // Exporters guard a Squeeze with a tiny If, which is no part of the architecture.
        constexpr int largestGuard = 4;
        step.operation = step.innerLayer || step.innerNodes > largestGuard ? Call : Other;
    }
    const bool slides = step.operation == Convolution || step.operation == TransposedConvolution;
    const bool resamples = slides || step.operation == Pooling || step.operation == Resize;
    if (!resamples && !isLayer(step.operation) && step.operation != Product && step.operation != Gather &&
        step.operation != Mean)
        return;

    ValueId data;
    std::vector<Dim> weight;
    for (const GroupingIndex::Source& source : traits.sourcesOf(step.node)) {
        if (isData(traits, source)) {
            data = data ? data : source.value;
        } else if (const auto dims = dimensionsOf(version, source.value); dims.size() > weight.size()) {
            weight = dims;
            step.weight = source.value;
        }
    }
    const auto result = dimensionsOf(version, trait.output);
    const bool isMatrix = weight.size() == 2 && weight[0].size != 1;
    if (step.operation == Product && isMatrix)
        step.operation = Linear;
    if (step.operation == Gather && isMatrix && traits.sourcesOf(step.node).front().value == step.weight)
        step.operation = Embedding;
    if (resamples)
        step.halvings = halvingsOf(version, version.model.node(step.node), step.operation, data, trait.output);

    const bool leavesOnePixel = result.size() == 4 && result[2].size == 1 && result[3].size == 1;
    const bool dropsBothAxes = result.size() == 2 && dimensionsOf(version, data).size() == 4;
    if ((step.operation == Pooling || step.operation == Mean) && (leavesOnePixel || dropsBothAxes)) {
        step.operation = GlobalPooling;
        step.halvings = 0;
    }
    if (slides)
        describeConvolution(version.model.node(step.node), weight, result, step);
    else if (step.operation == Recurrent)
        step.width = integerSetting(version.model.node(step.node), {"hidden_size"});
    else if (isLayer(step.operation) && !result.empty())
        step.width = result.back().size.value_or(0);
}

void Dataflow::makeSteps(const Version& version, const GroupingIndex& traits) {
    const std::vector<Idiom> idioms = findIdioms(version.model, traits, m_topology.nodes(m_order));
    std::vector<const Idiom*> idiomAt(m_topology.size());
    for (const Idiom& idiom : idioms)
        if (m_roles[m_topology.position(idiom.match.nodes.front())] == NodeRole::Data)
            for (const NodeId member : idiom.match.nodes)
                idiomAt[m_topology.position(member)] = &idiom;

    const std::map<Operator, GraphId> functions = version.model.functionsByOperator();
    m_stepAt.assign(m_topology.size(), -1);
    for (const int position : m_order) {
        const NodeId node = m_topology.node(position);
        const Idiom* idiom = idiomAt[position];
        if (m_roles[position] != NodeRole::Data || (idiom && idiom->match.nodes.front() != node))
            continue;
        m_stepAt[position] = size();
        Step step{.node = node,
                  .operation = traits[node].operation,
                  .likeness = traits[node].hash,
                  .scope = traits[node].scope};
        if (idiom) {
            step.idiom = idiom->kind;
            step.operation = operationOf(idiom->kind);
            for (const NodeId member : idiom->match.nodes)
                m_stepAt[m_topology.position(member)] = size();
        } else if (!functions.empty() && functions.contains(version.model.node(node).op)) {
            step.operation = Operation::Call;
        } else {
            describeStep(version, traits, step);
        }
        m_steps.push_back(step);
    }

    std::vector<std::pair<int, int>> edges;
    std::vector<int> lastReader(version.model.valueCapacity(), -1);
    for (const int position : m_order) {
        const int step = m_stepAt[position];
        if (step < 0)
            continue;
        for (const GroupingIndex::Source& source : traits.sourcesOf(m_topology.node(position))) {
            const int producer = m_topology.position(source.producer);
            const int parent = producer < 0 ? -1 : m_stepAt[producer];
            if (parent == step || !isData(traits, source) ||
                std::exchange(lastReader[source.value.index], step) == step)
                continue;
            ++m_steps[step].operands;
            // An edge that closes a cycle is left out, so that parents always come first.
            if (parent >= 0 && parent < step)
                edges.emplace_back(step, parent);
        }
    }
    link(std::move(edges));
}

} // namespace netwright
