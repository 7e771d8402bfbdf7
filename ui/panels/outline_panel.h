#pragma once

#include "core/analysis/groups/outline.h"
#include "ui/panels/panel.h"
#include "ui/widgets/row_view.h"

#include <unordered_set>

namespace netwright {

class OutlineModel : public QAbstractItemModel {
    Q_OBJECT

public:
    const Outline& outline() const { return *m_outline; }
    void setOutline(std::shared_ptr<const Outline> outline);
    QModelIndex indexOf(int entry) const;
    static int entryOf(const QModelIndex& index) { return static_cast<int>(index.internalId()); }

    QModelIndex index(int row, int column, const QModelIndex& parent) const override;
    QModelIndex parent(const QModelIndex& index) const override;
    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex&) const override { return 1; }
    QVariant data(const QModelIndex& index, int role) const override;

private:
    std::shared_ptr<const Outline> m_outline = std::make_shared<Outline>();
};

/// The model as a tree, linked both ways to the selection.
class OutlinePanel : public Panel {
    Q_OBJECT

public:
    explicit OutlinePanel(QWidget* parent = nullptr);

private:
    void attach() override;
    void refresh();
    void followSelection();
    void present(std::shared_ptr<const Outline> outline);
    void expandRemembered(int entry);

    RowView* m_view = new RowView;
    OutlineModel m_model;
    Job m_job{Job::Urgency::Spare};
    /// By path, so that what was open stays open after an edit.
    std::unordered_set<std::string> m_expanded;
};

} // namespace netwright
