#include "core/runtime/inside/recorder.h"

#include "core/base/error.h"

#include <ranges>

namespace netwright {
namespace {

/// One number that is given for all elements fits a value whose sizes change from one iteration to the next.
TensorPtr stretchedTo(const TensorPtr& given, const Tensor& outline) {
    const auto width = static_cast<std::size_t>(packedBytes(given->element, 1));
    if (given->sizes == outline.sizes || given->elementCount() == 0 || width == 0)
        return given;
    const std::string bytes = given->packed();
    if (!std::string_view(bytes).ends_with(std::string_view(bytes).substr(0, bytes.size() - width)))
        return given;
    const auto repeated = std::views::repeat(bytes.substr(0, width), outline.elementCount()) | std::views::join;
    return withData(outline, std::string(std::from_range, repeated));
}

} // namespace

InnerRecorder::InnerRecorder(const Watch& watch)
    : m_watch(watch), m_visits{{0, &m_main}}, m_mostHeld(watch.mostSummaries) {}

std::int64_t InnerRecorder::enter(std::int64_t outerVisit, Level site) {
    Visit& outer = *m_visits.at(outerVisit);
    std::list<Visit>& rounds = outer.inner[{site.node, site.graph}];
    if (!rounds.empty() && site.iteration >= 0) {
        site.iteration = rounds.back().place.back().iteration + 1;
        if (isSkipped(rounds.back())) {
            forget(rounds.back());
            rounds.pop_back();
        }
    }
    Visit& visit = rounds.emplace_back(++m_lastNumber, &outer, outer.place);
    visit.place.push_back(site);
    visit.isNotable = site.iteration >= 0 && m_watch.keptAt.matches(visit.place) &&
                      whenOf(visit.place).iterations.size() <= m_watch.keptAt.iterations.size();
    m_visits.emplace(visit.number, &visit);
    ++m_record.timesEntered[site.graph];
    m_sites[site.graph].kept += site.iteration > 0 ? 1 : 0;
    if (++m_held > m_mostHeld && m_watch.mostSummaries > 0)
        thinOut();
    return visit.number;
}

TensorPtr InnerRecorder::see(std::int64_t visit, ValueId value, const Tensor& outline, std::string_view packed) {
    Visit& here = *m_visits.at(visit);
    TensorPtr replacement;
    std::string replacedBytes;
    if (const auto given = m_watch.overrides.find(value);
        given != m_watch.overrides.end() &&
        (!m_watch.onlyAt.contains(value) || m_watch.onlyAt.at(value).matches(here.place))) {
        replacement = stretchedTo(given->second.tensor, outline);
        replacedBytes = replacement->packed();
        packed = replacedBytes;
    }
    const Tensor& seen = replacement ? *replacement : outline;
    if (m_watch.mostSummaries > 0)
        summarize(here, value, seen, packed);
    if (value == m_watch.captured && m_watch.capturedAt.matches(here.place)) {
        m_capturedBytes += std::ssize(packed) + std::int64_t{sizeof(Tensor)};
        if (m_capturedBytes > m_watch.mostBytes && !m_record.captures.empty())
            refuse("All its iterations together take more than {}. Pick one, or allow more memory for values.",
                   humanBytes(m_watch.mostBytes));
        m_record.captures.push_back(Datum::of(withData(seen, std::string(packed))));
    }
    return replacement;
}

void InnerRecorder::summarize(Visit& visit, ValueId value, const Tensor& outline, std::string_view packed) {
    Summary summary{outline.type()};
    summary.add(outline.element, packed, outline.elementCount());
    const auto signsOf = [limit = m_watch.magnitudeLimit.value_or(HUGE_VAL)](const Summary& of) {
        return std::array{of.nans > 0, of.negativeInfinities > 0, of.infinities > of.negativeInfinities,
                          of.magnitude() > limit};
    };
    Summary& total = m_record.totals[value];
    const auto before = signsOf(total);
    total.add(summary);
    for (Visit* notable = &visit; notable && signsOf(total) != before; notable = notable->outer)
        notable->isNotable = true;
    m_held += visit.summaries.insert_or_assign(value, std::move(summary)).second ? 1 : 0;
}

bool InnerRecorder::isSkipped(const Visit& visit) {
    const Level& level = visit.place.back();
    return m_watch.mostSummaries == 0 || (!visit.isNotable && level.iteration % m_sites[level.graph].stride > 0);
}

void InnerRecorder::forget(const Visit& visit) {
    for (const Visit& inner : visit.inner | std::views::values | std::views::join)
        forget(inner);
    m_held -= std::ssize(visit.summaries) + 1;
    m_sites[visit.place.back().graph].kept -= visit.place.back().iteration > 0 ? 1 : 0;
    m_visits.erase(visit.number);
    m_record.skipsIterations = m_watch.mostSummaries > 0;
}

void InnerRecorder::thinOut() {
    constexpr std::int64_t longestStride = std::int64_t{1} << 40;
    auto sites = m_sites | std::views::values;
    Site& longest = *std::ranges::max_element(sites, {}, &Site::kept);
    if (longest.kept > 1) {
        longest.stride = std::min(2 * longest.stride, longestStride);
        dropSkipped(m_main);
    }
    // Calls and first iterations cannot be skipped, and must not cause a search at every step.
    m_mostHeld = std::max(m_watch.mostSummaries, m_held + m_held / 8);
}

void InnerRecorder::dropSkipped(Visit& visit) {
    for (std::list<Visit>& rounds : visit.inner | std::views::values) {
        std::erase_if(rounds, [&](const Visit& round) {
            const bool goes = &round != &rounds.back() && isSkipped(round);
            if (goes)
                forget(round);
            return goes;
        });
        for (Visit& round : rounds)
            dropSkipped(round);
    }
}

InnerRecord InnerRecorder::finish() {
    for (Visit* visit : m_visits | std::views::values)
        if (visit != &m_main && m_watch.mostSummaries > 0)
            m_record.visits.emplace(std::move(visit->place), std::move(visit->summaries));
    return std::move(m_record);
}

} // namespace netwright
