#include "ui/window/menus.h"

#include "core/graph/abilities.h"
#include "ui/canvas/legend.h"
#include "ui/code/export_actions.h"
#include "ui/settings.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/window/command_palette.h"
#include "ui/window/start_page.h"

#include <QActionGroup>
#include <QFileInfo>
#include <QMenuBar>
#include <QMessageBox>

namespace netwright {
namespace {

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
    addWeightEntries(menu, commands);
    commands
        .add(
            menu, "convert", "Con&vert to ONNX", {}, [&workspace](Page& page) { workspace.convert(page); },
            [](Page& page) {
                const Dialect& dialect = *page.document().model().dialect;
                return dialect.ability<HasOnnxOperators>()   ? "It is ONNX already."
                       : dialect.ability<HoldsOnlyWeights>() ? "It holds no graph."
                                                             : "";
            })
        ->setWhatsThis("Opens the same computation as an ONNX model, in a new tab");
    commands
        .add(menu, "exportPyTorch", "Export as Py&Torch…", {},
             [](Page& page) { exportScript(&page, page.document(), {}); })
        ->setWhatsThis("Writes the model as a Python script, with its weights beside it");
    QMenu* picture = menu->addMenu("Export &Picture");
    commands.add(picture, "exportGraph", "Of the &Whole Graph…", {},
                 [](Page& page) { page.exportArea(page.view().scene().bounds()); });
    commands.add(picture, "exportView", "Of the &View…", {},
                 [](Page& page) { page.exportArea(page.view().visibleArea()); });
    commands.add(
        picture, "exportSelection", "Of the &Selection…", {},
        [](Page& page) {
            page.exportArea(page.view().selectionBounds().value_or(page.view().visibleArea()).grown(30));
        },
        [](Page& page) { return page.document().viewState().selection().empty() ? "Select something first." : ""; });
    menu->addSeparator();
    addRecipeEntries(menu, commands);
    menu->addSeparator();
    commands.add(menu, "close", "&Close", QKeySequence("Ctrl+W"),
                 [&workspace](Page&) { workspace.close(workspace.currentIndex()); });
    commands.add(menu, "quit", "&Quit", QKeySequence("Ctrl+Q"), [&window] { window.close(); });
}

void buildEditMenu(QMenu* menu, Commands& commands, Workspace& workspace, SearchBox& search) {
    commands.add(
        menu, "undo", "&Undo", QKeySequence::Undo,
        [](Page& page) { page.document().goTo(page.document().history().position() - 1); },
        [](Page& page) { return page.document().history().canUndo() ? "" : "There is nothing to undo."; });
    commands
        .add(
            menu, "redo", "&Redo", {},
            [](Page& page) { page.document().goTo(page.document().history().position() + 1); },
            [](Page& page) { return page.document().history().canRedo() ? "" : "There is nothing to redo."; })
        ->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
    menu->addSeparator();
    addClipboardEntries(menu, commands);
    menu->addSeparator();
    commands.add(menu, "find", "&Find…", QKeySequence::Find, [&search](Page&) { search.begin(); });
    commands.add(menu, "findNext", "Find &Next", Qt::Key_F3, [&search](Page&) { search.advance(1); });
    commands.add(menu, "findPrevious", "Find &Previous", QKeySequence("Shift+F3"),
                 [&search](Page&) { search.advance(-1); });
    commands.add(menu, "selectFound", "Select &All Found", {}, [&search](Page&) { search.selectAll(); });
    addEditEntries(menu, commands, workspace);
    menu->addSeparator();
    commands.add(menu, "palette", "&Commands…", QKeySequence("Ctrl+Shift+P"),
                 [&commands, menu] { (new CommandPalette(commands.all(), menu->parentWidget()->window()))->show(); });
}

void buildOrderMenu(QMenu* menu, Commands& commands) {
    auto* orders = new QActionGroup(menu);
    QAction* none = commands.add(menu, "order none", "&No Order", {},
                                 [](Page& page) { page.document().orderState().setOrdering(std::nullopt); });
    commands.checkWhen(orders->addAction(none), [](Page& page) { return !page.document().orderState().ordering(); });
    for (const OrderName& order : orderNames()) {
        const QString id = toQt(order.id);
        const QKeySequence shortcut(QString("Alt+%1").arg(orders->actions().size()));
        QAction* action =
            commands.add(menu, "order " + id, "&" + id.left(1).toUpper() + id.mid(1) + " Order", shortcut,
                         [kind = order.kind](Page& page) { page.document().orderState().chooseOrder(kind); });
        action->setWhatsThis(toQt(order.meaning));
        commands.checkWhen(orders->addAction(action), [kind = order.kind](Page& page) {
            return page.document().orderState().ordering() && page.document().orderState().ordering()->by == kind &&
                   !page.document().orderState().ordering()->given;
        });
    }
    QAction* measured = commands.add(menu, "order runtime", "&Runtime Order", QKeySequence("Alt+6"),
                                     [](Page& page) { page.document().orderState().chooseMeasuredOrder(); });
    measured->setWhatsThis("Profiles the model, and shows the order in which ONNX Runtime ran the nodes");
    commands.checkWhen(orders->addAction(measured), [](Page& page) {
        return page.document().orderState().ordering().value_or(ScheduleRequest{}).measured;
    });
    menu->addSeparator();
    const auto addSwitch = [&](const QString& id, const QString& title, bool ScheduleRequest::* flag) {
        const auto toggle = [flag](Page& page) {
            ScheduleRequest request = *page.document().orderState().ordering();
            request.*flag = !(request.*flag);
            page.document().orderState().setOrdering(request);
        };
        commands.checkWhen(
            commands.add(
                menu, id, title, {}, toggle,
                [](Page& page) { return page.document().orderState().ordering() ? "" : "Choose an order first."; }),
            [flag](Page& page) { return page.document().orderState().ordering().value_or(ScheduleRequest{}).*flag; });
    };
    addSwitch("hideConstants", "Hide &Constants", &ScheduleRequest::hideConstants);
    addSwitch("hideShapeOperators", "&Hide Shape-Only Operators", &ScheduleRequest::hideShapeOperators);
    menu->addSeparator();
}

void buildHelpMenu(QMenu* menu, QMainWindow& window, Commands& commands) {
    const auto tell = [&window](const QString& title, const QString& richText) {
        auto* box = new QMessageBox(QMessageBox::NoIcon, title, richText, QMessageBox::Ok, &window);
        box->setAttribute(Qt::WA_DeleteOnClose);
        box->open();
    };
    commands.add(menu, "help", "&Mouse and Keys", Qt::Key_F1, [tell] {
        QString table = "<table cellpadding=3>";
        for (const auto& [what, how] : std::initializer_list<std::pair<QString, QString>>{
                 {"Pan", "drag, or scroll"},
                 {"Zoom", "Ctrl+scroll, or pinch"},
                 {"Select", "click; Ctrl+click adds or removes"},
                 {"Select a region", "Shift+drag; with Ctrl too, it adds"},
                 {"Walk along edges", "arrow keys; with Shift, they select"},
                 {"Open or close a group", "double-click, or its arrow; ] and ["},
                 {"Step through a run of layers", "its ‹ and › buttons; , and ."},
                 {"Step in and out", "double-click or Enter; Backspace"},
                 {"Top and bottom", "Home and End"},
                 {"Rewire", "drag from the dot under a node to an input"},
                 {"See a weight", "double-click its row"},
                 {"Edit the selection", "right-click, or the Graph menu"}})
            table += "<tr><td><b>" + what + "</b>&nbsp;&nbsp;</td><td style='white-space:pre'>" + how + "</td></tr>";
        tell("Mouse and Keys", table + "</table>");
    });
    commands.add(menu, "legend", "&Colours and Marks", {}, [&window] { (new Legend(&window))->show(); });
    commands.add(menu, "about", "&About Netwright", {}, [tell] {
        tell("About Netwright",
             "<h3>Netwright " NETWRIGHT_VERSION
             "</h3>A viewer and editor for neural-network graphs, built with Qt, Graphviz and ONNX.");
    });
}

} // namespace

