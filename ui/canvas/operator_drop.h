#pragma once

#include "ui/canvas/graph_view.h"

namespace netwright {

/// A drag of this type carries an operator's name.
constexpr auto operatorMimeType = "application/x-netwright-operator";

/// Takes an operator that is dropped: on an edge it is inserted, on a node it replaces that, and anywhere else it is
/// added as a reader of what is nearest.
class OperatorDrop : public QObject {
    Q_OBJECT

public:
    OperatorDrop(GraphView& view, Document& document);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    Step stepAt(QPointF position, const std::string& op);

    GraphView& m_view;
    Document& m_document;
};

} // namespace netwright
