#include "ui/panels/history_panel.h"

#include "core/base/text.h"
#include "ui/document/verifier.h"
#include "ui/text.h"
#include "ui/theme.h"

#include <QEvent>
#include <QVBoxLayout>

namespace netwright {
namespace {

QColor colourOf(const Verification& verification) {
    const Theme& theme = Theme::current();
    return verification.isBad()                                ? theme.danger
           : verification.status == Verification::Status::Same ? theme.entering
                                                               : theme.leaving;
}

} // namespace

HistoryPanel::HistoryPanel(QWidget* parent) : Panel(parent) {
    m_view->setModel(&m_rows);
    m_view->setAccessibleName("History");
    m_view->setPlaceholder("Your edits will be listed here. Click one to go back to it.");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 4, 0, 0);
    layout->addWidget(m_view, 2);
    layout->addWidget(m_details, 1);
    m_details->setAccessibleName("Verification");
    connect(m_view, &RowView::chosen, this,
            [this](const QModelIndex& index) { document()->goTo(static_cast<std::size_t>(index.row())); });
}

void HistoryPanel::attach() {
    follow(&Verifier::changed, &HistoryPanel::refresh);
}

void HistoryPanel::changeEvent(QEvent* event) {
    if (event->type() == QEvent::StyleChange)
        refresh();
}

void HistoryPanel::refresh() {
    std::vector<RowList::Row> rows;
    if (document() && document()->history().entries().size() > 1)
        for (const History::Entry& entry : document()->history().entries()) {
            const Model& model = entry.version->model;
            const std::size_t index = rows.size();
            const QString size = toQt(countOf(model.graph(model.root).nodes, "node"));
            RowList::Row& row = rows.emplace_back(toLine(entry.title), size, toQt(entry.title) + "\n" + size,
                                                  index > document()->history().position());
            if (const Verifier::Answer* answer = document()->verifier().answerFor(index)) {
                row.detail = captionOf(answer->verification);
                row.detailColour = colourOf(answer->verification);
                row.toolTip += "\n" + toQt(answer->verification.reason);
            } else if (document()->verifier().isPending(index)) {
                row.detail = "verifying…";
            } else if (entry.isInnerStep) {
                row.detail = "verified with the next";
            }
        }
    m_rows.setRows(rows.size(), [rows](int row) { return rows[row]; });
    if (document())
        m_view->showCurrent(m_rows.index(static_cast<int>(document()->history().position())));
    explainCurrent();
}

void HistoryPanel::explainCurrent() {
    const Verifier::Answer* answer =
        document() ? document()->verifier().answerFor(document()->history().position()) : nullptr;
    m_details->setVisible(answer);
    if (!answer)
        return;
    m_details->compose([this, found = answer->verification,
                        other = mentionEntry(document()->history(), answer->against),
                        title = toLine(document()->history().entries()[document()->history().position()].title)] {
        m_details->addNote(title);
        m_details->addCard(colourOf(found), {captionOf(found) + ", against " + other}, {{toQt(found.reason)}});
        if (!document() || !document()->model().find(found.node))
            return;
        const auto reveal = [this, node = found.node] {
            if (document() && document()->model().find(node))
                document()->viewState().reveal(document()->model().node(node).graph, {{node}});
        };
        m_details->addFact("node", {toLine(Addresses(document()->model()).mention(found.node)), reveal});
    });
}

} // namespace netwright
