#include "core/base/text.h"
#include "core/formats/onnx/rules/contrib.h"

#include <algorithm>

namespace netwright::onnx_format {
namespace {

bool takesAnyAttribute(const Operator& op) {
    return op.domain.empty() || op.type.ends_with("Dropout") || op.type == "EPContext" || op.type == "Snpe" ||
           op.type == "QOrderedLayerNormalization";
}

std::string findSlotViolation(const InferenceRequest& request, const Schema& schema) {
    const auto exceeds = [](std::size_t count, std::span<const Schema::Slot> slots) {
        return count > slots.size() && !slots.back().variadic;
    };
    if (exceeds(request.inputs.size(), schema.inputs))
        return text("{} takes at most {}, and this node has {}.", schema.op.type, countOf(schema.inputs, "input"),
                    request.inputs.size());
    if (exceeds(request.node.outputs.size(), schema.outputs))
        return text("{} gives at most {}, and this node has {}.", schema.op.type, countOf(schema.outputs, "output"),
                    request.node.outputs.size());
    if (request.node.outputs.size() < schema.fewestOutputs)
        return text("Its output {} is missing.", schema.outputs[request.node.outputs.size()].name);
    for (std::size_t slot = 0; slot < schema.inputs.size(); ++slot)
        if (const Schema::Slot& wanted = schema.inputs[slot];
            !wanted.optional && !wanted.variadic && (slot >= request.inputs.size() || !request.inputs[slot]))
            return text("Its input {} is missing.", wanted.name);
    return "";
}

std::string findAttributeViolation(const InferenceRequest& request, const Schema& schema) {
    for (const Attribute& attribute : request.attributes) {
        const Schema::Setting* setting = schema.attribute(attribute.name);
        if (!setting && !attribute.name.starts_with("__") && !takesAnyAttribute(schema.op))
            return text("{} has no attribute '{}'.", schema.op.type, attribute.name);
        if (setting && attribute.reference.empty() && setting->kind != kindOf(attribute.value))
            return text("Its attribute '{}' must be {}.", attribute.name, describe(setting->kind));
    }
    for (const Schema::Setting& setting : schema.attributes)
        if (setting.required && !findAttribute(request.attributes, setting.name))
            return text("Its attribute '{}' is missing.", setting.name);
    return "";
}

} // namespace

const Schema* findContribSchema(const Operator& op, const Opsets& opsets) {
    constexpr std::int64_t firstWithoutExperiments = 10;
    const bool isExperimental = op.domain.empty() && !op.type.ends_with("LayerNormalization") &&
                                !op.type.starts_with("Memcpy") && !op.type.ends_with("_TRT");
    return isExperimental && versionOf(opsets, "") >= firstWithoutExperiments ? nullptr : contribOperators().find(op);
}

std::string findContribViolation(const InferenceRequest& request, const Schema& schema) {
    const std::string violation = findSlotViolation(request, schema);
    return violation.empty() ? findAttributeViolation(request, schema) : violation;
}

} // namespace netwright::onnx_format
