#pragma once

#include <QLabel>
#include <QMessageBox>
#include <QPushButton>

namespace netwright {

struct Format;

/// A label that wraps and never takes its text for markup. The style sheet colours it by `role`: "muted", "danger",
/// "heading" or "title".
QLabel* makeLabel(const QString& text = {}, const char* role = "");
void setRole(QWidget* widget, const char* role);

/// A button that triggers an action and is enabled with it.
QPushButton* makeActionButton(const QString& caption, QAction* action);

/// Lets Up and Down, pressed in a search line, move through its results.
void forwardArrows(QWidget* line, QWidget* results);

/// A box for the caller to connect and open. It deletes itself.
QMessageBox* makeQuestion(QWidget* parent, const QString& title, const QString& question,
                          QMessageBox::StandardButtons buttons);

/// Asks whether to do something harmful, without blocking. Cancel is the default.
void confirm(QWidget* parent, const QString& title, const QString& question, const QString& button,
             const std::function<void()>& goOn);

/// Shows a message without blocking.
void showMessage(QWidget* parent, const QString& title, const QString& message);

using FileChosen = std::function<void(const QString&)>;
/// Ask for a file or a folder to read, and for a file to write, without blocking. `name` gives the extension too.
void chooseFile(QWidget* parent, const QString& title, const QString& filter, const FileChosen& chosen);
void chooseFolder(QWidget* parent, const QString& title, const FileChosen& chosen);
void chooseTarget(QWidget* parent, const QString& title, const QString& filter, const QString& name,
                  const FileChosen& chosen, const QString& folder = {});

/// Asks for existing models without blocking, starting in `folder` or else in the last one used.
void chooseModels(QWidget* parent, const QString& title, const std::function<void(const QStringList&)>& chosen,
                  const QString& folder = {});

/// For a file dialog: "ONNX (*.onnx);;…".
QString filterFor(const Format& format);

/// A name from a model as the name of a file.
QString toFileStem(QString name);

} // namespace netwright
