#include "core/edits/onnx/precision/retyping.h"

#include "core/analysis/query/summary.h"
#include "core/base/error.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "core/runtime/datum.h"

#include <cfloat>
#include <ranges>

namespace netwright {
namespace {

constexpr double smallestHalf = 0x1p-24;
constexpr double smallestNormalHalf = 0x1p-14;
/// A constant with more elements is a weight, and no factor or table of frequencies.
constexpr std::int64_t largestFactor = 1024;

bool isAmong(const Node& node, std::initializer_list<std::string_view> types) {
    return std::ranges::contains(types, std::string_view(node.op.type));
}

bool isControlFlow(const Node& node) {
    return node.op.domain.empty() && isAmong(node, {"If", "Loop", "Scan"});
}

/// ONNX Runtime's operators whose floats all have one type, which may be float16.
bool isFusedWithOneType(const Node& node) {
    return isAmong(node, {"Attention", "MultiHeadAttention", "GroupQueryAttention", "RotaryEmbedding",
                          "LayerNormalization", "SimplifiedLayerNormalization", "SkipLayerNormalization",
                          "SkipSimplifiedLayerNormalization", "EmbedLayerNormalization", "Gelu", "FastGelu", "BiasGelu",
                          "QuickGelu", "FusedMatMul", "MatMulNBits"});
}

const Schema::Slot* formalAt(std::span<const Schema::Slot> slots, std::size_t slot) {
    return slots.empty() ? nullptr : &slots[std::min(slot, slots.size() - 1)];
}

/// Statistics, regions and counts, which runtimes take only as float32 or which need its digits.
bool isAlwaysWide(const Node& node, std::size_t slot, bool isOutput) {
    if (isOutput)
        return node.op.type.ends_with("LayerNormalization") && node.op.type != "EmbedLayerNormalization" &&
               (slot == 1 || slot == 2);
    return (node.op.type == "Resize" && slot == 1) || (node.op.type == "OneHot" && slot < 2);
}

/// In the order of a run, with what lies inside a node before it.
void listInOrder(const Model& model, GraphId graph, std::vector<NodeId>& nodes) {
    for (const NodeId id : model.graph(graph).nodes) {
        for (const GraphId body : bodiesOf(model.node(id)))
            listInOrder(model, body, nodes);
        nodes.push_back(id);
    }
}

std::vector<NodeId> allInOrder(const Model& model) {
    std::vector<NodeId> nodes;
    listInOrder(model, model.root, nodes);
    for (const GraphId function : model.functions)
        listInOrder(model, function, nodes);
    return nodes;
}

} // namespace

double largestOf(ElementType element) {
    switch (element) {
    case ElementType::Float16: return 65504;
    case ElementType::BFloat16: return 0x1.fep127;
    case ElementType::Float32: return FLT_MAX;
    case ElementType::Float64: return DBL_MAX;
    default: return rangeOfCodes(element).second;
    }
}

RetypingPlan::RetypingPlan(VersionPtr version, Retyping retyping, const std::stop_token& stop)
    : m_version(std::move(version)), m_retyping(std::move(retyping)),
      m_functions(m_version->model.functionsByOperator()) {
    m_retyping.from.erase(m_retyping.to);
    for (const NodeId id : m_version->model.allNodes())
        if (isConvertible(id, stop))
            m_convertible.insert(id);
    m_extremes.clear();
    if (bitsOf(to()) == 16 && !m_retyping.convertsAll)
        keepSizesAndPositions();
    decide();
}

RetypingPlan RetypingPlan::keeping(const std::set<NodeId>& more) const {
    RetypingPlan plan = *this;
    plan.m_retyping.kept.insert_range(more);
    plan.decide();
    return plan;
}

RetypingPlan RetypingPlan::withPorts(bool convertsPorts) const {
    RetypingPlan plan = *this;
    plan.m_retyping.convertsPorts = convertsPorts;
    plan.decide();
    return plan;
}

bool RetypingPlan::isSource(ValueId value) const {
    const Type& type = m_version->analysis.typeOf(value);
    return value && type.kind == Type::Kind::Tensor && m_retyping.from.contains(type.element);
}

bool RetypingPlan::follows(const Node& node, std::size_t slot, bool isOutput) const {
    const Model& model = m_version->model;
    if (!isSource((isOutput ? node.outputs : node.inputs)[slot]))
        return false;
    if (m_functions.contains(node.op))
        return true;
    const Schema* schema = model.dialect->schema(node.op, model.opsetsFor(node.graph));
    const Schema::Slot* formal = schema ? formalAt(isOutput ? schema->outputs : schema->inputs, slot) : nullptr;
    const bool hasTypes = formal && !formal->elements.empty();
    const bool isAllowed =
        hasTypes ? std::ranges::contains(formal->elements, to())
                 : isFusedWithOneType(node) && (to() == ElementType::Float16 || to() == ElementType::Float32);
    return isAllowed && !(bitsOf(to()) == 16 && isAlwaysWide(node, slot, isOutput));
}

bool RetypingPlan::fits(const TensorPtr& tensor, const Node& reader, const std::stop_token& stop) {
    if (largestOf(tensor->element) <= largestOf(to()))
        return true;
    stopIfAsked(stop);
    const auto [known, isNew] = m_extremes.try_emplace(tensor.get());
    if (isNew || tensor->elementCount() <= 1) {
        const Summary summary = summaryOf(Datum::of(plainForm(tensor)));
        known->second = summary.hasRange() ? std::pair(summary.lowest, summary.highest) : std::pair(0.0, 0.0);
    }
    const auto [lowest, highest] = known->second;
    const auto isHeld = [this](double number) {
        return std::abs(number) <= largestOf(to()) || (isFloating(to()) && standsForInfinity(number));
    };
    const double magnitude = std::max(-lowest, highest);
    if (to() == ElementType::Float16 && magnitude > 0 && magnitude < smallestNormalHalf)
        return isAmong(reader, {"Add", "Sub", "Max", "Clip", "Conv", "Gemm"}) &&
               (tensor->sizes.size() <= 1 || tensor->elementCount() == 1);
    return (isHeld(lowest) && isHeld(highest)) || isAmong(reader, {"Clip", "Min", "Max"}) ||
           (reader.op.type == "Slice" && !isFloating(to()));
}

bool RetypingPlan::isConvertible(NodeId id, const std::stop_token& stop) {
    const Model& model = m_version->model;
    const Node& node = model.node(id);
    for (NodeId owner = model.graph(node.graph).owner; owner; owner = model.graph(model.node(owner).graph).owner)
        if (!isControlFlow(model.node(owner)))
            return false;
    const bool holdsOthers = isControlFlow(node) || m_functions.contains(node.op);
    const bool namesItsType = node.op.domain.empty() && isAmong(node, {"Cast", "ConstantOfShape"});
    const Schema* schema = model.dialect->schema(node.op, model.opsetsFor(node.graph));
    if (!holdsOthers &&
        (!schema || model.dialect->isConstant(node) || !bodiesOf(node).empty() || node.op.type == "BitCast" ||
         node.op.type.starts_with("Random") || node.op.type == "Bernoulli" || node.op.type == "Multinomial" ||
         node.op.type.starts_with("QLinear") || (node.op.type.ends_with("uantizeLinear") && bitsOf(to()) == 16)))
        return false;
    for (const auto* side : {&node.inputs, &node.outputs})
        for (const ValueId value : *side)
            if (const Type& type = m_version->analysis.typeOf(value);
                value && (side == &node.inputs || model.value(value).isRead()))
                if (type.kind == Type::Kind::Tensor ? type.element == ElementType::Unknown
                                                    : !holdsOthers || !type.known())
                    return false;
    for (const Attribute& attribute : namesItsType ? std::span(node.attributes) : std::span<const Attribute>())
        if (const auto* tensor = std::get_if<TensorPtr>(&attribute.value);
            !attribute.reference.empty() || (tensor && !fits(*tensor, node, stop)))
            return false;

    std::set<std::string> typeParameters;
    for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
        if (!follows(node, slot, false))
            continue;
        if (const TensorPtr tensor = constantOf(model, node.inputs[slot]); tensor && !fits(tensor, node, stop))
            return false;
        typeParameters.insert(holdsOthers ? "" : formalAt(schema->inputs, slot)->typeParameter);
    }
    for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) {
        if (!isSource(node.outputs[slot]) || isAlwaysWide(node, slot, true))
            continue;
        // An output takes its type from an input, unless an attribute names it.
        if (!follows(node, slot, true) || (!holdsOthers && !namesItsType && node.op.type != "DequantizeLinear" &&
                                           !typeParameters.contains(formalAt(schema->outputs, slot)->typeParameter)))
            return false;
    }
    return true;
}

