#pragma once

#include "core/transform/pattern.h"
#include "ui/dialogs/form_dialog.h"

#include <QCheckBox>

namespace netwright {

/// The form of `rewrite`, with a way to visit the matches and to replace only one.
class RewriteDialog : public FormDialog {
    Q_OBJECT

public:
    RewriteDialog(Document& document, const Edit& edit, const Entry& entry, QWidget* parent);

    void done(int result) override;

private:
    Step step() const override;
    void search();
    void visit(std::ptrdiff_t match);

    std::vector<Occurrence> m_matches;
    std::ptrdiff_t m_current = 0;
    QLabel* m_count;
    QCheckBox* m_onlyThis = new QCheckBox("Replace only this match");
    Job m_search;
};

} // namespace netwright
