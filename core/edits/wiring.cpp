// Edits of one node at a time.

#include "core/analysis/inference/operators.h"
#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/graph/dialect.h"
#include "core/transform/surgery.h"

#include "core/edits/parameters/typed_arguments.h"
#include <algorithm>

namespace netwright {
namespace {

constexpr std::int64_t mostInputs = 1'000'000;

/// The graph that is asked for, or else the innermost that an input lies in.
GraphId graphFor(const Model& model, Arguments& arguments) {
    if (arguments.has("graph"))
        return arguments.addresses().graph(arguments.get<std::string>("graph"));
    GraphId graph = model.root;
    for (const std::string& name : arguments.get<std::vector<std::string>>("inputs"))
        if (!name.empty() && !arguments.addresses().visibleValue(graph, name) && !constantIn(name, true))
            graph = model.value(arguments.addresses().value(name)).graph;
    return graph;
}

void addNode(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const GraphId graph = graphFor(model, arguments);
    TypedOperator typed =
        makeOperator(model, graph, arguments.get<std::string>("op"), arguments.get<Literals>("attributes"));
    Node node{
        .name = arguments.get<std::string>("name"), .op = typed.op, .attributes = typed.attributes, .graph = graph};
    node.inputs = NodeBuilder(transaction, graph).inputsFor(typed.schemaOrNull(), arguments.operands("inputs", graph));
    for (const std::string& name : arguments.get<std::vector<std::string>>("outputs")) {
        // A name that is read and that nothing produces is the gap that this node fills.
        const ValueId existing = arguments.addresses().visibleValue(graph, name);
        if (!name.empty() &&
            ((existing && (model.value(existing).isDefined() || model.value(existing).graph != graph)) ||
             std::ranges::any_of(node.outputs, [&](ValueId made) { return made && model.value(made).name == name; })))
            refuse("The name '{}' is taken by another value.", name);
        node.outputs.push_back(existing || name.empty() ? existing : model.addValue(graph, name));
    }
    addRequiredOutputs(transaction, graph, typed, node.name, node.outputs);
    addNamedNode(transaction, std::move(node));
}

void connect(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const NodeId id = arguments.node("node");
    const auto slot = arguments.get<std::int64_t>("slot");
    std::vector<ValueId> inputs = model.node(id).inputs;
    if (slot < 0 || slot > mostInputs)
        refuse("There is no slot {}. They are counted from 0.", slot);
    inputs.resize(std::max<std::size_t>(inputs.size(), slot + 1));
    const Node node = model.node(id);
    std::vector<Operand> operands(std::from_range, inputs);
    operands[slot] = arguments.operandSeenFrom(node.graph, arguments.get<std::string>("value"));
    inputs = NodeBuilder(transaction, node.graph)
                 .inputsFor(model.dialect->schema(node.op, model.opsetsFor(node.graph)), operands);
    while (!inputs.empty() && !inputs.back())
        inputs.pop_back();
    model.setInputs(id, std::move(inputs));
}

void changeAttribute(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const NodeId id = arguments.node("node");
    const Node node = model.node(id);
    const auto name = arguments.get<std::string>("name");
    const AttributeValue literal = arguments.get<Literal>("value").value;
    const Attribute* old = findAttribute(node.attributes, name);
    if (kindOf(literal) == AttributeKind::None && !old)
        refuse("Node {} has no attribute '{}' to remove.", arguments.addresses().mention(id), name);
    if (name.empty())
        refuse("The attribute's name is empty.");
    // Where no schema lists it, only the node itself tells what kind the attribute is.
    const Operators operators(model, node.graph);
    const Schema* schema = operators.find(node.op);
    const Schema own{.op = node.op,
                     .attributes = {{.name = name, .kind = old ? kindOf(old->value) : AttributeKind::None}}};
    setAttribute(model, id, name,
                 kindOf(literal) == AttributeKind::None
                     ? literal
                     : typedValue(schema && (schema->attribute(name) || !old) ? *schema : own, name, literal));
}

} // namespace

std::vector<Edit> wiringEdits() {
    return {
        {"add_node",
         Promise::OtherResults,
         {},
         "Adds a node that nothing reads yet.",
         {{"op", ParameterType::Operator, "Operator", "The operator, such as Relu or com.microsoft.Gelu"},
          {"attributes", ParameterType::Attributes, "Attributes", "Its attributes", false},
          {"inputs", ParameterType::Inputs, "Inputs", "The values or constants that it reads", false},
          {"outputs", ParameterType::Names, "Outputs", "Names for its outputs; by default they are made up", false},
          {"name", ParameterType::Text, "Name", "Its name", false, {}, true},
          graphParameter()},
         {{.menu = "Edit",
           .title = "&Add Node…",
           .fields = {"op", "attributes", "inputs", "outputs"},
           .selected = "inputs",
           .needsSelection = false}},
         addNode},
        {"connect",
         Promise::OtherResults,
         {},
         "Rewires one input of a node.",
         {{"node", ParameterType::Node, "Node", "The node"},
          {"slot", ParameterType::Integer, "Input number", "Which of its inputs, counted from 0"},
          {"value",
           ParameterType::Input,
           "Value",
           "The value or constant that it is to read; if left out, the input is omitted",
           false,
           {},
           true}},
         {{"Edit", "Connect an Input…", {"node", "slot", "value"}, "node"}},
         connect,
         nullptr,
         nullptr,
         true},
        {"set_attribute",
         Promise::OtherResults,
         {},
         "Sets or removes one attribute of a node.",
         {{"node", ParameterType::Node, "Node", "The node"},
          {"name", ParameterType::Text, "Attribute", "The attribute's name"},
          {"value", ParameterType::Literal, "Value", "Its value; if null or left out, it is removed", false, {}, true}},
         {{"Edit", "&Set Attribute…", {"node", "name", "value"}, "node"}},
         changeAttribute,
         nullptr,
         nullptr,
         true},
    };
}

} // namespace netwright
