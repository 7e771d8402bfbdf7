#pragma once

#include "ui/document/document.h"
#include "ui/tensors/charts.h"
#include "ui/tensors/feature_map_view.h"
#include "ui/tensors/tensor_table.h"

#include <QCheckBox>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTabWidget>

namespace netwright {

/// A tensor as a table, a histogram, a heat map and feature maps, whole or sliced. For a weight or a constant, it
/// follows the document's versions.
class TensorDialog : public QDialog {
    Q_OBJECT

public:
    /// `computed` is what a run made of the value. Changing that overrides it in the run, and is no edit.
    TensorDialog(Document& document, ValueId value, QWidget* parent, TensorPtr computed = nullptr, NodeId reader = {});

private:
    void load();
    void showReaders();
    /// Shows the part that the slice names.
    void cut();
    void present(const TensorPtr& plain, const TensorPtr& real);
    /// Reads what the tab in front needs.
    void chart(std::int64_t mostRead);
    void store(const Argument& array);
    void exportData();
    void complain(const QString& message);

    Document& m_document;
    ValueId m_value;
    TensorPtr m_computed;
    /// The input of the node that it was opened from, if any.
    Use m_origin;
    TensorPtr m_stored;
    TensorPtr m_plain;
    TensorTable m_table;
    QTabWidget* m_tabs = new QTabWidget;
    Histogram* m_histogram = new Histogram;
    HeatMap* m_heatMap = new HeatMap;
    FeatureMapView* m_maps = new FeatureMapView;
    QLineEdit* m_slice = new QLineEdit;
    QLabel* m_summary;
    QLabel* m_remark;
    QLabel* m_readers;
    QCheckBox* m_onlyHere = new QCheckBox;
    QPushButton* m_readAll = new QPushButton("Read All");
    QPushButton* m_apply = new QPushButton("Apply");
    Job m_job;
    Job m_exportJob;
};

} // namespace netwright