void buildMenus(QMainWindow& window, Commands& commands, Workspace& workspace, SearchBox& search) {
    const auto addMenu = [&window](const QString& name) {
        QMenu* menu = window.menuBar()->addMenu("&" + name);
        menu->setObjectName(name);
        return menu;
    };
    buildFileMenu(addMenu("File"), window, commands, workspace);
    buildEditMenu(addMenu("Edit"), commands, workspace, search);
    buildSelectMenu(addMenu("Select"), commands);
    addEditEntries(addMenu("Graph"), commands, workspace);
    addEditEntries(addMenu("Model"), commands, workspace);
    QMenu* weights = addMenu("Weights");
    const auto tensorIn = [](Page& page) {
        const std::vector<ValueId> values =
            page.document().viewState().selection().nodes.size() > 1
                ? std::vector<ValueId>()
                : resultsOf(page.document().model(), page.document().viewState().selection());
        return !values.empty() && constantOf(page.document().model(), values.front()) ? values.front() : ValueId{};
    };
    commands.add(
        weights, "viewTensor", "&View Data…", {},
        [tensorIn](Page& page) { page.document().messenger().showTensor(tensorIn(page)); },
        [tensorIn](Page& page) { return tensorIn(page) ? "" : "Select a weight or a constant first."; });
    addEditEntries(weights, commands, workspace);
    QObject::connect(&workspace, &Workspace::formWanted, &window,
                     [&workspace](Page& page, const Step& preset) { openForm(workspace, page, preset); });
    buildDeployMenu(addMenu("Deploy"), commands, workspace);
    QMenu* order = addMenu("Order");
    buildOrderMenu(order, commands);
    addEditEntries(order, commands, workspace);
    buildRunMenu(addMenu("Run"), commands, workspace);
    buildViewMenu(addMenu("View"), commands);
    QMenu* marks = addMenu("Marks");
    marks->setTitle("Mar&ks");
    buildMarksMenu(marks, commands, workspace);
    buildHelpMenu(addMenu("Help"), window, commands);
    commands.refresh();
}

} // namespace netwright
