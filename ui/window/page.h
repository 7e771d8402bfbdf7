#pragma once

#include "ui/canvas/graph_view.h"

#include <QHBoxLayout>

namespace netwright {

/// One tab: a document and its canvas, under the trail of graphs that led there.
class Page : public QWidget {
    Q_OBJECT

public:
    Page(History history, const QString& path, const QString& name);
    ~Page() override;

    Document& document() { return m_document; }
    GraphView& view() { return *m_view; }

    /// Asks for a file and writes a picture of an area to it.
    void exportArea(const Rect& area);

private:
    void refreshTrail();

    Document m_document;
    GraphView* m_view;
    QHBoxLayout* m_trail = new QHBoxLayout;
    Job m_exportJob;
};

} // namespace netwright
