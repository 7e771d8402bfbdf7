#pragma once

#include "core/debug/blame.h"
#include "ui/tensors/series_plot.h"
#include "ui/widgets/row_view.h"

namespace netwright {

/// The layers of a comparison over samples: a list with the worst first, and a plot along the network.
class BlameView : public QWidget {
    Q_OBJECT

public:
    BlameView();

    /// Goes to the worst layer.
    void present(const VersionPtr& first, const Blame& blame);

Q_SIGNALS:
    void chosen(netwright::NodeId node);

private:
    void choose(NodeId node);

    std::vector<Blame::Layer> m_inOrder;
    std::vector<Blame::Layer> m_worstFirst;
    RowList m_rows;
    RowList m_outputRows;
    RowView* m_list = new RowView;
    SeriesPlot* m_plot = new SeriesPlot;
};

} // namespace netwright
