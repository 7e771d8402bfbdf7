#include "core/analysis/query/summary.h"
#include "core/base/text.h"
#include "core/graph/abilities.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/window/menus.h"

#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QListWidget>

namespace netwright {
namespace {

QString needsSelection(Page& page) {
    return page.document().viewState().selection().empty() ? "Select a node or an edge first." : "";
}

/// The canvas draws constants inside their readers, so they are not selected on their own.
std::vector<NodeId> grown(Document& document, const Selection& from, Reach reach,
                          std::span<const std::string> operators = {}) {
    const Model& model = document.model();
    std::vector<NodeId> nodes = grow(model, document.viewState().topology(), from, reach, operators);
    if (operators.empty())
        std::erase_if(nodes, [&](NodeId node) { return isFolded(model, model.node(node)); });
    return nodes;
}

/// Asks for a direction and operator types, and shows the result as they are chosen.
void chooseByType(Page& page) {
    Document& document = page.document();
    auto* dialog = new QDialog(&page);
    dialog->setWindowTitle("Select by Operator Type");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    auto* direction = new QComboBox;
    direction->setAccessibleName("Direction");
    direction->addItems({"Among the ancestors", "Among the descendants", "Within the selection"});
    auto* types = new QListWidget;
    types->setAccessibleName("Operator types");
    const OperatorCounts counts =
        countOperators(document.model(), document.model().graph(document.viewState().scope()).nodes);
    for (const auto& [type, count] : counts)
        (new QListWidgetItem(toLine(type), types))->setCheckState(Qt::Unchecked);
    QLabel* outcome = makeLabel("Tick the types to select.", "muted");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Ok)->setProperty("role", "primary");
    auto* layout = new QVBoxLayout(dialog);
    for (QWidget* widget : std::initializer_list<QWidget*>{direction, types, outcome, buttons})
        layout->addWidget(widget);

    const Selection start = document.viewState().selection();
    const auto apply = [&document, start, counts, direction, types, outcome] {
        std::vector<std::string> ticked;
        for (int row = 0; row < types->count(); ++row)
            if (types->item(row)->checkState() == Qt::Checked)
                ticked.push_back(counts[row].first);
        constexpr std::array reaches{Reach::Ancestors, Reach::Descendants, Reach::Nothing};
        document.viewState().select(
            ticked.empty() ? start : Selection{grown(document, start, reaches.at(direction->currentIndex()), ticked)});
        outcome->setText(toQt(countOf(document.viewState().selection().nodes, "node")) + " selected.");
    };
    QObject::connect(direction, &QComboBox::currentIndexChanged, dialog, apply);
    QObject::connect(types, &QListWidget::itemChanged, dialog, apply);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::rejected, &document, [&document, start] { document.viewState().select(start); });
    dialog->open();
}

} // namespace

void buildSelectMenu(QMenu* menu, Commands& commands) {
    const auto selectAllBut = [](Document& document, std::span<const NodeId> left) {
        std::vector<NodeId> nodes =
            grown(document, {document.model().graph(document.viewState().scope()).nodes}, Reach::Nothing);
        const std::unordered_set<NodeId> excluded(std::from_range, left);
        std::erase_if(nodes, [&](NodeId node) { return excluded.contains(node); });
        document.viewState().select({std::move(nodes)});
    };
    commands.add(menu, "selectAll", "&All", QKeySequence::SelectAll,
                 [=](Page& page) { selectAllBut(page.document(), {}); });
    commands.add(
        menu, "selectNone", "&None", QKeySequence("Ctrl+Shift+A"),
        [](Page& page) { page.document().viewState().select({}); }, needsSelection);
    commands.add(menu, "invert", "&Invert", {},
                 [=](Page& page) { selectAllBut(page.document(), page.document().viewState().selection().nodes); });
    menu->addSeparator();
    const auto addReach = [&](const QString& id, const QString& title, const char* shortcut, Reach reach,
                              const Commands::WhyNot& whyNot) {
        commands.add(
            menu, id, title, QKeySequence(shortcut),
            [reach](Page& page) {
                page.document().viewState().select(
                    {grown(page.document(), page.document().viewState().selection(), reach)});
            },
            whyNot);
    };
    addReach("producers", "Add &Producers", "Ctrl+Up", Reach::Producers, needsSelection);
    addReach("readers", "Add Consume&rs", "Ctrl+Down", Reach::Readers, needsSelection);
    addReach("ancestors", "All An&cestors", "Ctrl+Shift+Up", Reach::Ancestors, needsSelection);
    addReach("descendants", "All &Descendants", "Ctrl+Shift+Down", Reach::Descendants, needsSelection);
    addReach("between", "Everything &Between", "Ctrl+Shift+B", Reach::Between, [](Page& page) {
        return page.document().viewState().selection().nodes.size() < 2
                   ? "Select at least two nodes first, with Ctrl+click."
                   : "";
    });
    commands.add(menu, "byType", "By Operator &Type…", {}, chooseByType, needsSelection);
    QMenu* roles = menu->addMenu("By Training R&ole");
    for (const auto& [role, title] : {std::pair<Role, QString>{Role::Forward, "&Forward Operators"},
                                      {Role::Backward, "&Backward Operators"},
                                      {Role::Optimizer, "&Optimiser Operators"}})
        commands.add(roles, "role " + toQt(nameOf(role)), title, {}, [role](Page& page) {
            Document& document = page.document();
            const Model& model = document.model();
            std::vector<NodeId> nodes = model.graph(document.viewState().scope()).nodes;
            std::erase_if(nodes, [&](NodeId node) { return roleIn(model, model.node(node)) != role; });
            document.messenger().announce(toQt(countOf(nodes, "node")) + " selected.");
            document.viewState().select({std::move(nodes)});
        });
}

} // namespace netwright
