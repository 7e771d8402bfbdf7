#include "ui/canvas/legend.h"

#include "core/layout/measure.h"
#include "ui/canvas/scene_painter.h"
#include "ui/widgets/basics.h"

#include <QDialogButtonBox>
#include <QGridLayout>
#include <QScrollArea>
#include <QTabWidget>

namespace netwright {
namespace {

constexpr NodeId sampleNode{0};
constexpr ValueId sampleValue{0};

/// One box, or one wire, with its marks.
class Sample : public QWidget {
public:
    Sample(Scene::Parts parts, Overlay overlay) : m_scene(std::move(parts)), m_overlay(std::move(overlay)) {
        m_overlay.sumUpFor(m_scene);
        setFixedSize(static_cast<int>(m_scene.bounds().width) + 24, static_cast<int>(m_scene.bounds().height) + 18);
    }

protected:
    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        painter.translate(10, 9);
        paintScene({painter, m_scene, m_overlay, Theme::current(), m_scene.bounds().grown(12), 1});
    }

private:
    Scene m_scene;
    Overlay m_overlay;
};

Box operatorBox(const std::string& title, OperatorKind family = OperatorKind::Layer, std::vector<Row> rows = {}) {
    return {.family = family, .node = sampleNode, .title = title, .rows = std::move(rows)};
}

Box blockBox(const std::string& title, Contents contents) {
    return {.kind = Box::Kind::Group,
            .members = {sampleNode},
            .key = "sample",
            .title = title,
            .block = std::make_shared<Box::BlockFacts>(Box::BlockFacts{.contents = contents})};
}

class LegendPage : public QWidget {
public:
    LegendPage() {
        setLayout(m_grid);
        m_grid->setVerticalSpacing(0);
        m_grid->setColumnStretch(1, 1);
        m_grid->setAlignment(Qt::AlignTop);
    }

    void add(const Box& box, const QString& meaning, Overlay overlay = {}) {
        Scene::Parts parts{.boxes = {box}};
        measure(parts.boxes);
        add(new Sample(std::move(parts), std::move(overlay)), meaning);
    }

    /// A wire from a value that is not selected into a node, or out of that node.
    void add(Wire wire, const QString& meaning, Overlay overlay = {}, bool leaves = false) {
        const Box node = operatorBox("Relu", OperatorKind::Activation);
        const Box port{
            .kind = leaves ? Box::Kind::Output : Box::Kind::Input, .value = sampleValue, .title = leaves ? "y" : "x"};
        Scene::Parts parts{.boxes = {leaves ? node : port, leaves ? port : node}, .leftToRight = true};
        measure(parts.boxes);
        const Rect& source = parts.boxes[0].rect;
        parts.boxes[1].rect.x = source.right() + 80;
        wire.value = sampleValue;
        wire.leftToRight = true;
        wire.knots = {{{source.right(), source.centre().y}}, {{parts.boxes[1].rect.x, source.centre().y}, 0}};
        wire.readers = {{.box = 1, .captured = !wire.readers.empty(), .knot = 1}};
        parts.wires = {std::move(wire)};
        add(new Sample(std::move(parts), std::move(overlay)), meaning);
    }

private:
    void add(Sample* sample, const QString& meaning) {
        const int row = m_grid->rowCount();
        m_grid->addWidget(sample, row, 0);
        m_grid->addWidget(makeLabel(meaning), row, 1);
    }

