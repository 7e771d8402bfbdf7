#include "core/graph/abilities.h"
#include "ui/settings.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/window/menus.h"
#include "ui/window/start_page.h"

#include <QFileInfo>

namespace netwright {
namespace {

void addStorageEntries(QMenu* menu, Commands& commands) {
    QMenu* places = menu->addMenu("Save Wei&ghts");
    for (const auto& [title, storage] : {std::pair("Where They &Were", WeightStorage::AsBefore),
                                         std::pair("&Inside the Model's File", WeightStorage::Inline),
                                         std::pair("In a &Separate File", WeightStorage::External)}) {
        const auto choose = [&commands, storage](Page& page) {
            page.document().storage = storage;
            page.document().messenger().announce("The next save will store the weights that way.");
            commands.refresh();
        };
        QAction* entry = commands.add(places, QString("storage%1").arg(std::to_underlying(storage)), title, {}, choose,
                                      [](Page& page) {
                                          return formatOf(page.document().model()).hasChoiceOfStorage
                                                     ? ""
                                                     : "This format has only one place for its weights.";
                                      });
        commands.checkWhen(entry, [storage](Page& page) { return page.document().storage == storage; });
    }
}

} // namespace

void buildFileMenu(QMenu* menu, QMainWindow& window, Commands& commands, Workspace& workspace) {
    commands.add(menu, "new", "&New", QKeySequence::New, [&workspace] { workspace.startNewGraph(); });
    commands.add(menu, "open", "&Open…", QKeySequence::Open, [&workspace] { workspace.chooseAndOpen(); });
    QMenu* recent = menu->addMenu("Open &Recent");
    QObject::connect(recent, &QMenu::aboutToShow, recent, [recent, &workspace] {
        recent->clear();
        for (const QString& path : settings::recentFiles())
            recent->addAction(toCaption(QFileInfo(path).fileName() + "  —  " + QFileInfo(path).absolutePath()),
                              [&workspace, path] { workspace.open(path); });
        const bool any = !recent->isEmpty();
        recent->addSeparator();
        recent
            ->addAction("Clear the List",
                        [&workspace] {
                            settings::forgetRecentFiles();
                            Q_EMIT workspace.recentFilesChanged();
                        })
            ->setEnabled(any);
    });
    QMenu* examples = menu->addMenu("Open &Example");
    for (const Example& example : bundledExamples())
        commands.add(examples, "example " + example.title, toCaption(example.title), {},
                     [&workspace, example] { workspace.openExample(example.path); });
    QMenu* lessons = menu->addMenu("Open &Lesson");
    lessons->setObjectName("lessons");
    for (const Example& lesson : bundledLessons())
        commands.add(lessons, "lesson " + lesson.title, toCaption(lesson.title), {},
                     [&workspace, lesson] { workspace.openLesson(lesson.path); });
    lessons->addSeparator();
    commands.add(lessons, "openLesson", "From a File…", {}, [&workspace] {
        chooseFile(&workspace, "Open a Lesson", "Lessons (*.json)",
                   [&workspace](const QString& path) { workspace.openLesson(path); });
    });
    commands
        .add(menu, "recover", "Recover E&dits…", {},
             [&workspace] {
                 if (!workspace.offerRecovery())
                     Q_EMIT workspace.announced("There are no edits to recover.");
             })
        ->setWhatsThis("Brings back the edits that were unsaved when Netwright last ended");
    menu->addSeparator();
    const auto unlessReadOnly = [](Page& page) { return toQt(whyReadOnly(*page.document().model().dialect)); };
    commands.add(
        menu, "save", "&Save", QKeySequence::Save, [&workspace](Page& page) { workspace.save(page, false); },
        unlessReadOnly);
    commands.add(
        menu, "saveAs", "Save &As…", QKeySequence("Ctrl+Shift+S"),
        [&workspace](Page& page) { workspace.save(page, true); }, unlessReadOnly);
    addStorageEntries(menu, commands);
    menu->addSeparator();
    addExportEntries(menu, commands, workspace);
    menu->addSeparator();
    addRecipeEntries(menu, commands);
    menu->addSeparator();
    commands.add(menu, "close", "&Close", QKeySequence("Ctrl+W"),
                 [&workspace](Page&) { workspace.close(workspace.currentIndex()); });
    commands.add(menu, "quit", "&Quit", QKeySequence("Ctrl+Q"), [&window] { window.close(); });
}

} // namespace netwright
