#include "ui/debug/blame_view.h"

#include "ui/text.h"

#include <QGridLayout>

namespace netwright {

BlameView::BlameView() {
    m_list->setModel(&m_rows);
    m_list->setAccessibleName("Layers");
    m_list->setPlaceholder("Compare over samples to rank the layers by their own error.");
    m_plot->setAccessibleName("Error along the network");
    auto* outputs = new RowView;
    outputs->setModel(&m_outputRows);
    outputs->setAccessibleName("Outputs");
    outputs->setMaximumHeight(3 * fontMetrics().height() + 8);
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(m_list, 0, 0, 2, 1);
    layout->addWidget(outputs, 0, 1);
    layout->addWidget(m_plot, 1, 1);
    layout->setRowStretch(1, 1);
    layout->setColumnStretch(0, 1);
    layout->setColumnStretch(1, 1);
    connect(m_list, &RowView::chosen, this,
            [this](const QModelIndex& index) { choose(m_worstFirst.at(index.row()).node); });
    connect(m_plot, &SeriesPlot::chosen, this, [this](int position) { choose(m_inOrder.at(position).node); });
}

void BlameView::present(const VersionPtr& first, const Blame& blame) {
    m_inOrder = blame.layers;
    m_worstFirst = blame.worstFirst();
    m_rows.setRows(m_worstFirst.size(), [this, first](int row) {
        const Blame::Layer& layer = m_worstFirst.at(row);
        return RowList::Row{toLine(mentionAt(layer.node, {}, first->model)),
                            toQt(text("{} alone · {} so far", describeSqnr(layer.ownSqnr), describeSqnr(layer.sqnr))),
                            {},
                            layer.ownSqnr >= bestSqnr};
    });
    m_outputRows.setRows(blame.outputs.size(), [first, outputs = blame.outputs](int row) {
        return RowList::Row{toLine(first->model.value(outputs.at(row).value).name), toQt(describe(outputs.at(row)))};
    });
    // An exact layer is left out of the plot, where it would flatten the rest.
    const auto plotted = [](double decibels) { return decibels >= bestSqnr ? NAN : static_cast<float>(decibels); };
    std::vector<Extent> series;
    for (const Blame::Layer& layer : m_inOrder)
        series.push_back({plotted(layer.sqnr), plotted(layer.ownSqnr)});
    m_plot->setSeries(std::move(series), "SQNR of each layer alone, in dB", "with all the layers before it");
    if (!m_worstFirst.empty())
        choose(m_worstFirst.front().node);
}

void BlameView::choose(NodeId node) {
    const auto positionIn = [node](const std::vector<Blame::Layer>& layers) {
        return static_cast<int>(std::ranges::find(layers, node, &Blame::Layer::node) - layers.begin());
    };
    m_list->showCurrent(m_rows.index(positionIn(m_worstFirst)));
    m_plot->setCurrent(positionIn(m_inOrder));
    Q_EMIT chosen(node);
}

} // namespace netwright
