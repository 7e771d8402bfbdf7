#pragma once

#include <QTextBrowser>

namespace netwright {

/// Shows Markdown as a code host does: headings have anchors, and images fit the page.
class ManualBrowser : public QTextBrowser {
    Q_OBJECT

public:
    ManualBrowser();

    /// Of a page that lists the sections in which all of some words stand.
    static QUrl addressOfSearch(const QString& words);

    QVariant loadResource(int type, const QUrl& name) override;

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void styleBlocks();
    void fitImages();

    /// source() lags behind it while a page is being opened.
    QUrl m_page;
};

} // namespace netwright
