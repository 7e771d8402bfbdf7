#include "core/analysis/inference/shape_arithmetic.h"

#include "core/graph/dialect.h"

namespace netwright {
namespace {

bool mayBeSizes(const Type& type, const OperatorTraits& maker) {
    const bool integer =
        type.element == ElementType::Int64 || type.element == ElementType::Int32 || type.element == ElementType::Bool;
    if (!type.shape)
        return integer && !maker.broadcasts;
    return type.shape->empty() ||
           (type.shape->size() == 1 && !maker.countsUp && (integer || type.shape->front().size == 1));
}

} // namespace

std::vector<bool> markShapeArithmetic(const Version& version) {
    const Model& model = version.model;
    std::vector<bool> marked(model.nodeCapacity());
    const auto isSizes = [&](ValueId id) {
        const NodeId producer = id ? model.value(id).producer : NodeId{};
        return !id || (producer && (marked[producer.index] || isStored(model, id))) ||
               (model.value(id).weight && version.analysis.factOf(id).data);
    };
    const auto givesSizes = [&](const Node& node) {
        return std::ranges::all_of(node.outputs, [&](ValueId id) {
            return !id || (mayBeSizes(version.analysis.typeOf(id), model.dialect->traitsOf(node.op)) &&
                           model.value(id).outputOf.empty());
        });
    };
    // A graph's id is lower than those of its bodies, so what they capture is marked first.
    for (const GraphId graph : model.allGraphs())
        for (const NodeId id : model.graph(graph).nodes) {
            const Node& node = model.node(id);
            marked[id.index] = !node.inputs.empty() && bodiesOf(node).empty() && givesSizes(node) &&
                               (model.dialect->readsOnlyShapes(node) || std::ranges::all_of(node.inputs, isSizes));
        }
    return marked;
}

} // namespace netwright
