#include "ui/tensors/tensor_dialog.h"

#include "core/base/text.h"
#include "core/formats/npy.h"
#include "core/graph/address.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/widgets/busy_bar.h"

#include <QHeaderView>
#include <QRegularExpression>
#include <QTableView>
#include <QVBoxLayout>

namespace netwright {
namespace {

constexpr std::int64_t mostEditable = 4096;
constexpr std::int64_t mostReadUnasked = 1 << 20;
constexpr std::int64_t heatMapCells = 384;

std::string describe(const TensorStatistics& found, std::int64_t count) {
    return text("{}Mean {:.4g}, deviation {:.4g}, {} zero, {} not finite.",
                found.read < count ? text("From {} of the elements. ", grouped(found.read)) : "", found.mean,
                found.deviation, grouped(found.zeros), grouped(found.nonFinite));
}

} // namespace

TensorDialog::TensorDialog(Document& document, ValueId value, QWidget* parent)
    : QDialog(parent), m_document(document), m_value(value), m_summary(makeLabel({}, "heading")),
      m_remark(makeLabel({}, "muted")) {
    setAttribute(Qt::WA_DeleteOnClose);
    resize(720, 500);
    auto* cells = new QTableView;
    cells->setAccessibleName("Elements");
    cells->setModel(&m_table);
    cells->setWordWrap(false);
    cells->horizontalHeader()->setDefaultSectionSize(fontMetrics().horizontalAdvance("-0.00012345") + 14);
    cells->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 8);
    m_tabs->setDocumentMode(true);
    m_tabs->addTab(cells, "Table");
    m_tabs->addTab(m_histogram, "Histogram");
    m_tabs->addTab(m_heatMap, "Heat Map");
    m_histogram->setAccessibleName("Histogram");
    m_heatMap->setAccessibleName("Heat map");
    m_remark->setObjectName("remark");
    m_apply->setProperty("role", "primary");

    auto* buttons = new QHBoxLayout;
    const auto addButton = [&](QPushButton* button, const std::function<void()>& run) {
        button->setObjectName(button->text().remove(u'…'));
        button->setAutoDefault(false);
        buttons->addWidget(button);
        connect(button, &QPushButton::clicked, this, run);
    };
    addButton(new QPushButton("Import…"), [this] {
        chooseFile(this, "Import a Weight", "NumPy arrays (*.npy)",
                   [this](const QString& path) { store(path.toStdString()); });
    });
    addButton(new QPushButton("Export…"), [this] { exportData(); });
    addButton(m_readAll, [this] { chart(INT64_MAX); });
    buttons->addWidget(new BusyBar(m_job, "Reading…"));
    buttons->addWidget(new BusyBar(m_exportJob, "Exporting…"));
    buttons->addStretch();
    addButton(m_apply, [this] { store(Literal{m_table.tensor()}); });
    addButton(new QPushButton("Close"), [this] { close(); });
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_summary);
    layout->addWidget(m_tabs, 1);
    layout->addWidget(m_remark);
    layout->addLayout(buttons);

    connect(&m_table, &TensorTable::refused, this, &TensorDialog::complain);
    connect(&m_table, &TensorTable::dataChanged, this, [this] {
        m_apply->setEnabled(true);
        chart(mostReadUnasked);
    });
    connect(m_tabs, &QTabWidget::currentChanged, this, [this] { chart(mostReadUnasked); });
    connect(&document, &Document::versionChanged, this, &TensorDialog::load);
    load();
}

void TensorDialog::load() {
    const Model& model = m_document.model();
    const TensorPtr tensor = model.find(m_value) ? constantOf(model, m_value) : nullptr;
    if (!tensor)
        return reject();
    setWindowTitle(toLine(model.value(m_value).name));
    if (std::exchange(m_stored, tensor) == tensor)
        return;
    m_plain = nullptr;
    m_readAll->hide();
    m_apply->setEnabled(false);
    m_summary->setText(toQt(text("{} · {} · {}", describe(tensor->type()), counted(tensor->elementCount(), "element"),
                                 humanBytes(tensor->storedBytes()))));
    m_job.start([tensor](const std::stop_token&) { return plainForm(tensor); },
                [this](const TensorPtr& plain) { present(plain); },
                [this](const QString& message) { complain(message); });
}

void TensorDialog::present(const TensorPtr& plain) {
    const bool numeric = isNumeric(plain->element);
    const bool editable = numeric && plain->elementCount() <= mostEditable &&
                          (bitsOf(plain->element) > 8 || (bitsOf(plain->element) == 8 && !isFloating(plain->element)));
    m_table.setTensor(m_plain = plain, editable);
    m_apply->setVisible(editable);
    for (const int tab : {1, 2})
        m_tabs->setTabEnabled(tab, numeric);
    chart(mostReadUnasked);
}

void TensorDialog::chart(std::int64_t mostRead) {
    if (!m_plain)
        return;
    const TensorPtr tensor = m_table.tensor();
    const auto failed = [this](const QString& message) { complain(message); };
    m_job.cancel();
    m_readAll->hide();
    setRole(m_remark, "muted");
    m_remark->setText(m_tabs->currentIndex() == 2   ? "Point at a cell to see its value."
                      : m_tabs->currentIndex() == 1 ? ""
                      : m_apply->isHidden()         ? "To change it, export it, and import the new array."
                                                    : "Type over a cell to change it, then apply.");
    if (m_tabs->currentWidget() == m_histogram)
        m_job.start([tensor, mostRead](const std::stop_token& stop) { return statisticsOf(*tensor, mostRead, stop); },
                    [this, tensor](const TensorStatistics& found) {
                        m_histogram->setStatistics(found);
                        m_remark->setText(toQt(describe(found, tensor->elementCount())));
                        m_readAll->setVisible(found.read < tensor->elementCount());
                    },
                    failed);
    else if (m_tabs->currentWidget() == m_heatMap)
        m_job.start(
            [tensor](const std::stop_token& stop) { return TensorGrid(tensor).sample(heatMapCells, stop); },
            [this, tensor](const TensorGrid::Sample& sample) { m_heatMap->setSample(TensorGrid(tensor), sample); },
            failed);
}

void TensorDialog::store(const Argument& array) {
    m_document.apply({"set_tensor", {{"value", Addresses(m_document.model()).of(m_value)}, {"data", array}}});
}

void TensorDialog::exportData() {
    const QString stem =
        windowTitle().replace(QRegularExpression(R"([^\w.-]+)", QRegularExpression::UseUnicodePropertiesOption), "_");
    chooseTarget(this, "Export a Weight", "NumPy arrays (*.npy)", stem + ".npy", [this](const QString& path) {
        m_exportJob.start(
            [tensor = m_plain ? m_table.tensor() : m_stored, target = toPath(path)](const std::stop_token&) {
                writeNpy(target, tensor);
                return true;
            },
            [this, path](bool) { m_remark->setText("Exported to " + path); },
            [this](const QString& message) { complain(message); });
    });
}

void TensorDialog::complain(const QString& message) {
    setRole(m_remark, "danger");
    m_remark->setText(message);
}

} // namespace netwright
