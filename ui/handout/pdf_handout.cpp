#include "core/analysis/schedule/narration.h"
#include "core/base/error.h"
#include "ui/canvas/scene_painter.h"
#include "ui/canvas/viewport.h"
#include "ui/handout/sheets.h"
#include "ui/text.h"

#include <QBuffer>
#include <QGuiApplication>
#include <QPdfWriter>

namespace netwright {
namespace {

/// Pages of 960 by 540 points, with the graph on the left.
class PdfPages {
public:
    PdfPages(const Sheets& sheets, QIODevice& device) : m_sheets(sheets), m_writer(&device) {
        m_writer.setCreator("Netwright");
        m_writer.setTitle(toLine(sheets.lesson.title));
        m_writer.setResolution(72);
        m_writer.setPageSize(QPageSize(QSizeF(960, bottom + margin), QPageSize::Point, "", QPageSize::ExactMatch));
        m_writer.setPageMargins({});
        m_painter.begin(&m_writer);
    }

    void addFrame(const Sheet& sheet, const Moment& moment, const std::string& counter) {
        startPage(moment, counter);
        write(toQt(sheet.cue.text), 14, m_theme.text);
        write(toLine(moment.caption()), m_sheets.isWalkthrough() ? 17 : 13, m_theme.text, true);
        if (const std::unique_ptr<Chart> chart = chartOf(sheet.cue.playhead, moment)) {
            write(memoryLineAt(moment), 11, m_theme.muted);
            return addChart(*chart, 200);
        }
        if (moment.reel)
            return;
        m_top = std::max(m_top, m_sheets.isWalkthrough() ? 150.0 : 0.0);
        for (int line = 0; const std::string& code : pseudocodeOf(*moment.walkthrough)) {
            const bool isCurrent = line++ == lineAt(*moment.walkthrough, moment.frame);
            write(toQt(code), 12, isCurrent ? m_theme.accent : m_theme.muted, isCurrent, 3);
        }
        m_top += 10;
        write(memoryLineAt(moment), 12, m_theme.text);
        write(toQt(containerOf(*moment.walkthrough)), 12, m_theme.text, true, 3);
        write(heldLinesAt(moment).join('\n'), 12, m_theme.text);
    }

    void addTask(const Sheet& sheet, const Exercise& exercise, const std::string& counter) {
        startExercise(sheet, exercise, sheet.moment, counter);
        write("Name:  ______________________________", 13, m_theme.muted);
        const Walkthrough& start = exercise.start();
        std::vector<NodeId> nodes = exercise.picksOf(start.version()->model.graph(start.topology().graph()).nodes);
        std::erase_if(nodes, [&](NodeId node) { return !start.sorting().included[start.topology().position(node)]; });
        QStringList blanks;
        for (std::size_t pick = 1; pick <= nodes.size(); ++pick)
            blanks.append(QString("%1.\u00a0______________%2").arg(pick).arg(pick % 3 == 0 ? "\n\n" : "    "));
        write(blanks.join(""), 13, m_theme.text);
    }

    void addSolution(const Sheet& sheet, const Exercise& exercise, const std::string& counter,
                     const std::stop_token& stop) {
        const std::optional<std::vector<NodeId>> picks = exercise.solve(stop);
        const Moment moment = picks ? Moment{exercise.replay(*picks)}.at(INT_MAX) : sheet.moment;
        startExercise(sheet, exercise, moment, counter + " · solution");
        if (!picks)
            return write("No order was found that meets this goal.", 14, m_theme.danger);
        std::vector<std::string> names;
        for (const NodeId node : *picks)
            names.push_back(exercise.nameOf(node));
        write(toLine("One solution: " + joined(names, ", ") + "."), 14, m_theme.accent, true);
        Playhead playhead = sheet.cue.playhead;
        if (!chartOf(playhead, moment) && (exercise.goal().makespan || exercise.goal().peakBytes))
            playhead.tab = exercise.goal().makespan ? TimelineTab::Parallel : TimelineTab::Lifetimes;
        const std::unique_ptr<Chart> chart = chartOf(playhead, moment);
        if (!chart)
            return;
        chart->showsCursor = false;
        addChart(*chart, 200);
    }

    void addCharts(const Moment& moment, const WorkerPlan& workers) {
        m_writer.newPage();
        m_left = m_top = margin;
        for (const auto& [tab, title] : {std::pair(TimelineTab::Parallel, "The schedule on workers"),
                                         std::pair(TimelineTab::Lifetimes, "The lifetimes of the values")}) {
            write(title, 14, m_theme.text, true, 0);
            const std::unique_ptr<Chart> chart = chartOf({.tab = tab, .workers = workers}, {moment.walkthrough});
            chart->showsCursor = false;
            addChart(*chart, tab == TimelineTab::Parallel ? 150 : 280);
        }
    }

private:
    static constexpr double margin = 24;
    static constexpr double right = 960 - margin;
    static constexpr double bottom = 540 - margin;

