#include "core/runtime/inside/comparer.h"

#include "core/base/error.h"
#include "core/graph/tensor_data.h"

#include <ranges>

namespace netwright {
namespace {

/// Floats in another floating type, in which those that are too large overflow.
std::string recast(ElementType from, const std::string& packed, ElementType to) {
    if (from == to)
        return packed;
    const double largest = to == ElementType::Float16 ? 65504 : to == ElementType::Float64 ? HUGE_VAL : 3.38e38;
    std::vector<double> numbers = unpackNumbers(from, packed);
    for (double& number : numbers)
        number = std::abs(number) > largest ? std::copysign(HUGE_VAL, number) : number;
    return packNumbers(to, numbers);
}

} // namespace

void Comparer::begin(Pass pass) {
    m_pass = pass;
    m_rounds.clear();
    if (pass != Pass::Reference)
        return;
    m_numbers.clear();
    m_entries.clear();
    m_reference.clear();
    m_bytes = 0;
}

void Comparer::spend(std::int64_t bytes) {
    constexpr std::int64_t bookkeeping = 400;
    m_bytes += bytes + bookkeeping;
    if (m_bytes > m_watch.mostBytes)
        refuse("The values of one run take more than {}. Allow more memory for values.", humanBytes(m_watch.mostBytes));
}

std::int64_t Comparer::enter(std::int64_t outerVisit, Level site) {
    if (site.iteration >= 0)
        site.iteration = m_rounds[{outerVisit, site}]++;
    const auto [found, isNew] = m_numbers.try_emplace({outerVisit, site}, std::ssize(m_entries) + 1);
    if (isNew) {
        spend(0);
        m_entries.push_back(found->first);
    }
    return found->second;
}

Place Comparer::placeOf(std::int64_t visit) const {
    Place place;
    for (; visit > 0; visit = m_entries.at(visit - 1).first)
        place.insert(place.begin(), m_entries.at(visit - 1).second);
    return place;
}

TensorPtr Comparer::see(std::int64_t visit, ValueId value, const Tensor& outline, std::string_view packed) {
    if (m_pass == Pass::Reference) {
        spend(std::ssize(packed));
        m_reference.insert_or_assign({visit, value}, Remembered{outline, std::string(packed)});
        return nullptr;
    }
    const auto found = m_reference.find({visit, value});
    if (found == m_reference.end() || isFloating(found->second.outline.element) != isFloating(outline.element))
        return nullptr;
    const auto& [wanted, wantedBytes] = found->second;
    const auto [entry, isNew] = m_tallies.try_emplace(value);
    auto& [gap, rank] = entry->second;
    if (isNew)
        gap = {.value = value, .place = placeOf(visit)};
    if (m_watch.tolerance) {
        gap.worst = worseOf(gap.worst, errorBetween(Datum::of(withData(wanted, wantedBytes)),
                                                    Datum::of(withData(outline, std::string(packed)))));
        if (rank == INT64_MAX && !gap.worst.isWithin(*m_watch.tolerance)) {
            rank = m_divergences++;
            gap.place = placeOf(visit);
        }
    }
    if (wanted.sizes != outline.sizes || !isFloating(outline.element))
        return nullptr;
    (m_pass == Pass::Isolated ? gap.isolated : gap.inContext)
        .add(wanted.element, wantedBytes, outline.element, packed, outline.elementCount());
    return m_pass == Pass::Isolated ? withData(outline, recast(wanted.element, wantedBytes, outline.element)) : nullptr;
}

std::vector<Gap> Comparer::finish() {
    std::vector<Tally> tallies(std::from_range, m_tallies | std::views::values);
    std::ranges::stable_sort(tallies, {}, &Tally::rank);
    return {std::from_range, tallies | std::views::transform(&Tally::gap)};
}

} // namespace netwright
