#include "ui/window/menus.h"

#include "ui/text.h"
#include "ui/window/command_palette.h"

#include <QActionGroup>
#include <QMenuBar>

namespace netwright {
namespace {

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

void buildModelMenu(QMenu* menu, Commands& commands, Workspace& workspace) {
    addEditEntries(menu, commands, workspace);
    menu->addSeparator();
    QMenu* weights = menu->addMenu("&Weights");
    weights->setObjectName("Model › Weights");
    const auto tensorIn = [](Page& page) {
        const Selection& selection = page.document().viewState().selection();
        const std::vector<ValueId> values =
            selection.nodes.size() > 1 ? std::vector<ValueId>() : resultsOf(page.document().model(), selection);
        return !values.empty() && constantOf(page.document().model(), values.front()) ? values.front() : ValueId{};
    };
    commands.add(
        weights, "viewTensor", "&View Data…", {},
        [tensorIn](Page& page) { page.document().messenger().showTensor(tensorIn(page)); },
        [tensorIn](Page& page) { return tensorIn(page) ? "" : "Select a weight or a constant first."; });
    addEditEntries(weights, commands, workspace);
}

} // namespace

void buildMenus(QMainWindow& window, Commands& commands, Workspace& workspace, SearchBox& search) {
    const auto addMenu = [&window](QString title) {
        QMenu* menu = window.menuBar()->addMenu(title);
        menu->setObjectName(title.remove('&'));
        return menu;
    };
    buildFileMenu(addMenu("&File"), window, commands, workspace);
    QMenu* edit = addMenu("&Edit");
    buildEditMenu(edit, commands, workspace, search);
    buildViewMenu(addMenu("&View"), commands, workspace);

    QMenu* select = addMenu("&Select");
    buildSelectMenu(select, commands);
    commands.add(select, "selectFound", "All &Found by the Search", {}, [&search](Page&) { search.selectAll(); });
    QMenu* order = addMenu("&Order");
    buildOrderMenu(order, commands);
    addEditEntries(order, commands, workspace);
    for (const char* title : {"&Prune", "Rep&lace", "&Join"})
        addEditEntries(addMenu(title), commands, workspace);
    // People look for it beside Copy and Paste, too.
    edit->insertAction(edit->actions().at(edit->actions().indexOf(commands["pasteCopied"]) + 1), commands["delete"]);

    buildModelMenu(addMenu("&Model"), commands, workspace);
    buildDeployMenu(addMenu("&Deploy"), commands, workspace);
    buildRunMenu(addMenu("&Run"), commands, workspace);
    // The timeline fills it.
    addMenu("&Teach");
    buildHelpMenu(addMenu("&Help"), window, commands);
    QObject::connect(&workspace, &Workspace::formWanted, &window,
                     [&workspace](Page& page, const Step& preset) { openForm(workspace, page, preset); });
    commands.refresh();
}

} // namespace netwright
