#include "core/analysis/schedule/narration.h"
#include "core/base/error.h"
#include "core/graph/address.h"
#include "core/graph/dialect.h"
#include "core/teaching/marking.h"
#include "ui/canvas/export.h"
#include "ui/handout/sheets.h"
#include "ui/text.h"

#include <QBuffer>
#include <QFile>
#include <QGuiApplication>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <ranges>

namespace netwright {
namespace {

template <class Items>
QJsonArray arrayOf(Items&& items) {
    QJsonArray array;
    for (const auto& item : std::forward<Items>(items))
        if constexpr (std::is_arithmetic_v<std::remove_cvref_t<decltype(item)>>)
            array.append(static_cast<double>(item));
        else
            array.append(toQt(item));
    return array;
}

QString pictureOfChart(Chart& chart) {
    constexpr QSize size(520, 190);
    QImage image(2 * size, QImage::Format_RGB32);
    image.setDevicePixelRatio(2);
    image.fill(Qt::white);
    QPainter painter(&image);
    QFont font = QGuiApplication::font();
    font.setPixelSize(12);
    painter.setFont(font);
    chart.showsCursor = false;
    chart.paint(painter, QRectF({}, size), Theme::light());
    painter.end();
    QBuffer buffer;
    image.save(&buffer, "PNG");
    return "data:image/png;base64," + buffer.data().toBase64();
}

QJsonObject dataOfFrame(const Moment& moment, std::span<const NodeId> nodes, bool hasLabels) {
    QString states;
    QJsonArray labels;
    for (const NodeId node : nodes) {
        const std::optional<Badge> badge = moment.badgeOf(node);
        states += badge ? QString::number(std::to_underlying(badge->state)) : "-";
        if (hasLabels)
            labels.append(badge ? toQt(badge->label) : "");
    }
    const Walkthrough::Frame& now = moment.walkthrough->frame(moment.frame);
    return {{"sentence", toLine(moment.caption())},
            {"line", lineAt(*moment.walkthrough, moment.frame)},
            {"states", states},
            {"labels", labels},
            {"held", QJsonArray::fromStringList(moment.reel ? QStringList() : heldLinesAt(moment))},
            {"memory", memoryLineAt(moment)},
            {"searching", now.searching},
            {"step", now.position < 0 || now.searching ? -1 : now.done}};
}

/// All that the page needs to check picks and to judge them, with nodes by their position.
QJsonObject dataOfExercise(const Exercise& exercise, const Lesson::Cue& cue, std::span<const NodeId> boxes) {
    const Walkthrough& start = exercise.start();
    const auto& [model, analysis] = *start.version();
    const Topology& topology = start.topology();
    const MemoryModel memory(model, analysis, topology, start.sorting().results, start.sorting().included,
                             start.request().sizes);
    std::map<NodeId, Parallelism::Task> tasks;
    for (const Parallelism::Task& task :
         analyzeParallelism({start.version(), topology.graph(), {.outputs = cue.order.outputs}}, exercise.workers())
             .tasks)
        tasks[task.node] = task;
    Addresses addresses(model);
    const MemoryModel::Run run(memory);
    QJsonArray nodes;
    QJsonObject values;
    for (int position = 0; position < topology.size(); ++position) {
        const NodeId node = topology.node(position);
        for (const int slot : memory.outputsOf(position))
            values[QString::number(slot)] =
                QJsonObject{{"bytes", static_cast<double>(memory.bytesOf(slot))}, {"readers", run.readersLeft(slot)}};
        nodes.append(QJsonObject{{"address", toQt(addresses.of(node))},
                                 {"name", toLine(exercise.nameOf(node))},
                                 {"box", static_cast<int>(std::ranges::find(boxes, node) - boxes.begin())},
                                 {"isPicked", start.sorting().included[position] && !isFolded(model, model.node(node))},
                                 {"parents", arrayOf(topology.parents(position))},
                                 {"reads", arrayOf(memory.readsOf(position))},
                                 {"allocates", static_cast<double>(memory.allocatedBy(position))},
                                 {"drops", static_cast<double>(memory.unreadBy(position))},
                                 {"duration", static_cast<double>(tasks[node].end - tasks[node].start)},
                                 {"remaining", static_cast<double>(tasks[node].remaining)}});
    }
    QJsonArray expected;
    for (const auto& [node, reason] : exercise.expected())
        expected.append(QJsonArray{topology.position(node), toLine(reason)});
    QJsonArray before;
    for (const auto& [first, second] : exercise.goal().before)
        before.append(QJsonArray{topology.position(first), topology.position(second)});
    const auto limit = [](std::optional<std::int64_t> number) {
        return number ? QJsonValue(static_cast<double>(*number)) : QJsonValue();
    };
    return {{"goal", toLine(exercise.describeGoal())},
            {"nodes", nodes},
            {"values", values},
            {"expected", expected},
            {"before", before},
            {"peak", limit(exercise.goal().peakBytes)},
            {"makespan", limit(exercise.goal().makespan)},
            {"workers", exercise.workers().workers},
            {"hints", cue.playhead.allowsHints}};
}

QJsonObject dataOfSheet(const Sheet& sheet, std::span<const NodeId> nodes) {
    constexpr std::size_t mostLabels = 50'000;
    const Moment& moment = sheet.moment;
    QJsonObject page{{"text", toQt(sheet.cue.text)}};
    if (sheet.exercise) {
        page["exercise"] = dataOfExercise(*sheet.exercise, sheet.cue, nodes);
        return page;
    }
    QJsonArray frames;
    for (int frame = 0; frame < moment.frameCount(); ++frame)
        frames.append(dataOfFrame(moment.at(frame), nodes, nodes.size() * moment.frameCount() <= mostLabels));
    page["frames"] = frames;
    page["start"] = moment.shownFrame();
    if (const std::unique_ptr<Chart> chart = chartOf(sheet.cue.playhead, moment))
        page["chart"] = pictureOfChart(*chart);
    else if (!moment.reel)
        page["sort"] = QJsonObject{{"container", toQt(containerOf(*moment.walkthrough))},
                                   {"code", arrayOf(pseudocodeOf(*moment.walkthrough))},
                                   {"bytes", arrayOf(moment.walkthrough->liveBytes())}};
    return page;
}

QByteArray partOfPage(const QString& name) {
    QFile file(":/handout/" + name);
    if (!file.open(QIODevice::ReadOnly))
        refuse("The page's template is missing from the program.");
    return file.readAll();
}

} // namespace

QByteArray htmlOf(const Sheets& sheets) {
    const Rect area = sheets.scene.bounds().grown(pictureMargin);
    QJsonArray boxes;
    std::vector<NodeId> nodes;
    for (const Box& box : sheets.scene.boxes())
        if (box.node) {
            boxes.append(QJsonArray{box.rect.x - area.x, box.rect.y - area.y, box.rect.width, box.rect.height,
                                    toLine(sheets.all.front().moment.nameOf(box.node))});
            nodes.push_back(box.node);
        }
    QJsonArray pages;
    for (const Sheet& sheet : sheets.all)
        pages.append(dataOfSheet(sheet, nodes));
    // Before the first pick of an exercise with no hints, the boxes have their names and nothing else.
    const Walkthrough& first = *sheets.all.front().moment.walkthrough;
    const ScheduleRequest noPicks{.given = std::vector<NodeId>(), .unfinished = true};
    const Overlay names{.moment = {.walkthrough = std::make_shared<const Walkthrough>(
                                       first.version(), first.topology().graph(), noPicks),
                                   .hidesHints = true}};
    // As an image, the drawing cannot run or style anything in the page.
    const QByteArray picture = "data:image/svg+xml;base64," + svgOf(sheets.scene, Theme::light(), names).toBase64();
    const QJsonObject data{{"title", toQt(sheets.lesson.title)},
                           {"answerVersion", answerVersion},
                           {"boxes", boxes},
                           {"pages", pages},
                           {"picture", QString::fromLatin1(picture)},
                           {"width", area.width},
                           {"height", area.height}};
    return partOfPage("page.html")
        .replace("@EXERCISE@", partOfPage("exercise.js"))
        .replace("@PAGE@", partOfPage("page.js"))
        .replace("@DATA@", QJsonDocument(data).toJson(QJsonDocument::Compact).replace("<", "\\u003c"));
}

} // namespace netwright
