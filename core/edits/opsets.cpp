#include "core/transform/opsets.h"

#include "core/base/error.h"
#include "core/edits/families.h"

namespace netwright {
namespace {

void convertOpset(Transaction& transaction, Arguments& arguments) {
    const Model& model = transaction.model();
    const auto to = arguments.get<std::int64_t>("to");
    const std::int64_t from = versionOf(model.opsets, "").value_or(0);
    if (const auto newest = newestVersionIn(model, ""); to < 1 || to > newest)
        refuse("There is no opset {}. The newest is {}.", to, newest.value_or(0));
    if (to < from)
        refuse("The model has opset {}, and can only be converted to a newer one.", from);
    raiseOpsets(transaction, {{"", to}});
}

void suggestOpset(const Model& model, const Selection&, Step& step) {
    step.arguments["to"] =
        std::min(versionOf(model.opsets, "").value_or(0), newestVersionIn(model, "").value_or(0) - 1) + 1;
}

} // namespace

std::vector<Edit> opsetEdits() {
    return {{"convert_opset",
             Promise::SameResults,
             {need<HasOpsets>},
             "Converts the model to a newer opset, keeping its results, functions and sparse weights.",
             {{"to", ParameterType::Integer, "To opset", "The opset to convert to"}},
             {{"Graph", "&Convert Opset…", {"to"}}},
             convertOpset,
             nullptr,
             suggestOpset}};
}

} // namespace netwright
