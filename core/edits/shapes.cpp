#include "core/base/error.h"

#include "core/edits/families.h"
#include "core/graph/abilities.h"
#include "core/transform/stored.h"
#include "core/transform/surgery.h"
#include "core/transform/typed.h"

#include "core/edits/onnx/baked_sizes.h"
#include "core/transform/certainties.h"
#include "core/transform/size_names.h"
#include <algorithm>
#include <map>
#include <unordered_set>

namespace netwright {
namespace {

/// Inner values of a function can have their types stated from this version on.
constexpr std::int64_t firstFormatWithFunctionNotes = 10;

std::unordered_set<ValueId> statedValuesOf(const Graph& graph) {
    std::unordered_set<ValueId> stated(std::from_range, valuesOf(graph.typeNotes));
    if (!graph.function)
        for (const auto* ports : {&graph.inputs, &graph.outputs})
            stated.insert_range(valuesOf(*ports));
    return stated;
}

void setShape(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const ValueId id = arguments.value("value");
    const Value value = model.value(id);
    if (isStored(model, id))
        refuse("'{}' has the shape of its data. Give it new data with set_tensor.", value.name);
    Type type = transaction.base().analysis.typeOf(id);
    if (type.known() && type.kind != Type::Kind::Tensor)
        refuse("'{}' is {}, not a tensor.", value.name, describe(type));
    type = {Type::Kind::Tensor, type.element, Shape()};
    for (const std::string& size : arguments.get<std::vector<std::string>>("shape"))
        type.shape->push_back(parseSize(size));
    if (const auto name = arguments.get<std::string>("type"); !name.empty()) {
        if (!elementTypeNamed(name))
            refuse("There is no element type '{}'. Some are float32, float16, int64 and bool.", name);
        type.element = *elementTypeNamed(name);
    }
    if (type.element == ElementType::Unknown)
        refuse("The element type of '{}' is not known. Give it as 'type'.", value.name);
    if (const std::optional<Shape>& old = transaction.base().analysis.typeOf(id).shape;
        value.isInput && value.graph == model.root && old && old->size() == type.shape->size() &&
        model.dialect->ability<HasOnnxOperators>() &&
        std::ranges::none_of(transaction.base().analysis.problems, isAboutOrder))
        followNewShape(transaction, id, *type.shape);
    model.retype(id, std::move(type));
    if (!statedValuesOf(model.graph(value.graph)).contains(id))
        model.editGraph(value.graph).typeNotes.push_back({id});
}

void setSizes(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const std::vector<std::string> known = sizeNamesOf(model);
    SizeRenaming renaming;
    for (const auto& [name, typed] : arguments.get<NameMap>("sizes")) {
        if (!std::ranges::contains(known, name))
            refuse("No input or output has a dimension '{}'. {}", name,
                   known.empty() ? "None has a name." : "They have " + listed(known, 12) + ".");
        renaming[name] = parseSize(typed);
        if (!renaming[name].known())
            refuse("Give '{}' a number or a name.", name);
    }
    renameSizes(model, renaming);
    // "3 + 5" is a number now.
    for (const ValueId id : model.allValues()) {
        Type type = model.value(id).declared;
        for (Dim& dim : type.shape ? std::span(*type.shape) : std::span<Dim>())
            dim = Formula(dim).number() >= 0 ? Formula(dim).dim() : dim;
        if (type != model.value(id).declared)
            model.retype(id, std::move(type));
    }
}

void suggestShape(const Model& model, const Selection&, Step& step) {
    const Type& type = model.value(Arguments(step, model).value("value")).declared;
    step.arguments["shape"] = spellSizes(type.shape.value_or(Shape()));
    if (type.element != ElementType::Unknown)
        step.arguments["type"] = nameOf(type.element);
}

/// What is known inside a function is that of its first call, and so holds only if there is no other.
bool hasOneMeaning(const Model& model, GraphId graph, const std::map<Operator, std::vector<GraphId>>& callers) {
    for (std::size_t depth = 0; depth <= model.functions.size(); ++depth) {
        const std::optional<Function>& function = model.graph(model.outermost(graph)).function;
        if (!function)
            return true;
        const auto found = callers.find(function->op);
        if (model.formatVersion < firstFormatWithFunctionNotes || found == callers.end() || found->second.size() != 1)
            break;
        graph = found->second.front();
    }
    return false;
}

/// Its dimensions are those that callers know, but for any that the graph shows to be another.
Type typeOfOutput(Type declared, const Type& inferred) {
    if (declared.shape && inferred.shape)
        for (auto&& [named, real] : std::views::zip(*declared.shape, *inferred.shape))
            named = alwaysDiffer(Formula(named), Formula(real)) ? real : named;
    return merged(declared, inferred);
}

/// By node id: where onnx and the runtime give a result different sizes, and all after it. No shape would suit both.
std::vector<bool> markDisputed(const Version& version) {
    const auto& [model, analysis] = version;
    std::vector<NodeId> pending;
    for (const Problem& problem : analysis.problems)
        if (problem.kind == ProblemKind::DisputedDimension && !problem.value)
            pending.append_range(problem.nodes);
    std::vector<bool> marked(model.nodeCapacity());
    while (!pending.empty()) {
        const NodeId id = pending.back();
        pending.pop_back();
        if (!id || marked[id.index])
            continue;
        marked[id.index] = true;
        pending.push_back(model.graph(model.node(id).graph).owner);
        for (const ValueId output : model.node(id).outputs)
            if (output)
                pending.append_range(model.value(output).uses | std::views::transform(&Use::node));
    }
    return marked;
}

void inferShapes(Transaction& transaction, Arguments&) {
    Model& model = transaction.model();
    const Model& before = transaction.base().model;
    const Analysis analysis = analyze(allowingEmptyTensors(before), transaction.stop());
    const std::vector<bool> isDisputed = markDisputed(transaction.base());
    std::map<Operator, std::vector<GraphId>> callers;
    for (const NodeId node : before.functions.empty() ? std::vector<NodeId>() : before.allNodes())
        callers[before.node(node).op].push_back(before.node(node).graph);
    std::int64_t stored = 0;
    for (const GraphId graph : before.allGraphs()) {
        if (!hasOneMeaning(before, graph, callers))
            continue;
        const std::unordered_set<ValueId> stated = statedValuesOf(before.graph(graph));
        for (const NodeId node : before.graph(graph).nodes)
            for (const ValueId id : before.node(node).outputs) {
                if (!id || !analysis.typeOf(id).known() || isDisputed[node.index])
                    continue;
                const Value& value = before.value(id);
                Type type = withoutMarks(withoutMadeUpSizes(analysis.typeOf(id)));
                if (std::ranges::contains(value.outputOf, before.root) && !conflicts(value.declared, type))
                    type = typeOfOutput(value.declared, type);
                if (type == value.declared)
                    continue;
                model.retype(id, std::move(type));
                if (!stated.contains(id))
                    model.editGraph(graph).typeNotes.push_back({id});
                ++stored;
            }
    }
    if (stored > 0)
        transaction.note(text("Stores the shapes of {}.", counted(stored, "value")));
}

void foldShapes(Transaction& transaction, Arguments&) {
    Model& model = transaction.model();
    const Model& before = transaction.base().model;
    const Certainties certain(before, transaction.stop());
    std::vector<NodeId> folded = before.allNodes();
    std::erase_if(folded, [&](NodeId id) {
        const Node& node = before.node(id);
        return before.dialect->isConstant(node) || node.outputs.size() != 1 || !node.outputs[0] ||
               !certain.of(node.outputs[0]).data;
    });
    const std::vector<ValueId> reads = readsOf(before, folded);
    model.removeNodes(folded);
    for (const NodeId node : folded) {
        const ValueId id = before.node(node).outputs.front();
        if (!model.find(before.node(node).graph) || !model.value(id).isRead())
            continue;
        const Fact& fact = certain.of(id);
        Tensor tensor{.element = fact.type.element, .data = Blob(*fact.data)};
        for (const Dim& dim : *fact.type.shape)
            tensor.sizes.push_back(*dim.size);
        store(transaction, id, std::make_shared<const Tensor>(std::move(tensor)));
    }
    dropUnread(model, reads);
}

} // namespace

std::vector<Edit> shapeEdits() {
    return {
        {"set_shape",
         Promise::OtherResults,
         {need<StoresInputShapes>},
         "Declares the shape of an input, or of any other value. The shapes after it follow, and so do the dimensions "
         "that "
         "the graph had baked in for an input.",
         {{"value", ParameterType::Value, "Value", "The value"},
          {"shape", ParameterType::Sizes, "Shape", "Its dimensions: numbers, names, or ? for unknown"},
          {"type",
           ParameterType::Text,
           "Element type",
           "Its element type, such as float16; by default the one that it has",
           false,
           {},
           true}},
         {{"Model", "Set &Shape…", {"value", "shape", "type"}, "value"}},
         setShape,
         nullptr,
         suggestShape},
        {"set_sizes",
         Promise::SameResults,
         {need<StoresInputShapes>},
         "Fixes or renames a dynamic dimension everywhere. Simplify afterwards, to remove the arithmetic on it.",
         {{"sizes", ParameterType::SizesByName, "Dimensions", "A number or a new name for a dimension, as batch=1"}},
         {{"Model", "Set Dimensions…", {"sizes"}}},
         setSizes,
         [](const Model& model, const Selection&) -> std::string {
             return sizeNamesOf(model).empty() ? "No dimension has a name." : "";
         }},
        {"infer_shapes",
         Promise::SameResults,
         {need<StoresInnerShapes>},
         "Stores every known shape in the model. A dimension is a number, or a Python expression in the inputs' "
         "symbolic dimensions.",
         {},
         {{"Model", "S&tore All Shapes…"}},
         inferShapes},
        {"fold_shapes",
         Promise::SameResults,
         {need<HasOnnxOperators>},
         "Replaces shape arithmetic with a weight wherever its result is the same for all inputs, and drops what is "
         "left unused.",
         {},
         {{"Model", "&Fold Shape Arithmetic…"}},
         foldShapes},
    };
}

} // namespace netwright
