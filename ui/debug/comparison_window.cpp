#include "ui/debug/comparison_window.h"

#include "core/analysis/groups/group_memory.h"
#include "core/base/numbers.h"
#include "core/graph/address.h"
#include "core/graph/dialect.h"
#include "ui/canvas/minimap.h"
#include "ui/debug/debugger.h"
#include "ui/debug/images.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/widgets/busy_bar.h"

#include <QSplitter>

#include "core/analysis/diff/inner_pairs.h"
#include <QMenu>
#include <algorithm>
#include <cmath>
#include <ranges>

namespace netwright {

ComparedModel sideOf(const Document& document, std::optional<std::size_t> entry) {
    const QString when = !entry ? "" : *entry == 0 ? ", as opened" : QString(", at step %1").arg(*entry);
    return {document.name() + when, [version = entry ? document.history().entries()[*entry].version
                                                     : document.version()](const std::stop_token&) { return version; }};
}

ComparisonWindow* showComparison(QWidget* parent, Document& source, const ComparedModel& first,
                                 const ComparedModel& second) {
    auto* window = new ComparisonWindow(source, first, second, parent);
    window->show();
    return window;
}

ComparisonWindow::ComparisonWindow(Document& source, const ComparedModel& first, const ComparedModel& second,
                                   QWidget* parent)
    : QDialog(parent, Qt::Window), m_source(&source), m_names{first.name, second.name},
      m_summary(makeLabel("Comparing…")) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(first.name + " and " + second.name);
    resize(parent->window()->size() - QSize(60, 60));
    m_lists->setDocumentMode(true);
    const auto addList = [this](RowList& rows, const QString& name, const QString& placeholder) {
        auto* list = new RowView;
        list->setModel(&rows);
        list->setAccessibleName(name);
        list->setPlaceholder(placeholder);
        m_lists->addTab(list, name);
        return list;
    };
    connect(addList(m_differences, "Differences", "No node differs."), &RowView::chosen, this,
            [this](const QModelIndex& index) { goTo(m_entries.at(index.row()).nodes); });
    connect(addList(m_errors, "Errors", "Run both to see the error at every value that they share."), &RowView::chosen,
            this, [this](const QModelIndex& index) {
                const ValueId value = m_gaps->at(index.row()).value;
                m_documents[0]->viewState().reveal(m_documents[0]->model().value(value).graph, {.value = value});
            });
    m_lists->addTab(m_layers, "Blame");
    connect(m_layers, &BlameView::chosen, this, [this](NodeId node) { goTo({node}); });

    auto* drawings = new QWidget;
    drawings->setLayout(m_sides);
    m_sides->setContentsMargins(0, 0, 0, 0);
    m_sides->setSpacing(2);
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(drawings);
    splitter->addWidget(m_lists);
    splitter->setSizes({height() * 3 / 4, height() / 4});
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addLayout(buildControls());
    layout->addWidget(splitter, 1);

    m_job.start(
        [first, second](const std::stop_token& stop) {
            const std::array versions{first.load(stop), second.load(stop)};
            const auto diff = std::make_shared<Diff>(diffModels(versions[0]->model, versions[1]->model, stop));
            addInnerPairs(*diff, versions[0]->model, versions[1]->model);
            return Loaded{versions, diff,
                          precedentFor(*versions[0], [&](NodeId node) { return diff->nodes.secondOf(node); })};
        },
        [this](const Loaded& loaded) { present(loaded); }, [this](const QString& message) { complain(message); });
}

ComparisonWindow::~ComparisonWindow() {
    // The views would otherwise outlive the documents that they refer to.
    m_link.reset();
    qDeleteAll(m_views);
}

QLayout* ComparisonWindow::buildControls() {
    m_summary->setObjectName("comparison");
    m_tolerance->setAccessibleName("Tolerance");
    m_tolerance->setPlaceholderText(toQt(text("{}", usualTolerance)));
    m_tolerance->setToolTip("Values agree within this share of each element");
    m_tolerance->setFixedWidth(80);
    m_run->setProperty("role", "primary");
    m_run->setToolTip("Runs both on the inputs that the Run menu has set");
    QLabel* label = makeLabel("Tolerance", "muted");
    label->setWordWrap(false);
    auto* row = new QHBoxLayout;
    row->setContentsMargins(12, 8, 12, 0);
    row->addWidget(m_summary, 1);
    row->addWidget(new BusyBar(m_job, "Comparing…"));
    row->addWidget(label);
    row->addWidget(m_tolerance);
    for (QPushButton* button : {m_diverge, m_samples, m_run}) {
        button->setObjectName(button->text());
        button->setAutoDefault(false);
        button->setEnabled(false);
        row->addWidget(button);
    }
    m_samples->setToolTip("Runs both on many inputs of yours, and ranks the layers by their own error");
    m_samples->setMenu(new QMenu(m_samples));
    const auto runOn = std::bind_front(&ComparisonWindow::runSamples, this);
    m_samples->menu()->addAction("A Folder of Images or Arrays…", this,
                                 [this, runOn] { chooseFolder(this, "Choose the Samples", runOn); });
    m_samples->menu()->addAction("One .npz File with a Row for Each…", this, [this, runOn] {
        chooseFile(this, "Choose the Samples", "Arrays (*.npz *.npy)", runOn);
    });
    connect(m_run, &QPushButton::clicked, this, &ComparisonWindow::runBoth);
    connect(m_diverge, &QPushButton::clicked, this, &ComparisonWindow::goToDivergence);
    connect(m_tolerance, &QLineEdit::textEdited, this, &ComparisonWindow::presentGaps);
    return row;
}