/// 16 bits hold whole numbers only up to 2,048 or 256. So floats that are made of sizes stay wide until they meet the
/// data, and so do those that lead to an angle, an index or a scale without meeting it.
void RetypingPlan::keepSizesAndPositions() {
    const Model& model = m_version->model;
    std::unordered_set<ValueId> apartFromData;
    std::unordered_set<ValueId> sizes;
    std::vector<ValueId> exact;
    const auto isSmallConstant = [&](ValueId value) {
        const TensorPtr tensor = constantOf(model, value);
        return tensor && tensor->elementCount() <= largestFactor;
    };
    const auto isFloat = [this](ValueId value) { return isFloating(m_version->analysis.typeOf(value).element); };
    for (const NodeId id : allInOrder(model)) {
        const Node& node = model.node(id);
        std::vector<ValueId> inputs = node.inputs;
        std::erase_if(inputs, [&](ValueId input) { return !input || isSmallConstant(input); });
        const bool readsShape = model.dialect->readsOnlyShapes(node);
        const bool makesData = node.op.type == "ConstantOfShape" || !innerGraphsOf(model, node).empty();
        const auto isApart = [&](ValueId input) { return !isFloat(input) || apartFromData.contains(input); };
        if (!makesData && std::ranges::all_of(inputs, isApart))
            apartFromData.insert_range(node.outputs);
        const bool isOfSizes = !inputs.empty() && !makesData &&
                               std::ranges::all_of(inputs, [&](ValueId input) { return sizes.contains(input); });
        const bool isComparison =
            !node.outputs.empty() && m_version->analysis.typeOf(node.outputs[0]).element == ElementType::Bool;
        const bool readsWeights = std::ranges::any_of(node.inputs, [&](ValueId input) {
            return input && isStored(model, input) && parametersIn(model, input) > largestFactor;
        });
        if (readsShape || (isOfSizes && !isComparison && !readsWeights))
            sizes.insert_range(node.outputs);
        if (isOfSizes && !readsShape && !readsWeights)
            m_convertible.erase(id);
        const bool needsDigits = isAmong(node, {"Sin", "Cos", "Floor", "Ceil", "Round", "Mod"}) ||
                                 (node.op.type == "Cast" && !isFloat(node.outputs.at(0)));
        for (std::size_t slot = 0; slot < node.inputs.size(); ++slot)
            if (isSource(node.inputs[slot]) && apartFromData.contains(node.inputs[slot]) &&
                (needsDigits || !follows(node, slot, false))) {
                exact.push_back(node.inputs[slot]);
                if (needsDigits)
                    m_convertible.erase(id);
            }
    }
    while (!exact.empty()) {
        const ValueId value = exact.back();
        exact.pop_back();
        const NodeId producer = apartFromData.erase(value) > 0 ? model.value(value).producer : NodeId{};
        if (producer && isFloat(value)) {
            m_convertible.erase(producer);
            exact.append_range(model.node(producer).inputs);
        }
    }
}

