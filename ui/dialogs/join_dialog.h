#pragma once

#include "core/transform/join_plan.h"
#include "ui/dialogs/step_dialog.h"

#include <QCheckBox>
#include <QScrollArea>

namespace netwright {

/// The models to join, side by side, with the output that feeds each input.
class JoinDialog : public StepDialog {
    Q_OBJECT

public:
    JoinDialog(Document& document, const Edit& edit, const Entry& entry, QWidget* parent);

private:
    struct Part {
        /// Empty for the open model.
        QString path;
        QString name;
        VersionPtr version;
    };

    Step step() const override;
    void add(const QStringList& paths);
    /// Any change to the chain pairs the ports by position again.
    void rearrange(const std::function<void()>& change);
    void pair(const std::string& input, const std::string& output);
    void rebuild();
    QWidget* makeCard(std::size_t index);
    void addInputs(QVBoxLayout& card, std::size_t index);
    void addOutputs(QVBoxLayout& card, std::size_t index);

    std::vector<Part> m_parts;
    /// Absent until a port is paired by hand.
    std::optional<NameMap> m_map;
    JoinPlan m_plan;
    QScrollArea* m_cards = new QScrollArea;
    QCheckBox* m_keepNames = new QCheckBox;
    QCheckBox* m_keepOutputs = new QCheckBox;
    Job m_openJob;
};

} // namespace netwright
