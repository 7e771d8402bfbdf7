// The operators that are given sizes, among which exporters write the batch size as a number.
#include "core/edits/onnx/batch/node_trace.h"
#include "core/graph/dialect.h"

#include <algorithm>
#include <ranges>

namespace netwright::batch {
namespace {

using Numbers = std::vector<std::int64_t>;

/// Unknown unless it leaves no rest.
Formula exactQuotient(const Formula& a, const Formula& b) {
    const Formula quotient = a / b;
    return quotient * b == a ? quotient : Formula();
}

/// An axis of its own is likeliest to be meant for the batch, and next the front of the following one.
int oddnessOf(const Place& place, int axisBefore) {
    return place.outer != 1 ? 3 : place.inner != 1 ? 2 : place.axis != axisBefore ? 1 : 0;
}

} // namespace

Formulas NodeTrace::listNow(std::string_view name, std::size_t slot) const {
    if (input(slot).kind != Flow::Kind::Sizes)
        return m_operands.list(name, slot);
    const std::array<const Fact*, 1> list{input(slot).sizes.get()};
    const InferenceRequest request{m_node, {}, m_request.opsets, list};
    return onnx_format::Operands(request).wholes(0);
}

std::optional<Numbers> NodeTrace::constantList(std::string_view name, std::size_t slot) const {
    if (const Attribute* own = findAttribute(m_node.attributes, name); own && !own->reference.empty())
        return std::nullopt;
    if (m_operands.has(slot) && (!input(slot).isShared() || !m_facts[slot]->data ||
                                 (m_state.scope.call() && !constantOf(m_state.model, m_node.inputs[slot]))))
        return std::nullopt;
    return onnx_format::numbersOf(m_operands.list(name, slot));
}

bool NodeTrace::hasBatchOnlyAt(const Formulas& list, std::size_t slot, std::size_t position) const {
    for (std::size_t at = 0; at < list.size() && !input(slot).isShared(); ++at)
        if (at != position && (!list[at].known() || hasBatch(list[at])))
            return false;
    return true;
}

Mend NodeTrace::settingList(const std::string& name, std::size_t slot, Numbers numbers) const {
    if (m_operands.attribute(name))
        return {.node = m_id, .kind = Mend::Kind::SetAttribute, .attribute = {name, std::move(numbers)}};
    return {.node = m_id,
            .slot = slot,
            .numbers = std::move(numbers),
            .element = m_operands.has(slot) ? m_facts[slot]->type.element : ElementType::Int64};
}

Mend NodeTrace::scalingEntry(std::size_t slot, std::size_t position, std::size_t count) const {
    if (m_operands.fact(slot).type.element != ElementType::Int64)
        throw std::out_of_range("not a list of sizes");
    return {.node = m_id,
            .kind = Mend::Kind::ScaleEntry,
            .slot = slot,
            .numbers = constantList("", slot).value_or(Numbers()),
            .position = position,
            .count = count,
            .source = findSizeSource()};
}

void NodeTrace::followLength(std::size_t slot, std::size_t position) {
    const Formulas list = listNow("", slot);
    const Formula length = input(0).place.lengthPerSample();
    if (!hasBatchOnlyAt(list, slot, position))
        requireShared(slot);
    if (list.at(position) == length * m_state.oldSize)
        m_state.addMend(scalingEntry(slot, position, list.size()));
    else if (list[position] != length * batchName())
        stopAtMixing(0);
}

std::vector<Place> NodeTrace::placesIn(const Formulas& result) const {
    const Place& from = input(0).place;
    // How many elements lie before the batch and after it, in row-major order.
    Formula ahead = from.axis <= 0 ? from.outer : Formula();
    Formula behind;
    if (m_operands.fact(0).type.shape) {
        const Formulas shape = m_operands.shape(0);
        ahead = from.outer * productOf(Formulas(std::from_range, shape | std::views::take(std::max(from.axis, 0))));
        behind = from.inner * productOf(Formulas(std::from_range, shape | std::views::drop(from.axis + 1)));
    }
    std::vector<Place> places;
    for (std::size_t axis = 0; axis < result.size(); ++axis) {
        Place place{static_cast<int>(axis), exactQuotient(ahead, productOf(std::span(result).first(axis))),
                    exactQuotient(behind, productOf(std::span(result).subspan(axis + 1)))};
        if (!place.inner.known())
            place.inner = exactQuotient(result[axis], place.outer * m_state.oldSize);
        if (!place.outer.known())
            place.outer = exactQuotient(result[axis], place.inner * m_state.oldSize);
        // A batch of 1 fits in front of anything.
        if (place.outer.known() && (place.inner.known() || (place.outer == 1 && m_state.oldSize == 1)))
            places.push_back(place);
    }
    std::ranges::stable_sort(places, {}, [&](const Place& place) { return oddnessOf(place, from.axis); });
    return places;
}

std::optional<NodeTrace::Landing> NodeTrace::landInConstant(const Place& place, const Formulas& result,
                                                            Numbers target) const {
    const Numbers given = target;
    const Place& from = input(0).place;
    const bool copies = m_operands.integer("allowzero", 0) == 0;
    const auto fixEntry = [&](std::size_t axis) {
        target[axis] = result[axis].number().value_or(0);
        return target[axis] > 0;
    };
    // A 0 copies a size of the input, which must not be the batch's.
    for (std::size_t axis = 0; axis < target.size(); ++axis)
        if (copies && target[axis] == 0 && std::cmp_not_equal(axis, place.axis) &&
            (std::cmp_equal(axis, from.axis) || from.axis == Place::extraAxis) && !fixEntry(axis))
            return std::nullopt;
    std::int64_t& entry = target[place.axis];
    const auto open = static_cast<std::size_t>(std::ranges::find(target, -1) - target.begin());
    if (entry != -1 && copies && place.axis == from.axis && place.lengthPerSample() == from.lengthPerSample()) {
        entry = 0;
    } else if (open == target.size() || std::cmp_equal(open, place.axis) || (result[open].number() && fixEntry(open))) {
        entry = -1;
    } else {
        if (!m_operands.has(1) || !fixEntry(place.axis))
            return std::nullopt;
        Mend mend = scalingEntry(1, place.axis, target.size());
        mend.numbers = target;
        return Landing{place, mend};
    }
    return Landing{place, target == given ? std::nullopt : std::optional(settingList("shape", 1, target))};
}

std::optional<NodeTrace::Landing> NodeTrace::landAt(const Place& place, const Formulas& result) const {
    if (const std::optional<Numbers> target = constantList("shape", 1))
        return landInConstant(place, result, *target);
    const Place& from = input(0).place;
    const Formulas target = listNow("shape", 1);
    const Formula& entry = target.at(place.axis);
    const bool copiesBatch = from.axis == Place::extraAxis ? std::ranges::contains(target, Formula(0))
                                                           : from.axis < std::ssize(target) && target[from.axis] == 0;
    if (!hasBatchOnlyAt(target, 1, place.axis) || (copiesBatch && place.axis != from.axis))
        return std::nullopt;
    // The graph may compute the entry from the batch size. Then only its proportion to that can be checked.
    const Formula perSample = exactQuotient(entry, batchName());
    if (entry == -1 || copiesBatch || (hasBatch(entry) && perSample.known() && !hasBatch(perSample)))
        return Landing{place};
    if (hasBatch(entry) || !entry.known() || entry == 0)
        return std::nullopt;
    return Landing{place, scalingEntry(1, place.axis, target.size())};
}

void NodeTrace::takeOneOf(std::vector<Landing> landings) {
    if (landings.empty())
        stop("spreads the batch over several axes, or leaves it none.");
    std::size_t chosen = 0;
    if (landings.size() > 1)
        std::tie(chosen, m_choice) = m_state.choose(landings.size(), m_choice);
    if (landings[chosen].mend)
        m_state.addMend(std::move(*landings[chosen].mend));
    setSamples(landings[chosen].place);
}

void NodeTrace::followReshape() {
    const Formulas result = sizesOf(m_state.scope.factOf(m_node.outputs.at(0)).type.shape.value());
    if (listNow("shape", 1).size() != result.size())
        throw std::out_of_range("the target does not fit");
    std::vector<Landing> landings;
    for (const Place& place : placesIn(result))
        if (std::optional<Landing> landing = landAt(place, result))
            landings.push_back(std::move(*landing));
    takeOneOf(std::move(landings));
}

void NodeTrace::followFlatten() {
    const Place& from = input(0).place;
    const std::int64_t given = m_operands.integer("axis", 1);
    const std::int64_t cut = given < 0 ? given + std::ssize(m_operands.shape(0)) : given;
    std::vector<Landing> landings;
    for (const Place& place :
         placesIn(sizesOf(m_state.scope.factOf(m_node.outputs.at(0)).type.shape.value_or(Shape(2)))))
        if (place.axis == (from.axis < cut ? 0 : 1))
            landings.push_back({place});
        else if (place.axis == 0 && from.axis == cut && from.lengthPerSample() * m_state.oldSize == 1)
            landings.push_back(
                {place, Mend{.node = m_id, .kind = Mend::Kind::SetAttribute, .attribute = {"axis", cut + 1}}});
    takeOneOf(std::move(landings));
}

void NodeTrace::followSqueezeOfAll() {
    const Place& from = input(0).place;
    const Formulas shape = m_operands.shape(0);
    Numbers dropped;
    int axis = from.axis;
    for (int at = 0; at < std::ssize(shape); ++at)
        if (at != from.axis && shape[at].number().value() == 1) {
            dropped.push_back(at);
            axis -= at < from.axis ? 1 : 0;
        }
    const bool losesBatch = (from.lengthPerSample() * m_state.oldSize).number().value() == 1;
    if (from.axis == Place::extraAxis || (losesBatch && axis > 0))
        stopAtMixing(0);
    // With its axes named, it keeps the batch's at any size. With none to name, it has nothing to do.
    Mend mend = settingList("axes", 1, dropped);
    if (dropped.empty())
        mend = {.node = m_id, .kind = Mend::Kind::PassOn};
    else if (m_operands.opset() < 13)
        mend = {.node = m_id, .kind = Mend::Kind::SetAttribute, .attribute = {"axes", dropped}};
    m_state.addMend(std::move(mend));
    setSamples(from.movedTo(losesBatch ? Place::extraAxis : axis));
}

void NodeTrace::followExpand() {
    const Place& from = input(0).place;
    const Formulas list = listNow("", 1);
    const std::ptrdiff_t added = std::ssize(list) - std::ssize(m_operands.shape(0));
    if (const std::ptrdiff_t position = from.axis + added; position >= 0 && list.at(position) != 1)
        followLength(1, position);
    else if (!hasBatchOnlyAt(list, 1, list.size()))
        requireShared(1);
    setSamples(from.movedTo(from.axis + static_cast<int>(std::max<std::ptrdiff_t>(added, 0))));
}

void NodeTrace::followAffineGrid() {
    if (input(0).place.axis != 0)
        stopAtMixing(0);
    followLength(1, 0);
    setSamples(input(0).place);
}

void NodeTrace::followResize() {
    const Place& from = input(0).place;
    auto position = static_cast<std::size_t>(from.axis);
    std::size_t count = SIZE_MAX;
    if (const Formulas axes = m_operands.list("axes", SIZE_MAX); !axes.empty()) {
        const std::size_t rank = m_operands.shape(0).size();
        const auto axisOf = [rank](const Formula& axis) { return onnx_format::axisIn(rank, axis); };
        position = static_cast<std::size_t>(std::ranges::find(axes, position, axisOf) - axes.begin());
        count = axes.size();
    }
    requireShared(1);
    requireShared(2);
    const std::string policy = m_operands.word("keep_aspect_ratio_policy");
    if (position == count) {
        requireShared(3);
    } else if (m_operands.has(3) && m_operands.shape(3).at(0) != 0) {
        if (!policy.empty() && policy != "stretch")
            stopAtMixing(0);
        followLength(3, position);
    } else if (const Attribute* scales = m_operands.attribute("scales")) {
        if (std::vector(std::from_range, itemsOf<double>(scales->value)).at(position) != 1)
            stopAtMixing(0);
    } else if (m_operands.wholes(m_facts.size() == 2 ? 1 : 2).at(position) != 1) {
        stopAtMixing(0);
    }
    setSamples(from);
}

void NodeTrace::followSlice() {
    const Place& from = input(0).place;
    for (const std::size_t slot : {1, 3, 4})
        requireShared(slot);
    const Formulas starts = m_operands.list("starts", 1);
    const Formulas axes = m_operands.list("axes", 3, onnx_format::firstNumbers(starts.size()));
    const auto isOfBatch = [&](const Formula& axis) {
        return axis.number().value() + (*axis.number() < 0 ? std::ssize(m_operands.shape(0)) : 0) == from.axis;
    };
    const auto position = static_cast<std::size_t>(std::ranges::find_if(axes, isOfBatch) - axes.begin());
    setSamples(from);
    if (position == axes.size())
        return requireShared(2);
    const Formulas ends = listNow("ends", 2);
    if (starts.at(position) != 0 || m_operands.list("steps", 4, Formulas(axes.size(), 1)).at(position) != 1)
        stopAtMixing(0);
    if (ends.at(position).isAtLeast(INT32_MAX) && hasBatchOnlyAt(ends, 2, position))
        return;
    std::optional<Numbers> constant = constantList("ends", 2);
    if (!constant)
        return followLength(2, position);
    if (!(ends[position] - from.lengthPerSample() * m_state.oldSize).isAtLeast(0))
        stopAtMixing(0);
    (*constant)[position] = INT32_MAX;
    m_state.addMend(settingList("ends", 2, std::move(*constant)));
}

} // namespace netwright::batch
