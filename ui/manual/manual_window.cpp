#include "ui/manual/manual_window.h"

#include "ui/manual/manual_browser.h"
#include "ui/settings.h"

#include <QBoxLayout>
#include <QDesktopServices>
#include <QPushButton>
#include <QScreen>
#include <QShortcut>

namespace netwright {

ManualWindow::ManualWindow(QWidget* parent) : QWidget(parent, Qt::Window), m_browser(new ManualBrowser) {
    setWindowTitle("Netwright Manual");
    setAttribute(Qt::WA_DeleteOnClose);
    auto* back = new QPushButton("‹ Back");
    back->setObjectName("manualBack");
    back->setShortcut(QKeySequence::Back);
    back->setEnabled(false);
    auto* contents = new QPushButton("Contents");
    m_query->setAccessibleName("Search the manual");
    m_query->setPlaceholderText("Search the manual");
    m_query->setClearButtonEnabled(true);

    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(8, 6, 8, 6);
    bar->setSpacing(8);
    bar->addWidget(back);
    bar->addWidget(contents);
    bar->addWidget(m_query, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(bar);
    layout->addWidget(m_browser);

    connect(back, &QPushButton::clicked, m_browser, &QTextBrowser::backward);
    connect(m_browser, &QTextBrowser::backwardAvailable, back, &QWidget::setEnabled);
    connect(contents, &QPushButton::clicked, this, [this] { open("README.md"); });
    connect(m_browser, &QTextBrowser::anchorClicked, this, &ManualWindow::follow);
    connect(m_query, &QLineEdit::returnPressed, this, &ManualWindow::search);
    new QShortcut(QKeySequence::Find, this, [this] { m_query->setFocus(Qt::ShortcutFocusReason); });
    new QShortcut(QKeySequence("Ctrl+W"), this, [this] { close(); });
    // At the right, so that the menus and the graph that a page speaks of stay in sight.
    const QRect room = screen()->availableGeometry();
    resize(std::clamp(room.width() * 2 / 5, 520, 860), std::min(room.height() - 130, 900));
    move(room.right() - width() - 8, room.top() + 95);
}

void ManualWindow::open(const QString& page) {
    follow(QUrl::fromLocalFile(settings::manualFolder() + "/" + page));
    m_browser->setFocus();
}

void ManualWindow::follow(const QUrl& link) {
    const QUrl target = m_browser->source().resolved(link);
    if (target.isLocalFile())
        m_browser->setSource(target, QTextDocument::MarkdownResource);
    else
        QDesktopServices::openUrl(target);
}

void ManualWindow::search() {
    if (!m_query->text().trimmed().isEmpty())
        follow(ManualBrowser::addressOfSearch(m_query->text().simplified()));
}

void showManual(QWidget& parent, const QString& page) {
    auto* window = parent.findChild<ManualWindow*>();
    if (!window || window->isHidden())
        window = new ManualWindow(&parent);
    window->show();
    window->open(page);
    window->raise();
    window->activateWindow();
}

} // namespace netwright
