// The window on a small screen, by keyboard alone, through a screen reader and in another locale.

#include "core/edits/parameters/typed_arguments.h"
#include "tests/support/driver.h"
#include "ui/settings.h"

#include <QAccessible>
#include <QDockWidget>
#include <QMenuBar>
#include <QScreen>

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string chain =
    "g (float[n] x) => (float[n] y) { [first] a = Elu <alpha = 1.5> (x)  [second] b = Neg(a)  [third] y = Abs(b) }";

/// The controls that the keyboard reaches and that a screen reader has no name for.
QStringList namelessIn(QWidget* window) {
    QStringList nameless;
    for (QWidget* widget : window->findChildren<QWidget*>()) {
        // The tabs of a bar have names of their own.
        const bool isPart = widget->inherits("QTabBar") || widget->focusProxy() ||
                            widget->parentWidget()->inherits("QComboBox") ||
                            widget->parentWidget()->inherits("QAbstractSpinBox") || widget->window() != window;
        if (isPart || !widget->isVisible() || (widget->focusPolicy() & Qt::TabFocus) == 0)
            continue;
        if (widget->accessibleName().isEmpty() &&
            QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).size() < 2)
            nameless.append(widget->metaObject()->className() +
                            (" in " + QString(widget->parentWidget()->metaObject()->className())));
    }
    return nameless;
}

} // namespace

class TestAccess : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aFirstWindowFitsItsScreen() {
        const Driver user;
        MainWindow window;
        window.show();
        QVERIFY(window.height() <= window.screen()->availableSize().height() - 32);
    }

    void everyPanelFitsASmallScreenAndIsReachedAndNamed() {
        Driver user;
        QStringList nameless = namelessIn(&user.window());
        user.openText(chain);
        user.clickNode("first");
        user.press(QKeySequence("Ctrl+T"));
        for (QDockWidget* dock : user.window().findChildren<QDockWidget*>()) {
            user.press(QKeySequence("Ctrl+Shift+P"));
            QTest::keyClicks(QApplication::focusWidget(), "Go to " + dock->windowTitle());
            QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
            QTRY_VERIFY2(dock->isAncestorOf(QApplication::focusWidget()), qPrintable(dock->windowTitle()));
            QVERIFY(user.window().minimumSizeHint().width() <= 1366 && user.window().minimumSizeHint().height() <= 700);
            nameless += namelessIn(&user.window());
            user.press(QKeySequence("Ctrl+D"));
            QVERIFY(user.view().hasFocus());
        }
        nameless.removeDuplicates();
        QCOMPARE(nameless.join(", "), "");
    }

    void everyFormFitsASmallScreenAndIsNamed() {
        Driver user;
        user.openText(chain);
        QStringList faults;
        int forms = 0;
        for (const char* menu : {"Edit", "Order", "Prune", "Replace", "Join", "Model", "Model › Weights", "Run"})
            for (QAction* action : user.window().findChild<QMenu*>(menu)->actions()) {
                user.document().viewState().select({{user.model().allNodes().front()}});
                if (!action->isEnabled() || !action->text().endsWith(u'…'))
                    continue;
                action->trigger();
                for (QDialog* dialog : user.window().findChildren<QDialog*>())
                    if (dialog->isVisible() && !dialog->inherits("QFileDialog")) {
                        ++forms;
                        for (const QString& control : namelessIn(dialog))
                            faults.append(action->text() + ": " + control);
                        if (dialog->minimumSizeHint().height() > 700)
                            faults.append(action->text() + " is too tall");
                    }
                for (QDialog* dialog : user.window().findChildren<QDialog*>())
                    dialog->reject();
            }
        QVERIFY(forms > 20);
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join("; ")));
    }

    void noKeyDoesTwoThings() {
        Driver user;
        QStringList clashes;
        QMap<QKeySequence, QAction*> shortcuts;
        for (QMenu* menu : user.window().findChildren<QMenu*>()) {
            QMap<QKeySequence, QString> letters;
            for (QAction* action : menu->actions()) {
                if (const QKeySequence letter = QKeySequence::mnemonic(action->text()); letters.contains(letter))
                    clashes.append(letters[letter] + " and " + action->text());
                else if (!letter.isEmpty())
                    letters[letter] = action->text();
                for (const QKeySequence& keys : action->shortcuts())
                    if (QAction* other = std::exchange(shortcuts[keys], action); other && other != action)
                        clashes.append(keys.toString());
            }
        }
        QVERIFY(shortcuts.size() > 30);
        QCOMPARE(clashes.join(", "), "");
    }

    void anEditIsMadeByKeyboardAlone() {
        Driver user;
        user.openText(chain);
        user.press(QKeySequence::Find);
        QTest::keyClicks(QApplication::focusWidget(), "second");
        QTRY_COMPARE(user.document().viewState().found().size(), 1);
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
        user.press(QKeySequence("Ctrl+Shift+P"));
        QTest::keyClicks(QApplication::focusWidget(), "bypass");
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
        QTest::keyClick(&user.dialog(), Qt::Key_Return);
        QTRY_COMPARE(dump(user.model()), "x → y: a=Elu(x) y=Abs(a)");
    }

    void theArrangementAndRecentFilesAreRemembered() {
        Driver user;
        user.openText(chain);
        const QString path = user.document().path();
        user.menu({"View", "Panels", "Costs"});
        user.window().resize(790, 600);
        user.window().close();

        MainWindow later;
        later.show();
        QCOMPARE(later.size(), QSize(790, 600));
        QCOMPARE(settings::recentFiles(), QStringList{path});
        later.workspace().open(path);
        QTRY_VERIFY(later.workspace().page());
        QVERIFY(later.dockOf(PanelId::Costs)->isHidden());
        QVERIFY(!later.dockOf(PanelId::Inspector)->isHidden());
    }

    void aDecimalCommaIsUnderstoodOrQuestioned() {
        QCOMPARE(std::get<double>(parseLiteral("0,125", AttributeKind::Real)), 0.125);
        QCOMPARE(std::get<double>(parseLiteral("-1,5", AttributeKind::Real)), -1.5);
        QVERIFY_CONTAINS(refusalOf([] { parseLiteral("65,504", AttributeKind::Real); }), "65504 or 65.504");
    }
};

QTEST_MAIN(TestAccess)
#include "test_access.moc"
