#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/formats/npy.h"
#include "core/formats/open.h"
#include "core/graph/abilities.h"
#include "core/graph/tensor_data.h"
#include "core/transform/stored.h"
#include "core/transform/surgery.h"
#include <ranges>

namespace netwright {
namespace {

/// Quantised codes mean nothing without their scale.
void refuseCodesAsFloats(const std::string& name, ElementType given, ElementType wanted) {
    if (isFloating(wanted) && isNumeric(given) && !isFloating(given) && given != ElementType::Bool &&
        bitsOf(given) <= 8)
        refuse("'{}' is {}, and the data is {}, as quantised codes are. Give it as floats.", name, nameOf(wanted),
               nameOf(given));
}

TensorPtr fittedTo(const Value& value, ElementType element, const TensorPtr& given) try {
    return element == ElementType::Unknown ? given : converted(given, element);
} catch (const Refusal& refusal) {
    refuse("The data does not fit '{}'. {}", value.name, refusal.what());
}

/// The `data` argument, as elements of the type that the value has.
TensorPtr dataFor(const Value& value, ElementType element, Arguments& arguments) {
    const TensorPtr given = arguments.holds<Literal>("data") ? std::get<TensorPtr>(arguments.get<Literal>("data").value)
                                                             : readNpy(arguments.get<std::string>("data"));
    if (!value.isInput || value.weight)
        refuseCodesAsFloats(value.name, given->element, element);
    return fittedTo(value, element, given);
}

/// A depthwise convolution has as many groups as its new weights have filters for.
void followDepthwiseGroups(Model& model, ValueId weight, const Tensor& old, const Tensor& now, NodeId only = {}) {
    if (old.sizes.size() < 3 || now.sizes.size() != old.sizes.size() || old.sizes[1] != 1 || now.sizes[1] != 1 ||
        old.sizes[0] <= 0)
        return;
    for (const Use use : std::vector(model.value(weight).uses))
        for (const char* name : {"group", "groups"}) {
            const Attribute* attribute = findAttribute(model.node(use.node).attributes, name);
            if (const auto* groups = attribute ? std::get_if<std::int64_t>(&attribute->value) : nullptr;
                groups && *groups > 1 && *groups <= old.sizes[0] && use.slot > 0 && (!only || use.node == only))
                setAttribute(model, use.node, name, now.sizes[0] / (old.sizes[0] / *groups));
        }
}

void setTensor(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const ValueId id = arguments.value("value");
    if (!isStored(model, id))
        refuse("'{}' is not a weight or a constant.{}", model.value(id).name,
               model.value(id).isInput ? " Use embed_input for an input." : "");
    const TensorPtr tensor = dataFor(model.value(id), transaction.base().analysis.typeOf(id).element, arguments);
    const NodeId only = arguments.has("node") ? arguments.node("node") : NodeId{};
    std::vector<Use> uses = model.value(id).uses;
    if (const std::set<NodeId> readers(std::from_range, uses | std::views::transform(&Use::node));
        !only && readers.size() > 1)
        transaction.note(
            text("All {} that read it get the new data. Give 'node' to change it for one.", countOf(readers, "node")));
    std::erase_if(uses, [only](Use use) { return use.node != only; });
    if (only && uses.empty())
        refuse("{} does not read '{}'.", arguments.addresses().mention(only), model.value(id).name);
    if (const TensorPtr old = constantOf(model, id))
        followDepthwiseGroups(model, id, *old, *tensor, only);
    only ? storeFor(transaction, id, uses, tensor) : replaceConstant(model, id, tensor);
}

void embedInput(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const ValueId id = arguments.value("input");
    const Value input = model.value(id);
    if (!input.isInput)
        refuse("'{}' is not an input.", input.name);
    const Type& type = transaction.base().analysis.typeOf(id);
    const TensorPtr tensor = dataFor(input, type.element, arguments);
    if (conflicts(type, tensor->type()))
        refuse("The input '{}' is {}, but the data is {}.", input.name, describe(type), describe(tensor->type()));
    if (input.weight)
        return model.replaceWeight(id, tensor);
    // A body or function is still handed that input, and no longer reads it.
    if (input.graph != model.root) {
        const ValueId stored = model.addValue(input.graph, transaction.freshValueName(input.name));
        store(transaction, stored, tensor);
        return replaceReaders(transaction, id, stored);
    }
    std::vector<Port> inputs = model.graph(model.root).inputs;
    std::erase_if(inputs, [id](const Port& port) { return port.value == id; });
    model.setInputs(model.root, std::move(inputs));
    model.retype(id, tensor->type());
    model.addWeight(id, tensor);
}

void loadWeights(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const Path path = arguments.get<std::string>("file");
    const Model source = openWeightsFor(model, path, transaction.stop());
    // One name may stand in several bodies, so the graph's address comes first.
    Addresses theirs(source);
    std::unordered_map<std::string, TensorPtr> offered;
    for (const ValueId id : source.allValues())
        if (TensorPtr tensor = constantOf(source, id)) {
            // A record means nothing to another format.
            if (source.dialect != model.dialect && tensor->fault.empty())
                tensor = bareFormOf(tensor);
            offered[theirs.of(id)] = tensor;
            offered.try_emplace(source.value(id).name, tensor);
        }
    std::int64_t taken = 0;
    std::vector<std::string> missing;
    for (const ValueId id : model.allValues()) {
        const Value& value = transaction.base().model.value(id);
        const TensorPtr old = constantOf(model, id);
        auto found = old ? offered.find(arguments.addresses().of(id)) : offered.end();
        found = found == offered.end() && value.weight ? offered.find(value.name) : found;
        if (found == offered.end() && value.weight)
            missing.push_back("'" + value.name + "'");
        // Exporters number their constants, so one of the same name need not mean the same. Only tables are taken.
        if (found == offered.end() || (!value.weight && (!isFloating(old->element) || old->sizes.empty())))
            continue;
        if (!found->second->fault.empty())
            throw Refusal(found->second->fault);
        refuseCodesAsFloats(value.name, found->second->element, old->element);
        followDepthwiseGroups(model, id, *old, *found->second);
        replaceConstant(model, id, fittedTo(value, old->element, found->second));
        ++taken;
    }
    if (taken == 0)
        refuse("'{}' has no weight with the name of one in this model.", path.filename().string());
    transaction.note(text("Takes {} from '{}'.", counted(taken, "weight"), path.filename().string()));
    if (!missing.empty())
        transaction.note(text("It lacks {}, which stay as they are.", listed(missing, 4)));
}

ValueId soleValueOf(const Model& model, const Selection& selection) {
    return resultsOf(model, selection).at(0);
}

} // namespace

std::vector<Edit> weightEdits() {
    const Parameter data{"data", ParameterType::Array, "Data", "A NumPy .npy file; or a tensor written out in JSON"};
    return {
        {"set_tensor",
         Promise::OtherResults,
         {need<StoresWeights>},
         "Gives a weight or a constant new data, of any shape. The data takes the type that it had.",
         {{"value", ParameterType::Value, "Weight", "The weight or constant"},
          data,
          {"node", ParameterType::Node, "Only for", "The one consumer that is to get the new data; by default all do",
           false}},
         {{.menu = "Model › Weights",
           .title = "Import a &Weight…",
           .fields = {"value", "data"},
           .selected = "value",
           .startsSection = true}},
         setTensor,
         [](const Model& model, const Selection& selection) -> std::string {
             return isStored(model, soleValueOf(model, selection))
                        ? ""
                        : "Select a weight first: double-click its row in a node.";
         },
         nullptr,
         true},
        {"embed_input",
         Promise::SameResults,
         {need<StoresWeights>},
         "Turns an input into a weight.",
         {{"input", ParameterType::Value, "Input", "The input"}, data},
         {{"Model › Weights", "&Embed an Input…", {"input", "data"}, "input"}},
         embedInput,
         [](const Model& model, const Selection& selection) -> std::string {
             return model.value(soleValueOf(model, selection)).isInput ? "" : "Select an input first.";
         }},
        {"load_weights",
         Promise::OtherResults,
         {need<StoresWeights>},
         "Takes weights by name from another model, such as a pruned one. Shapes and depthwise groups follow.",
         {{"file", ParameterType::File, "File",
           "The model or the file of weights to take them from; for Paddle, its combined weights file will do"}},
         {{"Model › Weights", "&Load Weights from a File…", {"file"}}},
         loadWeights},
    };
}

} // namespace netwright
