#include "ui/window/commands.h"

#include "ui/text.h"

namespace netwright {

Commands::Commands(Workspace& workspace, QObject* parent) : QObject(parent), m_workspace(workspace) {
    connect(&workspace, &Workspace::pageChanged, this, [this] {
        if (m_followed) {
            m_followed->document().disconnectFrom(this);
            m_followed->view().disconnect(this);
        }
        m_followed = m_workspace.page();
        // The canvas is marked afresh after any change of selection, order or drawing.
        if (m_followed) {
            connect(&m_followed->document(), &Document::fileChanged, this, &Commands::refresh);
            connect(&m_followed->document().handWork(), &HandWorkKeeper::changed, this, &Commands::refresh);
            connect(&m_followed->view(), &Canvas::contentChanged, this, &Commands::refresh);
        }
        refresh();
    });
}

QAction* Commands::add(QMenu* menu, const QString& id, const QString& title, const QKeySequence& shortcut,
                       const std::function<void()>& run) {
    QAction* action = menu->addAction(title, shortcut, this, run);
    action->setObjectName(id);
    menu->setToolTipsVisible(true);
    return m_actions.emplace_back(action);
}

QAction* Commands::add(QMenu* menu, const QString& id, const QString& title, const QKeySequence& shortcut,
                       const std::function<void(Page&)>& run, WhyNot whyNot) {
    QAction* action = add(menu, id, title, shortcut, [this, run] {
        run(*m_workspace.page());
        refresh();
    });
    m_conditions.emplace_back(action, std::move(whyNot));
    return action;
}

void Commands::checkWhen(QAction* action, std::function<bool(Page&)> isChecked) {
    action->setCheckable(true);
    m_checks.emplace_back(action, std::move(isChecked));
}

QAction* Commands::operator[](const QString& id) const {
    const auto found = std::ranges::find(m_actions, id, &QAction::objectName);
    if (found == m_actions.end())
        throw std::logic_error("there is no action " + id.toStdString());
    return *found;
}

void Commands::refresh() {
    Page* page = m_workspace.page();
    for (const auto& [action, whyNot] : m_conditions) {
        const QString reason = !page ? "Open a model first." : whyNot ? whyNot(*page) : "";
        action->setEnabled(reason.isEmpty());
        action->setToolTip(toToolTip(reason.isEmpty() ? action->whatsThis() : reason));
    }
    for (const auto& [action, isChecked] : m_checks)
        action->setChecked(page && isChecked(*page));
}

} // namespace netwright
