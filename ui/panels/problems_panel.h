#pragma once

#include "ui/panels/panel.h"
#include "ui/widgets/details_view.h"

namespace netwright {

/// What is wrong with the model, each with a link to its nodes.
class ProblemsPanel : public Panel {
    Q_OBJECT

public:
    explicit ProblemsPanel(QWidget* parent = nullptr);

protected:
    void changeEvent(QEvent* event) override;

private:
    void attach() override;
    void catchUp() override { refresh(); }
    void refresh();
    /// What the chosen target does not run.
    void writeFit();

    DetailsView* m_details = new DetailsView;
};

} // namespace netwright