void ComparisonWindow::present(const Loaded& loaded) {
    m_loaded = loaded;
    for (const int side : {0, 1}) {
        m_documents[side] = std::make_unique<Document>(History("Opened", loaded.versions[side]), "", m_names[side]);
        if (side == 1)
            m_documents[side]->viewState().changeView(
                [&](ViewOptions& options) { options.groupedLike = loaded.grouping; });
        m_views[side] = new GraphView(*m_documents[side]);
        m_views[side]->setAccessibleName(side == 0 ? "First model" : "Second model");
        m_views[side]->annotate = std::bind_front(&ComparisonWindow::annotate, this, side);
        new Minimap(*m_views[side]);
        QLabel* title = makeLabel(m_names[side], "heading");
        title->setContentsMargins(12, 2, 12, 0);
        auto* column = new QVBoxLayout;
        column->addWidget(title);
        column->addWidget(m_views[side], 1);
        m_sides->addLayout(column, 1);
    }
    m_link =
        std::make_unique<LinkedViews>(std::array{m_documents[0].get(), m_documents[1].get()}, m_views, loaded.diff);
    m_run->setEnabled(true);
    m_samples->setEnabled(true);
    listDifferences();
    presentGaps();
    if (m_runsWhenReady)
        runBoth();
}

void ComparisonWindow::listDifferences() {
    const Diff& diff = *m_loaded.diff;
    std::array addresses{Addresses(m_documents[0]->model()), Addresses(m_documents[1]->model())};
    const auto add = [&](const char* sign, int side, std::array<NodeId, 2> nodes, const std::string& detail) {
        const std::string label = text("{}  {}  {}", sign, m_documents[side]->model().node(nodes[side]).op.type,
                                       addresses[side].of(nodes[side]));
        m_entries.push_back({{toLine(label), toLine(detail), toQt(label + "\n" + detail)}, nodes});
    };
    for (const std::string& note : diff.notes)
        m_entries.push_back({{toLine(note)}});
    for (const auto& [node, reasons] : diff.changed)
        add("≠", 0, {node, diff.nodes.secondOf(node)}, joined(reasons, "; "));
    for (const NodeId node : diff.removed)
        add("×", 0, {node, {}}, "removed");
    for (const NodeId node : diff.added)
        add("+", 1, {NodeId{}, node}, "added");
    m_differences.setRows(m_entries.size(), [this](int row) { return m_entries[row].row; });
}

void ComparisonWindow::annotate(int side, Overlay& overlay) const {
    const Diff& diff = *m_loaded.diff;
    const Model& model = m_documents[side]->model();
    overlay.fadesRemoved = false;
    (side == 0 ? overlay.removed : overlay.added).insert_range(side == 0 ? diff.removed : diff.added);
    for (const Diff::Change& change : diff.changed) {
        const NodeId node = side == 0 ? change.node : diff.nodes.secondOf(change.node);
        // A constant has no box, and shows in its reader's.
        overlay.changed.insert(node);
        for (const Use use : isFolded(model, model.node(node)) ? model.value(model.node(node).outputs.front()).uses
                                                               : std::vector<Use>())
            overlay.changed.insert(use.node);
    }
    if (m_blame)
        return shadeByBlame(side, overlay);
    if (!m_gaps)
        return;
    const double limit = std::max(tolerance(), 1e-12);
    overlay.shading = {
        .amounts = std::vector(model.nodeCapacity(), std::nan("")),
        .adds = false,
        .spell =
            [](double error) { return error == 0          ? ""
                                      : std::isinf(error) ? "differs"
                                                          : text("{:.3g}%", 100 * error); },
        .heat = [limit](double error, double) { return std::log(error / limit) / std::log(1 / std::min(limit, 0.5)); }};
    for (const auto& [value, error, partner, place] : *m_gaps)
        if (const NodeId node = model.value(side == 0 ? value : partner).producer)
            overlay.shading.amounts[node.index] =
                std::fmax(overlay.shading.amounts[node.index],
                          error.isWithin(limit) ? 0 : std::max(error.relative(), error.worstShare));
}

