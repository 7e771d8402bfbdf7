#pragma once

#include <QMainWindow>
#include <QMenuBar>

namespace netwright::test {

inline QString shortcutRows(const QWidget& menu, const QString& way) {
    QString rows;
    for (const QAction* action : menu.actions()) {
        const QString entry = way + action->text().remove('&').remove(u'…');
        QStringList keys;
        for (const QKeySequence& shortcut : action->shortcuts())
            keys.append("`" + shortcut.toString() + "`");
        if (action->menu())
            rows += shortcutRows(*action->menu(), entry + " › ");
        else if (!keys.isEmpty())
            rows += "| " + entry + " | " + keys.join(", ") + " |\n";
    }
    return rows;
}

/// The manual's page of shortcuts, from the menus themselves.
inline std::string shortcutsPage(const QMainWindow& window) {
    return ("# Shortcuts\n\n`./dev docs` writes this page from the menus. Every other entry is reached with Alt and "
            "its "
            "menu's letter, or by name\nunder Edit › Commands. The keys of the canvas are in [The "
            "window](window.md#looking).\n\n"
            "| Entry | Keys |\n|---|---|\n" +
            shortcutRows(*window.menuBar(), {}))
        .toStdString();
}

} // namespace netwright::test