    QGridLayout* m_grid = new QGridLayout;
};

QWidget* blocksPage() {
    auto* page = new LegendPage;
    Box run = blockBox("Decoder layer × 32", Contents::Attention);
    run.run = std::make_shared<Box::Run>(Box::Run{.count = 32});
    page->add(run,
              "A run of alike blocks, which opens to one of them. The bars are its shares of the parameters and of the "
              "multiply-accumulates.",
              {.shares = std::make_shared<const Shares>(Shares{{"sample", {0.8, 0.95}}})});
    page->add(blockBox("Attention", Contents::Attention), "A closed block that holds attention.");
    page->add(blockBox("Conv 3×3", Contents::Convolution), "One that holds convolutions.");
    page->add(blockBox("MLP", Contents::Linear), "One that holds linear layers.");
    page->add(blockBox("LSTM", Contents::Recurrent), "One that holds a recurrent layer.");
    page->add(blockBox("Embedding", Contents::Embedding), "One that looks rows up in a table.");
    page->add(blockBox("RMSNorm", Contents::Normalization), "A normalisation.");
    page->add(blockBox("MaxPool", Contents::Pooling), "Pooling or resizing.");
    page->add(blockBox("Attention mask", Contents::Other), "A block with no layers, or a group of your own.");
    return page;
}

QWidget* nodesPage() {
    auto* page = new LegendPage;
    page->add(operatorBox("Conv", OperatorKind::Layer, {{Row::Kind::Constant, "W", "64×3×7×7"}}),
              "A layer. Each row is a weight or a constant that it reads.");
    page->add(operatorBox("LayerNormalization", OperatorKind::Normalization), "A normalisation.");
    page->add(operatorBox("Relu", OperatorKind::Activation), "An activation.");
    page->add(operatorBox("MaxPool", OperatorKind::Pooling), "Pooling.");
    page->add(operatorBox("Reshape", OperatorKind::Movement), "It moves or selects elements.");
    page->add(operatorBox("Add", OperatorKind::Arithmetic, {{Row::Kind::Tag, "attention mask"}}),
              "Arithmetic. A tag stands for the edge of a value that many distant nodes read.");
    page->add(operatorBox("Loop", OperatorKind::Control), "It runs subgraphs or a function.");
    page->add({.kind = Box::Kind::Input, .value = sampleValue, .title = "image"},
              "An input. An output has a heavier outline.");
    page->add({.kind = Box::Kind::Elsewhere, .value = sampleValue, .title = "state"},
              "A value from, or for, something that is not drawn.");
    page->add({.kind = Box::Kind::Missing, .value = sampleValue, .title = "lost"}, "A value that nothing defines.");
    return page;
}

QWidget* marksPage() {
    auto* page = new LegendPage;
    const Box node = operatorBox("Conv");
    const auto own = [](const UserMark& mark) {
        return std::make_shared<const UserMarks>(UserMarks{{sampleNode, mark}});
    };
    page->add(node, "Selected.", {.selected = {sampleNode}});
    page->add(node, "Found by the search, changed by the edit in preview, or holding part of the selection.",
              {.found = {sampleNode}});
    page->add(node, "Removed by the edit in preview, or only in the first of two compared models.",
              {.removed = {sampleNode}});
    page->add(node, "Only in the second of two compared models.", {.added = {sampleNode}});
    page->add(node, "Different in two compared models.", {.changed = {sampleNode}});
    page->add(node, "It has a problem, does not fit the target, failed to run, or made the first NaN or Inf.",
              {.faulty = {sampleNode}});
    page->add(node, "A breakpoint.", {.breakpoints = {sampleNode}});
    page->add(node, "Its step in the order that is shown.", {.steps = {{sampleNode, 12}}});
    page->add(node, "Coloured by a figure: from grey for none, through amber, to red for the highest.",
              {.shading = shadingByTable({4.2})});
    page->add(operatorBox("Conv", OperatorKind::Layer, {{Row::Kind::Pinned, "check this"}}),
              "Your own colour, note and bookmark.", {.userMarks = own({.colour = "green", .bookmark = "here"})});
    return page;
}

QWidget* edgesPage() {
    auto* page = new LegendPage;
    page->add(Wire{.label = "1×64×56"}, "A value, with its shape.");
    page->add(Wire{.label = "64 values", .bundled = {sampleValue, sampleValue}},
              "Several values that run side by side.");
    page->add(Wire{.readers = {{}}}, "A value that a node's subgraphs read.");
    page->add(Wire{}, "It enters the selection.", {.selected = {sampleNode}});
    page->add(Wire{}, "It leaves the selection. In the timeline, a solid line of this colour is a value that is alive.",
              {.selected = {sampleNode}}, true);
    page->add(Wire{}, "A NaN or Inf has spread to it, or it lies on a cycle.", {.damaged = {sampleValue}});
    return page;
}

} // namespace

Legend::Legend(QWidget* parent) : QDialog(parent) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("Colours and Marks");
    auto* pages = new QTabWidget;
    pages->setDocumentMode(true);
    for (const auto& [page, title] : {std::pair(blocksPage(), "Blocks"), std::pair(nodesPage(), "Nodes"),
                                      std::pair(edgesPage(), "Edges"), std::pair(marksPage(), "Marks")}) {
        auto* scroller = new QScrollArea;
        scroller->setWidget(page);
        scroller->setWidgetResizable(true);
        scroller->setFrameShape(QFrame::NoFrame);
        pages->addTab(scroller, title);
    }
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(pages);
    layout->addWidget(buttons);
    resize(720, 660);
}

} // namespace netwright
