#include "ui/debug/values_panel.h"

#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "ui/debug/debugger.h"
#include "ui/debug/run_actions.h"
#include "ui/document/writing.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/widgets/busy_bar.h"

#include <QBoxLayout>
#include <QEvent>

#include <ranges>

namespace netwright {
namespace {

constexpr std::int64_t mostCharted = 1 << 20;
constexpr std::size_t mostItemsListed = 1000;

Subject subjectOf(const Model& model, NodeId node) {
    const std::vector<ValueId>& outputs = model.node(node).outputs;
    const auto first = std::ranges::find_if(outputs, [](ValueId output) { return static_cast<bool>(output); });
    return {node, first == outputs.end() ? ValueId{} : *first};
}

} // namespace

ValuesPanel::ValuesPanel(QAction* run, QAction* inputs, QWidget* parent)
    : Panel(parent), m_remark(makeLabel({}, "muted")) {
    m_details->setAccessibleName("Values");
    m_details->setMinimumHeight(70);
    m_remark->setObjectName("valueRemark");
    m_remark->setContentsMargins(12, 4, 12, 4);
    m_item->setAccessibleName("Item");
    m_histogram->setAccessibleName("Histogram of the value");
    m_histogram->setMinimumHeight(70);

    auto* starts = new QHBoxLayout(m_runButtons);
    starts->addWidget(makeActionButton("Run", run));
    starts->addWidget(makeActionButton("Inputs…", inputs));
    setRole(starts->itemAt(0)->widget(), "primary");
    auto* uses = new QHBoxLayout(m_valueButtons);
    const auto addButton = [&](const QString& caption, const std::function<void()>& act) {
        auto* button = new QPushButton(caption + "…");
        button->setObjectName(caption);
        uses->addWidget(button);
        connect(button, &QPushButton::clicked, this, act);
    };
    addButton("Table", [this] {
        document()->messenger().showTensor(
            m_fetched.second, isStored(m_fetched.first->version->model, m_fetched.second) ? nullptr : shownTensor());
    });
    addButton("Export", [this] { exportData(); });
    addButton("Override", [this] { askForOverride(this, *document(), m_fetched.second); });

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(m_steps);
    layout->addWidget(m_places);
    layout->addWidget(m_details, 7);
    layout->addWidget(m_remark);
    layout->addWidget(new BusyBar(m_fetchJob, "Computing…"), 0, Qt::AlignHCenter);
    layout->addWidget(m_item, 0, Qt::AlignHCenter);
    layout->addWidget(m_histogram, 2);
    layout->addWidget(m_maps, 5);
    for (QWidget* buttons : {m_runButtons, m_valueButtons}) {
        buttons->setProperty("role", "panel");
        buttons->layout()->setContentsMargins(12, 8, 12, 10);
        layout->addWidget(buttons);
    }
    m_delay.setSingleShot(true);
    m_delay.setInterval(30);
    connect(&m_delay, &QTimer::timeout, this, &ValuesPanel::refresh);
    connect(m_item, &QComboBox::activated, this, &ValuesPanel::chart);
    connect(m_steps, &TimeSlider::chosen, this, [this](int step) { document()->debugger().showStep(step); });
    connect(m_places, &TimeSlider::chosen, this, [this](int position) {
        Debugger& debugger = document()->debugger();
        if (const auto places = debugger.chosen().placesOf(graphOf(*document(), m_subject));
            position < std::ssize(places))
            debugger.choosePlace({std::from_range, places[position]});
    });
    present({});
}

void ValuesPanel::attach() {
    follow(&ViewState::selectionChanged, &ValuesPanel::followSelection);
    follow(&ViewState::graphChanged, &ValuesPanel::followSelection);
    follow(&Debugger::runChanged, &ValuesPanel::refreshSoon);
    refresh();
    if (document())
        connect(&document()->orderState(), &OrderState::momentChanged, this, &ValuesPanel::followStep);
}

void ValuesPanel::changeEvent(QEvent* event) {
    if (event->type() == QEvent::StyleChange)
        refreshSoon();
}

void ValuesPanel::followSelection() {
    const Selection selection = document() ? document()->viewState().selection() : Selection{};
    const std::vector<ValueId> results =
        selection.empty() ? std::vector<ValueId>() : resultsOf(document()->model(), selection);
    m_subject = selection.nodes.size() == 1 ? subjectOf(document()->model(), selection.nodes.front())
                                            : Subject{{}, results.empty() ? ValueId{} : results.back()};
    refreshSoon();
}

void ValuesPanel::followStep() {
    const Moment& moment = document()->orderState().moment();
    if (const NodeId node = moment ? moment.focus() : NodeId{}; document()->model().find(node)) {
        m_subject = subjectOf(document()->model(), node);
        refreshSoon();
    }
}

void ValuesPanel::refreshSoon() {
    if (!m_delay.isActive())
        m_delay.start();
}

void ValuesPanel::refresh() {
    m_delay.stop();
    const TracePtr trace = document() && isOnShow() ? document()->debugger().trace() : nullptr;
    const ValueId value = trace ? m_subject.value : ValueId{};
    const PlaceView chosen =
        trace ? document()->debugger().chosen().placeIn(graphOf(*document(), m_subject)) : PlaceView();
    const Place place(std::from_range, value ? upTo(chosen, trace->version->model.value(value).graph) : PlaceView());
    const bool isElsewhere = std::exchange(m_fetchedAt, place) != place;
    if (const std::pair wanted(trace, value); std::exchange(m_fetched, wanted) != wanted || isElsewhere) {
        m_fetchJob.cancel();
        m_summary.reset();
        const Model* model = value ? &trace->version->model : nullptr;
        if (!value)
            present({});
        else if (const Datum* kept = trace->datumOf(value))
            present(*kept);
        else if (model->value(value).graph == model->root && !isStored(*model, value) && !trace->summaryOf(value))
            present({}, "The run did not get this far.");
        else {
            present({});
            m_fetchJob.start(
                [trace, value, when = whenOf(place),
                 options = document()->debugger().options()](const std::stop_token& stop) {
                    const Datum datum = fetch(RunWorker(options, stop).runtime(), *trace, value, when);
                    return std::pair(datum, summaryOf(datum));
                },
                [this](const std::pair<Datum, Summary>& found) {
                    // A value that was never made comes back as an empty list of the times that it was.
                    if (found.first.tensor || !found.first.items.empty())
                        m_summary = found.second;
                    present(found.first);
                    compose();
                },
                [this](const QString& message) { present({}, message); });
        }
    }
    compose();
}

void ValuesPanel::compose() {
    presentSteps(*m_steps, isOnShow() ? document() : nullptr, m_subject);
    presentPlaces(*m_places, isOnShow() ? document() : nullptr, m_subject);
    m_runButtons->setVisible(!m_fetched.second);
    m_valueButtons->setVisible(static_cast<bool>(m_fetched.second));
    m_details->compose([this] {
        if (document() && isOnShow())
            writeValuesPage(*m_details, *document(), m_subject, m_summary ? &*m_summary : nullptr);
    });
}

void ValuesPanel::present(std::optional<Datum> datum, const QString& remark) {
    m_datum = std::move(datum);
    const std::vector<TensorPtr> tensors = m_datum ? m_datum->tensors() : std::vector<TensorPtr>();
    const Model* model = m_datum ? &m_fetched.first->version->model : nullptr;
    const bool isInner = model && model->value(m_fetched.second).graph != model->root;
    m_remark->setText(!m_datum || !tensors.empty() ? remark
                      : isInner                    ? "This part did not run with these inputs."
                                                   : "It holds nothing.");
    m_remark->setVisible(!m_remark->text().isEmpty());
    m_item->clear();
    for (const auto& [at, tensor] : tensors | std::views::take(mostItemsListed) | std::views::enumerate)
        m_item->addItem(toQt(text("Item {} of {}: {}", at + 1, tensors.size(), describe(tensor->type()))));
    m_item->setVisible(tensors.size() > 1);
    for (QPushButton* button : m_valueButtons->findChildren<QPushButton*>())
        button->setEnabled(!tensors.empty());
    chart();
}

TensorPtr ValuesPanel::shownTensor() const {
    return m_datum && m_item->count() > 0 ? m_datum->tensors().at(m_item->currentIndex()) : nullptr;
}

void ValuesPanel::chart() {
    TensorPtr tensor = shownTensor();
    if (tensor && (!isNumeric(tensor->element) || tensor->elementCount() < 2))
        tensor = nullptr;
    if (tensor)
        m_histogram->setClippedRange(
            clippedRangeOf(m_fetched.first->version->model, m_fetched.second, tensor->element));
    m_chartJob.cancel();
    m_histogram->setVisible(tensor != nullptr);
    m_maps->setVisible(tensor != nullptr);
    m_maps->setTensor(tensor);
    if (tensor)
        m_chartJob.start([tensor](const std::stop_token& stop) { return statisticsOf(*tensor, mostCharted, stop); },
                         [this](const TensorStatistics& found) { m_histogram->setStatistics(found); },
                         [this](const QString& message) { present({}, message); });
}

void ValuesPanel::exportData() {
    const std::string name = m_fetched.first->version->model.value(m_fetched.second).name;
    chooseTarget(this, "Export the Value", "NumPy array (*.npy);;NumPy archive (*.npz)",
                 toFileStem(toLine(name)) + (m_datum->tensor ? ".npy" : ".npz"),
                 [this, data = NamedData{{name, *m_datum}}](const QString& path) {
                     const auto plan = [data, target = toPath(path)](const std::stop_token&) {
                         return std::vector{planData(target, data)};
                     };
                     if (document())
                         startWriting(*document(), m_exportJob,
                                      {"The value was not exported", plan, announceSaved(*document())});
                 });
}

} // namespace netwright
