#include "core/graph/abilities.h"

namespace netwright {

std::optional<std::int64_t> newestVersionIn(const Model& model, const std::string& domain) {
    const auto* opsets = model.dialect->ability<HasOpsets>();
    return opsets ? opsets->newestVersion(domain) : std::nullopt;
}

std::string whyReadOnly(const Dialect& dialect) {
    if (!dialect.isReadOnly())
        return "";
    return text("{} files are only read. {}", dialect.name(),
                dialect.ability<HoldsOnlyWeights>() ? "Export the weights, or load them into a model."
                                                    : "Convert the model to ONNX first.");
}

std::int64_t formatVersionFor(const Model& model, const Opset& opset) {
    const auto* opsets = model.dialect->ability<HasOpsets>();
    return opsets ? opsets->formatVersionFor(opset) : 0;
}

bool listsWeightsAsInputs(const Model& model) {
    const auto* opsets = model.dialect->ability<HasOpsets>();
    return opsets && opsets->listsWeightsAsInputs(model.formatVersion);
}

std::vector<std::string> candidatesIn(const Model& model, const Node& node) {
    const auto* choices = model.dialect->ability<HasChoices>();
    return choices ? choices->candidatesOf(model, node) : std::vector<std::string>();
}

Role roleIn(const Model& model, const Node& node) {
    const auto* training = model.dialect->ability<MarksTraining>();
    return training ? training->roleOf(model, node) : Role::Forward;
}

Model convertToOnnx(const Model& model, const std::stop_token& stop) {
    return abilityOf<ConvertsToOnnx>(model).toOnnx(model, stop);
}

Node constantNodeFor(const Model& model, TensorPtr tensor) {
    return abilityOf<HasConstantNodes>(model).constantNode(std::move(tensor));
}

std::string_view nameOf(Role role) {
    return role == Role::Forward ? "forward" : role == Role::Backward ? "backward" : "optimizer";
}

} // namespace netwright
