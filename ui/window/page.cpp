#include "ui/window/page.h"

#include "core/base/text.h"
#include "core/graph/address.h"
#include "ui/canvas/export.h"
#include "ui/canvas/operator_drop.h"
#include "ui/canvas/wire_tool.h"
#include "ui/debug/debugger.h"
#include "ui/debug/inputs_dialog.h"
#include "ui/document/verifier.h"
#include "ui/document/writing.h"
#include "ui/tensors/tensor_dialog.h"
#include "ui/text.h"
#include "ui/widgets/basics.h"
#include "ui/widgets/busy_bar.h"

#include "core/graph/abilities.h"
#include "ui/lessons/lesson_editor.h"
#include "ui/settings.h"
#include "ui/tensors/weights_tree.h"
#include <QFileInfo>

namespace netwright {

Page::Page(History history, const QString& path, const QString& name)
    : m_document(std::move(history), path, name), m_view(new GraphView(m_document)) {
    auto* redraw = new QPushButton("Drawing was cancelled. Draw again");
    redraw->setProperty("role", "link");
    auto* drawing = new BusyBar(m_view->drawJob(), "Drawing…");
    auto* bar = new QFrame;
    bar->setObjectName("trail");
    bar->setFixedHeight(fontMetrics().height() + 14);
    auto* row = new QHBoxLayout(bar);
    row->setContentsMargins(8, 0, 8, 0);
    m_trail->setSpacing(0);
    row->addLayout(m_trail);
    row->addStretch();
    row->addWidget(redraw);
    row->addWidget(drawing);
    row->addWidget(new BusyBar(m_document.editJob(), "Editing…"));
    row->addWidget(new BusyBar(m_document.debugger().job(), "Running…"));
    auto* verifying = new BusyBar(m_document.verifier().job(), "Verifying…");
    connect(verifying, &BusyBar::cancelled, &m_document.verifier(), &Verifier::skip);
    row->addWidget(verifying);
    row->addWidget(new BusyBar(m_document.saveJob(), "Saving…"));
    row->addWidget(new BusyBar(m_document.exportJob(), "Exporting…"));
    redraw->hide();

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(m_notice);
    layout->addWidget(bar);
    layout->addWidget(m_view, 1);
    setFocusProxy(m_view);
    const Dialect& dialect = *m_document.model().dialect;
    if (dialect.ability<HoldsOnlyWeights>()) {
        m_weights = new WeightsTree(m_document);
        layout->addWidget(m_weights, 1);
        setFocusProxy(m_weights);
        m_view->hide();
    } else if (dialect.isReadOnly()) {
        auto* convert = new QPushButton(toQt(text("{} files are only read. Convert to ONNX to edit", dialect.name())));
        convert->setObjectName("convertToEdit");
        convert->setProperty("role", "link");
        row->insertWidget(row->indexOf(redraw), convert);
        connect(convert, &QPushButton::clicked, this, &Page::conversionWanted);
    }
    m_minimap = new Minimap(*m_view);
    new WireTool(*m_view, m_document);
    new OperatorDrop(*m_view, m_document);
    connect(&m_document.messenger(), &Messenger::tensorWanted, this,
            [this](ValueId value, const TensorPtr& computed, NodeId reader) {
                if (const std::vector<NodeId>& selected = m_document.viewState().selection().nodes;
                    !reader && selected.size() == 1)
                    reader = selected.front();
                (new TensorDialog(m_document, value, this, computed, computed ? NodeId{} : reader))->show();
            });

    connect(&m_document.messenger(), &Messenger::inputsWanted, this,
            [this] { (new InputsDialog(m_document, this))->open(); });

    connect(m_notice, &ChangeNotice::noticed, &m_recorder, &Recorder::refresh);
    connect(drawing, &BusyBar::cancelled, redraw, &QWidget::show);
    connect(&m_view->drawJob(), &Job::runningChanged, redraw, &QWidget::hide);
    connect(redraw, &QPushButton::clicked, m_view, &GraphView::redraw);
    connect(&m_document.viewState(), &ViewState::viewChanged, this, &Page::refreshTrail);
    connect(m_view, &Canvas::contentChanged, this, &Page::refreshTrail);
    connect(&m_document.messenger(), &Messenger::failed, this,
            [this](const QString& title, const QString& message) { showMessage(this, title, message); });
    connect(&m_document.messenger(), &Messenger::objected, this,
            [this](const QString& objection, const std::function<void()>& goOn) {
                confirm(this, "Replace It?", objection, "Write Anyway", goOn);
            });
    refreshTrail();
}

Page::~Page() {
    // Child widgets would otherwise outlive the document that they refer to.
    qDeleteAll(findChildren<TensorDialog*>());
    qDeleteAll(findChildren<InputsDialog*>());
    delete m_lessonBar.data();
    delete m_lessonEditor.data();
    delete m_notice;
    delete m_weights;
    delete m_view;
}

std::vector<Page::Crumb> Page::crumbs() {
    const Model& model = m_document.model();
    std::vector<Crumb> found;
    for (const GraphId graph : m_document.viewState().trail()) {
        const NodeId owner = model.graph(graph).owner;
        found.push_back({toLine((owner ? model.node(owner).op.type + " " : "") + titleOf(model, graph)), [this, graph] {
                             graph == m_document.viewState().graph() ? m_view->showStart()
                                                                     : m_document.viewState().reveal(graph, {});
                         }});
    }
    const auto firstGroup = std::ssize(found);
    const Box* frame = m_view->isCurrent() ? m_view->innermostFrame() : nullptr;
    for (; frame; frame = frame->frame < 0 ? nullptr : &m_view->scene().boxes()[frame->frame])
        found.insert(found.begin() + firstGroup, {toLine(frame->title), [this, box = *frame] {
                                                      if (const int now = m_view->scene().counterpartOf(box); now >= 0)
                                                          m_view->fit(m_view->scene().boxes()[now].rect);
                                                  }});
    if (const std::vector<NodeId>& focus = m_document.viewState().viewOptions().focus; !focus.empty())
        found.push_back({toQt("focus on " + countOf(focus, "node") + " ×"), [this] { m_view->focusOn({}); }});
    return found;
}

void Page::refreshTrail() {
    while (const std::unique_ptr<QLayoutItem> item{m_trail->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater();
    }
    for (const auto& [title, follow] : crumbs()) {
        if (m_trail->count() > 0)
            m_trail->addWidget(makeLabel("›", "muted"));
        auto* crumb = new QPushButton(toCaption(title.left(40)));
        crumb->setProperty("role", "link");
        crumb->setMinimumWidth(20);
        connect(crumb, &QPushButton::clicked, this, follow);
        m_trail->addWidget(crumb);
    }
}

void Page::teach(std::shared_ptr<const Lesson> lesson) {
    m_document.viewState().changeView([this](ViewOptions& options) { options = teachingView(m_document.model()); });
    m_view->setKeepsFit(true);
    InputChoices inputs;
    for (const auto& [name, typed] : lesson->inputs)
        inputs.sources[name] = {typed};
    m_document.debugger().configure(inputs, {});
    m_lessonBar = new LessonBar(std::move(lesson), m_document, this);
    connect(m_lessonBar, &LessonBar::lessonWanted, this, &Page::lessonWanted);
}

void Page::editLesson() {
    if (!m_lessonEditor) {
        Lesson start = m_lessonBar ? m_lessonBar->lesson() : Lesson{"My lesson"};
        // A lesson that came with the program is saved as a new one.
        if (std::error_code ignored; std::filesystem::equivalent(
                start.path.parent_path(), toPath(settings::examplesFolder() + "/../lessons"), ignored))
            start.path.clear();
        m_document.viewState().changeView([this](ViewOptions& options) { options = teachingView(m_document.model()); });
        m_lessonEditor = new LessonEditor(m_document, std::move(start), this);
        connect(m_lessonEditor, &LessonEditor::lessonWanted, this, &Page::lessonWanted);
        connect(m_lessonEditor, &LessonEditor::dismissed, this, [this] {
            m_isWritingLesson = false;
            Q_EMIT teachingChanged();
            if (m_lessonBar)
                m_lessonBar->resume();
        });
    }
    m_isWritingLesson = true;
    Q_EMIT teachingChanged();
}

QWidget* Page::lessonPane() const {
    return m_isWritingLesson ? static_cast<QWidget*>(m_lessonEditor.data()) : m_lessonBar.data();
}

std::optional<Lesson> Page::lesson() const {
    if (m_lessonEditor)
        return m_lessonEditor->lesson();
    return m_lessonBar ? std::optional(m_lessonBar->lesson()) : std::nullopt;
}

LoanBar& Page::showLoan(const Loan& loan) {
    m_loanBar = new LoanBar(loan);
    static_cast<QVBoxLayout*>(layout())->insertWidget(0, m_loanBar);
    return *m_loanBar;
}

bool Page::hasUnsavedWork() const {
    return isAwaited() || m_document.hasUnsavedWork() || (m_lessonEditor && m_lessonEditor->isModified()) ||
           (m_lessonBar && m_lessonBar->hasUnsavedAnswers());
}

void Page::exportArea(const Rect& area) {
    const auto write = [this, area](const QString& path) {
        const Overlay& shown = m_view->overlay();
        Overlay overlay{
            .steps = shown.steps, .userMarks = shown.userMarks, .shares = shown.shares, .shading = shown.shading};
        overlay.sumUpFor(m_view->scene());
        const auto plan = [version = m_document.version(), scene = m_view->sharedScene(), overlay,
                           theme = Theme::current(), area, target = toPath(path)](const std::stop_token& stop) {
            return std::vector{planImage(version->model, *scene, area, theme, overlay, target, stop)};
        };
        startWriting(m_document, m_document.exportJob(),
                     {"The image was not exported", plan, announceSaved(m_document)});
    };
    chooseTarget(this, "Export an Image",
                 "SVG (*.svg);;PNG (*.png);;PDF (*.pdf);;Graphviz DOT, of the whole graph (*.dot)",
                 QFileInfo(m_document.name()).completeBaseName() + ".svg", write);
}

} // namespace netwright
