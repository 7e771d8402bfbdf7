#pragma once

#include "ui/canvas/graph_view.h"
#include "ui/canvas/minimap.h"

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
    Minimap& minimap() { return *m_minimap; }

    /// Asks for a file and writes a picture of an area to it.
    void exportArea(const Rect& area);

private:
    struct Crumb {
        QString title;
        std::function<void()> follow;
    };

    /// The graphs that led here, then the open groups around the selection.
    std::vector<Crumb> crumbs();
    void refreshTrail();

    Document m_document;
    GraphView* m_view;
    Minimap* m_minimap = nullptr;
    QHBoxLayout* m_trail = new QHBoxLayout;
    Job m_exportJob;
};

} // namespace netwright
