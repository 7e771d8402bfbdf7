#include "core/formats/lowering.h"

#include "core/base/error.h"
#include "core/formats/onnx/onnx.h"
#include "core/graph/abilities.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <utility>

namespace netwright {
namespace {

constexpr std::int64_t opset = 13;
constexpr std::int64_t mostElementsForShapes = 64;

Fact factOf(const Tensor& tensor) {
    return {tensor.type(), tensor.fault.empty() && !tensor.isSparse() &&
                                   tensor.elementCount() <= mostElementsForShapes && isNumeric(tensor.element)
                               ? std::optional(tensor.packed())
                               : std::nullopt};
}

/// A tensor of which nothing is stated is taken for float32.
Type orFloats(Type type) {
    if (!type.known() || (type.kind == Type::Kind::Tensor && type.element == ElementType::Unknown))
        return {Type::Kind::Tensor, ElementType::Float32};
    return withoutMadeUpSizes(std::move(type));
}

/// In a part that is run, a weight that is fed is no longer listed as one.
std::vector<ValueId> inputsOf(const Model& model, GraphId id) {
    const std::set<ValueId> weights(std::from_range, model.graph(id).weights);
    std::vector<ValueId> inputs = valuesOf(model.graph(id).inputs);
    std::erase_if(inputs, [&](ValueId input) { return weights.contains(input); });
    return inputs;
}

/// Rules index lists from a file with at(), and leave the message to this.
Lowering::Values apply(const Lowering::Rule& rule, Lowering& onnx, const Node& node,
                       const Lowering::Values& inputs) try {
    return rule(onnx, node, inputs);
} catch (const std::out_of_range&) {
    refuse("Its attributes and inputs do not fit together.");
}

} // namespace

Lowering::Lowering() {
    m_model.dialect = &onnx_format::dialect();
    m_model.opsets = {{"", opset}};
    m_model.formatVersion = formatVersionFor(m_model, m_model.opsets.front());
    m_graph = m_model.root = m_model.addGraph({.name = "main"});
}

ValueId Lowering::addValue(Fact fact) {
    m_facts.push_back(std::move(fact));
    return m_model.addValue(m_graph, m_valueNames.fresh(m_valueName));
}

Lowering::Values Lowering::addWithOutputs(std::size_t count, const std::string& op, Values inputs,
                                          std::vector<Attribute> attributes) {
    Node node{.name = m_nodeName.empty() ? "" : m_nodeNames.fresh(m_nodeName),
              .op = {op},
              .inputs = std::move(inputs),
              .attributes = std::move(attributes),
              .graph = m_graph};
    while (node.outputs.size() < count)
        node.outputs.push_back(addValue({}));
    std::vector<const Fact*> known;
    for (const ValueId input : node.inputs)
        known.push_back(input ? &m_facts.at(input.index) : nullptr);
    // A body's types were worked out as it was written.
    const auto outputsOf = [this](GraphId graph, std::span<const Type>) {
        std::vector<Type> types;
        for (const Port& port : m_model.graph(graph).outputs)
            types.push_back(typeOf(port.value));
        return types;
    };
    const InferenceRequest request{node, node.attributes, m_model.opsets, known, outputsOf, outputsOf};
    const InferenceResult inferred = m_model.dialect->infer(request);
    for (const auto& [output, fact] : std::views::zip(node.outputs, inferred.outputs))
        m_facts[output.index] = fact;
    if (m_conflict.empty())
        m_conflict = inferred.shapeConflict.empty() ? inferred.kernelConflict : inferred.shapeConflict;
    const auto isSized = [](const Fact* fact) { return !fact || hasAllSizes(fact->type); };
    if (count > 0 && hasAllSizes(typeOf(node.outputs.front())) && std::ranges::all_of(known, isSized))
        m_operations = m_operations.value_or(0) + abilityOf<CountsOperations>(m_model)
                                                      .countMultiplyAccumulates(request, typeOf(node.outputs.front()))
                                                      .value_or(0);
    return m_model.node(m_model.addNode(std::move(node))).outputs;
}

ValueId Lowering::add(const std::string& op, Values inputs, std::vector<Attribute> attributes) {
    return addWithOutputs(1, op, std::move(inputs), std::move(attributes)).front();
}

ValueId Lowering::constant(const TensorPtr& tensor) {
    const ValueId value = addValue(factOf(*tensor));
    m_model.addWeight(value, bareFormOf(tensor));
    return value;
}

ValueId Lowering::integers(const std::vector<std::int64_t>& items) {
    return constant(makeTensor({std::ssize(items)}, items));
}

ValueId Lowering::scalar(double number, ValueId like) {
    return constant(makeTensor(orFloats(typeOf(like)).element, {}, std::array{number}));
}

Port Lowering::portFor(ValueId value) {
    m_model.retype(value, orFloats(typeOf(value)));
    return {value};
}

GraphId Lowering::body(std::span<const Type> inputs, const std::function<Values(const Values&)>& fill) {
    const GraphId outer = m_graph;
    m_graph = m_model.addGraph({.name = "body", .parent = outer});
    Values formals;
    std::vector<Port> ports;
    for (const Type& type : inputs)
        ports.push_back(portFor(formals.emplace_back(addValue({orFloats(type)}))));
    m_model.setInputs(m_graph, std::exchange(ports, {}));
    for (const ValueId result : fill(formals))
        ports.push_back(portFor(add("Identity", {result})));
    m_model.setOutputs(m_graph, std::move(ports));
    return std::exchange(m_graph, outer);
}

std::optional<std::int64_t> Lowering::rankOf(ValueId value) const {
    return typeOf(value).shape.transform([](const Shape& shape) { return std::ssize(shape); });
}

std::optional<std::int64_t> Lowering::sizeOf(ValueId value, std::size_t axis) const {
    const std::optional<Shape>& shape = typeOf(value).shape;
    return shape && axis < shape->size() ? (*shape)[axis].size : std::nullopt;
}

std::optional<std::vector<double>> Lowering::numbersIn(ValueId value) const {
    const Fact& fact = m_facts.at(value.index);
    if (!fact.data && fact.elements &&
        std::ranges::all_of(*fact.elements, [](const Dim& dim) { return dim.size.has_value(); }))
        return std::vector(std::from_range, *fact.elements | std::views::transform([](const Dim& dim) {
                               return static_cast<double>(*dim.size);
                           }));
    return fact.data.transform([&](const std::string& data) { return unpackNumbers(fact.type.element, data); });
}

std::optional<Lowering::Values> Lowering::itemsIn(ValueId sequence) const {
    const Node* maker = m_model.find(m_model.value(sequence).producer);
    return maker && maker->op.type == "SequenceConstruct" ? std::optional(maker->inputs) : std::nullopt;
}

/// Constants and lists that have become attributes or separate inputs.
void Lowering::dropUnusedOperands() {
    std::vector<NodeId> lists;
    for (const ValueId value : m_model.allValues())
        if (itemsIn(value) && !m_model.value(value).isRead())
            lists.push_back(m_model.value(value).producer);
    m_model.removeNodes(lists);
    Values constants = m_model.allValues();
    std::erase_if(constants, [this](ValueId id) { return !m_model.value(id).weight || m_model.value(id).isRead(); });
    m_model.removeWeights(constants);
    m_model.removeLooseValues();
}

ValueId Lowering::named(ValueId value, const std::string& name, std::size_t firstFresh) {
    const ValueId own = value.index < firstFresh ? add("Identity", {value}) : value;
    m_model.rename(own, name);
    return own;
}

void Lowering::adoptStatedType(ValueId made, const Type& stated) {
    Type& type = m_facts[made.index].type;
    if (m_stated == Stated::Sizes && !conflicts(stated, type))
        type = merged(stated, type);
    else if (!type.shape && stated.shape)
        type = withoutSizes(stated);
}

Lowering::Values Lowering::lowerGraph(GraphId id, const Values& given) {
    const Model& source = *m_source;
    const Graph& graph = source.graph(id);
    std::unordered_map<ValueId, ValueId> lowered;
    if (inputsOf(source, id).size() != given.size())
        refuse("Its subgraph takes another number of inputs.");
    for (const auto& [formal, actual] : std::views::zip(inputsOf(source, id), given))
        lowered[formal] = actual;
    // A subgraph may be written several times, so only the main graph's values keep their names.
    const auto nameOf = [&](const Value& value) {
        return id == source.root ? value.name : m_valueNames.fresh(value.name);
    };
    const auto loweredOf = [&](ValueId read) {
        if (const auto found = lowered.find(read); found != lowered.end() || !read)
            return read ? found->second : read;
        const Value& value = source.value(read);
        if (value.weight && !value.weight->fault.empty())
            m_obstacles[value.weight->fault].insert("'" + value.name + "'");
        const bool hasData =
            value.weight && value.weight->fault.empty() && value.weight->element != ElementType::Unknown;
        return lowered[read] = named(hasData ? constant(value.weight) : addValue({}), nameOf(value), 0);
    };
    const GraphId own = m_graph;
    const std::pair outerNames(m_nodeName, m_valueName);
    for (const NodeId step : graph.nodes) {
        stopIfAsked(m_stop);
        const Node& node = source.node(step);
        const Values inputs(std::from_range, node.inputs | std::views::transform(loweredOf));
        m_nodeName = node.name;
        m_valueName = node.outputs.empty() || !node.outputs.front() ? "value" : source.value(node.outputs.front()).name;
        const std::size_t firstFresh = m_facts.size();
        Values results;
        try {
            results = apply(*m_rule, *this, node, inputs);
        } catch (const Refusal& refusal) {
            m_obstacles[refusal.what()].insert(node.op.type);
            m_graph = own;
            while (results.size() < node.outputs.size())
                results.push_back(addValue({}));
        }
        for (std::set<ValueId> seen; const auto& [output, result] : std::views::zip(node.outputs, results))
            if (output && result) {
                const Value& value = source.value(output);
                lowered[output] = named(result, nameOf(value), seen.insert(result).second ? firstFresh : SIZE_MAX);
                adoptStatedType(lowered[output], value.declared);
            }
    }
    std::tie(m_nodeName, m_valueName) = outerNames;
    return {std::from_range, valuesOf(graph.outputs) | std::views::transform(loweredOf)};
}

Model Lowering::convert(const Model& source, const Rule& rule, const std::stop_token& stop, Stated stated) {
    Lowering onnx;
    onnx.m_source = &source;
    onnx.m_rule = &rule;
    onnx.m_stop = stop;
    onnx.m_stated = stated;
    for (const ValueId value : source.allValues())
        onnx.m_valueNames.reserve(source.value(value).name);
    std::vector<Port> ports;
    for (const ValueId input : inputsOf(source, source.root))
        ports.push_back(onnx.portFor(
            onnx.named(onnx.addValue({orFloats(source.value(input).declared)}), source.value(input).name, 0)));
    const Values inputs = valuesOf(ports);
    onnx.m_model.setInputs(onnx.m_graph, std::exchange(ports, {}));
    for (const ValueId output : onnx.lowerGraph(source.root, inputs))
        ports.push_back(onnx.portFor(output));
    onnx.m_model.setOutputs(onnx.m_graph, std::move(ports));
    auto& obstacles = onnx.m_obstacles;
    const bool complete = obstacles.empty();
    for (const ValueId value : onnx.m_model.allValues())
        if (const Value& made = onnx.m_model.value(value); complete && !made.isDefined() && made.isRead())
            obstacles["Nothing in ONNX stands for it."].insert("'" + made.name + "'");

    std::string reasons;
    for (const auto& [reason, names] : obstacles)
        reasons +=
            text("\n  {}: {}",
                 listed(std::vector(names.begin(), names.end()), names.begin()->starts_with('\'') ? 3 : names.size()),
                 reason);
    if (!reasons.empty())
        refuse("The model cannot be converted to ONNX.{}", reasons);
    onnx.dropUnusedOperands();
    addSources(onnx.m_model, source.origin->all());
    return std::move(onnx.m_model);
}

Lowering::Values Lowering::lowerAlone(const InferenceRequest& request, const Rule& rule) {
    Values inputs;
    for (const Fact* fact : request.inputs)
        inputs.push_back(!fact ? ValueId{} : addValue(fact->type.element == ElementType::Unknown ? Fact{} : *fact));
    try {
        return bodiesOf(request.node).empty() ? apply(rule, *this, request.node, inputs) : Values{};
    } catch (const Refusal&) {
        return {};
    }
}

InferenceResult Lowering::infer(const InferenceRequest& request, const Rule& rule) {
    Lowering onnx;
    InferenceResult inferred;
    for (const ValueId result : onnx.lowerAlone(request, rule))
        inferred.outputs.push_back(result ? onnx.m_facts[result.index] : Fact{});
    inferred.shapeConflict = onnx.m_conflict;
    return inferred;
}

std::optional<std::int64_t> Lowering::countMultiplyAccumulates(const InferenceRequest& request, const Rule& rule) {
    Lowering onnx;
    onnx.lowerAlone(request, rule);
    return onnx.m_operations;
}

} // namespace netwright
