#include "ui/panels/inspector.h"

#include "ui/panels/inspector_pages.h"
#include "ui/widgets/basics.h"

#include <QEvent>
#include <QScrollBar>
#include <QVBoxLayout>

namespace netwright {

Inspector::Inspector(const std::vector<std::pair<QString, QAction*>>& buttons, QWidget* parent) : Panel(parent) {
    m_details->setAccessibleName("Inspector");
    m_buttons->setProperty("role", "panel");
    auto* row = new QHBoxLayout(m_buttons);
    row->setContentsMargins(12, 8, 12, 10);
    for (const auto& [caption, action] : buttons) {
        QPushButton* button = makeActionButton(caption, action);
        button->setProperty("role", row->isEmpty() ? "primary" : "");
        row->addWidget(button);
    }
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(m_details, 1);
    layout->addWidget(m_buttons);
    m_delay.setSingleShot(true);
    m_delay.setInterval(20);
    connect(&m_delay, &QTimer::timeout, this, &Inspector::refresh);
}

void Inspector::attach() {
    follow(&ViewState::selectionChanged, &Inspector::refreshSoon);
    follow(&Document::fileChanged, &Inspector::refresh);
    follow(&CostCounter::costsChanged, &Inspector::refreshCosts);
}

void Inspector::changeEvent(QEvent* event) {
    if (event->type() == QEvent::StyleChange)
        refreshSoon();
}

void Inspector::refreshSoon() {
    if (!m_delay.isActive())
        m_delay.start();
}

void Inspector::refreshCosts() {
    if (!m_details->isEditing())
        refresh();
}

void Inspector::refresh() {
    m_delay.stop();
    m_buttons->setVisible(document() && !document()->viewState().selection().nodes.empty());
    // The page keeps its place for as long as it is about the same thing.
    const Selection selection = document() ? document()->viewState().selection() : Selection{};
    const int scrolled = std::exchange(m_shown, selection) == selection ? m_details->verticalScrollBar()->value() : 0;
    m_details->compose([this] {
        if (document())
            writeInspectorPage(*m_details, *document());
        else
            m_details->addNote("Open a model, then click a node or an edge to see its details here.");
    });
    m_details->verticalScrollBar()->setValue(scrolled);
}

} // namespace netwright
