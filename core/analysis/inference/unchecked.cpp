#include "core/analysis/inference/unchecked.h"

#include "core/base/text.h"
#include "core/graph/dialect.h"

namespace netwright {

Unchecked findUnchecked(const Version& version) {
    const Model& model = version.model;
    const std::map<Operator, GraphId> functions = model.functionsByOperator();
    std::unordered_map<const Fact*, bool> shapeless;
    const auto hasUnknownShape = [&](ValueId value) {
        const auto [known, isNew] = shapeless.try_emplace(&version.analysis.factOf(value));
        if (const Type& type = known->first->type; isNew)
            known->second = !type.known() || (type.kind == Type::Kind::Tensor &&
                                              (!type.shape || !std::ranges::all_of(*type.shape, &Dim::known)));
        return value && known->second;
    };
    Unchecked unchecked;
    std::map<Operator, bool> isDefined;
    for (const NodeId id : model.allNodes()) {
        const Node& node = model.node(id);
        const auto [defined, isNew] = isDefined.try_emplace(node.op);
        if (isNew)
            defined->second =
                functions.contains(node.op) || model.dialect->schema(node.op, model.opsetsFor(node.graph));
        if (isNew && !defined->second)
            unchecked.operators.push_back(node.op.qualified());
        if (!defined->second)
            ++unchecked.ofUnknownOperators;
        else if (std::ranges::any_of(node.inputs, hasUnknownShape))
            ++unchecked.withUnknownShapes;
    }
    return unchecked;
}

std::string describe(const Unchecked& unchecked) {
    std::vector<std::string> sentences;
    if (unchecked.ofUnknownOperators > 0)
        sentences.push_back(text("{} could not be checked, for lack of a definition of {}.",
                                 counted(unchecked.ofUnknownOperators, "node"), listed(unchecked.operators, 4)));
    if (unchecked.withUnknownShapes > 0)
        sentences.push_back(text("The shapes at {} could not be checked, as they are not known before a run.",
                                 counted(unchecked.withUnknownShapes, "node")));
    return joined(sentences, " ");
}

} // namespace netwright
