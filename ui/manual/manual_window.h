#pragma once

#include <QLineEdit>
#include <QTextBrowser>

namespace netwright {

/// Shows the manual's Markdown files, which lie beside the program.
class ManualWindow : public QWidget {
    Q_OBJECT

public:
    explicit ManualWindow(QWidget* parent);

    /// "tutorial.md".
    void open(const QString& page);

private:
    void follow(const QUrl& link);
    void search();

    QTextBrowser* m_browser;
    QLineEdit* m_query = new QLineEdit;
};

/// Opens a page in the one such window that `parent` has.
void showManual(QWidget& parent, const QString& page);

} // namespace netwright
