#include "core/formats/open.h"
#include "core/layout/diagram.h"
#include "core/layout/graphviz/dot.h"
#include "tests/support/models.h"
#include "tests/support/random_model.h"
#include "ui/document/layout_workers.h"

using namespace netwright;
using namespace netwright::test;

namespace {

/// Dot in this process, counting the pieces that it is asked for.
AskDot counting(std::size_t& asked) {
    return [&asked](std::span<const std::string> requests, const std::stop_token&) {
        asked += requests.size();
        return std::vector(std::from_range, requests | std::views::transform(answerWithDot));
    };
}

Scene draw(const VersionPtr& version, const AskDot& askDot = LayoutWorkers{}) {
    Layouter layouter(askDot);
    return drawGraph(*version, version->model.root, layouter);
}

/// The first thing that makes a drawing unreadable, or nothing.
std::string faultOf(const Scene& scene) {
    for (const Box& box : scene.boxes())
        if (scene.boxesIn(box.rect).size() != 1)
            return box.title + " overlaps another box";
    for (const Wire& wire : scene.wires()) {
        if (!wire.label.empty() && !scene.boxesIn(wire.labelRect()).empty())
            return wire.label + " covers a box";
        for (std::size_t reader = 0; reader < wire.readers.size(); ++reader) {
            const Rect& from = scene.boxes()[wire.source].rect;
            const Rect& to = scene.boxes()[wire.readers[reader].box].rect;
            if (from.bottom() > to.y)
                return "a wire runs upward";
            if (wire.readers[reader].tagged)
                continue;
            const std::vector<Point> line = wire.polylineTo(reader);
            if (!from.touches(Rect::around(line.front(), 0.5)) || !to.touches(Rect::around(line.back(), 0.5)))
                return "a wire hangs loose";
            for (std::size_t i = 1; i < line.size(); ++i)
                for (const int box : scene.boxesIn(Rect::around(line[i - 1]).united(Rect::around(line[i]))))
                    if (box != wire.source && scene.boxes()[box].rect.y < line[i].y)
                        return "a wire passes through " + scene.boxes()[box].title;
        }
    }
    return "";
}

} // namespace

class TestLayout : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void realModelsAreReadable() {
        for (const char* name : {"resnet50.onnx", "llama-32l.onnx", "loop-if-nested.onnx"})
            QCOMPARE(faultOf(draw(makeVersion(openModel(example(name))))), "");
    }

    void randomGraphsAreReadable() {
        for (unsigned seed = 0; seed < 8; ++seed) {
            std::mt19937 random(seed);
            QCOMPARE(faultOf(draw(parse(randomModel(random, seed % 2 == 0 ? 30 : 300)))), "");
        }
    }

    void awkwardShapesAreReadable() {
        std::string readers;
        std::string apart;
        std::vector<std::string> names;
        for (int node = 0; node < 600; ++node) {
            readers += text("v{} = Neg(x) ", node);
            apart += text("r{} = RandomNormal<shape = [2]>() ", node);
            names.push_back(text("v{}", node));
        }
        for (const std::string& nodes :
             {readers + "y = Concat<axis = 0>(" + joined(names, ",") + ")", apart + "y = Neg(x)"})
            QCOMPARE(faultOf(draw(parse("g (float[2] x) => (float[] y) {" + nodes + "}"))), "");
    }

    void constantsAreRowsAndInputsArriveInOrder() {
        const Scene scene = draw(parse(R"(g (float[2] x, float[2] z) => (float[2] y) <float[2] w = {2, 3}> {
            k = Constant<value = float {0.5}>()  a = Clip(x, "", k)  b = Mul(a, w)  y = Sub(z, b) })"));
        std::string rows;
        std::vector<double> arrivals;
        for (const Box& box : scene.boxes())
            for (const Row& row : box.rows)
                rows += text("{}: {} {}; ", box.title, row.label, row.detail);
        for (const Wire& wire : scene.wires())
            if (scene.boxes()[wire.readers.front().box].title == "Sub")
                arrivals.push_back(wire.route.branches.front().end.x);
        QCOMPARE(rows, "Clip: max = 0.5; Mul: B 2; ");
        QCOMPARE_LT(arrivals.at(0), arrivals.at(1));
    }

    void aBrokenGraphIsDrawn() {
        const Scene scene = draw(makeVersion(openModel(example("broken.onnxtxt"))));
        QCOMPARE(std::ranges::count(scene.boxes(), Box::Kind::Operator, &Box::kind), 6);
        QCOMPARE(std::ranges::count(scene.boxes(), Box::Kind::Missing, &Box::kind), 1);
        const auto runsUp = [](const Wire& wire) {
            return std::ranges::any_of(wire.route.branches, &Route::Branch::upward);
        };
        QCOMPARE(std::ranges::count_if(scene.wires(), runsUp), 1);
    }

    void repeatedLayersAndEditsReusePieces() {
        std::size_t asked = 0;
        Layouter layouter(counting(asked));
        const VersionPtr llama = makeVersion(openModel(example("llama-32l.onnx")));
        drawGraph(*llama, llama->model.root, layouter);
        QCOMPARE_LT(asked, 16U);
        asked = 0;
        const VersionPtr changed =
            edited(llama, R"([{"edit": "insert", "after": "/model/layers.9/mlp/Mul_output_0", "op": "Abs"}])");
        drawGraph(*changed, changed->model.root, layouter);
        QVERIFY(asked >= 1 && asked <= 3);
    }

    void aFailingWorkerNeverCostsTheDrawing() {
        const VersionPtr version = makeVersion(openModel(example("join-2-backbone.onnx")));
        QCOMPARE(faultOf(draw(version, LayoutWorkers{"false"})), "");
        QCOMPARE(faultOf(draw(version, LayoutWorkers{"sleep", {"60"}, std::chrono::milliseconds(20)})), "");
        QVERIFY_CONTAINS(refusalOf([&] { draw(version, LayoutWorkers{"no-such-layout-program"}); }),
                         "cannot be started");
    }
};

QTEST_GUILESS_MAIN(TestLayout)
#include "test_layout.moc"
