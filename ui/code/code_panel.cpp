#include "ui/code/code_panel.h"

#include "ui/code/export_actions.h"
#include "ui/code/python_highlighter.h"
#include "ui/text.h"
#include "ui/theme.h"
#include "ui/widgets/basics.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QComboBox>
#include <QFontDatabase>
#include <QPlainTextEdit>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QTextBlock>

#include <algorithm>
#include <unordered_set>

namespace netwright {

CodePanel::CodePanel(QAction* assignDevice, QWidget* parent)
    : Panel(parent), m_scope(new QComboBox), m_text(new QPlainTextEdit), m_note(makeLabel({}, "muted")),
      m_copy(new QPushButton("Copy")), m_save(new QPushButton("Save…")),
      m_highlighter(new PythonHighlighter(m_text->document())) {
    m_scope->addItems({"Model", "Selection"});
    m_scope->setAccessibleName("What the code is of");
    m_text->setAccessibleName("PyTorch source");
    m_text->setReadOnly(true);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    m_text->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_text->setFrameShape(QFrame::NoFrame);
    m_text->document()->setDefaultFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_note->setAccessibleName("About the code");
    m_note->setAlignment(Qt::AlignTop);
    m_note->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_note->setContentsMargins(8, 4, 8, 4);
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(6, 6, 6, 0);
    bar->addWidget(m_scope);
    bar->addStretch();
    for (QPushButton* button : {makeActionButton("Device…", assignDevice), m_copy, m_save})
        bar->addWidget(button);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addLayout(bar);
    layout->addWidget(m_note, 1);
    layout->addWidget(m_text, 1);

    connect(m_scope, &QComboBox::currentIndexChanged, this, &CodePanel::attach);
    connect(m_text, &QPlainTextEdit::cursorPositionChanged, this, &CodePanel::selectLine);
    connect(m_copy, &QPushButton::clicked, this, [this] {
        QGuiApplication::clipboard()->setText(m_text->toPlainText());
        document()->messenger().announce("Copied the code.");
    });
    connect(m_save, &QPushButton::clicked, this, [this] { exportScript(this, *document(), m_nodes); });
}

bool CodePanel::showsSelection() const {
    return m_scope->currentIndex() == 1;
}

void CodePanel::attach() {
    m_nodes = document() && showsSelection() ? document()->viewState().selection().nodes : std::vector<NodeId>();
    present(nullptr, {});
    if (document()) {
        document()->disconnectFrom(this);
        connect(&document()->handWork(), &HandWorkKeeper::changed, this, &CodePanel::rewrite);
        connect(&document()->orderState(), &OrderState::orderingChanged, this, &CodePanel::rewrite);
        connect(&document()->viewState(), &ViewState::selectionChanged, this, &CodePanel::followSelection);
        connect(&document()->orderState(), &OrderState::momentChanged, this, [this] { markLines(true); });
    }
    follow(&Document::versionChanged, &CodePanel::rewrite);
}

void CodePanel::changeEvent(QEvent* event) {
    if (event->type() != QEvent::StyleChange)
        return;
    m_highlighter->rehighlight();
    markLines(false);
}

void CodePanel::rewrite() {
    m_job.cancel();
    if (!document() || !isOnShow())
        return;
    std::erase_if(m_nodes, [this](NodeId node) { return !document()->model().find(node); });
    if (showsSelection() && m_nodes.empty())
        return present(nullptr,
                       "Select some nodes to see them as a PyTorch module of their own. Shift+drag selects a region.");
    if (!m_script)
        present(nullptr, "Writing the code…");
    m_job.start(
        [version = document()->version(),
         request = exportRequestFor(*document(), m_nodes)](const std::stop_token& stop) {
            return std::make_shared<const Script>(exportToPyTorch(version, request, stop));
        },
        [this](const std::shared_ptr<const Script>& script) { present(script, {}); },
        [this](const QString& message) { present(nullptr, message); });
}

void CodePanel::present(std::shared_ptr<const Script> script, const QString& note) {
    const QScopedValueRollback acting(m_isActing, true);
    const bool isFirst = !m_script;
    m_script = std::move(script);
    const int scrolled = m_text->verticalScrollBar()->value();
    const QString code = m_script ? toQt(m_script->text()) : "";
    if (code != m_text->toPlainText())
        m_text->setPlainText(code);
    m_note->setText(note);
    m_note->setVisible(!m_script);
    m_text->setVisible(m_script != nullptr);
    for (QPushButton* button : {m_copy, m_save})
        button->setEnabled(m_script != nullptr);
    // The model's own class is what a reader starts from, and it comes after all that it is made of.
    m_text->verticalScrollBar()->setValue(
        isFirst ? m_text->document()->find("class Model(", 0, QTextDocument::FindCaseSensitively).blockNumber()
                : scrolled);
    markLines(isFirst && !showsSelection());
}

void CodePanel::followSelection() {
    if (showsSelection() && !m_isActing) {
        m_nodes = document()->viewState().selection().nodes;
        m_script = nullptr;
        rewrite();
    }
    markLines(!m_isActing);
}

void CodePanel::markLines(bool scrolls) {
    if (!document() || !m_script || !isOnShow())
        return;
    QList<QTextEdit::ExtraSelection> marks;
    const auto mark = [&](std::size_t line, const QColor& colour) {
        QTextEdit::ExtraSelection& added = marks.emplace_back();
        added.cursor = QTextCursor(m_text->document()->findBlockByNumber(static_cast<int>(line)));
        added.format.setBackground(colour);
        added.format.setProperty(QTextFormat::FullWidthSelection, true);
    };
    const std::vector<NodeId>& nodes = document()->viewState().selection().nodes;
    const std::unordered_set<NodeId> selected(std::from_range, nodes == m_nodes ? std::span<const NodeId>() : nodes);
    const auto isSelected = [&](NodeId node) { return selected.contains(node); };
    for (std::size_t index = 0; !selected.empty() && index < m_script->lines.size(); ++index)
        if (const Script::Line& line = m_script->lines[index];
            !line.nodes.empty() &&
            (line.computes ? std::ranges::any_of(line.nodes, isSelected)
                           : std::ranges::all_of(std::span(line.nodes).first(line.ownCount), isSelected)))
            mark(index, Theme::current().accentSoft);
    std::optional<std::size_t> target = selected.empty() ? std::nullopt : m_script->lineOf(nodes.front());
    const Moment& moment = document()->orderState().moment();
    if (const auto running = moment ? m_script->lineOf(moment.focus()) : std::nullopt) {
        mark(*running, withAlpha(Theme::current().leaving, 70));
        target = running;
    }
    m_text->setExtraSelections(marks);
    if (!scrolls || !target)
        return;
    const QScopedValueRollback acting(m_isActing, true);
    const QTextCursor cursor(m_text->document()->findBlockByNumber(static_cast<int>(*target)));
    const bool isInView = m_text->viewport()->rect().contains(0, m_text->cursorRect(cursor).center().y());
    m_text->setTextCursor(cursor);
    if (!isInView)
        m_text->centerCursor();
}

/// A line of a class that serves several groups stands for the first of them.
void CodePanel::selectLine() {
    const auto index = static_cast<std::size_t>(m_text->textCursor().blockNumber());
    if (m_isActing || !document() || !m_script || index >= m_script->lines.size() ||
        m_text->textCursor().hasSelection())
        return;
    const Script::Line& line = m_script->lines[index];
    const Model& model = document()->model();
    std::vector<NodeId> nodes(
        line.nodes.begin(),
        line.nodes.begin() +
            static_cast<std::ptrdiff_t>(line.computes ? std::min<std::size_t>(line.ownCount, 1) : line.ownCount));
    std::erase_if(nodes, [&](NodeId node) { return !model.find(node); });
    if (nodes.empty())
        return;
    const GraphId graph = model.node(nodes.front()).graph;
    std::erase_if(nodes, [&](NodeId node) { return model.node(node).graph != graph; });
    std::ranges::sort(nodes);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    const QScopedValueRollback acting(m_isActing, true);
    document()->viewState().reveal(graph, {std::move(nodes)});
}

} // namespace netwright