void RetypingPlan::decide() {
    m_converted = m_convertible;
    for (const NodeId node : m_retyping.kept)
        m_converted.erase(node);
    keepFunctionsWhole();
    if (bitsOf(to()) == 16 && !m_retyping.convertsAll)
        saveCastsAtMovements();
}

/// One body serves all calls, so it is converted only if they all are, and all have the same types.
void RetypingPlan::keepFunctionsWhole() {
    const Model& model = m_version->model;
    std::map<GraphId, std::vector<NodeId>> calls;
    std::map<GraphId, std::vector<NodeId>> contents;
    for (const NodeId id : model.functions.empty() ? std::vector<NodeId>() : model.allNodes()) {
        if (const auto function = m_functions.find(model.node(id).op); function != m_functions.end())
            calls[function->second].push_back(id);
        contents[model.outermost(model.node(id).graph)].push_back(id);
    }
    const auto elementsOf = [&](NodeId call) {
        const auto elementOf = [this](ValueId value) { return m_version->analysis.typeOf(value).element; };
        return std::vector(std::from_range, model.node(call).inputs | std::views::transform(elementOf));
    };
    m_convertedFunctions = {std::from_range, model.functions};
    const auto mustStay = [&](GraphId function) {
        const std::vector<NodeId>& own = calls[function];
        if (!own.empty() && std::ranges::all_of(own, [&](NodeId call) {
                return converts(call) && elementsOf(call) == elementsOf(own.front());
            }))
            return false;
        for (const NodeId node :
             std::array{std::span(own), std::span<const NodeId>(contents[function])} | std::views::join)
            m_converted.erase(node);
        return true;
    };
    for (bool spreads = true; spreads;)
        spreads = std::erase_if(m_convertedFunctions, mustStay) > 0;
}

