#include "ui/window/command_palette.h"

#include "ui/widgets/basics.h"

#include <QAction>

#include <QMenu>
#include <QTextDocumentFragment>
#include <QVBoxLayout>

namespace netwright {
namespace {

/// "Prune › Bypass…"
QString titleOf(const QAction* action) {
    const auto* menu = qobject_cast<QMenu*>(action->parent());
    return ((menu ? menu->title() + " › " : "") + action->text()).remove('&');
}

/// 0 if the title is what was typed, then if it starts with that, holds it, or has words that start as the typed do.
int distanceOf(const QAction* action, const QStringList& words) {
    const QString title = action->text().remove('&').remove(u'…').toLower();
    const QString typed = words.join(' ').toLower();
    const auto startsAWord = [&](const QString& word) { return (' ' + title).contains(' ' + word.toLower()); };
    const std::array fits{title == typed, title.startsWith(typed), title.contains(typed),
                          std::ranges::all_of(words, startsAWord)};
    return static_cast<int>(std::ranges::find(fits, true) - fits.begin());
}

} // namespace

CommandPalette::CommandPalette(std::span<QAction* const> actions, QWidget* window)
    : QFrame(window, Qt::Popup), m_actions(actions.begin(), actions.end()) {
    setAttribute(Qt::WA_DeleteOnClose);
    setObjectName("palette");
    m_line->setAccessibleName("Command");
    m_line->setPlaceholderText("Type a command");
    forwardArrows(m_line, m_view);
    m_view->setModel(&m_rows);
    m_view->setFocusPolicy(Qt::NoFocus);
    m_view->setPlaceholder("No command matches.");
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_line);
    layout->addWidget(m_view);
    resize(580, 380);
    move(window->mapToGlobal(QPoint((window->width() - width()) / 2, 70)));
    m_line->setFocus();

    connect(m_line, &QLineEdit::textChanged, this, &CommandPalette::filter);
    connect(m_line, &QLineEdit::returnPressed, this, [this] { run(m_view->currentIndex()); });
    connect(m_view, &QTreeView::clicked, this, &CommandPalette::run);
    filter();
}

void CommandPalette::filter() {
    const QStringList words = m_line->text().split(' ', Qt::SkipEmptyParts);
    m_shown = m_actions;
    std::erase_if(m_shown, [&](const QAction* action) {
        return !std::ranges::all_of(
            words, [&](const QString& word) { return titleOf(action).contains(word, Qt::CaseInsensitive); });
    });
    // A closer title comes first even if it cannot be used now, so that Enter never runs something else.
    std::ranges::stable_sort(
        m_shown, {}, [&](const QAction* action) { return std::pair(distanceOf(action, words), !action->isEnabled()); });
    m_rows.setRows(m_shown.size(), [this](int row) {
        const QAction* action = m_shown[row];
        const QString tip = QTextDocumentFragment::fromHtml(action->toolTip()).toPlainText();
        return RowList::Row{titleOf(action),
                            action->isEnabled() ? action->shortcut().toString(QKeySequence::NativeText) : tip, tip,
                            !action->isEnabled()};
    });
    m_view->showCurrent(m_rows.index(0));
}

void CommandPalette::run(const QModelIndex& index) {
    if (!index.isValid() || !m_shown[index.row()]->isEnabled())
        return;
    close();
    m_shown[index.row()]->trigger();
}

} // namespace netwright
