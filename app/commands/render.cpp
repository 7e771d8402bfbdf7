#include "app/command.h"
#include "app/offscreen.h"
#include "core/base/error.h"
#include "core/formats/open.h"
#include "core/graph/address.h"
#include "core/layout/diagram.h"
#include "core/workers/layout_workers.h"
#include "ui/canvas/export.h"

namespace netwright {
namespace {

ExitStatus runRender(const Invocation& given) {
    const Path target = given.one("--output");
    const bool painted = isPainted(exportFormatOf(target));
    const VersionPtr version = makeVersion(openModel(given.one("FILE")));
    const GraphId graph = Addresses(version->model).graph(given.one("--graph"));

    const Offscreen application(given.program, painted);
    ViewOptions options{.hideShapeArithmetic = given.has("--hide-shape-arithmetic"),
                        .leftToRight = given.has("--left-right"),
                        .hideTraining = given.has("--hide-training")};
    if (given.has("--flat"))
        options.grouped = false;
    Layouter layouter(LayoutWorkers{});
    const Scene scene = drawGraph(*version, graph, options, layouter);
    const Theme& theme = given.has("--dark") ? Theme::dark() : Theme::light();
    writeOutputs(given,
                 [&] { return std::vector{planImage(version->model, scene, scene.bounds(), theme, {}, target)}; });
    return Done;
}

} // namespace

Command renderCommand() {
    return {
        "render",
        "Draw a model to a picture, or to DOT or JSON",
        {fileOption(),
         outputOption("The file to write: .svg, .png, .pdf, .dot or .json"),
         {"--flat", "Draw every node; otherwise a large model is drawn with its groups closed", Option::Takes::Nothing},
         {"--left-right", "Draw from left to right", Option::Takes::Nothing},
         {"--hide-shape-arithmetic", "Leave out the nodes that compute only with sizes", Option::Takes::Nothing},
         {"--hide-training", "Leave out the backward and optimiser operators", Option::Takes::Nothing},
         {"--dark", "Use the dark theme", Option::Takes::Nothing},
         graphOption()},
        "",
        runRender};
}

} // namespace netwright
