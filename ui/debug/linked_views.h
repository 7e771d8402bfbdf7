#pragma once

#include "core/analysis/diff/diff.h"
#include "ui/canvas/graph_view.h"

namespace netwright {

/// Keeps the views of two models together: the zoom, the node in the middle, the open groups and the selection.
class LinkedViews : public QObject {
    Q_OBJECT

public:
    LinkedViews(std::array<Document*, 2> documents, std::array<GraphView*, 2> views, std::shared_ptr<const Diff> diff);

private:
    NodeId partnerOf(int side, NodeId node) const;
    /// Makes a side the one that the other follows, and does something that the other must not answer.
    void lead(int side, void (LinkedViews::*act)(int));
    void shareSelection(int side);
    void shareGroups(int side);
    void shareViewport(int side);

    std::array<Document*, 2> m_documents;
    std::array<GraphView*, 2> m_views;
    std::shared_ptr<const Diff> m_diff;
    int m_leader = 0;
    bool m_following = false;
};

} // namespace netwright
