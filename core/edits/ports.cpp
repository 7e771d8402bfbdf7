#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/graph/dialect.h"
#include "core/transform/stored.h"
#include "core/transform/surgery.h"

#include <algorithm>
#include <set>

namespace netwright {
namespace {

/// The nodes that run a body or call a function.
std::vector<NodeId> callersOf(const Model& model, GraphId id) {
    const Graph& graph = model.graph(id);
    if (!graph.function)
        return {graph.owner};
    std::vector<NodeId> calls = model.allNodes();
    std::erase_if(calls, [&](NodeId node) { return model.node(node).op != graph.function->op; });
    return calls;
}

/// A loop's body gives its condition first, which the node does not pass on.
std::size_t hiddenOutputsOf(const Model& model, const Node& caller) {
    return model.dialect->traitsOf(caller.op).loops ? 1 : 0;
}

/// Scan lists an axis and a direction for each output that it stacks.
void extendScanLists(Model& model, NodeId scan) {
    for (const char* name : {"scan_output_axes", "scan_output_directions"})
        if (const Attribute* list = findAttribute(model.node(scan).attributes, name)) {
            std::vector<std::int64_t> items(std::from_range, itemsOf<std::int64_t>(list->value));
            items.push_back(0);
            setAttribute(model, scan, name, items);
        }
}

/// The branch that does not have the value gives an empty tensor in its place.
void addPlaceholders(Transaction& transaction, NodeId choice, GraphId except, const std::string& name,
                     const Type& type) {
    Model& model = transaction.model();
    if (type.kind != Type::Kind::Tensor || type.element == ElementType::Unknown)
        refuse("'{}' can only leave its branch if it is a tensor of a known type.", name);
    Tensor nothing{type.element, std::vector<std::int64_t>(type.shape ? type.shape->size() : 1)};
    nothing.data = Blob(std::string(packedBytes(type.element, nothing.elementCount()), '\0'));
    for (const GraphId branch : bodiesOf(model.node(choice)))
        if (branch != except) {
            const ValueId empty = model.addValue(branch, transaction.freshValueName(name + "_absent"));
            model.retype(empty, nothing.type());
            model.addOutput(branch, {empty});
            store(transaction, empty, std::make_shared<const Tensor>(nothing));
        }
}

void expose(Transaction& transaction, ValueId id, const Type& type, std::set<GraphId> passed) {
    Model& model = transaction.model();
    const Value value = model.value(id);
    if (!passed.insert(value.graph).second)
        refuse("{} calls itself, so '{}' cannot leave it.", titleOf(model, value.graph), value.name);
    if (!model.graph(value.graph).function)
        model.retype(id, type);
    if (value.graph == model.root)
        return model.addOutput(model.root, {id});
    if (!value.producer || !value.outputOf.empty()) {
        const ValueId copy = model.addValue(value.graph, transaction.freshValueName(value.name + "_copy"));
        addNamedNode(transaction,
                     {.op = model.dialect->identity(), .inputs = {id}, .outputs = {copy}, .graph = value.graph});
        model.retype(id = copy, model.graph(value.graph).function ? Type{} : type);
    }
    model.addOutput(value.graph, {id});
    const std::vector<NodeId> callers = callersOf(model, value.graph);
    if (callers.empty())
        refuse("Nothing calls {}, so '{}' is never computed.", titleOf(model, value.graph), value.name);
    for (const NodeId caller : callers) {
        const Node node = model.node(caller);
        Type outer = type;
        if (bodiesOf(node).size() > 1) {
            addPlaceholders(transaction, caller, value.graph, value.name, type);
            outer = withoutSizes(type);
        } else if (!model.graph(value.graph).function && outer.shape) {
            outer.shape->insert(outer.shape->begin(), Dim{});
        }
        extendScanLists(model, caller);
        std::vector<ValueId> outputs = node.outputs;
        while (outputs.size() + hiddenOutputsOf(model, node) < model.graph(value.graph).outputs.size())
            outputs.push_back(model.addValue(node.graph, transaction.freshValueName(value.name)));
        model.setOutputs(caller, outputs);
        expose(transaction, outputs.back(), outer, passed);
    }
}

void addOutput(Transaction& transaction, Arguments& arguments) {
    const Model& model = transaction.model();
    for (const ValueId id : arguments.values("values"))
        if (!std::ranges::contains(model.value(id).outputOf, model.root))
            expose(transaction, id, transaction.base().analysis.typeOf(id), {});
}

void removeOutputAt(Model& model, GraphId graph, std::size_t slot) {
    std::vector<Port> outputs = model.graph(graph).outputs;
    if (slot < outputs.size())
        outputs.erase(outputs.begin() + static_cast<std::ptrdiff_t>(slot));
    model.setOutputs(graph, std::move(outputs));
}

void hide(Model& model, GraphId graph, std::size_t slot, int depth = 0) {
    const std::string name = model.value(model.graph(graph).outputs[slot].value).name;
    if (model.graph(graph).outputs.size() == 1 || depth > 100)
        refuse("'{}' is the last output of {}, which needs one.", name,
               graph == model.root ? "the model" : titleOf(model, graph));
    std::set<GraphId> siblings{graph};
    for (const NodeId caller : graph == model.root ? std::vector<NodeId>() : callersOf(model, graph)) {
        const Node node = model.node(caller);
        // Past their count and condition, a loop's inputs are what it carries. A scan's states come first too.
        if (!model.graph(graph).function &&
            (node.op == Operator{"Scan"} || slot + hiddenOutputsOf(model, node) < model.graph(graph).inputs.size()))
            refuse("{} needs '{}' from its subgraph.", Addresses(model).mention(caller), name);
        siblings.insert_range(bodiesOf(node));
        const std::size_t own = slot - hiddenOutputsOf(model, node);
        if (own >= node.outputs.size())
            continue;
        if (const ValueId outer = node.outputs[own]; outer && !model.value(outer).uses.empty())
            refuse("'{}' leaves as '{}', which is still read.", name, model.value(outer).name);
        for (const ValueId outer = node.outputs[own]; outer && !model.value(outer).outputOf.empty();) {
            const GraphId holder = model.value(outer).outputOf.front();
            const std::vector<ValueId> ports = valuesOf(model.graph(holder).outputs);
            hide(model, holder, std::ranges::find(ports, outer) - ports.begin(), depth + 1);
        }
        std::vector<ValueId> outputs = node.outputs;
        outputs.erase(outputs.begin() + static_cast<std::ptrdiff_t>(own));
        model.setOutputs(caller, std::move(outputs));
    }
    for (const GraphId sibling : siblings)
        removeOutputAt(model, sibling, slot);
}

void removeOutput(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    std::vector<ValueId> ofModel;
    for (const ValueId id : arguments.values("values")) {
        const Value& value = transaction.base().model.value(id);
        if (value.outputOf.empty() || (value.graph == model.root && model.value(id).outputOf.empty()))
            refuse("'{}' is not an output.", value.name);
        const GraphId graph =
            std::ranges::contains(value.outputOf, model.root) ? model.root : std::ranges::min(value.outputOf);
        if (graph == model.root)
            ofModel.push_back(id);
        while (graph != model.root && std::ranges::contains(model.value(id).outputOf, graph))
            hide(model, graph, transaction.outputSlotsOf(graph, id).front());
    }
    model.removeOutputs(model.root, ofModel);
    if (!ofModel.empty() && model.graph(model.root).outputs.empty())
        refuse("'{}' is the last output of the model, which needs one.", model.value(ofModel.back()).name);
}

void makeInput(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const ValueId id = arguments.value("value");
    const Value old = model.value(id);
    if (old.isInput && !old.weight && old.graph == model.root)
        refuse("'{}' is an input already.", old.name);
    if (old.graph != model.root) {
        replaceReaders(transaction, id,
                       addInputFor(transaction, old.graph, old.name, transaction.base().analysis.typeOf(id)));
        return dropUnread(model, {&id, 1});
    }
    const Port port = portFor(transaction, id);
    if (old.weight)
        model.removeWeights({&id, 1});
    const ValueId spare = detachProducer(transaction, id);
    std::vector<Port> inputs = model.graph(model.root).inputs;
    inputs.push_back(port);
    model.setInputs(model.root, std::move(inputs));
    dropUnread(model, {&spare, 1});
}

} // namespace

std::vector<Edit> portEdits() {
    return {
        {"add_output",
         Promise::SameValues,
         {},
         "Makes values outputs of the model, after those that it has.",
         {{"values", ParameterType::Values, "Values", "The values to expose"}},
         {{.menu = "Model",
           .title = "Add &Output…",
           .fields = {"values"},
           .selected = "values",
           .startsSection = true}},
         addOutput,
         [](const Model&, const Selection& selection) -> std::string {
             return selection.empty() ? "Select an edge or a node first." : "";
         },
         nullptr,
         true},
        {"remove_output",
         Promise::SameValues,
         {},
         "Takes values off the outputs. The nodes that compute them stay until they are pruned.",
         {{"values", ParameterType::Outputs, "Outputs", "The outputs to remove"}},
         {{.menu = "Model",
           .title = "&Remove Outputs…",
           .fields = {"values"},
           .selected = "values",
           .needsSelection = false}},
         removeOutput,
         nullptr,
         nullptr,
         true},
        {"make_input",
         Promise::SameValues,
         {},
         "Turns a value or a weight into the model's last input, and drops what only computed it.",
         {{"value", ParameterType::Value, "Value", "The value or weight"}},
         {{"Model", "Make &Input…", {"value"}, "value"}},
         makeInput},
    };
}

} // namespace netwright
