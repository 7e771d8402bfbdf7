#pragma once

#include "tests/support/models.h"
#include "ui/dialogs/step_dialog.h"
#include "ui/window/main_window.h"

#include <QApplication>
#include <QPushButton>

namespace netwright::test {

/// A window with settings of its own, worked by mouse and key events as a user would. A step that cannot be taken
/// throws, which fails the test.
class Driver {
public:
    Driver();
    ~Driver();
    Driver(const Driver&) = delete;
    Driver& operator=(const Driver&) = delete;

    /// Drops the window with no questions asked, as a crash would, and opens another with the same settings.
    void restart();

    MainWindow& window() { return *m_window; }
    Workspace& workspace() { return m_window->workspace(); }
    Document& document() { return *workspace().document(); }
    GraphView& view() { return workspace().page()->view(); }
    const Model& model() { return document().model(); }
    std::string selected() { return namesOf(model(), document().viewState().selection().nodes); }

    /// Through File › Open and its dialog.
    void open(const Path& path);
    /// Writes a model in the text syntax to a file, and opens that.
    void openText(const std::string& syntax);
    /// Saves through File › Save As, closes the tab, opens the file, and returns its path.
    Path saveAndReopen();
    void chooseFile(const Path& path);
    /// Writes a recipe to a file, and applies it through the File menu.
    void applyRecipe(const std::string& json);

    /// Clicks a menu's title and then each entry, by their texts without & and ….
    void menu(const QStringList& path);
    QAction* entry(const QString& menu, const QString& title);
    void press(const QKeySequence& keys);

    /// Where a node's title is on the canvas, after scrolling to it.
    QPoint placeOf(std::string_view node);
    void clickNode(std::string_view node, Qt::KeyboardModifiers modifiers = {});
    void clickEdge(std::string_view value);
    void drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {});

    /// The open edit dialog, once its preview is ready.
    StepDialog& dialog();
    QString outcome();
    void type(const QString& field, const QString& keys);
    void confirm();
    /// Clicks a button of the message box, and returns the box's text.
    QString answer(const QString& button);

    /// Until the drawing and the order are those of the current version.
    void settle();

    static void waitFor(const std::function<bool()>& condition, const char* what);
    static void click(QWidget* widget);

    /// The visible widget of a type whose object name or accessible name is `name`, or any if that is empty.
    template <class Widget>
    static Widget* find(const QString& name = {}) {
        Widget* found = nullptr;
        waitFor(
            [&] {
                for (QWidget* widget : QApplication::allWidgets())
                    if (widget->isVisible() && qobject_cast<Widget*>(widget) &&
                        (name.isEmpty() || widget->objectName() == name || widget->accessibleName() == name))
                        found = static_cast<Widget*>(widget);
                return found != nullptr;
            },
            qPrintable(Widget::staticMetaObject.className() + (" " + name)));
        return found;
    }

    Folder folder;
    /// Holds netwright/netwright.ini and netwright/recovery.
    Folder settings;

private:
    std::unique_ptr<MainWindow> m_window;
};

} // namespace netwright::test
