#include "ui/canvas/overlay.h"

#include "core/analysis/tensors/tensor_view.h"

#include "core/base/text.h"
#include "core/runtime/agreement.h"
#include <utility>

namespace netwright {
namespace {

Marks marksOfGroup(const Overlay& overlay, std::span<const NodeId> members) {
    Marks all{.selected = true, .removed = true, .dimmed = true, .added = true, .isWhollyColoured = true};
    for (const NodeId node : members) {
        const Marks one = overlay.marksOf(node);
        all.selected &= one.selected;
        all.removed &= one.removed;
        all.dimmed &= one.dimmed;
        all.added &= one.added;
        all.noted |= one.noted || one.selected || one.removed;
        all.faulty |= one.faulty;
        all.changed |= one.changed || one.added;
        all.hasBreakpoint |= one.hasBreakpoint;
        all.isBookmarked |= one.isBookmarked;
        if (all.firstStep == 0 || (one.firstStep != 0 && one.firstStep < all.firstStep))
            all.firstStep = one.firstStep;
        all.lastStep = std::max(all.lastStep, one.lastStep);
        if (all.colour < 0)
            all.colour = one.colour;
        all.isWhollyColoured &= one.colour >= 0 && one.colour == all.colour;
    }
    return all;
}

void sumAmounts(Overlay& overlay, const Scene& scene) {
    overlay.boxAmounts.clear();
    overlay.highestAmount = 0;
    const auto& [amounts, adds, spell, heat] = overlay.shading;
    for (const Box& box : amounts.empty() ? std::span<const Box>() : scene.boxes()) {
        double& total = overlay.boxAmounts.emplace_back(std::nan(""));
        for (const NodeId node : box.kind == Box::Kind::Frame ? std::vector<NodeId>() : box.nodes())
            if (node.index < amounts.size() && !std::isnan(amounts[node.index]))
                total =
                    adds && !std::isnan(total) ? total + amounts[node.index] : std::fmax(total, amounts[node.index]);
        if (std::isfinite(total))
            overlay.highestAmount = std::max(overlay.highestAmount, total);
    }
}

} // namespace

Marks Overlay::marksOf(NodeId node) const {
    const auto numbered = steps.find(node);
    const int step = numbered == steps.end() ? 0 : numbered->second;
    Marks marks{.selected = selected.contains(node),
                .removed = removed.contains(node),
                .noted = altered.contains(node) || found.contains(node),
                .faulty = faulty.contains(node),
                .firstStep = step,
                .lastStep = step,
                .dimmed = idle.contains(node) || (isDimmed && isDimmed(node)),
                .added = added.contains(node),
                .changed = changed.contains(node),
                .hasBreakpoint = breakpoints.contains(node)};
    if (!userMarks)
        return marks;
    if (const auto own = userMarks->find(node); own != userMarks->end()) {
        marks.isBookmarked = !own->second.bookmark.empty();
        const auto* colour = std::ranges::find(markColours, own->second.colour);
        marks.isWhollyColoured = colour != markColours.end();
        marks.colour = marks.isWhollyColoured ? static_cast<int>(colour - markColours.begin()) : -1;
    }
    return marks;
}

void Overlay::sumUpFor(const Scene& scene) {
    groups.clear();
    // Asking about all the nodes of the groups would take long.
    auto dimming = std::exchange(isDimmed, nullptr);
    for (const int index : scene.groups())
        if (const Box& box = scene.boxes()[index]; !box.members.empty())
            groups.emplace(index, marksOfGroup(*this, box.members));
    isDimmed = std::move(dimming);
    sumAmounts(*this, scene);
}

Shading shadingByTable(std::vector<double> amounts) {
    double lowest = 0;
    for (const double amount : amounts)
        lowest = std::isfinite(amount) ? std::min(lowest, amount) : lowest;
    return {.amounts = std::move(amounts),
            .adds = lowest == 0,
            .spell = humanNumber,
            .heat = [lowest](double amount, double highest) { return (amount - lowest) / (highest - lowest); }};
}

Shading shadingBySqnr(std::vector<double> decibels) {
    // A group shows its highest amount, so they are negated.
    for (double& amount : decibels)
        amount = bestSqnr - amount;
    constexpr double colouredRange = 15;
    return {
        .amounts = std::move(decibels),
        .adds = false,
        .spell = [](double amount) { return amount <= 0 ? "" : text("{:.0f} dB", bestSqnr - amount); },
        .heat = [](double amount, double highest) { return amount <= 0 ? 0 : 1 - (highest - amount) / colouredRange; }};
}

} // namespace netwright