    void startPage(const Moment& moment, const std::string& counter) {
        constexpr double smallestZoom = 0.45;
        if (std::exchange(m_hasPage, true))
            m_writer.newPage();
        const Scene& scene = m_sheets.scene;
        const QRectF canvas(0, 0, m_sheets.isWalkthrough() ? 540 : 440, bottom + margin);
        Viewport viewport{.zoom = std::clamp(Viewport::zoomToFit(scene.bounds(), canvas.size()), smallestZoom, 1.3)};
        const int running = scene.boxOf(moment.focus());
        const Rect all = scene.bounds();
        const Rect end{all.x, moment.shownFrame() == 0 ? all.y : all.bottom() - 1000, all.width, 1000};
        viewport.pin(toQt((viewport.zoom > smallestZoom ? all
                           : running >= 0               ? scene.boxes()[running].rect
                                                        : end)
                              .centre()),
                     canvas.center());
        m_painter.save();
        m_painter.setClipRect(canvas);
        m_painter.fillRect(canvas, m_theme.canvas);
        m_painter.setTransform(viewport.transform(), true);
        paintScene({m_painter, scene, Overlay{.moment = moment}, m_theme, viewport.area(canvas.size()), 4});
        m_painter.restore();
        m_left = canvas.right() + margin;
        m_top = margin;
        write(toLine(text("{} · {}", m_sheets.lesson.title, counter)), 12, m_theme.muted);
    }

    void startExercise(const Sheet& sheet, const Exercise& exercise, const Moment& moment, const std::string& counter) {
        startPage(moment, counter);
        write(toQt(sheet.cue.text), 14, m_theme.text);
        write(toLine(exercise.describeGoal()), 14, m_theme.text, true);
        write(toLine(exercise.describeGivens()), 11, m_theme.muted);
    }

    void setFont(int pixels, bool isBold) {
        QFont font = QGuiApplication::font();
        font.setPixelSize(pixels);
        font.setBold(isBold);
        m_painter.setFont(font);
    }

    /// A long text is set smaller, so that what follows it still has room.
    void write(const QString& words, int pixels, const QColor& colour, bool isBold = false, double gap = 12) {
        if (words.isEmpty())
            return;
        const QRectF room(m_left, m_top, right - m_left, bottom - m_top);
        do
            setFont(pixels--, isBold);
        while (pixels > 6 && m_painter.boundingRect(room, Qt::TextWordWrap, words).height() > room.height() * 0.65);
        m_painter.setPen(colour);
        QRectF used;
        m_painter.drawText(room, Qt::TextWordWrap, words, &used);
        m_top = used.bottom() + gap;
    }

    void addChart(Chart& chart, double height) {
        setFont(10, false);
        chart.paint(m_painter, {m_left, m_top, right - m_left, std::min(height, bottom - m_top)}, m_theme);
        m_top += height;
    }

    const Sheets& m_sheets;
    const Theme& m_theme = Theme::light();
    QPdfWriter m_writer;
    QPainter m_painter;
    bool m_hasPage = false;
    double m_left = 0;
    double m_top = 0;
};

void writePages(const Sheets& sheets, bool showsSolutions, QIODevice& device, const std::stop_token& stop) {
    PdfPages pages(sheets, device);
    for (std::size_t step = 0; const Sheet& sheet : sheets.all) {
        const std::string counter = text("{} of {}", ++step, sheets.all.size());
        if (sheet.exercise)
            showsSolutions ? pages.addSolution(sheet, *sheet.exercise, counter, stop)
                           : pages.addTask(sheet, *sheet.exercise, counter);
        else if (!sheets.isWalkthrough())
            pages.addFrame(sheet, sheet.moment, counter);
        for (int frame = 0; sheets.isWalkthrough() && frame < sheet.moment.frameCount(); ++frame) {
            stopIfAsked(stop);
            pages.addFrame(sheet, sheet.moment.at(frame), text("{} of {}", frame + 1, sheet.moment.frameCount()));
        }
    }
    // In a worksheet, the schedule would give an answer away.
    const auto shown = std::ranges::find_if(sheets.all, [](const Sheet& sheet) { return !sheet.exercise; });
    const bool isWorksheet = !showsSolutions && std::ranges::any_of(sheets.lesson.cues, &Lesson::Cue::isExercise);
    // The lesson's own workers and durations are those of the last step that is about them.
    const auto timed = std::ranges::find_last(sheets.lesson.cues, TimelineTab::Parallel,
                                              [](const Lesson::Cue& cue) { return cue.playhead.tab; });
    if (shown != sheets.all.end() && !isWorksheet)
        pages.addCharts(shown->moment, (timed.empty() ? shown->cue : timed.front()).playhead.workers);
}

} // namespace

QByteArray pdfOf(const Sheets& sheets, bool showsSolutions, const std::stop_token& stop) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    writePages(sheets, showsSolutions, buffer, stop);
    return buffer.data();
}

} // namespace netwright
