#include "ui/panels/problems_panel.h"

#include "core/base/text.h"
#include "ui/text.h"
#include "ui/theme.h"

#include <QEvent>
#include <QVBoxLayout>

namespace netwright {

ProblemsPanel::ProblemsPanel(QWidget* parent) : Panel(parent) {
    m_details->setAccessibleName("Problems");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(m_details);
}

void ProblemsPanel::attach() {
    follow(&Document::versionChanged, &ProblemsPanel::refresh);
}

void ProblemsPanel::changeEvent(QEvent* event) {
    if (event->type() == QEvent::StyleChange)
        refresh();
}

void ProblemsPanel::refresh() {
    static constexpr std::size_t mostShown = 200;
    m_details->compose([this] {
        const auto problems =
            document() ? std::span(document()->version()->analysis.problems) : std::span<const Problem>();
        if (problems.empty()) {
            m_details->addHeading("No problems");
            return m_details->addNote(
                "Cycles, missing producers, schema violations, shape conflicts and missing data would be listed here.");
        }
        m_details->addHeading(toQt(countOf(problems, "problem")), Theme::current().danger);
        for (const Problem& problem : problems.first(std::min(problems.size(), mostShown))) {
            const auto reveal = [this, problem] {
                if (document())
                    document()->reveal(problem.graph,
                                       {problem.nodes, problem.nodes.empty() ? problem.value : ValueId{}});
            };
            const QString kind = toQt(nameOf(problem.kind));
            m_details->addCard(Theme::current().danger, {kind.left(1).toUpper() + kind.mid(1), reveal},
                               {{toQt(problem.message)}});
        }
        if (problems.size() > mostShown)
            m_details->addNote(
                toQt(text("And {} more. 'netwright check' lists them all.", problems.size() - mostShown)));
    });
}

} // namespace netwright
