#pragma once

#include "ui/window/workspace.h"

#include <QMenu>
#include <QPointer>

namespace netwright {

/// The window's actions. Each knows when it applies, and says why in its tooltip when it does not.
class Commands : public QObject {
    Q_OBJECT

public:
    /// Why the action does not apply to the page in front, or nothing.
    using WhyNot = std::function<QString(Page&)>;

    Commands(Workspace& workspace, QObject* parent);

    /// An action that needs no model. `id` becomes its object name.
    QAction* add(QMenu* menu, const QString& id, const QString& title, const QKeySequence& shortcut,
                 const std::function<void()>& run);
    /// An action on the model in front.
    QAction* add(QMenu* menu, const QString& id, const QString& title, const QKeySequence& shortcut,
                 const std::function<void(Page&)>& run, WhyNot whyNot = {});
    /// Makes an action checkable, and keeps its mark in step with the page in front.
    void checkWhen(QAction* action, std::function<bool(Page&)> isChecked);

    QAction* operator[](const QString& id) const;
    std::span<QAction* const> all() const { return m_actions; }

    void refresh();

private:
    Workspace& m_workspace;
    QPointer<Page> m_followed;
    std::vector<QAction*> m_actions;
    std::vector<std::pair<QAction*, WhyNot>> m_conditions;
    std::vector<std::pair<QAction*, std::function<bool(Page&)>>> m_checks;
};

} // namespace netwright
