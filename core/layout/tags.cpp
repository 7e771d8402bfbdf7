#include "core/layout/tags.h"

#include "core/analysis/idioms/operation.h"
#include "core/base/text.h"
#include "core/layout/labels.h"
#include "core/layout/metrics.h"

#include <utility>

namespace netwright {
namespace {

/// Readers this close after the first are wired all the same.
constexpr int nearbyNodes = 40;

constexpr int farthestClue = 6;

/// "cos" or "sin", if a value is one of those, merely scaled or reshaped.
std::string sinusoidBehind(const Model& model, ValueId value) {
    for (int step = 0; step < farthestClue && value && model.value(value).producer; ++step) {
        const Node& maker = model.node(model.value(value).producer);
        const Operation operation = operationOf(*model.dialect, maker.op);
        if (operation == Operation::Sinusoid)
            return lowercase(maker.op.type);
        const bool keeps =
            operation == Operation::PassOn || operation == Operation::Reshape || operation == Operation::Multiply;
        value = keeps && !maker.inputs.empty() ? maker.inputs.front() : ValueId{};
    }
    return "";
}

bool masksAttention(const Model& model, ValueId value) {
    bool isApplied = false;
    for (int step = 0; step < farthestClue && value && !model.value(value).uses.empty(); ++step) {
        const auto isData = [&](Use use) { return !model.dialect->readsOnlyShapes(model.node(use.node)); };
        const auto use = std::ranges::find_if(model.value(value).uses, isData);
        if (use == model.value(value).uses.end())
            return false;
        const Node& reader = model.node(use->node);
        const Operation operation = operationOf(*model.dialect, reader.op);
        if (operation == Operation::Softmax || operation == Operation::Product)
            return isApplied && operation == Operation::Softmax;
        isApplied = isApplied || operation == Operation::Add || operation == Operation::Select;
        value = reader.outputs.empty() ? ValueId{} : reader.outputs.front();
    }
    return false;
}

} // namespace

std::string tagFor(const Version& version, ValueId id) {
    const Model& model = version.model;
    const Value& value = model.value(id);
    std::string name = value.name.substr(value.name.rfind('/') + 1);
    const Node* maker = model.find(value.producer);
    const bool isMadeUp =
        maker && (lowercase(name).contains(lowercase(maker->op.type)) || name.starts_with("onnx::") ||
                  name.starts_with("val_") || name.find_first_not_of("0123456789") == std::string::npos);
    if (!isMadeUp)
        return name;
    if (const std::optional<Shape>& sizes = version.analysis.factOf(id).elements; sizes && !sizes->empty())
        return labelFor(Type{.kind = Type::Kind::Tensor, .shape = sizes});
    if (std::string sinusoid = sinusoidBehind(model, id); !sinusoid.empty())
        return sinusoid;
    if (masksAttention(model, id))
        return "attention mask";
    const std::vector<std::string> scope = model.dialect->scopeOf(*maker);
    return scope.empty() ? "from " + maker->op.type : text("{} in {}", maker->op.type, scope.back());
}

void tagDistantReaders(const Version& version, Scene::Parts& parts, std::span<const int> positions) {
    for (Wire& wire : parts.wires) {
        if (wire.readers.size() < fewestReadersToTag)
            continue;
        const int first = positions[wire.readers.front().box];
        const std::string tag = metrics::shortened(tagFor(version, wire.value), 22);
        int lastTagged = -1;
        for (Wire::Reader& reader : wire.readers) {
            Box& box = parts.boxes[reader.box];
            reader.tagged = positions[reader.box] > first + nearbyNodes &&
                            (box.kind == Box::Kind::Operator || box.kind == Box::Kind::Group);
            if (reader.tagged && std::exchange(lastTagged, reader.box) != reader.box)
                box.rows.push_back({.kind = Row::Kind::Tag, .label = tag, .value = wire.value});
        }
    }
}

} // namespace netwright
