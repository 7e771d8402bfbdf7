#include "ui/handout/handout.h"

#include "core/analysis/schedule/narration.h"
#include "core/layout/diagram.h"
#include "core/runtime/input_source.h"
#include "core/teaching/execution.h"
#include "core/workers/layout_workers.h"
#include "ui/debug/images.h"
#include "ui/handout/sheets.h"
#include "ui/text.h"

#include <ranges>

namespace netwright {
namespace {

constexpr int mostFrames = 1500;
constexpr int mostNodes = 6000;

ReelPtr executionOf(const Lesson& lesson, const Runtime& runtime) {
    InputChoices choices;
    for (const auto& [name, typed] : lesson.inputs)
        choices.sources[name] = {typed};
    const Model& model = lesson.version->model;
    return std::make_shared<const Execution>(std::make_shared<const Trace>(traceModel(
        runtime, lesson.version, makeFeed(model, readChoices(model, choices, qtImages())), {}, {.isThorough = false})));
}

Sheet sheetOf(const Lesson& lesson, const Lesson::Cue& cue, GraphId graph, const Runtime& runtime) {
    Moment moment{std::make_shared<const Walkthrough>(lesson.version, graph, cue.order, runtime.stop)};
    if (cue.playhead.tab == TimelineTab::Parallel && !cue.isExercise())
        moment.reel = std::make_shared<const WorkerReel>(moment.walkthrough, cue.playhead.workers, runtime.stop);
    if (cue.playhead.tab == TimelineTab::Execution && !cue.isExercise())
        moment.reel = executionOf(lesson, runtime);
    if (const int nodes = moment.walkthrough->topology().size(); moment.frameCount() > mostFrames || nodes > mostNodes)
        refuse("This walk-through has {} over {}, and the limits are {} and {}. Extract a part of the model, or hide "
               "constants.",
               counted(moment.frameCount(), "frame"), counted(nodes, "node"), grouped(mostFrames), grouped(mostNodes));
    moment.hidesHints = cue.isExercise();
    return {cue, cued(moment, cue.playhead),
            cue.isExercise() ? std::optional(Exercise(lesson.version, graph, cue.order, cue.playhead.goal,
                                                      cue.playhead.workers, runtime.stop))
                             : std::nullopt};
}

} // namespace

std::unique_ptr<Chart> chartOf(const Playhead& playhead, Moment moment) {
    const Walkthrough& own = *moment.walkthrough;
    std::unique_ptr<Chart> chart;
    if (playhead.tab == TimelineTab::Memory) {
        auto memory = std::make_unique<MemoryChart>();
        if (playhead.compare)
            memory->rival = std::make_shared<const Walkthrough>(own.version(), own.topology().graph(),
                                                                ScheduleRequest{.by = *playhead.compare,
                                                                                .outputs = own.request().outputs,
                                                                                .sizes = own.request().sizes});
        chart = std::move(memory);
    } else if (playhead.tab == TimelineTab::Lifetimes) {
        chart = std::make_unique<LifetimeChart>();
    } else if (playhead.tab == TimelineTab::Buffer) {
        auto buffer = std::make_unique<BufferChart>();
        buffer->plan = std::make_shared<const BufferPlan>(planBuffer(own));
        chart = std::move(buffer);
    } else if (playhead.tab == TimelineTab::Parallel) {
        chart = std::make_unique<WorkerChart>();
        if (!dynamic_cast<const WorkerReel*>(moment.reel.get()))
            moment = {moment.walkthrough, moment.frame,
                      std::make_shared<const WorkerReel>(moment.walkthrough, playhead.workers)};
    }
    if (chart)
        chart->moment = std::move(moment);
    return chart;
}

QStringList heldLinesAt(const Moment& moment) {
    constexpr std::size_t mostListed = 8;
    const Walkthrough& walkthrough = *moment.walkthrough;
    const auto [held, count] = walkthrough.firstHeldAt(moment.frame, mostListed);
    QStringList lines;
    for (const int position : held)
        lines.push_back(toLine(briefName(walkthrough, position) + "  " + keyOf(walkthrough, position)));
    if (count > mostListed)
        lines.push_back(QString("and %1 more").arg(count - mostListed));
    return lines;
}

QString memoryLineAt(const Moment& moment) {
    if (const auto* workers = dynamic_cast<const WorkerReel*>(moment.reel.get()))
        return toQt(describe(workers->parallelism()));
    const Walkthrough& walkthrough = *moment.walkthrough;
    const Walkthrough::Frame& now = walkthrough.frame(moment.frame);
    const bool runs = now.position >= 0 && !now.searching;
    return moment.reel ? ""
                       : toQt((runs ? "Alive: " + humanBytes(walkthrough.liveBytes()[now.done]) + ". " : "") +
                              "Peak: " + walkthrough.describePeak() + ".");
}

Lesson walkthroughLesson(std::string title, VersionPtr version, ScheduleRequest order, Playhead playhead) {
    order.unfinished = false;
    playhead.frame = playhead.reelFrame = 0;
    playhead.atPeak = false;
    return {.title = std::move(title),
            .version = std::move(version),
            .cues = {{"", std::move(order), std::move(playhead)}}};
}

FilePlan planHandout(const Lesson& lesson, const HandoutRequest& request, const Runtime& runtime) {
    const std::string extension = lowercase(request.target.extension().string());
    if (extension != ".pdf" && extension != ".html")
        refuse("'{}' must end in .html or .pdf.", request.target.string());
    if (lesson.cues.empty())
        refuse("The lesson has no steps yet.");
    Sheets sheets{lesson};
    for (const Lesson::Cue& cue : lesson.cues)
        sheets.all.push_back(sheetOf(lesson, cue, request.graph, runtime));
    ViewOptions options = teachingView(lesson.version->model);
    options.sizes = lesson.cues.front().order.sizes;
    options.namesValues = !sheets.isWalkthrough();
    if (sheets.isWalkthrough() && lesson.cues.front().playhead.tab != TimelineTab::Execution)
        options.open.clear();
    Layouter layouter(LayoutWorkers{});
    sheets.scene = drawGraph(*lesson.version, request.graph, options, layouter, runtime.stop);
    const QByteArray bytes = extension == ".pdf" ? pdfOf(sheets, request.showsSolutions, runtime.stop) : htmlOf(sheets);
    return planFile(request.target, contentFrom(bytes.toStdString()), lesson.version->model.origin->all());
}

} // namespace netwright
