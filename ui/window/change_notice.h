#pragma once

#include "ui/document/document.h"

#include <QFileSystemWatcher>
#include <QFrame>
#include <QLabel>
#include <QPushButton>

namespace netwright {

/// A bar that appears when another program changes a document's files.
class ChangeNotice : public QFrame {
    Q_OBJECT

public:
    explicit ChangeNotice(Document& document);

Q_SIGNALS:
    void noticed();
    void reloadWanted(bool withEdits);

private:
    void watch();
    void look();

    Document& m_document;
    QFileSystemWatcher m_watcher;
    /// A program that writes a model takes a while.
    QTimer m_quiet;
    /// The files as they were when the user chose to carry on.
    FileStamps m_ignored;

    QLabel* m_text;
    QPushButton* m_replay = new QPushButton;
    QPushButton* m_reload = new QPushButton;
};

} // namespace netwright
