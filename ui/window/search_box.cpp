#include "ui/window/search_box.h"

#include "core/base/text.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"

#include <QHBoxLayout>
#include <QKeyEvent>

namespace netwright {

SearchBox::SearchBox(QWidget* parent) : Panel(parent), m_count(makeLabel({}, "muted")) {
    m_line->setObjectName("search");
    m_line->setAccessibleName("Find");
    m_line->setPlaceholderText("Find a name, op:Conv, scope:layer1…");
    m_line->setToolTip(toToolTip(
        "part of a name\nop:Conv|Gemm\nscope:layer1\ntype:float16\nshape:*x56x56\nstrides=2,2\n-op:Constant\n\n"
        "Enter: next    Shift+Enter: previous\nAlt+Enter: select all"));
    m_line->installEventFilter(this);
    m_count->setObjectName("matchCount");
    m_count->setWordWrap(false);
    auto* inside = new QHBoxLayout(m_line);
    inside->setContentsMargins(0, 0, 14, 0);
    inside->addWidget(m_count, 0, Qt::AlignRight);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(14, 0, 14, 0);
    layout->addWidget(m_line);
    setMinimumWidth(220);
    setMaximumWidth(460);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);

    m_delay.setSingleShot(true);
    m_delay.setInterval(120);
    connect(m_line, &QLineEdit::textChanged, &m_delay, qOverload<>(&QTimer::start));
    connect(&m_delay, &QTimer::timeout, this, [this] { find(true); });
}

void SearchBox::begin() {
    m_line->setFocus();
    m_line->selectAll();
}

void SearchBox::attach() {
    setEnabled(document() != nullptr);
    follow(&Document::versionChanged, &SearchBox::refresh);
}

void SearchBox::refresh() {
    find(false);
}

void SearchBox::find(bool goToFirst) {
    m_job.cancel();
    m_matches.clear();
    m_current = -1;
    const Query query(m_line->text().toStdString());
    if (!document() || query.empty())
        return present();
    m_job.start(
        [version = document()->version(), query, marks = document()->marks().all(),
         typed = m_line->text().toStdString()](const std::stop_token& stop) {
            std::vector<Match> matches = search(*version, query, stop);
            for (const NodeId node : marks ? nodesMarkedWith(*marks, version->model, typed) : std::vector<NodeId>())
                if (!std::ranges::contains(matches, node, &Match::node))
                    matches.push_back({.graph = version->model.node(node).graph, .node = node});
            return matches;
        },
        [this, goToFirst](const std::vector<Match>& matches) {
            m_matches = matches;
            present();
            if (goToFirst)
                advance(1);
        },
        [this](const QString& message) { m_count->setText(message); });
}

void SearchBox::present() {
    const bool searching = document() && !Query(m_line->text().toStdString()).empty();
    m_count->setText(!searching          ? ""
                     : m_matches.empty() ? "no match"
                     : m_current < 0 ? toQt(grouped(std::ssize(m_matches))) + " found"
                                     : toQt(text("{} of {}", grouped(m_current + 1), grouped(std::ssize(m_matches)))));
    m_line->setTextMargins(0, 0, m_count->sizeHint().width() + 6, 0);
    std::vector<NodeId> nodes;
    for (const Match& match : m_matches)
        if (match.node)
            nodes.push_back(match.node);
    if (document())
        document()->viewState().setFound(std::move(nodes));
}

void SearchBox::advance(int direction) {
    if (m_matches.empty())
        return;
    const std::ptrdiff_t count = std::ssize(m_matches);
    m_current = m_current < 0 && direction < 0 ? count - 1 : (m_current + direction + count) % count;
    const Match match = m_matches[m_current];
    present();
    document()->viewState().reveal(match.graph,
                                   {match.node ? std::vector{match.node} : std::vector<NodeId>(), match.value});
}

void SearchBox::selectAll() {
    document()->viewState().reveal(document()->viewState().graph(),
                                   {{std::from_range, document()->viewState().found()}});
}

bool SearchBox::eventFilter(QObject* watched, QEvent* event) {
    // The line would claim these keys to undo its own typing, which nobody means after an edit.
    if (const auto* keys = event->type() == QEvent::ShortcutOverride ? static_cast<QKeyEvent*>(event) : nullptr;
        keys && (keys->matches(QKeySequence::Undo) || keys->matches(QKeySequence::Redo)))
        return true;
    const auto* key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event) : nullptr;
    if (key && key->key() == Qt::Key_Escape) {
        m_line->clear();
        Q_EMIT dismissed();
    } else if (key && (key->key() == Qt::Key_Return || key->key() == Qt::Key_Enter)) {
        if (!m_delay.isActive())
            key->modifiers().testFlag(Qt::AltModifier) ? selectAll()
                                                       : advance(key->modifiers().testFlag(Qt::ShiftModifier) ? -1 : 1);
    } else {
        return Panel::eventFilter(watched, event);
    }
    return true;
}

} // namespace netwright
