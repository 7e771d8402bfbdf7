#include "core/graph/address.h"
#include "ui/text.h"
#include "ui/theme.h"
#include "ui/widgets/basics.h"
#include "ui/window/menus.h"

#include <QInputDialog>

#include <QPlainTextEdit>
#include <ranges>

namespace netwright {
namespace {

const std::vector<NodeId>& selectedNodes(Page& page) {
    return page.document().viewState().selection().nodes;
}

const char* needsNodes(Page& page) {
    return selectedNodes(page).empty() ? "Select a node or a block first." : "";
}

/// The selected node that has such a mark already, or else the first that has a box of its own.
NodeId bearerOf(Page& page, std::string UserMark::* kind) {
    const Document& document = page.document();
    return std::ranges::max(selectedNodes(page), {}, [&](NodeId node) {
        return std::pair(!(document.marks().of(node).*kind).empty(),
                         !isFolded(document.model(), document.model().node(node)));
    });
}

struct Question {
    QString title;
    QString label;
    std::string proposal;
    bool takesParagraphs = false;
};

void askForMark(Page& page, const Question& question, std::vector<NodeId> nodes, std::string UserMark::* kind) {
    auto* dialog = new QInputDialog(&page);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(question.title);
    dialog->setLabelText(question.label);
    dialog->setOption(QInputDialog::UsePlainTextEditForTextInput, question.takesParagraphs);
    dialog->setTextValue(toQt(question.proposal));
    if (auto* editor = dialog->findChild<QPlainTextEdit*>())
        editor->setLineWrapMode(QPlainTextEdit::WidgetWidth);
    dialog->resize(420, dialog->sizeHint().height());
    QObject::connect(dialog, &QInputDialog::textValueSelected, &page,
                     [&page, nodes = std::move(nodes), kind](const QString& answer) {
                         page.document().marks().set(nodes, kind, answer.trimmed().toStdString());
                     });
    dialog->open();
}

std::string freeGroupName(const Document& document) {
    std::set<std::string> taken;
    if (const auto& marks = document.marks().all())
        taken.insert_range(*marks | std::views::values | std::views::transform(&UserMark::group));
    std::string name = "My group";
    for (int number = 2; taken.contains(name); ++number)
        name = text("My group {}", number);
    return name;
}

/// All the nodes of the groups that the selection touches.
std::vector<NodeId> groupedWithSelection(Page& page) {
    const auto& marks = page.document().marks().all();
    if (!marks)
        return {};
    std::set<std::string> names;
    for (const NodeId node : selectedNodes(page))
        names.insert(page.document().marks().of(node).group);
    names.erase("");
    std::vector<NodeId> nodes;
    for (const auto& [node, mark] : *marks)
        if (names.contains(mark.group))
            nodes.push_back(node);
    return nodes;
}

void addGrouping(QMenu* menu, Commands& commands) {
    const auto group = [](Page& page) {
        const std::string present = page.document().marks().of(bearerOf(page, &UserMark::group)).group;
        const bool renames = std::ranges::is_permutation(groupedWithSelection(page), selectedNodes(page));
        askForMark(page,
                   {"Group the Selection", "Name of the group", renames ? present : freeGroupName(page.document())},
                   selectedNodes(page), &UserMark::group);
    };
    commands.add(menu, "markGroup", "&Group the Selection…", QKeySequence("Ctrl+Alt+G"), group, needsNodes);
    commands.add(
        menu, "markUngroup", "&Ungroup", {},
        [](Page& page) { page.document().marks().set(groupedWithSelection(page), &UserMark::group, ""); },
        [](Page& page) { return groupedWithSelection(page).empty() ? "Select one of your own groups first." : ""; });
}

void addColours(QMenu* menu, Commands& commands) {
    menu->setObjectName("markColours");
    const auto colourWith = [](std::string_view name) {
        return [name](Page& page) {
            page.document().marks().set(selectedNodes(page), &UserMark::colour, std::string(name));
        };
    };
    for (int index = 0; const std::string_view name : markColours) {
        QPixmap swatch(14, 14);
        swatch.fill(Theme::markColour(index++));
        commands.add(menu, "mark " + toQt(name), "Mark in " + toQt(name), {}, colourWith(name), needsNodes)
            ->setIcon(swatch);
    }
    commands.add(menu, "mark none", "Remove the Colour", {}, colourWith(""), needsNodes);
}

void listBookmarks(QMenu* menu, Workspace& workspace) {
    menu->clear();
    Document* document = workspace.document();
    if (document && document->marks().all())
        for (const auto& [node, mark] : *document->marks().all())
            if (!mark.bookmark.empty() && document->model().find(node))
                menu->addAction(toCaption(toLine(mark.bookmark)), document, [document, node] {
                    if (const Node* found = document->model().find(node))
                        document->viewState().reveal(found->graph, {{node}});
                });
    if (menu->isEmpty())
        menu->addAction("No bookmarks yet")->setEnabled(false);
}

void addNotes(QMenu* menu, Commands& commands, Workspace& workspace) {
    const auto note = [](Page& page) {
        const NodeId node = bearerOf(page, &UserMark::note);
        askForMark(page,
                   {"Pin a Note", "The note. Empty it to remove it.", page.document().marks().of(node).note, true},
                   {node}, &UserMark::note);
    };
    commands.add(menu, "markNote", "Pin a &Note…", QKeySequence("Ctrl+Alt+N"), note, needsNodes);
    const auto bookmark = [](Page& page) {
        const NodeId node = bearerOf(page, &UserMark::bookmark);
        const std::string present = page.document().marks().of(node).bookmark;
        askForMark(page,
                   {"Bookmark", "Name of the bookmark. Empty it to remove it.",
                    present.empty() ? Addresses(page.document().model()).of(node) : present},
                   {node}, &UserMark::bookmark);
    };
    commands.add(menu, "markBookmark", "&Bookmark…", QKeySequence("Ctrl+Alt+B"), bookmark, needsNodes);
    QMenu* bookmarks = menu->addMenu("Go &to a Bookmark");
    bookmarks->setObjectName("bookmarks");
    QObject::connect(bookmarks, &QMenu::aboutToShow, menu,
                     [bookmarks, &workspace] { listBookmarks(bookmarks, workspace); });
}

} // namespace

void buildMarksMenu(QMenu* menu, Commands& commands, Workspace& workspace) {
    addGrouping(menu, commands);
    addColours(menu->addMenu("&Colour"), commands);
    addNotes(menu, commands, workspace);
    menu->addSeparator();
    QAction* beside = commands.add(
        menu, "marksBeside", "&Keep Marks Beside the Model", {},
        [](Page& page) { page.document().marks().keepBesideModel(!page.document().marks().isBesideModel()); },
        [](Page& page) { return page.document().path().isEmpty() ? "Save the model to a file first." : ""; });
    commands.checkWhen(beside, [](Page& page) { return page.document().marks().isBesideModel(); });
    commands.add(
        menu, "marksRemove", "&Remove All Marks…", {},
        [](Page& page) {
            confirm(&page, "Remove All Marks",
                    "Remove all your groups, colours, notes and bookmarks from this model? This cannot be undone.",
                    "Remove Them", [&page] { page.document().marks().removeAll(); });
        },
        [](Page& page) { return page.document().marks().all() ? "" : "This model has no marks."; });
}

} // namespace netwright
