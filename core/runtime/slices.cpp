#include "core/runtime/slices.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

constexpr std::size_t outputsInSlice = 1000;

/// Nothing if the slices would share so many nodes that one run is cheaper.
std::vector<RunSeries> slicesOf(const Model& model, const RunSeries& series) {
    // A node that nothing reads has to run too.
    std::set<ValueId> ends(std::from_range, series.outputs);
    for (const NodeId id : series.nodes)
        if (const std::vector<ValueId>& made = model.node(id).outputs;
            std::ranges::none_of(made, [&](ValueId value) { return value && !model.value(value).uses.empty(); }))
            ends.insert_range(made);
    ends.erase(ValueId{});
    std::vector<RunSeries> slices;
    std::size_t nodes = 0;
    for (const auto chunk : ends | std::views::chunk(outputsInSlice)) {
        RunSeries& slice =
            slices.emplace_back(RunSeries{.outputs = {std::from_range, chunk}, .watched = series.watched});
        slice.nodes = nodesToRun(model, series.feeds.front(), slice.outputs);
        nodes += slice.nodes.size();
        if (nodes > 2 * series.nodes.size())
            return {};
    }
    return slices;
}

} // namespace

SeriesResults runSeriesInSlices(const Runtime& runtime, const Model& model, const RunSeries& series) {
    std::vector<RunSeries> slices =
        series.outputs.size() > 2 * outputsInSlice ? slicesOf(model, series) : std::vector<RunSeries>();
    if (slices.empty())
        return runSeries(runtime, model, series);
    SeriesResults all{{series.feeds.size(), Feed()}};
    std::vector<Feed> feeds = series.feeds;
    for (RunSeries& slice : slices) {
        slice.feeds = std::move(feeds);
        SeriesResults part = runSeries(runtime, model, slice);
        feeds = std::move(slice.feeds);
        for (auto&& [whole, own] : std::views::zip(all.runs, part.runs))
            if (whole && own)
                whole->merge(*own);
            else if (whole)
                whole = std::move(own);
        all.watchedThatRan.merge(part.watchedThatRan);
    }
    return all;
}

} // namespace netwright
