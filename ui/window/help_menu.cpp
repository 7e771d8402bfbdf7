#include "ui/canvas/legend.h"
#include "ui/manual/manual_window.h"
#include "ui/window/menus.h"

#include <QMessageBox>

namespace netwright {

void buildHelpMenu(QMenu* menu, QMainWindow& window, Commands& commands) {
    const auto tell = [&window](const QString& title, const QString& richText) {
        auto* box = new QMessageBox(QMessageBox::NoIcon, title, richText, QMessageBox::Ok, &window);
        box->setAttribute(Qt::WA_DeleteOnClose);
        box->open();
    };
    for (const auto& [page, title, keys] :
         {std::tuple("README.md", "&Manual", "F1"), std::tuple("tutorial.md", "Ten-Minute &Tutorial", ""),
          std::tuple("glossary.md", "&Glossary", "")})
        commands.add(menu, QString("manual ") + page, title, QKeySequence(keys),
                     [&window, page] { showManual(window, page); });
    menu->addSeparator();
    commands.add(menu, "help", "Mouse and &Keys", QKeySequence("Shift+F1"), [tell] {
        QString table = "<table cellpadding=3>";
        for (const auto& [what, how] : std::initializer_list<std::pair<QString, QString>>{
                 {"Pan", "drag, or scroll"},
                 {"Zoom", "Ctrl+scroll, or pinch"},
                 {"Select", "click; Ctrl+click adds or removes"},
                 {"Select a region", "Shift+drag; with Ctrl too, it adds"},
                 {"Walk along edges", "arrow keys; with Shift, they select"},
                 {"Open or close a group", "double-click, or its arrow; ] and ["},
                 {"Step through repeated layers", "its ‹ and › buttons; , and ."},
                 {"Step in and out", "double-click or Enter; Backspace"},
                 {"Top and bottom", "Home and End"},
                 {"Rewire", "drag from the dot under a node to an input"},
                 {"See a weight", "double-click its row"},
                 {"Edit the selection", "right-click, or the Prune and Replace menus"}})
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

} // namespace netwright
