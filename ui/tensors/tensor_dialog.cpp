#include "ui/tensors/tensor_dialog.h"

#include "core/base/text.h"
#include "core/formats/npy.h"
#include "core/graph/address.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "ui/debug/debugger.h"
#include "ui/document/writing.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/widgets/busy_bar.h"

#include <QHeaderView>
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

TensorDialog::TensorDialog(Document& document, ValueId value, QWidget* parent, TensorPtr computed, NodeId reader)
    : QDialog(parent), m_document(document), m_value(value), m_computed(std::move(computed)),
      m_summary(makeLabel({}, "heading")), m_remark(makeLabel({}, "muted")), m_readers(makeLabel({}, "leaving")) {
    const std::vector<Use>& uses = document.model().value(value).uses;
    if (const auto use = std::ranges::find(uses, reader, &Use::node); use != uses.end())
        m_origin = *use;
    m_readers->setObjectName("otherReaders");
    m_onlyHere->setObjectName("onlyThisNode");
    m_onlyHere->setChecked(static_cast<bool>(m_origin.node));
    setAttribute(Qt::WA_DeleteOnClose);
    resize(720, 500);
    auto* cells = new QTableView;
    cells->setAccessibleName("Elements");
    cells->setModel(&m_table);
    cells->setWordWrap(false);
    cells->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 8);
    m_tabs->setDocumentMode(true);
    m_tabs->addTab(cells, "Table");
    m_tabs->addTab(m_histogram, "Histogram");
    m_tabs->addTab(m_heatMap, "Heat Map");
    m_tabs->addTab(m_maps, "Feature Maps");
    m_slice->setAccessibleName("Slice");
    m_slice->setPlaceholderText("Slice, as in 0, :, 2:8");
    m_slice->setMaximumWidth(200);
    m_summary->setWordWrap(false);
    m_apply->setText(m_computed ? "Override" : "Apply");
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
    auto* importing = new QPushButton("Import…");
    importing->setEnabled(!m_document.model().dialect->isReadOnly());
    addButton(importing, [this] {
        chooseFile(this, "Import an Array", "NumPy arrays (*.npy)",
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
    auto* top = new QHBoxLayout;
    top->addWidget(m_summary, 1);
    top->addWidget(m_slice);
    layout->addLayout(top);
    layout->addWidget(m_tabs, 1);
    layout->addWidget(m_remark);
    layout->addWidget(m_readers);
    layout->addWidget(m_onlyHere);
    layout->addLayout(buttons);

    connect(m_slice, &QLineEdit::textEdited, this, &TensorDialog::cut);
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
    // Changing it for one node gives that node a copy.
    if (const Node* reader = model.find(m_origin.node); reader && m_origin.slot < std::ssize(reader->inputs))
        m_value = reader->inputs[m_origin.slot];
    else
        m_origin = {};
    const TensorPtr tensor = !model.find(m_value) ? nullptr : m_computed ? m_computed : constantOf(model, m_value);
    if (!tensor)
        return reject();
    setWindowTitle(toLine(model.value(m_value).name));
    showReaders();
    if (std::exchange(m_stored, tensor) == tensor)
        return;
    m_summary->setText(toQt(text("{} · {} · {}", describe(tensor->type()), counted(tensor->elementCount(), "element"),
                                 humanBytes(tensor->storedBytes()))));
    cut();
}

void TensorDialog::showReaders() {
    constexpr std::size_t mostNamed = 3;
    const Model& model = m_document.model();
    std::set<NodeId> others;
    for (const Use use : model.value(m_value).uses)
        others.insert(use.node);
    const bool isShared = !m_computed && others.size() > 1;
    m_readers->setVisible(isShared);
    m_onlyHere->setVisible(isShared && m_origin.node);
    if (!isShared)
        return;
    others.erase(m_origin.node);
    Addresses addresses(model);
    std::vector<std::string> names;
    for (const NodeId node : others)
        names.push_back(names.size() <= mostNamed ? addresses.mention(node) : "");
    m_readers->setText(toLine(text("It is {}read by {}.", m_origin.node ? "also " : "", listed(names, mostNamed))));
    if (m_origin.node)
        m_onlyHere->setText(toCaption(toLine("Change it only for " + addresses.mention(m_origin.node))));
}

void TensorDialog::cut() {
    m_plain = nullptr;
    m_readAll->hide();
    m_apply->setEnabled(false);
    const Model& model = m_document.model();
    std::optional<Quantization> steps = model.dialect->quantizationOf(model, m_value);
    if (steps && steps->codes != m_stored->element)
        steps.reset();
    m_histogram->setClippedRange(clippedRangeOf(model, m_value, m_stored->element));
    findChild<QTableView*>()->horizontalHeader()->setDefaultSectionSize(
        fontMetrics().horizontalAdvance(steps ? "-128 → -0.00012345" : "-0.00012345") + 14);
    m_job.start(
        [tensor = m_stored, steps, slice = m_slice->text().toStdString()](const std::stop_token&) {
            return std::pair(sliced(plainForm(tensor), slice),
                             steps ? sliced(realNumbersOf(tensor, *steps), slice) : nullptr);
        },
        [this](const std::pair<TensorPtr, TensorPtr>& parts) { present(parts.first, parts.second); },
        [this](const QString& message) { complain(message); });
}

void TensorDialog::present(const TensorPtr& plain, const TensorPtr& real) {
    const bool whole = plain->sizes == m_stored->sizes;
    const bool numeric = isNumeric(plain->element);
    const bool editable =
        whole && numeric && plain->elementCount() <= mostEditable && !m_document.model().dialect->isReadOnly();
    m_table.setTensor(m_plain = plain, editable, real);
    m_apply->setVisible(editable);
    for (const int tab : {1, 2, 3})
        m_tabs->setTabEnabled(tab, numeric);
    m_tabs->setTabVisible(3, plain->sizes.size() > 2);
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
                      : m_tabs->currentIndex() != 0 ? ""
                      : tensor->sizes != m_stored->sizes
                          ? toQt(text("This slice is {}. Its indices count from 0.", describe(*tensor->type().shape)))
                      : m_document.model().dialect->isReadOnly() ? "Files of this format are only read."
                      : m_apply->isHidden()                      ? "To change it, export it, and import the new array."
                                                                 : "Type over a cell to change it, then apply.");
    if (m_tabs->currentWidget() == m_histogram)
        m_job.start([tensor, mostRead](const std::stop_token& stop) { return statisticsOf(*tensor, mostRead, stop); },
                    [this, tensor](const TensorStatistics& found) {
                        m_histogram->setStatistics(found);
                        m_remark->setText(toQt(describe(found, tensor->elementCount())));
                        m_readAll->setVisible(found.read < tensor->elementCount());
                    },
                    failed);
    else if (m_tabs->currentWidget() == m_maps)
        m_maps->setTensor(tensor);
    else if (m_tabs->currentWidget() == m_heatMap)
        m_job.start(
            [tensor](const std::stop_token& stop) { return TensorGrid(tensor).sample(heatMapCells, stop); },
            [this, tensor](const TensorGrid::Sample& sample) { m_heatMap->setSample(TensorGrid(tensor), sample); },
            failed);
}

void TensorDialog::store(const Argument& array) {
    if (const auto* path = std::get_if<std::string>(&array); m_computed)
        return path ? m_document.debugger().overrideValue(m_value, InputSource{*path})
                    : m_document.debugger().overrideValue(m_value, Datum::of(m_table.tensor()));
    Addresses addresses(m_document.model());
    Step step{"set_tensor", {{"value", addresses.of(m_value)}, {"data", array}}};
    if (!m_onlyHere->isHidden() && m_onlyHere->isChecked())
        step.arguments["node"] = addresses.of(m_origin.node);
    m_document.apply(step);
}

void TensorDialog::exportData() {
    chooseTarget(this, "Export an Array", "NumPy arrays (*.npy)", toFileStem(windowTitle()) + ".npy",
                 [this](const QString& path) {
                     const auto plan = [tensor = m_plain ? m_table.tensor() : m_stored,
                                        target = toPath(path)](const std::stop_token&) {
                         return std::vector{planFile(target, npyContent(tensor))};
                     };
                     const auto done = [this, path](const FileStamps&) { m_remark->setText("Exported to " + path); };
                     startWriting(m_document, m_exportJob, {"The array was not exported", plan, done});
                 });
}

void TensorDialog::complain(const QString& message) {
    setRole(m_remark, "danger");
    m_remark->setText(message);
}

} // namespace netwright
