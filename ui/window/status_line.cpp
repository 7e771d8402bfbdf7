#include "ui/window/status_line.h"

#include "core/analysis/query/summary.h"
#include "core/base/text.h"
#include "core/graph/abilities.h"
#include "ui/debug/debugger.h"
#include "ui/document/verifier.h"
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
    // Qt's own hiding is undone when the bar is laid out again, and the two are then drawn over each other.
    connect(this, &QStatusBar::messageChanged, this,
            [this](const QString& message) { m_summary->setVisible(message.isEmpty()); });
    m_verdict->setObjectName("verdict");
    addPermanentWidget(m_verdict);
    m_fit->setObjectName("fit");
    addPermanentWidget(m_fit);
    connect(m_fit, &QPushButton::clicked, this, &StatusLine::problemsWanted);
    addPermanentWidget(m_validity);
    connect(m_verdict, &QPushButton::clicked, this, &StatusLine::comparisonWanted);
    addPermanentWidget(m_zoom);
    connect(m_validity, &QPushButton::clicked, this, &StatusLine::problemsWanted);
    refresh();
}

void StatusLine::setPage(Page* page) {
    if (m_page) {
        m_page->document().disconnectFrom(this);
        m_page->view().disconnect(this);
    }
    m_page = page;
    if (page) {
        connect(&page->document(), &Document::versionChanged, this, &StatusLine::refresh);
        connect(&page->document().debugger(), &Debugger::runChanged, this, &StatusLine::refreshValidity);
        connect(&page->document().verifier(), &Verifier::changed, this, &StatusLine::refreshVerdict);
        connect(&page->document().tally(), &Tally::counted, this, &StatusLine::refreshCounts);
        connect(&page->document().target(), &TargetKeeper::changed, this, &StatusLine::refreshFit);
        connect(&page->view(), &Canvas::viewportChanged, this, &StatusLine::refreshZoom);
    }
    refresh();
}

void StatusLine::refresh() {
    clearMessage();
    refreshZoom();
    m_validity->setVisible(m_page);
    refreshFit();
    refreshVerdict();
    refreshCounts();
}

void StatusLine::refreshCounts() {
    if (!m_page)
        return m_summary->clear();
    const Model& model = m_page->document().model();
    const std::optional<Tally::Counts>& counts = m_page->document().tally().counts();
    m_summary->setText(toLine(
        text("{} · {} · {}", describeFormat(model, " · "),
             countOf(model.graph(model.root).nodes, model.dialect->ability<HoldsOnlyWeights>() ? "tensor" : "node"),
             counts ? counted(counts->parameters, "parameter") : "counting parameters…")));
    refreshValidity();
}

void StatusLine::refreshValidity() {
    if (!m_page)
        return;
    Document& document = m_page->document();
    const std::optional<Tally::Counts>& counts = document.tally().counts();
    const std::vector<Problem>& problems = document.version()->analysis.problems;
    const auto present = [this](const std::string& caption, const char* role, const std::string& details) {
        m_validity->setText(toQt(caption));
        m_validity->setToolTip(toToolTip(toQt(details)));
        setRole(m_validity, role);
    };
    const Graph& main = document.model().graph(document.model().root);
    if (main.nodes.empty() && main.outputs.empty())
        present("no nodes yet", "uncertain", "A model needs a node and an output before it can run.");
    else if (std::ranges::contains(problems, Severity::Error, &Problem::severity))
        present("✗ " + describeCounts(problems), "invalid", "It would not load, or not run. Click to see why.");
    else if (const std::optional<RunFailure> failure = document.verifier().knownFailure())
        present("✗ its run failed", "invalid", failure->what());
    else if (!problems.empty())
        present("! " + describeCounts(problems), "uncertain",
                "ONNX Runtime loads it, but something is amiss. Click to see what.");
    else if (!counts)
        present("checking…", "uncertain", "No errors so far.");
    else if (counts->unchecked.count() > 0)
        present(text("no errors, {} unchecked", counted(counts->unchecked.count(), "node")), "uncertain",
                describe(counts->unchecked));
    else
        present("✓ valid", "valid", "Every node fits its operator, and all shapes fit together.");
}

void StatusLine::refreshFit() {
    const TargetKeeper::Fit* fit = m_page ? m_page->document().target().fit() : nullptr;
    m_fit->setVisible(fit);
    if (!fit)
        return;
    const std::string caption = fit->isGood() ? "✓ fits the target"
                                : fit->unsupported.empty()
                                    ? "✗ does not fit the target"
                                    : text("✗ {} unsupported", countOf(fit->unsupported, "node"));
    m_fit->setText(toQt(caption));
    m_fit->setToolTip(toToolTip("The target is " + m_page->document().target().path() + "."));
    setRole(m_fit, fit->isGood() ? "valid" : "invalid");
}

void StatusLine::refreshZoom() {
    const double percent = m_page ? m_page->view().viewport().zoom * 100 : 0;
    m_zoom->setText(!m_page ? "" : toQt(percent >= 10 ? text("{:.0f}%", percent) : text("{:.2g}%", percent)));
}

void StatusLine::refreshVerdict() {
    refreshValidity();
    const Verifier::Answer* answer = m_page ? m_page->document().verifier().current() : nullptr;
    m_verdict->setVisible(answer);
    if (!answer)
        return;
    const Verification& found = answer->verification;
    const History& history = m_page->document().history();
    const QString other = mentionEntry(history, answer->against);
    QString caption = (found.fails ? "✗ " : captionOf(found) + ": ") + toLine(found.reason);
    if (found.status == Verification::Status::Same)
        caption = "✓ same results as " +
                  (answer->against > 0 && answer->against + 1 == history.position() ? "before this edit" : other);
    m_verdict->setText(toCaption(fontMetrics().elidedText(caption, Qt::ElideRight, width() * 11 / 20)));
    m_verdict->setToolTip(toToolTip(toQt(found.reason) + "\nClick to see it side by side with " + other + "."));
    setRole(m_verdict, roleOf(found));
}

} // namespace netwright
