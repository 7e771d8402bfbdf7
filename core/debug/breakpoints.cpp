#include "core/debug/breakpoints.h"

#include "core/graph/dialect.h"

#include <ranges>

namespace netwright {
namespace {

constexpr const char* hasBreakpoint = "it has a breakpoint";

} // namespace

std::string Breakpoints::reasonAt(const Trace& trace, Examiner& examiner, NodeId node, PlaceView place) const {
    const Model& model = trace.version->model;
    if (nodes.contains(node))
        return hasBreakpoint;
    if (const auto origin = onNonFinite ? examiner.originAt(node, place) : std::nullopt;
        origin && origin->cause != NonFiniteCause::Attribute && !examiner.isMask(origin->value, place))
        return "it makes " + describeNonFinite(*trace.summaryAt(origin->value, place));
    if (!magnitudeAbove)
        return "";
    // Only a computed value can have passed the limit at an earlier node. A large weight or input is no excuse.
    const auto hasPassed = [&, limit = *magnitudeAbove](ValueId value) {
        const auto [given, home] = homeOf(model, value, place);
        const Summary* summary = trace.isOverridden(given, home) ? nullptr : trace.summaryAt(given, home);
        return summary && (summary->infinities > 0 || summary->magnitude() > limit);
    };
    if (std::ranges::none_of(readsOf(model, node), hasPassed))
        for (const ValueId output : model.node(node).outputs | std::views::filter(hasPassed)) {
            const Summary& summary = *trace.summaryAt(output, place);
            return text("its output reaches {:.4g}", summary.infinities > 0 ? HUGE_VAL : summary.magnitude());
        }
    return "";
}

std::string Breakpoints::hitAt(const Trace* trace, NodeId node) const {
    if (!trace || trace->version->model.dialect->isConstant(trace->version->model.node(node)))
        return nodes.contains(node) ? hasBreakpoint : "";
    Examiner examiner(*trace);
    return reasonAt(*trace, examiner, node, {});
}

std::optional<Breakpoints::Hit> Breakpoints::nextHit(const Trace& trace, const Spot& after) const {
    Examiner examiner(trace);
    std::optional<Hit> hit;
    bool isDue = !after;
    trace.forEachStep([&](NodeId node, PlaceView place) {
        if (isDue && onlyAt.matches(place))
            if (std::string reason = reasonAt(trace, examiner, node, place); !reason.empty())
                hit = {{node, {}, {std::from_range, place}}, std::move(reason)};
        isDue = isDue || after.isAt(node, place);
        return !hit;
    });
    return hit;
}

} // namespace netwright
