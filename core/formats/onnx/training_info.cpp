#include "core/formats/onnx/training_info.h"

#include "core/base/error.h"
#include "core/formats/onnx/protos.h"

#include <map>
#include <set>

namespace netwright::onnx_format {
namespace {

using NameSet = std::set<std::string>;
using VisitName = std::function<void(std::string&)>;

NameSet namesDefinedIn(const onnx::GraphProto& graph) {
    NameSet names;
    for (const auto& input : graph.input())
        names.insert(input.name());
    for (const auto& weight : graph.initializer())
        names.insert(weight.name());
    for (const auto& weight : graph.sparse_initializer())
        names.insert(weight.values().name());
    for (const auto& node : graph.node())
        names.insert_range(node.output());
    return names;
}

void visitOuterNames(onnx::GraphProto& graph, const VisitName& visit) {
    const NameSet own = namesDefinedIn(graph);
    const VisitName visitIfOuter = [&](std::string& name) {
        if (!name.empty() && !own.contains(name))
            visit(name);
    };
    for (auto& node : *graph.mutable_node()) {
        std::ranges::for_each(*node.mutable_input(), visitIfOuter);
        for (auto& attribute : *node.mutable_attribute()) {
            if (attribute.has_g())
                visitOuterNames(*attribute.mutable_g(), visitIfOuter);
            for (auto& body : *attribute.mutable_graphs())
                visitOuterNames(body, visitIfOuter);
        }
    }
    for (auto& output : *graph.mutable_output())
        visitIfOuter(*output.mutable_name());
}

/// Each place that names a value of the main graph.
void visitMainNames(onnx::ModelProto& model, const VisitName& visit) {
    for (auto& info : *model.mutable_training_info()) {
        const NameSet own = namesDefinedIn(info.algorithm());
        if (info.has_algorithm())
            visitOuterNames(*info.mutable_algorithm(), visit);
        for (auto& binding : *info.mutable_initialization_binding())
            if (!own.contains(binding.key()))
                visit(*binding.mutable_key());
        for (auto& binding : *info.mutable_update_binding())
            for (std::string* name : {binding.mutable_key(), binding.mutable_value()})
                if (!own.contains(*name))
                    visit(*name);
    }
}

std::map<std::string, ValueId> mainValuesByName(const Model& model) {
    std::map<std::string, ValueId> values;
    for (const ValueId id : model.allValues())
        if (const Value& value = model.value(id); value.graph == model.root && value.isDefined())
            values[value.name] = id;
    return values;
}

} // namespace

std::vector<ValueId> valuesUsedInTraining(const Model& model) {
    auto proto = restored<onnx::ModelProto>(model.record);
    std::vector<ValueId> used;
    if (proto.training_info().empty())
        return used;
    const std::map<std::string, ValueId> values = mainValuesByName(model);
    visitMainNames(proto, [&](const std::string& name) {
        if (values.contains(name))
            used.push_back(values.at(name));
    });
    return used;
}

bool dropTrainingInfo(Model& model) {
    auto proto = restored<onnx::ModelProto>(model.record);
    if (proto.training_info().empty())
        return false;
    proto.clear_training_info();
    model.record = recordOf(proto);
    model.recordTensors.clear();
    return true;
}

void renameInTrainingInfo(const Model& before, Model& after) {
    auto proto = restored<onnx::ModelProto>(after.record);
    if (proto.training_info().empty())
        return;
    const std::map<std::string, ValueId> earlier = mainValuesByName(before);
    const std::map<std::string, ValueId> later = mainValuesByName(after);
    visitMainNames(proto, [&](std::string& name) {
        const Value* value = earlier.contains(name) ? after.find(earlier.at(name)) : nullptr;
        // A new value that takes over a name, as after an insertion, takes over its readers too.
        const bool isTakenOver = later.contains(name) && !before.find(later.at(name));
        if (value && value->isDefined() && !isTakenOver)
            name = value->name;
    });
    after.record = recordOf(proto);
}

void checkTrainingInfo(const Model& before, const Model& after) {
    auto proto = restored<onnx::ModelProto>(after.record);
    if (proto.training_info().empty())
        return;
    const std::map<std::string, ValueId> earlier = mainValuesByName(before);
    const std::map<std::string, ValueId> later = mainValuesByName(after);
    visitMainNames(proto, [&](const std::string& name) {
        if (earlier.contains(name) && !later.contains(name))
            refuse("The model's training graph needs '{}'. Extract the part to keep, which drops that graph.", name);
    });
    for (const auto& info : proto.training_info())
        for (const std::string& name : namesDefinedIn(info.algorithm()))
            if (later.contains(name) && !earlier.contains(name))
                refuse("The name '{}' is taken by a value of the model's training graph.", name);
}

} // namespace netwright::onnx_format
