#pragma once

#include "core/codegen/pytorch.h"
#include "ui/panels/panel.h"

class QComboBox;
class QLabel;
class QPlainTextEdit;
class QPushButton;
class QSyntaxHighlighter;

namespace netwright {

/// The model or the selection as PyTorch. Its lines and the canvas's nodes select each other.
class CodePanel : public Panel {
    Q_OBJECT

public:
    /// Its button assigns a device with this action.
    explicit CodePanel(QAction* assignDevice, QWidget* parent = nullptr);

protected:
    void changeEvent(QEvent* event) override;

private:
    void attach() override;
    void catchUp() override { rewrite(); }
    void rest() override { m_job.cancel(); }

    bool showsSelection() const;
    void rewrite();
    void present(std::shared_ptr<const Script> script, const QString& note);
    void followSelection();
    void markLines(bool scrolls);
    void selectLine();

    QComboBox* m_scope;
    QPlainTextEdit* m_text;
    QLabel* m_note;
    QPushButton* m_copy;
    QPushButton* m_save;
    QSyntaxHighlighter* m_highlighter;
    Job m_job;
    std::shared_ptr<const Script> m_script;
    /// The selection that the script is of, if it is of one. Clicking its lines does not narrow it.
    std::vector<NodeId> m_nodes;
    /// A change that the panel itself makes is not answered.
    bool m_isActing = false;
};

} // namespace netwright
