#include "app/command.h"
#include "app/offscreen.h"
#include "app/output.h"
#include "app/running.h"
#include "app/sizes.h"
#include "core/analysis/schedule/narration.h"
#include "core/analysis/schedule/schedule.h"
#include "core/base/text.h"
#include "core/debug/profile.h"
#include "core/edits/parameters/typed_arguments.h"
#include "core/formats/open.h"
#include "core/graph/address.h"
#include "core/layout/diagram.h"
#include "core/workers/layout_workers.h"
#include "ui/timeline/handout.h"

#include <nlohmann/json.hpp>

namespace netwright {
namespace {

std::vector<std::string> reasonsIn(const Walkthrough& walkthrough) {
    std::vector<std::string> reasons;
    for (int frame = 0; frame < walkthrough.frameCount(); ++frame)
        if (walkthrough.nodeAt(frame) && !walkthrough.frame(frame).searching)
            reasons.push_back(explain(walkthrough, frame));
    return reasons;
}

ExitStatus writeHandout(const WalkthroughPtr& walkthrough, const Invocation& given) {
    const Path target = given.one("--output");
    checkHandout(*walkthrough, target);
    const Offscreen application(given.program, true);
    Layouter layouter(LayoutWorkers{});
    const Scene scene = drawGraph(*walkthrough->version(), walkthrough->topology().graph(),
                                  {.grouped = false, .sizes = walkthrough->request().sizes}, layouter);
    const std::string title = Path(given.one("FILE")).stem().string();
    writeOutputs(given, [&] { return std::vector{planHandout(walkthrough, scene, title, target)}; });
    return Done;
}

void measureOrder(const VersionPtr& version, GraphId graph, const Invocation& given, ScheduleRequest& request) {
    if (graph != version->model.root)
        refuse("The runtime's order is measured for the main graph only.");
    const Offscreen application(given.program, false);
    const Feed feed = makeFeed(version->model, {.sizes = request.sizes});
    request.given = profileModel(RunWorker({}).runtime(), version, feed, request.outputs).order;
    request.measured = true;
}

ExitStatus runOrder(const Invocation& given) {
    const bool measured = given.one("--by") == "runtime";
    ScheduleRequest request{.by = given.has("--by") && !measured ? orderNamed(given.one("--by")) : OrderKind::File,
                            .hideConstants = given.has("--hide-constants"),
                            .hideShapeOperators = given.has("--hide-shape-ops")};
    const VersionPtr version = makeVersion(openModel(given.one("FILE")));
    const Model& model = version->model;
    Addresses addresses(model);
    for (const std::string& name : parseList(given.all("--outputs")))
        request.outputs.push_back(addresses.value(name));
    const GraphId graph = addresses.graph(given.one("--graph"));
    request.sizes = sizesFor(*version, given);
    if (measured)
        measureOrder(version, graph, given, request);
    // A handout may end at a cycle, which is a lesson too.
    if (given.has("--output"))
        return writeHandout(std::make_shared<const Walkthrough>(version, graph, request), given);
    const Schedule schedule = makeSchedule(model, version->analysis, graph, request);
    const std::vector<std::string> reasons =
        given.has("--explain") ? reasonsIn(Walkthrough(version, graph, request)) : std::vector<std::string>();

    if (given.has("--json")) {
        Json steps = Json::array();
        for (const NodeId id : schedule.steps)
            steps.push_back(
                {{"index", addresses.positionOf(id)}, {"name", model.node(id).name}, {"op", model.node(id).op.type}});
        for (std::size_t step = 0; step < reasons.size(); ++step)
            steps[step]["why"] = reasons[step];
        printJson({{"order", std::move(steps)},
                   {"peak_bytes", schedule.peakBytes},
                   {"lowest_peak", schedule.lowestPeak},
                   {"estimated", schedule.guesses.hasUnknown || !schedule.guesses.dimensions.empty()}});
        return Done;
    }
    Rows rows{{"Step", "Node", "Operator", "Name"}};
    for (const NodeId id : schedule.steps)
        rows.push_back({std::to_string(rows.size()), text("#{}", addresses.positionOf(id)), model.node(id).op.type,
                        model.node(id).name});
    for (std::size_t step = 0; step < reasons.size(); ++step)
        rows[step + 1].push_back(reasons[step]);
    if (!reasons.empty())
        rows.front().emplace_back("Why");
    printTable("", rows);
    printLine("");
    printLine(text("Peak memory: {}.", schedule.guesses.qualify(schedule.peakBytes)));
    if (request.by == OrderKind::LowMemory)
        printLine(schedule.lowestPeak ? "No order has a lower one." : "A search found it; a lower one may exist.");
    return Done;
}

} // namespace

Command orderCommand() {
    std::string footer = "ORDERS:\n";
    for (const OrderName& order : orderNames())
        footer += text("  {:<15}{}\n", order.id, order.meaning);
    footer += text("  {:<15}{}\n", "runtime", "As ONNX Runtime runs the nodes, on generated inputs");
    return {"order",
            "List the nodes in an execution order, with its peak memory",
            {fileOption(),
             {"--by", "The order; file by default", Option::Takes::One, "ORDER"},
             {"--outputs", "Keep only what these values depend on", Option::Takes::Repeated, "A,B"},
             {"--hide-constants", "Leave out Constant nodes", Option::Takes::Nothing},
             {"--hide-shape-ops", "Leave out the nodes that only compute a Reshape's target", Option::Takes::Nothing},
             {"--explain", "Say why each node comes when it does", Option::Takes::Nothing},
             sizeOption(),
             {"--output,-o", "Write a walk-through, as one .html page or as a .pdf with a page for each step",
              Option::Takes::One, "OUT"},
             graphOption(),
             jsonOption()},
            footer + "\nTo store an order: netwright edit FILE sort --by ORDER -o OUT",
            runOrder};
}

} // namespace netwright
