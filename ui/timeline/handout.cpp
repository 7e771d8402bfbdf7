#include "ui/timeline/handout.h"

#include "core/analysis/schedule/narration.h"
#include "core/base/error.h"
#include "ui/canvas/export.h"
#include "ui/canvas/scene_painter.h"
#include "ui/canvas/viewport.h"
#include "ui/text.h"

#include <QBuffer>
#include <QFile>
#include <QGuiApplication>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QPdfWriter>

#include <ranges>

namespace netwright {
namespace {

constexpr int mostFrames = 1500;
constexpr std::size_t mostListed = 8;

bool isPdf(const Path& target) {
    return lowercase(target.extension().string()) == ".pdf";
}

QStringList heldAt(const Walkthrough& walkthrough, int frame) {
    const std::vector<int> held = walkthrough.heldAt(frame);
    QStringList lines;
    for (const int position : held | std::views::take(mostListed))
        lines.push_back(toLine(briefName(walkthrough, position) + "  " + keyOf(walkthrough, position)));
    if (held.size() > mostListed)
        lines.push_back(QString("and %1 more").arg(held.size() - mostListed));
    return lines;
}

QString memoryAt(const Walkthrough& walkthrough, int frame) {
    const Walkthrough::Frame& now = walkthrough.frame(frame);
    const bool runs = now.position >= 0 && !now.searching;
    return toQt((runs ? "Alive: " + humanBytes(walkthrough.liveBytes()[now.done]) + ". " : "") +
                "Peak: " + walkthrough.describePeak() + ".");
}

QJsonObject dataOf(const Walkthrough& walkthrough, const Scene& scene, const std::string& title) {
    const Rect area = scene.bounds().grown(pictureMargin);
    QJsonArray boxes;
    std::vector<NodeId> nodes;
    for (const Box& box : scene.boxes())
        if (walkthrough.topology().position(box.node) >= 0) {
            boxes.append(QJsonArray{box.rect.x - area.x, box.rect.y - area.y, box.rect.width, box.rect.height,
                                    toLine(briefName(walkthrough, walkthrough.topology().position(box.node)))});
            nodes.push_back(box.node);
        }
    QJsonArray frames;
    for (int frame = 0; frame < walkthrough.frameCount(); ++frame) {
        QString states;
        for (const NodeId node : nodes)
            states += QString::number(static_cast<int>(*walkthrough.stateOf(frame, node)));
        const Walkthrough::Frame& now = walkthrough.frame(frame);
        frames.append(QJsonObject{{"sentence", toLine(explain(walkthrough, frame))},
                                  {"line", lineAt(walkthrough, frame)},
                                  {"states", states},
                                  {"held", QJsonArray::fromStringList(heldAt(walkthrough, frame))},
                                  {"memory", memoryAt(walkthrough, frame)},
                                  {"searching", now.searching},
                                  {"step", now.position < 0 || now.searching ? -1 : now.done}});
    }
    QJsonArray code;
    for (const std::string& line : pseudocodeOf(walkthrough))
        code.append(toQt(line));
    QJsonArray bytes;
    for (const std::int64_t live : walkthrough.liveBytes())
        bytes.append(static_cast<double>(live));
    // As an image, the drawing cannot run or style anything in the page.
    const QByteArray picture = "data:image/svg+xml;base64," + svgOf(scene, Theme::light()).toBase64();
    return {{"title", toLine(title)},
            {"container", toQt(containerOf(walkthrough))},
            {"code", code},
            {"boxes", boxes},
            {"frames", frames},
            {"bytes", bytes},
            {"picture", QString::fromLatin1(picture)},
            {"width", area.width},
            {"height", area.height}};
}

QByteArray htmlOf(const Walkthrough& walkthrough, const Scene& scene, const std::string& title) {
    QFile page(":/handout/walkthrough.html");
    if (!page.open(QIODevice::ReadOnly))
        refuse("The page's template is missing from the program.");
    return page.readAll().replace(
        "@DATA@",
        QJsonDocument(dataOf(walkthrough, scene, title)).toJson(QJsonDocument::Compact).replace("<", "\\u003c"));
}

void paintPage(QPainter& painter, const Moment& moment, const Scene& scene, const std::string& title) {
    constexpr double smallestZoom = 0.55;
    const Theme& theme = Theme::light();
    const Walkthrough& walkthrough = *moment.walkthrough;
    const QRectF canvas(0, 0, 560, 540);
    Viewport viewport{.zoom = std::clamp(Viewport::zoomToFit(scene.bounds(), canvas.size()), smallestZoom, 1.3)};
    const int running = scene.boxOf(walkthrough.nodeAt(moment.frame));
    const Rect all = scene.bounds();
    const Rect end{all.x, moment.frame == 0 ? all.y : all.bottom() - 800, all.width, 800};
    viewport.pin(toQt((viewport.zoom > smallestZoom ? all
                       : running >= 0               ? scene.boxes()[running].rect
                                                    : end)
                          .centre()),
                 canvas.center());
    painter.save();
    painter.setClipRect(canvas);
    painter.fillRect(canvas, theme.canvas);
    painter.setTransform(viewport.transform(), true);
    paintScene({painter, scene, Overlay{.moment = moment}, theme, viewport.area(canvas.size()), 4});
    painter.restore();

    double top = 24;
    const auto write = [&](const QString& words, int pixels, const QColor& colour, bool bold, double gap) {
        QFont font = QGuiApplication::font();
        font.setPixelSize(pixels);
        font.setBold(bold);
        painter.setFont(font);
        painter.setPen(colour);
        QRectF used;
        painter.drawText(QRectF(584, top, 356, 540 - top), Qt::TextWordWrap, words, &used);
        top = used.bottom() + gap;
    };
    write(toLine(text("{} · {} of {}", title, moment.frame + 1, walkthrough.frameCount())), 12, theme.muted, false, 12);
    write(toLine(explain(walkthrough, moment.frame)), 17, theme.text, true, 0);
    top = std::max(top + 12, 170.0);
    for (int line = 0; const std::string& code : pseudocodeOf(walkthrough)) {
        const bool current = line++ == lineAt(walkthrough, moment.frame);
        write(toQt(code), 12, current ? theme.accent : theme.muted, current, 4);
    }
    top += 14;
    write(memoryAt(walkthrough, moment.frame), 13, theme.text, false, 14);
    write(toQt(containerOf(walkthrough)), 13, theme.text, true, 4);
    write(heldAt(walkthrough, moment.frame).join('\n'), 13, theme.text, false, 0);
}

QByteArray pdfOf(const WalkthroughPtr& walkthrough, const Scene& scene, const std::string& title,
                 const std::stop_token& stop) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter writer(&buffer);
    writer.setCreator("Netwright");
    writer.setResolution(72);
    writer.setPageSize(QPageSize(QSizeF(960, 540), QPageSize::Point, "", QPageSize::ExactMatch));
    writer.setPageMargins({});
    QPainter painter(&writer);
    for (int frame = 0; frame < walkthrough->frameCount(); ++frame) {
        stopIfAsked(stop);
        if (frame > 0)
            writer.newPage();
        paintPage(painter, {walkthrough, frame}, scene, title);
    }
    painter.end();
    return buffer.data();
}

} // namespace

void checkHandout(const Walkthrough& walkthrough, const Path& target) {
    if (!isPdf(target) && lowercase(target.extension().string()) != ".html")
        refuse("'{}' must end in .html or .pdf.", target.string());
    if (walkthrough.frameCount() > mostFrames || walkthrough.topology().size() > 4 * mostFrames)
        refuse("This walk-through has {} over {}, and the limits are {} and {}. Extract a part of the model, or hide "
               "constants.",
               counted(walkthrough.frameCount(), "frame"), counted(walkthrough.topology().size(), "node"),
               grouped(mostFrames), grouped(std::int64_t{4} * mostFrames));
}

FilePlan planHandout(const WalkthroughPtr& walkthrough, const Scene& scene, const std::string& title,
                     const Path& target, const std::stop_token& stop) {
    checkHandout(*walkthrough, target);
    const QByteArray bytes =
        isPdf(target) ? pdfOf(walkthrough, scene, title, stop) : htmlOf(*walkthrough, scene, title);
    return planFile(target, contentFrom(bytes.toStdString()), walkthrough->version()->model.origin->all());
}

} // namespace netwright
