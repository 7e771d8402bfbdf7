#include "app/command.h"
#include "app/offscreen.h"
#include "app/output.h"
#include "core/base/error.h"
#include "core/base/heap.h"
#include "core/debug/measure_table.h"
#include "core/formats/open.h"
#include "core/graph/address.h"
#include "core/layout/diagram.h"
#include "core/web_page/web_page.h"
#include "core/workers/layout_workers.h"
#include "ui/canvas/export.h"

namespace netwright {
namespace {

/// Without --overview, a smaller graph is drawn whole, as scripts that read its JSON expect.
constexpr std::size_t fewestNodesToGroup = 300;

/// Keeps something large to the end of the process, which frees it far sooner than its destructor would.
void leaveToTheSystem(std::shared_ptr<const void> large) {
    static auto& kept = *new std::vector<std::shared_ptr<const void>>;
    kept.push_back(std::move(large));
}

Shading shadingOf(const Invocation& given, const Model& model) {
    if (!given.has("--data")) {
        if (given.has("--measure"))
            refuse("--measure needs a table, given with --data.");
        return {};
    }
    const MeasureTable table = readMeasureTable(given.one("--data"), model);
    if (!table.unmatched.empty())
        printError(table.describeUnmatched());
    return shadingByTable(
        (given.has("--measure") ? table.measure(given.one("--measure")) : table.measures.front()).amounts);
}

ViewOptions viewOptionsFor(const Invocation& given, bool isGroupedByDefault) {
    if (given.has("--flat") && given.has("--overview"))
        refuse("Give --flat or --overview, and not both.");
    return {.grouped = given.has("--overview") || (isGroupedByDefault && !given.has("--flat")),
            .hideShapeArithmetic = given.has("--hide-shape-arithmetic"),
            .leftToRight = given.has("--left-right"),
            .hideTraining = given.has("--hide-training"),
            .fuse = given.has("--fuse")};
}

ExitStatus writeWebPage(const Invocation& given, const Path& target) {
    if (given.has("--data") || given.has("--measure"))
        refuse("--data colours an image, and not a web page.");
    const VersionPtr version = makeVersion(openModel(given.one("FILE")));
    const WebPageRequest request{.title = Path(given.one("FILE")).filename().string(),
                                 .graph = Addresses(version->model).graph(given.one("--graph")),
                                 .view = viewOptionsFor(given, true),
                                 .holdsWeights = given.has("--weights"),
                                 .isDark = given.has("--dark")};
    Layouter layouter(LayoutWorkers{});
    writeOutputs(given, [&] { return std::vector{planWebPage(version, request, layouter, target)}; });
    return Done;
}

ExitStatus runRender(const Invocation& given) {
    const Path target = given.one("--output");
    if (isNameOfWebPage(target))
        return writeWebPage(given, target);
    const bool painted = isPainted(exportFormatOf(target));
    if (given.has("--weights"))
        refuse("--weights is for an .html file.");
    os::prepareHeap();
    const VersionPtr version = makeVersion(openModel(given.one("FILE")));
    const GraphId graph = Addresses(version->model).graph(given.one("--graph"));

    const Offscreen application(given.program, painted);
    const bool isLarge = version->model.graph(graph).nodes.size() >= fewestNodesToGroup;
    const ViewOptions options = viewOptionsFor(given, isLarge);
    Overlay overlay{.shading = shadingOf(given, version->model)};
    Layouter layouter(LayoutWorkers{});
    const auto drawn = std::make_shared<const Scene>(drawGraph(*version, graph, options, layouter));
    const Scene& scene = *drawn;
    leaveToTheSystem(version);
    leaveToTheSystem(drawn);
    if (painted && std::ranges::any_of(scene.boxes(), &Box::showsShares))
        overlay.shares = std::make_shared<const Shares>(sharesOf(typicalCosts(version, {}), scene));
    overlay.sumUpFor(scene);
    const Theme& theme = given.has("--dark") ? Theme::dark() : Theme::light();
    writeOutputs(given,
                 [&] { return std::vector{planImage(version->model, scene, scene.bounds(), theme, overlay, target)}; });
    return Done;
}

} // namespace

Command renderCommand() {
    return {"render",
            "Draw a model as an image, as a web page, or in DOT or JSON",
            {fileOption(),
             outputOption("The file to write: .svg, .png, .pdf, .html, .dot or .json"),
             {"--overview", "Draw what the window shows first; a model of 300 nodes or more is drawn so anyway",
              Option::Takes::Nothing},
             {"--flat", "Draw every node", Option::Takes::Nothing},
             {"--fuse", "Draw each idiom as one box, and each layer with its normalisation and activation",
              Option::Takes::Nothing},
             {"--data", "Colour the nodes by a .csv or .json table of your own numbers"},
             {"--measure", "The column of that table to use; by default the first"},
             {"--left-right", "Draw from left to right", Option::Takes::Nothing},
             {"--hide-shape-arithmetic", "Leave out the nodes that compute only with shapes", Option::Takes::Nothing},
             {"--hide-training", "Leave out the backward and optimiser operators", Option::Takes::Nothing},
             {"--dark", "Use the dark theme", Option::Takes::Nothing},
             {"--weights", "Put the weights into a web page, which otherwise holds none", Option::Takes::Nothing},
             graphOption()},
            "",
            runRender};
}

} // namespace netwright
