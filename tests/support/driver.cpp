#include "tests/support/driver.h"

#include "ui/text.h"

#include <QFileDialog>
#include <QLineEdit>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>

namespace netwright::test {
namespace {

QAction* actionTitled(const QWidget* menu, const QString& title) {
    for (QAction* action : menu->actions())
        if (action->text().remove('&').remove(u'…') == title)
            return action;
    throw std::runtime_error("no menu entry " + title.toStdString());
}

} // namespace

Driver::Driver() {
    QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, fromPath(settings.path()));
    qputenv("XDG_STATE_HOME", settings.path().string());
    qputenv("XDG_DATA_HOME", settings.path().string());
    QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    restart();
}

void Driver::restart() {
    m_window.reset();
    Job::waitForAll();
    QCoreApplication::sendPostedEvents();
    m_window = std::make_unique<MainWindow>();
    m_window->resize(1400, 900);
    m_window->show();
    waitFor([this] { return m_window->isActiveWindow(); }, "the window");
}

Driver::~Driver() {
    m_window.reset();
    Job::waitForAll();
}

void Driver::waitFor(const std::function<bool()>& condition, const char* what) {
    if (!QTest::qWaitFor(condition, 15'000)) {
        qWarning("Gave up waiting for %s", what);
        throw std::runtime_error(what);
    }
}

void Driver::click(QWidget* widget) {
    QTest::mouseClick(widget, Qt::LeftButton, {}, {std::min(8, widget->width() / 2), widget->height() / 2});
}

void Driver::settle() {
    waitFor(
        [this] {
            return workspace().page() && view().isCurrent() && !document().orderState().isOrdering() &&
                   !document().saveJob().isRunning();
        },
        "the drawing");
}

void Driver::chooseFile(const Path& path) {
    const QPointer chooser = find<QFileDialog>();
    auto* name = chooser->findChild<QLineEdit*>("fileNameEdit");
    waitFor([name] { return name->hasFocus(); }, "the file dialog");
    name->selectAll();
    // QTest's own typing knows only Latin letters.
    QKeyEvent typed(QEvent::KeyPress, Qt::Key_unknown, {}, fromPath(path));
    QApplication::sendEvent(name, &typed);
    if (QWidget* completions = QApplication::activePopupWidget())
        completions->hide();
    QTest::keyClick(name, Qt::Key_Return);
    waitFor([&] { return !chooser || !chooser->isVisible(); }, "the file dialog to close");
}

void Driver::applyRecipe(const std::string& json) {
    const VersionPtr before = document().version();
    menu({"File", "Apply a Recipe"});
    chooseFile(folder.write("applied.json", json));
    waitFor([&] { return document().version() != before; }, "the recipe");
    settle();
}

void Driver::open(const Path& path) {
    menu({"File", "Open"});
    chooseFile(path);
    settle();
}

void Driver::openText(const std::string& syntax) {
    open(folder.save(text("model{}.onnx", workspace().count()), parse(syntax)->model));
}

Path Driver::saveAndReopen() {
    const Path path = folder / text("saved{}.onnx", folder.listing().size());
    menu({"File", "Save As"});
    chooseFile(path);
    waitFor([&] { return document().path() == fromPath(path); }, "the save");
    menu({"File", "Close"});
    open(path);
    return path;
}

QAction* Driver::entry(const QString& menu, const QString& title) {
    QWidget* holder = m_window->menuBar();
    for (const QString& step : menu.split(" › "))
        holder = actionTitled(holder, step)->menu();
    return actionTitled(holder, title);
}

void Driver::menu(const QStringList& path) {
    QMenuBar* bar = m_window->menuBar();
    QAction* action = actionTitled(bar, path.front());
    QTest::mouseClick(bar, Qt::LeftButton, {}, bar->actionGeometry(action).center());
    for (const QString& title : path.mid(1)) {
        QMenu* open = action->menu();
        waitFor([open] { return open->isVisible(); }, "a menu");
        action = actionTitled(open, title);
        if (!action->isEnabled())
            throw std::runtime_error(title.toStdString() + " is disabled");
        QTest::mouseClick(open, Qt::LeftButton, {}, open->actionGeometry(action).center());
    }
}

void Driver::press(const QKeySequence& keys) {
    m_window->activateWindow();
    waitFor([this] { return m_window->isActiveWindow(); }, "the window");
    QTest::keyClick(m_window->windowHandle(), keys[0].key(), keys[0].keyboardModifiers());
}

QPoint Driver::placeOf(std::string_view node) {
    settle();
    const Rect& rect = view().scene().boxes()[view().scene().boxOf(Addresses(model()).node(node))].rect;
    view().bringIntoView(rect);
    return view().viewport().toScreen({rect.centre().x, rect.y + 10}).toPoint();
}

void Driver::clickNode(std::string_view node, Qt::KeyboardModifiers modifiers) {
    QTest::mouseClick(&view(), Qt::LeftButton, modifiers, placeOf(node));
}

void Driver::clickEdge(std::string_view value) {
    settle();
    const Point start = view().scene().wires()[view().scene().wireOf(Addresses(model()).value(value))].knots.front().at;
    QTest::mouseClick(&view(), Qt::LeftButton, {}, view().viewport().toScreen({start.x, start.y + 10}).toPoint());
}

void Driver::drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers) {
    QTest::mousePress(&view(), Qt::LeftButton, modifiers, from);
    // QTest's own move event cannot hold modifiers.
    QMouseEvent move(QEvent::MouseMove, to, view().mapToGlobal(to), Qt::NoButton, Qt::LeftButton, modifiers);
    QApplication::sendEvent(&view(), &move);
    QTest::mouseRelease(&view(), Qt::LeftButton, modifiers, to);
}

StepDialog& Driver::dialog() {
    auto* open = find<StepDialog>();
    waitFor([open] { return open->isSettled(); }, "the preview");
    return *open;
}

QString Driver::outcome() {
    return dialog().findChild<QLabel*>("outcome")->text();
}

void Driver::type(const QString& field, const QString& keys) {
    auto* widget = find<QWidget>(field);
    QTest::keyClick(widget, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClicks(widget, keys);
    if (QWidget* completions = QApplication::activePopupWidget(); completions && completions != widget->window())
        completions->hide();
}

void Driver::confirm() {
    auto* button = dialog().findChild<QPushButton*>("confirm");
    if (!button->isEnabled())
        throw std::runtime_error("cannot confirm: " + outcome().toStdString());
    click(button);
    settle();
}

QString Driver::answer(const QString& button) {
    auto* box = find<QMessageBox>();
    QString question = box->text();
    for (QAbstractButton* candidate : box->buttons())
        if (candidate->text().remove('&') == button) {
            click(candidate);
            QCoreApplication::processEvents();
            return question;
        }
    throw std::runtime_error("no button " + button.toStdString());
}

} // namespace netwright::test
