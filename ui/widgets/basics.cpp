#include "ui/widgets/basics.h"

#include "core/formats/format.h"
#include "ui/settings.h"
#include "ui/text.h"

#include <QAction>
#include <QCoreApplication>
#include <QFileDialog>
#include <QKeyEvent>
#include <QMessageBox>
#include <QRegularExpression>
#include <QStyle>

namespace netwright {
namespace {

QFileDialog* makeFileDialog(QWidget* parent, const QString& title, const QString& filter, const FileChosen& chosen) {
    auto* dialog = new QFileDialog(parent, title, settings::lastFolder(), filter);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, chosen);
    return dialog;
}

} // namespace

QLabel* makeLabel(const QString& text, const char* role) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setWordWrap(true);
    label->setText(text);
    label->setProperty("role", role);
    // A long name with no spaces must not make the window wider.
    label->setMinimumWidth(1);
    return label;
}

void setRole(QWidget* widget, const char* role) {
    widget->setProperty("role", role);
    widget->style()->unpolish(widget);
    widget->style()->polish(widget);
}

QPushButton* makeActionButton(const QString& caption, QAction* action) {
    auto* button = new QPushButton(caption);
    const auto follow = [button, action] {
        button->setEnabled(action->isEnabled());
        button->setToolTip(action->toolTip());
    };
    follow();
    QObject::connect(action, &QAction::changed, button, follow);
    QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
    return button;
}

void forwardArrows(QWidget* line, QWidget* results) {
    struct Forwarder : QObject {
        using QObject::QObject;
        bool eventFilter(QObject*, QEvent* event) override {
            const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
            return (key == Qt::Key_Up || key == Qt::Key_Down) && QCoreApplication::sendEvent(parent(), event);
        }
    };
    line->installEventFilter(new Forwarder(results));
}

QMessageBox* makeQuestion(QWidget* parent, const QString& title, const QString& question,
                          QMessageBox::StandardButtons buttons) {
    auto* box = new QMessageBox(QMessageBox::Question, title, question, buttons, parent);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    return box;
}

void confirm(QWidget* parent, const QString& title, const QString& question, const QString& button,
             const std::function<void()>& goOn) {
    QMessageBox* box = makeQuestion(parent, title, question, QMessageBox::Yes | QMessageBox::Cancel);
    box->button(QMessageBox::Yes)->setText(button);
    box->setDefaultButton(QMessageBox::Cancel);
    QObject::connect(box->button(QMessageBox::Yes), &QAbstractButton::clicked, parent, goOn, Qt::QueuedConnection);
    box->open();
}

void showMessage(QWidget* parent, const QString& title, const QString& message) {
    auto* box = new QMessageBox(QMessageBox::Warning, title, title + ".\n\n" + message, QMessageBox::Ok, parent);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
}

void chooseModels(QWidget* parent, const QString& title, const std::function<void(const QStringList&)>& chosen,
                  const QString& folder) {
    QStringList patterns;
    for (const Format& format : formats())
        for (const FileKind& kind : format.kinds)
            for (const std::string& pattern : kind.patterns)
                patterns.append(toQt(pattern));
    patterns.removeDuplicates();
    auto* dialog = new QFileDialog(parent, title, folder.isEmpty() ? settings::lastFolder() : folder,
                                   "Models (" + patterns.join(' ') + ");;All files (*)");
    dialog->setFileMode(QFileDialog::ExistingFiles);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QFileDialog::filesSelected, parent, chosen);
    dialog->open();
}

void chooseFile(QWidget* parent, const QString& title, const QString& filter, const FileChosen& chosen) {
    QFileDialog* dialog = makeFileDialog(parent, title, filter + ";;All files (*)", chosen);
    dialog->setFileMode(QFileDialog::ExistingFile);
    dialog->open();
}

void chooseFolder(QWidget* parent, const QString& title, const FileChosen& chosen) {
    QFileDialog* dialog = makeFileDialog(parent, title, {}, chosen);
    dialog->setFileMode(QFileDialog::Directory);
    dialog->open();
}

void chooseTarget(QWidget* parent, const QString& title, const QString& filter, const QString& name,
                  const FileChosen& chosen, const QString& folder) {
    QFileDialog* dialog = makeFileDialog(parent, title, filter, chosen);
    if (!folder.isEmpty())
        dialog->setDirectory(folder);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(name.section('.', -1));
    dialog->selectFile(name);
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog,
                     [dialog](const QString& picked) { dialog->setDefaultSuffix(picked.section('.', -1).chopped(1)); });
    dialog->open();
}

QString filterFor(const Format& format) {
    QStringList filters;
    for (const FileKind& kind : format.kinds)
        filters.append(toQt(text("{} ({})", kind.title, kind.patterns.front())));
    return filters.join(";;");
}

QString toFileStem(QString name) {
    return name.replace(QRegularExpression(R"([^\w.-]+)", QRegularExpression::UseUnicodePropertiesOption), "_");
}

} // namespace netwright
