#include "core/analysis/query/rewiring.h"
#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/transform/surgery.h"

#include <algorithm>

namespace netwright {
namespace {

void replaceNode(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const NodeId id = arguments.node("node");
    const Node old = model.node(id);
    TypedOperator typed =
        makeOperator(model, old.graph, arguments.get<std::string>("op"), arguments.get<Literals>("attributes"));
    // What cannot be written as a literal stays, if the new operator takes it.
    for (const Attribute& attribute : old.attributes) {
        const bool literal = attribute.reference.empty() && itemsOf<GraphId>(attribute.value).empty() &&
                             itemsOf<TensorPtr>(attribute.value).empty() && itemsOf<Type>(attribute.value).empty();
        const bool taken = typed.schema ? typed.schema->attribute(attribute.name) != nullptr : typed.op == old.op;
        if (!literal && taken && (typed.op == old.op || !itemsOf<GraphId>(attribute.value).empty()) &&
            !arguments.get<Literals>("attributes").contains(attribute.name))
            typed.attributes.push_back(attribute);
    }

    std::vector<ValueId> inputs = old.inputs;
    if (arguments.has("inputs"))
        inputs = NodeBuilder(transaction, old.graph)
                     .inputsFor(typed.schemaOrNull(), arguments.operands("inputs", old.graph));
    std::vector<ValueId> outputs = old.outputs;
    if (typed.op != old.op) {
        while (!inputs.empty() && !inputs.back())
            inputs.pop_back();
        const bool bounded = typed.schema && !typed.schema->outputs.empty() && !typed.schema->outputs.back().variadic;
        while (bounded && outputs.size() > typed.schema->outputs.size() &&
               (!outputs.back() || !model.value(outputs.back()).isRead()))
            outputs.pop_back();
    }
    addRequiredOutputs(transaction, old.graph, typed, old.name, outputs);
    model.setInputs(id, std::move(inputs));
    model.setOutputs(id, std::move(outputs));
    model.setOperator(id, std::move(typed.op), std::move(typed.attributes));
}

void replaceValue(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const ValueId from = arguments.value("value");
    const ValueId local =
        arguments.addresses().visibleValue(model.value(from).graph, arguments.get<std::string>("with"));
    const ValueId to = local ? local : arguments.value("with");
    if (from == to)
        refuse("'{}' cannot replace itself.", model.value(from).name);
    if (!model.encloses(model.value(to).graph, model.value(from).graph) &&
        !model.encloses(model.value(from).graph, model.value(to).graph))
        refuse("'{}' lies in another graph than '{}', so no consumer can switch to it.", model.value(to).name,
               model.value(from).name);
    const std::vector<bool> dependencies = markDependencies(model, to);
    replaceReaders(transaction, from, to, [&](NodeId reader) { return !dependencies[reader.index]; });
}

void insert(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const ValueId after = arguments.value("after");
    const Value old = model.value(after);
    const TypedOperator typed =
        makeOperator(model, old.graph, arguments.get<std::string>("op"), arguments.get<Literals>("attributes"));
    std::vector<Operand> operands{after};
    operands.append_range(arguments.operands("inputs", old.graph));
    Node node{.op = typed.op,
              .inputs = NodeBuilder(transaction, old.graph).inputsFor(typed.schemaOrNull(), operands),
              .attributes = typed.attributes,
              .graph = old.graph};
    addRequiredOutputs(transaction, old.graph, typed, old.name, node.outputs);
    const ValueId result = node.outputs.front();
    const NodeId id = addNamedNode(transaction, std::move(node));
    if (old.producer)
        transaction.placeAt(id, old.producer, true);
    else if (!old.uses.empty())
        transaction.placeAt(id, holderIn(model, old.graph, std::ranges::min(old.uses, {}, &Use::node).node));
    replaceReaders(transaction, after, result, [id](NodeId reader) { return reader != id; });
}

} // namespace

std::vector<Edit> replaceEdits() {
    const Parameter op{"op", ParameterType::Operator, "Operator", "The operator, such as Relu or com.microsoft.Gelu"};
    const Parameter attributes{"attributes", ParameterType::Attributes, "Attributes", "Its attributes", false};
    return {
        {"replace_node",
         Promise::OtherResults,
         {},
         "Puts another operator on the same wires.",
         {{"node", ParameterType::Node, "Node", "The node to change"},
          op,
          attributes,
          {"inputs", ParameterType::Inputs, "Inputs", "Its inputs, if they are to differ from the node's", false}},
         {{.menu = "Replace",
           .title = "Replace &Operator…",
           .fields = {"node", "op", "attributes", "inputs"},
           .selected = "node",
           .shortcut = "Ctrl+R",
           .startsSection = true}},
         replaceNode,
         nullptr,
         nullptr,
         true},
        {"replace_value",
         Promise::OtherResults,
         {},
         "Makes all consumers of a value read another, except those that the other depends on.",
         {{"value", ParameterType::Value, "Value", "The value to replace"},
          {"with", ParameterType::Value, "With", "The value to read instead"}},
         {{"Replace", "Replace &Value…", {"value", "with"}, "value"}},
         replaceValue},
        {"insert",
         Promise::OtherResults,
         {},
         "Puts a node between a value and all its consumers.",
         {{"after", ParameterType::Value, "After", "The value that the new node reads"},
          op,
          attributes,
          {"inputs", ParameterType::Inputs, "Further inputs", "Its inputs after the first", false}},
         {{.menu = "Edit",
           .title = "&Insert Node…",
           .fields = {"after", "op", "attributes", "inputs"},
           .selected = "after",
           .shortcut = "Ctrl+I",
           .startsSection = true}},
         insert,
         nullptr,
         nullptr,
         true},
    };
}

} // namespace netwright