void ComparisonWindow::shadeByBlame(int side, Overlay& overlay) const {
    std::vector decibels(m_documents[side]->model().nodeCapacity(), std::nan(""));
    for (const Blame::Layer& layer : m_blame->layers)
        if (const NodeId node = side == 0 ? layer.node : m_loaded.diff->nodes.secondOf(layer.node))
            decibels[node.index] = layer.ownSqnr;
    overlay.shading = shadingBySqnr(std::move(decibels));
}

void ComparisonWindow::runSamples(const QString& path) {
    m_job.start(
        [job = &m_job, loaded = m_loaded, source = toPath(path), picture = m_source->debugger().inputs().picture,
         options = m_source->debugger().options()](const std::stop_token& stop) {
            const RunWorker worker(options, stop, Job::reporter(job, stop));
            const auto& [first, second] = loaded.versions;
            return blameLayers(
                worker.runtime(), *first, *second, loaded.diff->values,
                SampleSet(first->model, source, {.picture = picture, .generatesRest = false}, qtImages()));
        },
        [this](const Blame& blame) {
            m_blame = blame;
            m_lists->setCurrentWidget(m_layers);
            presentGaps();
            m_layers->present(m_loaded.versions[0], blame);
        },
        [this](const QString& message) { complain(message); });
}

void ComparisonWindow::runWhenReady() {
    m_loaded.diff ? runBoth() : void(m_runsWhenReady = true);
}

void ComparisonWindow::runBoth() {
    m_job.start(
        [job = &m_job, loaded = m_loaded, owner = m_source->version(), inputs = m_source->debugger().inputs(),
         options = m_source->debugger().options(), limit = tolerance()](const std::stop_token& stop) {
            const RunWorker worker(options, stop, Job::reporter(job, stop));
            return compareRuns(worker.runtime(), loaded.versions[0], loaded.versions[1], loaded.diff->values,
                               readChoices(owner->model, inputs, qtImages()), inputs.steps, limit);
        },
        [this](const Comparison& comparison) {
            m_gaps = comparison.errors;
            m_when = stepPrefix(comparison.step, comparison.steps);
            m_blame.reset();
            m_lists->setCurrentIndex(1);
            presentGaps();
            goToDivergence();
        },
        [this](const QString& message) { complain(message); });
}

double ComparisonWindow::tolerance() const {
    return std::abs(
        parseNumber(m_tolerance->text().trimmed().replace(',', '.').toStdString()).value_or(usualTolerance));
}

void ComparisonWindow::presentGaps() {
    if (!m_loaded.diff)
        return;
    const Model& first = m_documents[0]->model();
    setRole(m_summary, "");
    const std::string outcome = m_blame  ? describe(*m_blame, first)
                                : m_gaps ? m_when + describeDivergence(first, *m_gaps, tolerance())
                                         : "";
    m_summary->setText(toLine(describe(*m_loaded.diff) + " " + outcome).trimmed());
    m_diverge->setEnabled(m_gaps && firstDivergence(*m_gaps, tolerance()));
    m_errors.setRows(m_gaps ? m_gaps->size() : 0, [this, &first](int row) {
        const auto& [value, error, partner, place] = m_gaps->at(row);
        const bool agrees = error.isWithin(tolerance());
        return RowList::Row{toLine(place.empty() ? first.value(value).name : Addresses(first).of(value)),
                            toQt(describe(error)),
                            place.empty() || agrees ? "" : toToolTip(toQt("First " + describe(place, first))), agrees};
    });
    for (GraphView* view : m_views)
        view->refreshOverlay();
}

void ComparisonWindow::goTo(std::array<NodeId, 2> nodes) {
    if (const int side = nodes[0] ? 0 : 1; nodes[side])
        m_documents[side]->viewState().reveal(m_documents[side]->model().node(nodes[side]).graph, {{nodes[side]}});
}

void ComparisonWindow::goToDivergence() {
    if (const ValueError* found = firstDivergence(*m_gaps, tolerance())) {
        goTo({m_documents[0]->model().value(found->value).producer});
        static_cast<RowView*>(m_lists->widget(1))
            ->showCurrent(m_errors.index(static_cast<int>(found - m_gaps->data())));
    }
}

void ComparisonWindow::complain(const QString& message) {
    setRole(m_summary, "danger");
    m_summary->setText(message);
}

} // namespace netwright
