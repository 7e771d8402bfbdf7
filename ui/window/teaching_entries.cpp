#include "core/teaching/marking.h"
#include "ui/debug/debugger.h"
#include "ui/document/writing.h"
#include "ui/handout/handout.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/window/menus.h"

#include <QFileInfo>

namespace netwright {
namespace {

void handOut(Page& page, const Lesson& lesson, const HandoutRequest& request, const QString& filter,
             const QString& name) {
    chooseTarget(&page, "Export a Handout", filter, name,
                 [&document = page.document(), lesson, request](const QString& path) {
                     const auto plan = [lesson, request, target = toPath(path),
                                        options = document.debugger().options()](const std::stop_token& stop) {
                         return std::vector{planHandout(lesson, {target, request.graph, request.showsSolutions},
                                                        RunWorker(options, stop).runtime())};
                     };
                     startWriting(document, document.exportJob(),
                                  {"The handout was not exported", plan, announceSaved(document)});
                 });
}

void exportWalkthrough(Page& page) {
    Document& document = page.document();
    const QString stem = QFileInfo(document.name()).completeBaseName();
    Lesson lesson = walkthroughLesson(stem.toStdString(), document.version(),
                                      document.orderState().ordering().value_or(ScheduleRequest{}),
                                      document.orderState().playhead());
    for (const auto& [name, source] : document.debugger().inputs().sources)
        lesson.inputs[name] = source.typed;
    handOut(page, lesson, {.graph = document.viewState().graph()},
            "Web page (*.html);;PDF, a page for each step (*.pdf)", stem + ".html");
}

void markFolder(Page& page, const Lesson& lesson, const QString& folder) {
    const auto write = [&page, lesson, folder](const QString& path) {
        const auto said = std::make_shared<std::string>();
        const auto plan = [lesson, said, answers = toPath(folder), target = toPath(path)](const std::stop_token& stop) {
            const Marking marking = markAnswers(lesson, {&answers, 1}, stop);
            *said = describe(marking);
            return std::vector{planMarking(marking, target)};
        };
        const auto done = [&page, said, path](const FileStamps&) {
            showMessage(&page, "The answers are marked", toQt(*said) + "\n\nThey are in " + path + ".");
        };
        startWriting(page.document(), page.document().exportJob(), {"The answers were not marked", plan, done});
    };
    chooseTarget(&page, "Save the Marks", "Table (*.csv)", "marks.csv", write, folder);
}

QString needsLesson(Page& page) {
    return page.lessonBar() || page.lessonEditor() ? "" : "Open a lesson, or write one, first.";
}

} // namespace

void addTeachingEntries(QMenu* menu, Commands& commands) {
    commands.add(menu, "editLesson", "&Write or Edit a Lesson…", {}, [](Page& page) { page.editLesson(); });
    for (const auto& [title, ending, solves] : {std::tuple("Hand Out as a Web &Page…", ".html", false),
                                                std::tuple("Hand Out as a Works&heet…", " worksheet.pdf", false),
                                                std::tuple("Hand Out the &Solution…", " solution.pdf", true)}) {
        const auto act = [suffix = QString(ending), showsSolutions = solves](Page& page) {
            const Lesson lesson = page.lesson().value();
            handOut(page, lesson, {.graph = lesson.version->model.root, .showsSolutions = showsSolutions},
                    suffix == ".html" ? "Web page (*.html)" : "PDF (*.pdf)", toFileStem(toLine(lesson.title)) + suffix);
        };
        commands.add(menu, QString("handOut") + ending, title, {}, act, needsLesson);
    }
    const auto mark = [](Page& page) {
        chooseFolder(
            &page, "Choose the Folder of Answers",
            [&page, lesson = page.lesson().value()](const QString& folder) { markFolder(page, lesson, folder); });
    };
    commands.add(menu, "markAnswers", "Mark a &Folder of Answers…", {}, mark, needsLesson);
    menu->addSeparator();
    commands.add(menu, "exportWalkthrough", "E&xport the Walk-Through…", {}, exportWalkthrough);
}

} // namespace netwright
