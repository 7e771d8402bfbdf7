#pragma once

#include <QScrollArea>
#include <QVBoxLayout>

namespace netwright {

/// What the window shows while no model is open: how to open one, recent files and the bundled examples.
class StartPage : public QScrollArea {
    Q_OBJECT

public:
    explicit StartPage(QAction* open, QWidget* parent = nullptr);
    void refreshRecentFiles();

Q_SIGNALS:
    void fileChosen(const QString& path);
    void exampleChosen(const QString& path);
    void lessonChosen(const QString& path);

private:
    QWidget* m_recent = nullptr;
    QVBoxLayout* m_column = nullptr;
};

struct Example {
    QString path;
    QString title;
    QString description;
};

std::vector<Example> bundledExamples();
std::vector<Example> bundledLessons();

} // namespace netwright
