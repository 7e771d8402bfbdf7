#include "core/layout/shares.h"

#include "core/base/text.h"

namespace netwright {

Costs typicalCosts(VersionPtr version, SizeValues sizes, const std::stop_token& stop) {
    constexpr std::int64_t typicalLength = 256;
    for (const ValueId input : fedInputs(version->model, version->model.root))
        if (const std::optional<Shape>& shape = version->analysis.typeOf(input).shape; shape && shape->size() > 1)
            sizes.emplace(shape->front().name, 1);
    for (const std::string& name : sizeNamesOf(*version))
        sizes.emplace(name, typicalLength);
    return {std::move(version), std::move(sizes), stop};
}

Shares sharesOf(const Costs& costs, const Scene& scene, WholeCosts* known) {
    const Model& model = costs.version()->model;
    const auto ratio = [](std::int64_t part, std::int64_t whole) {
        return whole == 0 ? 0 : std::min(1.0, static_cast<double>(part) / static_cast<double>(whole));
    };
    WholeCosts own;
    WholeCosts& wholes = known ? *known : own;
    Shares shares;
    for (const Box& box : scene.boxes()) {
        if (!box.showsShares())
            continue;
        // A subgraph or a function may run any number of times, so its blocks are measured against it alone.
        const GraphId graph = model.node(box.members.front()).graph;
        if (!wholes.contains(graph))
            wholes[graph] = costs.of(model.graph(graph).nodes);
        const Cost cost = costs.of(box.members);
        shares[box.key] = {ratio(cost.parameters, wholes[graph].parameters),
                           ratio(cost.multiplyAccumulates, wholes[graph].multiplyAccumulates)};
    }
    return shares;
}

std::string describeShare(double share) {
    if (share <= 0)
        return "";
    if (share < 0.005)
        return "<1%";
    return share >= 0.995 && share < 1 ? ">99%" : text("{:.0f}%", 100 * share);
}

} // namespace netwright
