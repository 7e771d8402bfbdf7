#pragma once

#include "ui/document/document.h"
#include "ui/tensors/charts.h"
#include "ui/tensors/tensor_table.h"

#include <QDialog>
#include <QLabel>
#include <QPushButton>
#include <QTabWidget>

namespace netwright {

/// A weight or a constant as a table, a histogram and a heat map. It follows the document's versions.
class TensorDialog : public QDialog {
    Q_OBJECT

public:
    TensorDialog(Document& document, ValueId value, QWidget* parent);

private:
    void load();
    void present(const TensorPtr& plain);
    /// Reads what the tab in front needs.
    void chart(std::int64_t mostRead);
    void store(const Argument& array);
    void exportData();
    void complain(const QString& message);

    Document& m_document;
    ValueId m_value;
    TensorPtr m_stored;
    TensorPtr m_plain;
    TensorTable m_table;
    QTabWidget* m_tabs = new QTabWidget;
    Histogram* m_histogram = new Histogram;
    HeatMap* m_heatMap = new HeatMap;
    QLabel* m_summary;
    QLabel* m_remark;
    QPushButton* m_readAll = new QPushButton("Read All");
    QPushButton* m_apply = new QPushButton("Apply");
    Job m_job;
    Job m_exportJob;
};

} // namespace netwright
