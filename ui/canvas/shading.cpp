#include "ui/canvas/shading.h"

#include "core/graph/abilities.h"
#include "ui/debug/debugger.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace netwright {
namespace {

Shading byCost(const Costs& costs, std::int64_t Cost::* measure) {
    Shading shading{.spell = [](double amount) {
        return amount == 0 ? "" : humanCount(static_cast<std::int64_t>(std::min(amount, 9e18)));
    }};
    for (NodeId node{0}; node.index < costs.version()->model.nodeCapacity(); ++node.index)
        shading.amounts.push_back(static_cast<double>(costs.of(node).*measure));
    return shading;
}

Shading byRole(const Model& model) {
    Shading shading{.amounts = std::vector(model.nodeCapacity(), 0.0),
                    .adds = false,
                    .spell = [](double amount) { return amount == 0   ? ""
                                                        : amount == 1 ? "bwd"
                                                                      : "opt"; },
                    .heat = [](double amount, double) { return amount - 1; }};
    for (const NodeId node : model.allNodes())
        shading.amounts[node.index] = std::to_underlying(roleIn(model, model.node(node)));
    return shading;
}

/// Each node has the highest figure of its outputs.
Shading byValues(const Debugger& debugger, double (*figureOf)(const Summary&), Shading shading) {
    const Trace& trace = *debugger.trace();
    const Model& model = trace.version->model;
    shading.amounts.assign(model.nodeCapacity(), std::nan(""));
    for (const ValueId value : trace.summaries | std::views::keys)
        if (const NodeId node = model.value(value).producer; node && debugger.chosen().summaryOf(value))
            shading.amounts[node.index] =
                std::fmax(shading.amounts[node.index], figureOf(*debugger.chosen().summaryOf(value)));
    return shading;
}

Shading byDivergence(const Model& model, const DumpComparison& dump) {
    std::vector decibels(model.nodeCapacity(), std::nan(""));
    for (const auto& [found, sqnr] : std::views::zip(dump.errors, dump.sqnrs)) {
        double& lowest = decibels[model.value(found.value).producer.index];
        lowest = std::fmin(lowest, found.error.isWithin(usualDumpTolerance) ? bestSqnr : sqnr);
    }
    return shadingBySqnr(std::move(decibels));
}

Shading byMagnitude(const Debugger& debugger) {
    // A mask holds the lowest float there is, which would leave no colours for the rest.
    constexpr double largestHalf = 65504;
    return byValues(
        debugger, [](const Summary& summary) { return summary.nonFinite() > 0 ? HUGE_VAL : summary.magnitude(); },
        {.adds = false,
         .spell = [](double amount) { return std::isinf(amount) ? "not finite" : text("≤ {:.3g}", amount); },
         .heat = [=](double amount,
                     double highest) { return std::log1p(amount) / std::log1p(std::min(highest, largestHalf)); }});
}

} // namespace

Shading shadingOf(const Document& document) {
    const std::shared_ptr<const Costs> costs = document.costCounter().costs();
    const Debugger& debugger = document.debugger();
    const ProfilePtr profile = debugger.profile();
    const TracePtr trace = debugger.trace();
    switch (document.viewState().colouring()) {
    case Colouring::Kind: break;
    case Colouring::Table: return shadingByTable(document.viewState().tableAmounts());
    case Colouring::Divergence: return debugger.dump() ? byDivergence(document.model(), *debugger.dump()) : Shading{};
    case Colouring::Role: return byRole(document.model());
    case Colouring::MultiplyAccumulates: return costs ? byCost(*costs, &Cost::multiplyAccumulates) : Shading{};
    case Colouring::Parameters: return costs ? byCost(*costs, &Cost::parameters) : Shading{};
    case Colouring::ActivationBytes: return costs ? byCost(*costs, &Cost::activationBytes) : Shading{};
    case Colouring::Time:
        return {.amounts = profile ? profile->microseconds : std::vector<double>(), .spell = humanTime};
    case Colouring::Magnitude: return trace ? byMagnitude(debugger) : Shading{};
    case Colouring::Zeros:
        return !trace ? Shading{}
                      : byValues(debugger, [](const Summary& summary) { return summary.zeroShare(); },
                                 {.adds = false,
                                  .spell = [](double amount) { return text("{:.0f}%", 100 * amount); },
                                  .heat = [](double amount, double) { return amount; }});
    case Colouring::NonFinite:
        return !trace
                   ? Shading{}
                   : byValues(debugger, [](const Summary& summary) { return static_cast<double>(summary.nonFinite()); },
                              {.spell = [](double amount) {
                                  return amount == 0 ? "" : humanCount(static_cast<std::int64_t>(amount));
                              }});
    }
    return {};
}

} // namespace netwright
