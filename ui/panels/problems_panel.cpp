#include "ui/panels/problems_panel.h"

#include "core/analysis/inference/unchecked.h"
#include "core/base/text.h"
#include "ui/debug/debugger.h"
#include "ui/document/verifier.h"
#include "ui/text.h"
#include "ui/theme.h"

#include <QEvent>
#include <QVBoxLayout>
#include <ranges>

namespace netwright {

ProblemsPanel::ProblemsPanel(QWidget* parent) : Panel(parent) {
    m_details->setAccessibleName("Problems");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(m_details);
}

void ProblemsPanel::attach() {
    follow(&Verifier::changed, &ProblemsPanel::refresh);
    follow(&TargetKeeper::changed, &ProblemsPanel::refresh);
    follow(&Tally::counted, &ProblemsPanel::refresh);
    follow(&Debugger::runChanged, &ProblemsPanel::refresh);
}

void ProblemsPanel::changeEvent(QEvent* event) {
    if (event->type() == QEvent::StyleChange)
        refresh();
}

void ProblemsPanel::writeFit() {
    constexpr std::size_t mostNamed = 40;
    const TargetKeeper::Fit* fit = document()->target().fit();
    const QString name = toLine(document()->target().name().toStdString());
    if (!fit || fit->isGood())
        m_details->addHeading((fit ? "Fits " : "Checking against ") + name);
    else
        m_details->addHeading("Does not fit " + name, Theme::current().danger);
    if (!fit)
        return;
    for (const std::string& doubt : fit->target.doubts)
        m_details->addNote(toQt(doubt));
    if (!fit->misfit.empty())
        m_details->addNote(toQt(fit->misfit), Theme::current().danger);
    const Model& model = document()->model();
    std::map<std::pair<std::string, std::string>, std::vector<NodeId>> byCause;
    for (const auto& [node, reason] : fit->unsupported)
        byCause[{model.node(node).op.qualified(), reason}].push_back(node);
    const auto revealing = [&](std::vector<NodeId> nodes) -> DetailsView::Action {
        const GraphId graph = model.node(nodes.front()).graph;
        std::erase_if(nodes, [&](NodeId node) { return model.node(node).graph != graph; });
        return [this, graph, nodes] { document()->viewState().reveal(graph, {nodes}); };
    };
    for (const auto& [cause, nodes] : byCause) {
        std::vector<DetailsView::Piece> details{{toLine(cause.second) + ":"}};
        for (const auto [number, node] : nodes | std::views::take(mostNamed) | std::views::enumerate)
            details.append_range(
                std::array<DetailsView::Piece, 2>{{{" "}, {QString::number(number + 1), revealing({node})}}});
        details.front().text[0] = details.front().text[0].toUpper();
        m_details->addCard(Theme::current().danger,
                           {toLine(text("{} × {}", grouped(std::ssize(nodes)), cause.first)), revealing(nodes)},
                           details);
    }
    if (!fit->isGood())
        m_details->addFact("", {"Fit it to the target…", [this] { document()->messenger().openForm({"fit_target"}); }});
}

void ProblemsPanel::refresh() {
    static constexpr std::size_t mostShown = 200;
    if (!isOnShow())
        return;
    m_details->compose([this] {
        if (document() && !document()->target().path().isEmpty())
            writeFit();
        const auto problems =
            document() ? std::span(document()->version()->analysis.problems) : std::span<const Problem>();
        const bool hasErrors = std::ranges::contains(problems, Severity::Error, &Problem::severity);
        const auto colourOf = [](bool isError) { return isError ? Theme::current().danger : Theme::current().leaving; };
        if (const auto failure = document() && !hasErrors ? document()->verifier().knownFailure() : std::nullopt) {
            const auto reveal = [this, node = failure->node] {
                if (document() && document()->model().find(node))
                    document()->viewState().reveal(document()->model().node(node).graph, {{node}});
            };
            m_details->addHeading("Its run failed", colourOf(true));
            m_details->addCard(colourOf(true), {"Error: found by running it", reveal}, {{toQt(failure->what())}});
        } else if (problems.empty()) {
            const bool hasTarget = document() && !document()->target().path().isEmpty();
            m_details->addHeading(hasTarget ? "The model itself has no problems" : "No problems");
            m_details->addNote(
                "Cycles, missing producers, schema violations, shape conflicts and missing data would be listed here.");
        } else {
            m_details->addHeading(toQt(describeCounts(problems)), colourOf(hasErrors));
        }
        if (const auto counts = document() ? document()->tally().counts() : std::nullopt;
            counts && counts->unchecked.count() > 0)
            m_details->addNote(toQt(describe(counts->unchecked)));
        for (const Problem& problem : problems.first(std::min(problems.size(), mostShown))) {
            const auto reveal = [this, problem] {
                if (document())
                    document()->viewState().reveal(problem.graph,
                                                   {problem.nodes, problem.nodes.empty() ? problem.value : ValueId{}});
            };
            const bool isError = problem.severity == Severity::Error;
            const QString kind = toQt(nameOf(problem.kind));
            m_details->addCard(colourOf(isError), {(isError ? "Error: " : "Warning: ") + kind, reveal},
                               {{toQt(problem.message)}});
        }
        if (problems.size() > mostShown)
            m_details->addNote(
                toQt(text("And {} more. 'netwright check' lists them all.", problems.size() - mostShown)));
    });
}

} // namespace netwright
