#include "ui/deploy/quantize_dialog.h"

#include "core/edits/catalogue.h"
#include "core/edits/onnx/precision/quantize.h"
#include "core/runtime/agreement.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/widgets/busy_bar.h"

#include <QHeaderView>
#include <QScopedValueRollback>

#include <ranges>

namespace netwright {

QuantizeDialog::QuantizeDialog(Document& document, const Edit& edit, const Entry& entry, QWidget* parent,
                               const Step& preset)
    : FormDialog(document, edit, entry, parent, preset),
      m_caption(makeLabel("The layers will be listed here, worst first.", "muted")) {
    setMinimumWidth(470);
    m_list->setObjectName("layers");
    m_list->setAccessibleName("Layers to keep in float");
    m_list->setHeaderLabels({"Keep in float", "Own error", "Weights"});
    m_list->setRootIsDecorated(false);
    m_list->setUniformRowHeights(true);
    m_list->setTextElideMode(Qt::ElideMiddle);
    m_list->setFixedHeight(9 * fontMetrics().height());
    m_list->header()->setStretchLastSection(false);
    m_list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    body().addWidget(m_caption);
    body().addWidget(new BusyBar(m_measuring, "Measuring each layer…"));
    body().addWidget(m_list);

    connect(m_list, &QTreeWidget::itemChanged, this,
            [this](QTreeWidgetItem* item) { toggle(m_layers.at(m_list->indexOfTopLevelItem(item)).nodes); });
    connect(m_list, &QTreeWidget::currentItemChanged, this, [this](QTreeWidgetItem* item) {
        const QScopedValueRollback revealing(m_isRevealing, true);
        if (const NodeId node = item ? m_layers.at(m_list->indexOfTopLevelItem(item)).nodes.front() : NodeId{})
            this->document().viewState().reveal(this->document().model().node(node).graph, {{node}});
    });
    connect(&document.viewState(), &ViewState::selectionChanged, this, &QuantizeDialog::takeClickOnCanvas);
    connect(this, &FormDialog::edited, this, &QuantizeDialog::followForm);
    connect(this, &QDialog::finished, &m_measuring, &Job::cancel);
    followForm();
}

void QuantizeDialog::followForm() {
    const bool isInt4 = std::get<std::string>(argumentOf("to").value()) == "int4";
    const bool hasSamples = argumentOf("samples").has_value();
    setFieldVisible("block_size", isInt4);
    setFieldVisible("method", !isInt4 && hasSamples);
    setFieldVisible("min_sqnr", hasSamples);
    m_measuring.cancel();
}

std::string QuantizeDialog::settings() const {
    Step filled = FormDialog::step();
    filled.arguments.erase("min_sqnr");
    return detailOf(filled);
}

Step QuantizeDialog::step() const {
    Step filled = FormDialog::step();
    Addresses addresses(document().model());
    if (!m_kept.empty())
        filled.arguments["keep"] = std::vector(
            std::from_range, m_kept | std::views::transform([&](NodeId node) { return addresses.of(node); }));
    // Keeping a layer changes no range, so the samples need not be run again.
    if (m_ranges && settings() == m_measuredSettings)
        filled.arguments["ranges"] = *m_ranges;
    return filled;
}

void QuantizeDialog::takePreview(const History::Entry& entry) {
    // The colours are to be seen, and nearly every node would be marked as changed.
    document().viewState().setPreview({});
    const Step& taken = entry.further.empty() ? entry.step : entry.further.back();
    m_shownAsKept = {std::from_range, Arguments(taken, document().model()).nodes("keep")};
    showKept();
    if (std::exchange(m_measuredSettings, settings()) != settings()) {
        m_ranges = taken.arguments.contains("ranges") ? std::optional(taken.arguments.at("ranges")) : std::nullopt;
        listLayers({});
    }
    if (m_layers.empty() && !m_measuring.isRunning())
        measure(step());
}

void QuantizeDialog::measure(const Step& step) {
    m_caption->setText("The layers will be listed here, worst first.");
    m_measuring.start(
        [version = document().version(), step, options = document().optionsForEdits(),
         job = &m_measuring](const std::stop_token& stop) {
            return measureQuantization(version, step, RunWorker(options, stop, Job::reporter(job, stop)).runtime());
        },
        [this, hasSamples = step.arguments.contains("samples")](const std::vector<LayerError>& layers) {
            listLayers(layers);
            m_caption->setText(
                QString("The outputs' SQNR on %1 if one layer alone is quantised, worst first. Tick a layer, or "
                        "click it in the graph, to keep it in float.")
                    .arg(hasSamples ? "the samples" : "generated inputs"));
        },
        [this](const QString& message) { m_caption->setText("The layers could not be measured. " + message); });
}

void QuantizeDialog::listLayers(const std::vector<LayerError>& layers) {
    const QSignalBlocker quiet(m_list);
    m_list->clear();
    m_layers = layers;
    std::ranges::stable_sort(m_layers, {}, &LayerError::sqnr);
    const Model& model = document().model();
    Addresses addresses(model);
    std::vector sqnrs(layers.empty() ? 0 : model.nodeCapacity(), std::nan(""));
    for (const LayerError& layer : m_layers) {
        const std::string more = layer.nodes.size() > 1 ? text(" and the next {}", layer.nodes.size() - 1) : "";
        auto* item = new QTreeWidgetItem(m_list, {toLine(addresses.of(layer.nodes.front()) + more),
                                                  toQt(describeSqnr(layer.sqnr)), toQt(grouped(layer.weights))});
        for (const int column : {1, 2})
            item->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
        for (const NodeId node : layer.nodes)
            sqnrs[node.index] = layer.sqnr;
    }
    document().viewState().setPreviewColours({.sqnrs = std::move(sqnrs)});
    showKept();
}

void QuantizeDialog::showKept() {
    const QSignalBlocker quiet(m_list);
    for (int row = 0; const LayerError& layer : m_layers) {
        const bool isKept =
            std::ranges::any_of(layer.nodes, [this](NodeId node) { return m_shownAsKept.contains(node); });
        m_list->topLevelItem(row++)->setCheckState(0, isKept ? Qt::Checked : Qt::Unchecked);
    }
    auto marks = std::make_shared<UserMarks>();
    for (const NodeId node : m_shownAsKept)
        (*marks)[node].colour = "green";
    document().viewState().setPreviewColours({document().viewState().previewColours().sqnrs, marks});
}

/// The user takes over from the search, and goes on from what it chose.
void QuantizeDialog::toggle(const std::vector<NodeId>& nodes) {
    const bool wasKept = std::ranges::any_of(nodes, [this](NodeId node) { return m_shownAsKept.contains(node); });
    for (const NodeId node : nodes)
        if (wasKept)
            m_shownAsKept.erase(node);
        else
            m_shownAsKept.insert(node);
    m_kept = m_shownAsKept;
    findChild<QLineEdit*>("min_sqnr")->clear();
    showKept();
    previewSoon();
}

void QuantizeDialog::takeClickOnCanvas() {
    const auto isLayer = [this](NodeId node) {
        return std::ranges::any_of(
            m_layers, [node](const LayerError& layer) { return std::ranges::contains(layer.nodes, node); });
    };
    const std::vector<NodeId> nodes = document().viewState().selection().nodes;
    if (m_isRevealing || nodes.size() != 1 || !isLayer(nodes.front()))
        return;
    toggle(nodes);
    // So that a second click on it is one too.
    QTimer::singleShot(0, this, [this] { document().viewState().select({}); });
}

} // namespace netwright
