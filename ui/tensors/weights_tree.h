#pragma once

#include "ui/document/document.h"

#include <QTreeWidget>

namespace netwright {

/// Takes the place of the canvas for a file that holds only weights: its tensors by the parts of their names.
class WeightsTree : public QTreeWidget {
    Q_OBJECT

public:
    explicit WeightsTree(Document& document);

private:
    void fill();
    void followSelection();

    Document& m_document;
    std::unordered_map<NodeId, QTreeWidgetItem*> m_items;
};

} // namespace netwright
