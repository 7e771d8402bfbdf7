#include "core/layout/diagram.h"

#include "core/base/error.h"
#include "core/layout/contents.h"
#include "core/layout/hourglass.h"
#include "core/layout/nesting.h"
#include "core/layout/patching/patch.h"
#include "core/layout/patching/revision.h"

#include <ranges>

namespace netwright {
namespace {

/// About a tenth of a second of dot's time.
constexpr std::size_t piecesAtATime = 32;

} // namespace

Scene drawGraph(const Version& version, GraphId graph, const ViewOptions& options, Layouter& layouter,
                const std::stop_token& stop, const Onlooker& onlooker) {
    const auto draw = [&](Allowance& allowance) {
        std::optional<Scene::Parts> revised;
        if (onlooker.seenVersion && graph == version.model.root)
            revised = revisedContents(version, options, *onlooker.seenVersion, *onlooker.seen);
        Scene::Parts parts = revised ? std::move(*revised) : contentsOf(version, graph, options);
        stopIfAsked(stop);
        if (placeAsHourglass(parts))
            return Scene(std::move(parts));
        dropCrowdedLabels(parts);
        if (!onlooker.seen || !placeAsPatch(parts, *onlooker.seen, layouter, stop))
            placeAll(parts, layouter, parts.boxOf(onlooker.inView), allowance, stop);
        return Scene(std::move(parts));
    };
    if (onlooker.showDraft) {
        Allowance first{piecesAtATime};
        Scene draft = draw(first);
        if (first.deferred.empty())
            return draft;
        onlooker.showDraft(std::move(draft));
        const std::vector<std::string> rest(std::from_range, first.deferred);
        for (std::size_t done = 0; const auto batch : rest | std::views::chunk(2 * piecesAtATime)) {
            layouter.learn(batch, stop);
            done += batch.size();
            onlooker.showProgress(static_cast<double>(done) / static_cast<double>(rest.size()));
        }
    }
    Allowance unlimited;
    return draw(unlimited);
}

} // namespace netwright
