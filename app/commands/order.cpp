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
#include "ui/handout/handout.h"

#include "core/base/numbers.h"
#include "core/teaching/execution.h"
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

ExitStatus writeHandout(const Lesson& lesson, GraphId graph, const Invocation& given) {
    const Offscreen application(given.program, true);
    const RunWorker worker(runOptionsFor(given));
    const HandoutRequest request{given.one("--output"), graph, given.has("--solution")};
    writeOutputs(given, [&] { return std::vector{planHandout(lesson, request, worker.runtime())}; });
    return Done;
}

std::optional<WorkerPlan> workersFor(const Invocation& given) {
    const std::int64_t workers = parseInteger(given.one("--workers")).value_or(0);
    if (given.has("--workers") && (workers < 1 || workers > WorkerPlan::mostWorkers))
        refuse("--workers is a whole number from 1 to {}, not '{}'.", WorkerPlan::mostWorkers, given.one("--workers"));
    return given.has("--workers") ? std::optional(WorkerPlan{static_cast<int>(workers)}) : std::nullopt;
}

ExitStatus listExecution(const VersionPtr& version, const Invocation& given) {
    for (const char* flag : {"--by", "--workers", "--graph", "--output", "--outputs"})
        if (given.has(flag))
            refuse("--executed lists one whole run, and does not go with {}.", flag);
    const Offscreen application(given.program, false);
    const Model& model = version->model;
    const RunWorker worker(runOptionsFor(given));
    const Execution execution(std::make_shared<const Trace>(
        traceModel(worker.runtime(), version, makeFeed(model, inputPlanFor(model, given)), {}, {.isThorough = false})));
    if (execution.trace().failure)
        throw RunFailure(*execution.trace().failure);
    Addresses addresses(model);
    Json steps = Json::array();
    Rows rows{{"Step", "Operator", "Name", "Where"}};
    for (const Execution::Step& step : execution.steps()) {
        steps.push_back(jsonOf(model, addresses, step.node, step.place));
        rows.push_back({std::to_string(rows.size()),
                        std::string(2 * step.place.size(), ' ') + model.node(step.node).op.type,
                        execution.nameOf(step.node), execution.whereIs(step)});
    }
    given.has("--json") ? printJson({{"order", std::move(steps)}}) : printTable("", rows);
    return Done;
}

ExitStatus listOnWorkers(const Walkthrough& walkthrough, const WorkerPlan& plan, const Invocation& given) {
    const Model& model = walkthrough.version()->model;
    const Parallelism found = analyzeParallelism(walkthrough, plan);
    Addresses addresses(model);
    Json steps = Json::array();
    Rows rows{{"Start", "Worker", "Operator", "Name", ""}};
    for (const Parallelism::Task& task : found.tasks) {
        steps.push_back(jsonOf(model, addresses, task.node));
        steps.back().update({{"worker", task.worker}, {"start", task.start}, {"critical", task.critical}});
        rows.push_back({std::to_string(task.start), std::to_string(task.worker + 1), model.node(task.node).op.type,
                        model.node(task.node).name, task.critical ? "critical" : ""});
    }
    if (given.has("--json")) {
        printJson({{"order", std::move(steps)},
                   {"makespan", found.finish},
                   {"critical_path", found.criticalLength},
                   {"idle", found.idle()},
                   {"peak_bytes", found.peakBytes}});
        return Done;
    }
    printTable("", rows);
    printLine("");
    printLine(describe(found));
    return Done;
}

void measureOrder(const VersionPtr& version, GraphId graph, const Invocation& given, ScheduleRequest& request) {
    if (graph != version->model.root)
        refuse("The runtime's order is measured for the main graph only.");
    const Offscreen application(given.program, false);
    const bool namesData = given.has("--inputs") || given.has("--input") || given.has("--seed");
    const Feed feed =
        makeFeed(version->model, namesData ? inputPlanFor(version->model, given) : InputPlan{.sizes = request.sizes});
    request.given = profileModel(RunWorker(runOptionsFor(given)).runtime(), version, feed, request.outputs).order;
    request.measured = true;
}

ExitStatus runOrder(const Invocation& given) {
    if (isLessonFile(given.one("FILE"))) {
        if (!given.has("--output"))
            refuse("'{}' is a lesson. Give -o to hand it out as an .html or a .pdf file.", given.one("FILE"));
        const Lesson lesson = readLesson(given.one("FILE"));
        return writeHandout(lesson, lesson.version->model.root, given);
    }
    const std::optional<WorkerPlan> workers = workersFor(given);
    const bool measured = given.one("--by") == "runtime";
    ScheduleRequest request{.by = given.has("--by") && !measured ? orderNamed(given.one("--by")) : OrderKind::File,
                            .hideConstants = given.has("--hide-constants"),
                            .hideShapeOperators = given.has("--hide-shape-ops")};
    const VersionPtr version = makeVersion(openModel(given.one("FILE")));
    if (given.has("--executed"))
        return listExecution(version, given);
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
        return writeHandout(
            walkthroughLesson(Path(given.one("FILE")).stem().string(), version, request,
                              workers ? Playhead{.tab = TimelineTab::Parallel, .workers = *workers} : Playhead{}),
            graph, given);
    const Schedule schedule = makeSchedule(model, version->analysis, graph, request);
    if (workers)
        return listOnWorkers(Walkthrough(version, graph, request), *workers, given);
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
        printLine(schedule.lowestPeak ? "No order has a lower peak."
                                      : "A search found this order; one with a lower peak may exist.");
    return Done;
}

} // namespace

Command orderCommand() {
    std::string footer = "ORDERS:\n";
    for (const OrderName& order : orderNames())
        footer += text("  {:<15}{}\n", order.id, order.meaning);
    footer += text("  {:<15}{}\n", "runtime", "As ONNX Runtime runs the nodes, on generated inputs");
    std::vector<Option> options{
        fileOption(),
        {"--by", "The order; file by default", Option::Takes::One, "ORDER"},
        {"--outputs", "Keep only what these values depend on", Option::Takes::Repeated, "A,B"},
        {"--hide-constants", "Leave out Constant nodes", Option::Takes::Nothing},
        {"--hide-shape-ops", "Leave out the nodes that only compute a Reshape's target", Option::Takes::Nothing},
        {"--explain", "Say why each node comes when it does", Option::Takes::Nothing},
        {"--executed", "List the nodes as one run went through loops, branches and calls", Option::Takes::Nothing},
        {"--workers", "Share the nodes among this many workers; each node takes 1", Option::Takes::One, "N"},
        sizeOption(),
        {"--output,-o", "Write a walk-through, or the handout of a lesson, as an .html or a .pdf file",
         Option::Takes::One, "OUT"},
        {"--solution", "In a lesson's .pdf, solve the exercises", Option::Takes::Nothing},
        graphOption(),
        jsonOption()};
    for (const Option& option : inputOptions("600"))
        if (option.names != "--size")
            options.push_back(option);
    return {"order", "List the nodes in an execution order, with its peak memory", options,
            footer + "\nTo store an order: netwright edit FILE sort --by ORDER -o OUT", runOrder};
}

} // namespace netwright
