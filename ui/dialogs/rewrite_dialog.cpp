#include "ui/dialogs/rewrite_dialog.h"

#include "core/base/error.h"
#include "core/graph/address.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include "core/edits/rewrite.h"
#include <ranges>

namespace netwright {

RewriteDialog::RewriteDialog(Document& document, const Edit& edit, const Entry& entry, QWidget* parent)
    : FormDialog(document, edit, entry, parent), m_count(makeLabel()) {
    setVerb("Replace");
    m_count->setObjectName("matches");
    m_count->setWordWrap(false);
    m_onlyThis->setObjectName("onlyThis");
    auto* row = new QHBoxLayout;
    for (const auto& [caption, name, direction] :
         {std::tuple("‹", "Previous match", -1), std::tuple("›", "Next match", 1)}) {
        auto* button = new QPushButton(caption);
        button->setAutoDefault(false);
        button->setAccessibleName(name);
        button->setToolTip(name);
        row->addWidget(button);
        connect(button, &QPushButton::clicked, this, [this, direction] {
            if (m_matches.empty())
                return;
            visit((m_current + direction + std::ssize(m_matches)) % std::ssize(m_matches));
            const std::vector<NodeId>& nodes = m_matches[m_current].nodes;
            this->document().viewState().reveal(this->document().model().node(nodes.front()).graph, {nodes});
        });
    }
    row->addWidget(m_count, 1);
    row->addWidget(m_onlyThis);
    body().addLayout(row);
    connect(m_onlyThis, &QCheckBox::toggled, this, &RewriteDialog::previewSoon);
    connect(this, &FormDialog::edited, this, &RewriteDialog::search);
    search();
}

void RewriteDialog::search() {
    const auto specsIn = [this](std::string_view name) {
        try {
            return std::get<std::vector<NodeSpec>>(argumentOf(name).value_or(std::vector<NodeSpec>()));
        } catch (const Refusal&) {
            return std::vector<NodeSpec>();
        }
    };
    const Pattern pattern = patternFrom(specsIn("match"), std::get<bool>(argumentOf("exact_order").value()));
    const std::vector<NodeSpec> replacement = specsIn("with");
    const auto adopt = [this](const std::vector<Occurrence>& matches) {
        m_matches = matches;
        document().viewState().setFound(
            {std::from_range, m_matches | std::views::transform(&Occurrence::nodes) | std::views::join});
        const auto isSelected = [this](const Occurrence& match) {
            return std::ranges::find_first_of(match.nodes, document().viewState().selection().nodes) !=
                   match.nodes.end();
        };
        const auto selected = std::ranges::find_if(m_matches, isSelected);
        visit(selected == m_matches.end() ? 0 : selected - m_matches.begin());
    };
    // Until there is a replacement, the pattern's last node is taken to give its result.
    m_search.start(
        [version = document().version(), pattern, replacement](const std::stop_token& stop) {
            return findOccurrences(version->model, pattern,
                                   replacement.empty() && !pattern.specs.empty() ? std::vector{pattern.specs.back()}
                                                                                 : replacement,
                                   {}, stop);
        },
        adopt, [adopt](const QString&) { adopt({}); });
}

void RewriteDialog::visit(std::ptrdiff_t match) {
    m_current = match;
    m_count->setText(m_matches.empty() ? "No matches"
                                       : toQt(text("Match {} of {}", match + 1, grouped(std::ssize(m_matches)))));
    if (m_onlyThis->isChecked())
        previewSoon();
}

Step RewriteDialog::step() const {
    Step filled = FormDialog::step();
    if (m_onlyThis->isChecked() && !m_matches.empty()) {
        Addresses addresses(document().model());
        std::vector<std::string> nodes;
        for (const NodeId node : m_matches[m_current].nodes)
            nodes.push_back(addresses.of(node));
        filled.arguments["within"] = nodes;
    }
    return filled;
}

void RewriteDialog::done(int result) {
    m_search.cancel();
    if (hasDocument())
        document().viewState().setFound({});
    FormDialog::done(result);
}

} // namespace netwright