/// Nodes that only move data are as good in either type, so each cluster of them takes the one that needs fewer Casts.
void RetypingPlan::saveCastsAtMovements() {
    const Model& model = m_version->model;
    const auto onlyMoves = [&](NodeId id) {
        const Node* node = converts(id) ? &model.node(id) : nullptr;
        const auto isWeight = [&](ValueId input) { return isSource(input) && parametersIn(model, input) > 0; };
        return node && model.dialect->kindOf(node->op) == OperatorKind::Movement &&
               !model.dialect->readsOnlyShapes(*node) && std::ranges::none_of(node->inputs, isWeight) &&
               std::ranges::any_of(node->inputs, [this](ValueId input) { return isSource(input); });
    };
    const auto needsCast = [&](ValueId id) {
        const bool isNew = isMadeAnew(id);
        const Value& value = model.value(id);
        return !isStored(model, id) &&
               (std::ranges::any_of(value.uses, [&](Use use) { return wantsNew(use) == !isNew; }) ||
                std::ranges::any_of(value.outputOf, [&](GraphId graph) { return convertsPortsOf(graph) != isNew; }));
    };
    std::unordered_set<NodeId> seen;
    for (const NodeId start : model.allNodes()) {
        if (!onlyMoves(start) || !seen.insert(start).second)
            continue;
        std::vector<NodeId> cluster{start};
        std::set<ValueId> values;
        for (std::size_t next = 0; next < cluster.size(); ++next) {
            const Node& node = model.node(cluster[next]);
            for (const ValueId id : std::array{std::span(node.inputs), std::span(node.outputs)} | std::views::join) {
                if (!isSource(id) || isStored(model, id) || !values.insert(id).second)
                    continue;
                std::vector<NodeId> neighbours(std::from_range,
                                               model.value(id).uses | std::views::transform(&Use::node));
                neighbours.push_back(model.value(id).producer);
                std::ranges::copy_if(neighbours, std::back_inserter(cluster),
                                     [&](NodeId other) { return onlyMoves(other) && seen.insert(other).second; });
            }
        }
        const auto castsIfConverted = std::ranges::count_if(values, needsCast);
        for (const NodeId node : cluster)
            m_converted.erase(node);
        if (std::ranges::count_if(values, needsCast) >= castsIfConverted)
            m_converted.insert_range(cluster);
    }
}

std::vector<NodeId> RetypingPlan::convertedNodes() const {
    const Model& model = m_version->model;
    std::vector<NodeId> nodes = allInOrder(model);
    std::erase_if(nodes, [&](NodeId id) {
        const Node& node = model.node(id);
        const auto isSourceValue = [this](ValueId value) { return isSource(value); };
        return !converts(id) || model.dialect->readsOnlyShapes(node) ||
               (std::ranges::none_of(node.inputs, isSourceValue) && std::ranges::none_of(node.outputs, isSourceValue));
    });
    return nodes;
}

bool RetypingPlan::convertsPortsOf(GraphId id) const {
    const Graph& graph = m_version->model.graph(id);
    return graph.owner      ? converts(graph.owner)
           : graph.function ? m_convertedFunctions.contains(id)
                            : m_retyping.convertsPorts;
}

bool RetypingPlan::isMadeAnew(ValueId id) const {
    const Model& model = m_version->model;
    const Value& value = model.value(id);
    if (!value.producer) {
        // A Loop always counts in int64.
        const Graph& graph = model.graph(value.graph);
        const bool isCounter = graph.owner && model.node(graph.owner).op.type == "Loop" && !graph.inputs.empty() &&
                               graph.inputs.front().value == id;
        return isSource(id) && value.isInput && !value.weight && !isCounter && convertsPortsOf(value.graph);
    }
    const Node& node = model.node(value.producer);
    return converts(value.producer) && follows(node, std::ranges::find(node.outputs, id) - node.outputs.begin(), true);
}

std::optional<bool> RetypingPlan::wantsNew(Use use) const {
    const Model& model = m_version->model;
    const Node& node = model.node(use.node);
    const bool isUntouchedFunction = model.graph(model.outermost(node.graph)).function &&
                                     !m_convertedFunctions.contains(model.outermost(node.graph));
    if (model.dialect->readsOnlyShapes(node) || isUntouchedFunction)
        return std::nullopt;
    if (node.op != Operator{"Cast"})
        return converts(use.node) && follows(node, use.slot, false);
    if (!isStored(model, node.inputs[0]))
        return std::nullopt;
    return converts(use.node) &&
           (isMadeAnew(node.outputs[0]) || m_version->analysis.typeOf(node.outputs[0]).element == to());
}

TensorPtr RetypingPlan::converted(const TensorPtr& tensor) const {
    const double largest = largestOf(to());
    const bool mayBeEpsilon = to() == ElementType::Float16 && tensor->elementCount() == 1;
    return derivedFrom(tensor, to(), [=](std::int64_t, std::span<double> numbers) {
        for (double& number : numbers)
            if (std::isfinite(number))
                number = std::clamp(number, -largest, largest);
        if (mayBeEpsilon && numbers[0] > 0)
            numbers[0] = std::max(numbers[0], smallestHalf);
    });
}

} // namespace netwright
