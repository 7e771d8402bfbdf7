#include "ui/window/status_line.h"

#include "core/analysis/query/summary.h"
#include "core/base/text.h"
#include "ui/debug/debugger.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

namespace netwright {

StatusLine::StatusLine(QWidget* parent)
    : QStatusBar(parent), m_summary(makeLabel({}, "muted")), m_zoom(makeLabel({}, "muted")) {
    setSizeGripEnabled(false);
    setContentsMargins(8, 0, 8, 0);
    m_summary->setWordWrap(false);
    m_validity->setObjectName("validity");
    m_zoom->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    m_zoom->setFixedWidth(fontMetrics().horizontalAdvance("0.000%"));
    addWidget(m_summary, 1);
    m_verdict->setObjectName("verdict");
    addPermanentWidget(m_verdict);
    addPermanentWidget(m_validity);
    connect(m_verdict, &QPushButton::clicked, this, &StatusLine::comparisonWanted);
    addPermanentWidget(m_zoom);
    connect(m_validity, &QPushButton::clicked, this, &StatusLine::problemsWanted);
    refresh();
}

void StatusLine::setPage(Page* page) {
    if (m_page) {
        m_page->document().disconnect(this);
        m_page->view().disconnect(this);
    }
    m_page = page;
    if (page) {
        connect(&page->document(), &Document::versionChanged, this, &StatusLine::refresh);
        connect(&page->document(), &Document::runChanged, this, &StatusLine::refreshVerdict);
        connect(&page->view(), &Canvas::viewportChanged, this, &StatusLine::refreshZoom);
    }
    refresh();
}

void StatusLine::refresh() {
    clearMessage();
    refreshZoom();
    refreshVerdict();
    m_validity->setVisible(m_page);
    if (!m_page)
        return m_summary->clear();
    const auto& [model, analysis] = *m_page->document().version();
    m_summary->setText(
        toLine(text("{} · {} · {}", describeFormat(model, " · "), countOf(model.graph(model.root).nodes, "node"),
                    counted(countParameters(model), "parameter"))));
    m_validity->setText(analysis.problems.empty() ? "✓ valid" : toQt("! " + countOf(analysis.problems, "problem")));
    setRole(m_validity, analysis.problems.empty() ? "valid" : "invalid");
}

void StatusLine::refreshZoom() {
    const double percent = m_page ? m_page->view().viewport().zoom * 100 : 0;
    m_zoom->setText(!m_page ? "" : toQt(percent >= 10 ? text("{:.0f}%", percent) : text("{:.2g}%", percent)));
}

void StatusLine::refreshVerdict() {
    const std::optional<Debugger::Verdict> verdict = m_page ? m_page->document().debugger().verdict() : std::nullopt;
    m_verdict->setVisible(verdict.has_value());
    if (!verdict)
        return;
    m_verdict->setText(toCaption(
        fontMetrics().elidedText((verdict->same ? "✓ " : "≠ ") + verdict->sentence, Qt::ElideMiddle, width() / 2)));
    m_verdict->setToolTip(toToolTip(verdict->sentence + "\nClick to see the two side by side."));
    setRole(m_verdict, verdict->same ? "valid" : "invalid");
}

} // namespace netwright
