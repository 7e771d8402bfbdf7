#include "core/edits/catalogue.h"
#include "core/formats/open.h"
#include "core/graph/address.h"
#include "core/layout/contents.h"
#include "core/layout/diagram.h"
#include "core/layout/folding.h"
#include "core/layout/graphviz/dot.h"
#include "core/layout/navigation.h"
#include "core/layout/nesting.h"
#include "core/layout/patching/patch.h"
#include "core/layout/patching/revision.h"
#include "core/layout/scene_text.h"
#include "core/layout/untangle.h"
#include "core/workers/layout_workers.h"
#include "core/workers/standing_layout_worker.h"
#include "tests/support/models.h"
#include "tests/support/random_model.h"
#include "ui/canvas/geometry.h"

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

const ViewOptions flat{.grouped = false};

Scene draw(const VersionPtr& version, const ViewOptions& options = flat, const AskDot& askDot = LayoutWorkers{}) {
    Layouter layouter(askDot);
    return drawGraph(*version, version->model.root, options, layouter);
}

/// Draws again and again, each time opening every third closed box.
Scene drawHalfOpen(const VersionPtr& version, ViewOptions options) {
    Scene scene;
    for (int round = 0; round < 4; ++round) {
        scene = draw(version, options);
        for (int count = 0; const Box& box : scene.boxes())
            if (!box.key.empty() && box.kind != Box::Kind::Frame && count++ % 3 == 0)
                openBox(box, {}, options);
    }
    return scene;
}

/// The titles of the boxes of one kind, with spaces between them.
std::string titlesOf(const Scene& scene, Box::Kind kind) {
    std::vector<std::string> titles;
    for (const Box& box : scene.boxes())
        if (box.kind == kind)
            titles.push_back(box.title);
    return joined(titles, " ");
}

/// The first thing that makes a drawing unreadable, or nothing.
std::string faultOf(const Scene& scene) {
    const bool turned = scene.isLeftToRight();
    for (const Box& box : scene.boxes()) {
        if (box.kind != Box::Kind::Frame && leavesIn(scene, box.rect).size() != 1)
            return box.title + " overlaps another box";
        if (box.frame >= 0 && !toQt(scene.boxes()[box.frame].rect).contains(toQt(box.rect)))
            return box.title + " sticks out of its frame";
    }
    for (const Wire& wire : scene.wires()) {
        if (!wire.label.empty() && !leavesIn(scene, wire.labelRect()).empty())
            return wire.label + " covers a box";
        for (const Wire::Reader& reader : wire.readers) {
            const Rect& from = scene.boxes()[wire.source].rect;
            const Rect& to = scene.boxes()[reader.box].rect;
            if (from.turned(turned).bottom() > to.turned(turned).y)
                return "a wire runs upward to " + scene.boxes()[reader.box].title;
            if (reader.tagged)
                continue;
            const std::vector<Point> line = wire.polylineTo(reader.knot);
            if (!from.touches(Rect::around(line.front(), 0.5)) || !to.touches(Rect::around(line.back(), 0.5)))
                return "a wire hangs loose";
            for (std::size_t i = 1; i < line.size(); ++i)
                for (const int box : leavesIn(scene, Rect::around(line[i - 1]).united(Rect::around(line[i]))))
                    if (box != wire.source &&
                        scene.boxes()[box].rect.turned(turned).y < line[i].turned(turned).y - 0.01)
                        return "a wire passes through " + scene.boxes()[box].title;
        }
    }
    return "";
}

/// Each node reads two of the last few values, so that many wires cross each seam.
std::string tangledChain(std::mt19937& random, int length) {
    std::string nodes = "v0 = Neg(x) ";
    for (int node = 1; node < length; ++node) {
        const auto recent = [&](int reach) { return node - 1 - static_cast<int>(random() % std::min(node, reach)); };
        const int near = recent(2);
        nodes += text("v{} = Add(v{}, v{}) ", node, near, recent(6));
    }
    return text("g (float[2] x) => (float[2] v{}) {{ {} }}", length - 1, nodes);
}

/// A line for each box, each reader of a wire and each node, in an order that does not depend on theirs.
std::multiset<std::string> linesOf(const Scene::Parts& parts) {
    const auto nameOf = [&](int index) {
        const Box& box = parts.boxes.at(index);
        return text("{}/{}/{}", std::to_underlying(box.kind), box.node.index, box.value.index);
    };
    std::multiset<std::string> lines;
    for (int index = 0; const Box& box : parts.boxes) {
        std::string line = text("box {} {}", nameOf(index++), box.title);
        for (const Row& row : box.rows)
            line += text(", {} {} {}", row.label, row.detail, row.value.index);
        lines.insert(line);
    }
    for (const Wire& wire : parts.wires)
        for (const Wire::Reader& reader : wire.readers)
            lines.insert(text("wire {} {} from {} to {} at {}, {}", wire.value.index, wire.label, nameOf(wire.source),
                              nameOf(reader.box), reader.slot, reader.tagged));
    for (const auto [node, box] : std::views::enumerate(parts.boxOfNode))
        if (box >= 0)
            lines.insert(text("node {} in {}", node, nameOf(box)));
    return lines;
}

std::string firstDifference(const std::multiset<std::string>& one, const std::multiset<std::string>& other) {
    std::vector<std::string> differing;
    std::ranges::set_symmetric_difference(one, other, std::back_inserter(differing));
    return differing.empty() ? "" : differing.front();
}

/// Makes one of several small edits at some node.
VersionPtr editedAtRandom(const VersionPtr& version, std::mt19937& random) {
    const Model& model = version->model;
    const std::vector<NodeId>& nodes = model.graph(model.root).nodes;
    Addresses addresses(model);
    for (;;) {
        const NodeId node = nodes[random() % nodes.size()];
        const std::string value = addresses.of(model.node(node).outputs.front());
        const std::array<Step, 7> steps{
            {{"insert", {{"after", value}, {"op", std::string("Identity")}}},
             {"bypass", {{"nodes", std::vector{addresses.of(node)}}}},
             {"delete", {{"nodes", std::vector{addresses.of(node)}}}},
             {"add_output", {{"values", std::vector{value}}}},
             {"rename", {{"value", value}, {"to", text("renamed{}", random())}}},
             {"replace_node", {{"node", addresses.of(node)}, {"op", std::string("Sum")}}},
             {"insert", {{"after", value}, {"op", std::string("Mul")}, {"inputs", std::vector<std::string>{"2"}}}}}};
        const Step& step = steps.at(random() % steps.size());
        try {
            return applyStep(version, step);
        } catch (const Refusal&) {
            continue; // Such as bypassing a constant.
        }
    }
}

/// The share of the nodes' boxes that have moved by one of the two most common distances.
double shareThatMovesTogether(const Scene& before, const Scene& after) {
    std::map<std::pair<long, long>, double> shares;
    for (const Box& box : after.boxes())
        if (const int old = box.node ? before.boxOf(box.node) : -1; old >= 0) {
            const Rect& was = before.boxes()[old].rect;
            shares[{std::lround((box.rect.x - was.x) * 7), std::lround((box.rect.y - was.y) * 7)}] +=
                1 / static_cast<double>(after.boxes().size());
        }
    std::vector<double> sorted(std::from_range, shares | std::views::values);
    std::ranges::sort(sorted, std::greater());
    return std::ranges::fold_left(sorted | std::views::take(2), 0.0, std::plus());
}

} // namespace

class TestLayout : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void realModelsAreReadable() {
        for (const char* name : {"resnet50.onnx", "llama-32l.onnx", "loop-if-nested.onnx"})
            QCOMPARE(faultOf(draw(makeVersion(openModel(example(name))))), "");
    }

    void openGroupsAndBodiesAreReadableInBothDirections() {
        for (const char* name : {"resnet50.onnx", "llama-32l.onnx", "loop-if-nested.onnx"})
            for (const bool leftToRight : {false, true}) {
                const Scene scene =
                    drawHalfOpen(makeVersion(openModel(example(name))), {.grouped = true, .leftToRight = leftToRight});
                QVERIFY(!titlesOf(scene, Box::Kind::Frame).empty());
                QCOMPARE(faultOf(scene), "");
            }
    }

    void shapeArithmeticAndWhatIsOutOfFocusCanBeHidden() {
        const VersionPtr version =
            parse(R"(g (float[n,2,3] x) => (float[n,6] y) <int64[1] first = {0}, int64[1] rest = {-1}> { e = Exp(x)
            s = Shape(e)  n = Gather(s, first)  to = Concat<axis = 0>(n, rest)  [middle] r = Reshape(e, to)  y = Neg(r) })");
        QCOMPARE(titlesOf(draw(version, {.hideShapeArithmetic = true}), Box::Kind::Operator), "Exp Reshape Neg");
        const Scene focused = draw(version, {.focus = {Addresses(version->model).node("middle")}});
        QCOMPARE(titlesOf(focused, Box::Kind::Operator), "Reshape");
        QCOMPARE(titlesOf(focused, Box::Kind::Elsewhere), "e to r");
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

    void parallelBranchesOfDifferentLengthsAllStartAtTheTop() {
        const Scene scene =
            draw(parse(R"(g (float[2] x) => (float[6] y) { a = Exp(x)  b = Neg(x)  c = Sin(b)  d = Cos(c)
            e = Abs(x)  y = Concat<axis = 0>(a, d, e) })"));
        std::vector<Rect> starts;
        for (const Wire::Reader& reader : scene.wires().front().readers)
            starts.push_back(scene.boxes()[reader.box].rect);
        QVERIFY(std::ranges::is_sorted(starts, {}, &Rect::x));
        QCOMPARE(std::ranges::count(starts, starts.front().y, &Rect::y), 3);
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
                arrivals.push_back(wire.knots[wire.readers.front().knot].at.x);
        QCOMPARE(rows, "Clip: max = 0.5; Mul: B 2; ");
        QCOMPARE_LT(arrivals.at(0), arrivals.at(1));
    }

    void aBrokenGraphIsDrawn() {
        const Scene scene = draw(makeVersion(openModel(example("broken.onnxtxt"))));
        QCOMPARE(std::ranges::count(scene.boxes(), Box::Kind::Operator, &Box::kind), 6);
        QCOMPARE(std::ranges::count(scene.boxes(), Box::Kind::Missing, &Box::kind), 1);
        const auto runsUp = [](const Wire& wire) { return std::ranges::any_of(wire.knots, &Wire::Knot::backward); };
        QCOMPARE(std::ranges::count_if(scene.wires(), runsUp), 1);
    }

    void repeatedLayersAndEditsReusePieces() {
        std::size_t asked = 0;
        Layouter layouter(counting(asked));
        const VersionPtr llama = makeVersion(openModel(example("llama-32l.onnx")));
        drawGraph(*llama, llama->model.root, flat, layouter);
        QCOMPARE_LT(asked, 16U);
        asked = 0;
        const VersionPtr changed =
            edited(llama, R"([{"edit": "insert", "after": "/model/layers.9/mlp/Mul_output_0", "op": "Abs"}])");
        drawGraph(*changed, changed->model.root, flat, layouter);
        QVERIFY(asked >= 1 && asked <= 3);
    }

    void aPatchedDrawingIsReadableAndLeavesTheRestAsItWas_data() {
        QTest::addColumn<bool>("isRandom");
        QTest::addColumn<bool>("leftToRight");
        QTest::newRow("llama") << false << false;
        QTest::newRow("llama from left to right") << false << true;
        QTest::newRow("tangled") << true << false;
    }

    void aPatchedDrawingIsReadableAndLeavesTheRestAsItWas() {
        QFETCH(bool, isRandom);
        QFETCH(bool, leftToRight);
        const unsigned seed = leftToRight ? 1 : 2;
        std::mt19937 random(seed);
        const VersionPtr first =
            isRandom ? parse(tangledChain(random, 2400)) : makeVersion(openModel(example("llama-32l.onnx")));
        const ViewOptions options{.grouped = false, .leftToRight = leftToRight};
        std::size_t asked = 0;
        Layouter layouter(counting(asked));
        auto seen = std::make_shared<const Scene>(drawGraph(*first, first->model.root, options, layouter));

        constexpr int rounds = 12;
        int patches = 0;
        std::vector versions{first};
        for (int round = 0; round < rounds; ++round) {
            const VersionPtr before = versions.back();
            round % 4 == 3 ? versions.pop_back() : versions.push_back(editedAtRandom(versions.back(), random));
            const Version& version = *versions.back();
            Scene::Parts parts = contentsOf(version, version.model.root, options);
            dropCrowdedLabels(parts);
            const bool isPatch = placeAsPatch(parts, *seen, layouter, {});
            const Scene scene =
                drawGraph(version, version.model.root, options, layouter, {}, {.seen = seen, .seenVersion = before});
            QCOMPARE(faultOf(scene), "");
            QVERIFY(std::ranges::is_sorted(scene.seams()));
            // One distance for the boxes above the band, and one for those below.
            if (isPatch)
                QCOMPARE_GE(shareThatMovesTogether(*seen, scene), 0.75);
            patches += isPatch ? 1 : 0;
            seen = std::make_shared<const Scene>(scene);
        }
        QCOMPARE_GE(patches, rounds / 2);
    }

    void revisedContentsAreThoseOfAFreshDrawing() {
        const VersionPtr first = makeVersion(openModel(example("llama-32l.onnx")));
        const Scene drawn = draw(first);
        constexpr int rounds = 40;
        int revisions = 0;
        for (unsigned seed = 0; seed < rounds; ++seed) {
            std::mt19937 random(seed);
            const VersionPtr version = editedAtRandom(first, random);
            const std::optional<Scene::Parts> revised = revisedContents(*version, flat, *first, drawn);
            if (!revised)
                continue;
            ++revisions;
            Scene::Parts fresh = contentsOf(*version, version->model.root, flat);
            dropCrowdedLabels(fresh);
            QCOMPARE(firstDifference(linesOf(*revised), linesOf(fresh)), "");
        }
        QCOMPARE_GE(revisions, rounds / 3);
    }

    void aStandingWorkerAnswersThreadsThatComeAndGo() {
        const VersionPtr version = makeVersion(openModel(example("loop-if-nested.onnx")));
        StandingLayoutWorker worker;
        const std::string expected = sceneToJson(version->model, draw(version));
        for (int turn = 0; turn < 3; ++turn) {
            const Scene scene = std::async(std::launch::async, draw, version, flat, std::ref(worker)).get();
            QCOMPARE(sceneToJson(version->model, scene), expected);
        }
    }

    void aFailedPieceIsAskedOnceMore() {
        const VersionPtr version = makeVersion(openModel(example("resnet50.onnx")));
        std::size_t pieces = 0;
        const std::string expected = sceneToJson(version->model, draw(version, flat, counting(pieces)));
        std::size_t asked = 0;
        const auto failingOnce = [&](std::span<const std::string> requests, const std::stop_token& stop) {
            std::vector<std::string> answers = counting(asked)(requests, stop);
            if (asked == requests.size())
                answers.front().clear();
            return answers;
        };
        QVERIFY(sceneToJson(version->model, draw(version, flat, failingOnce)) == expected);
        QCOMPARE(asked, pieces + 1);
    }

    void whatIsInViewIsFinishedFirst() {
        std::mt19937 random = seeded(1);
        std::string nodes;
        for (int node = 1; node <= 6000; ++node)
            nodes += text("[n{0}] v{0} = Add(v{1}, v{2}) ", node, node - 1,
                          std::max(0, node - 1 - static_cast<int>(random() % 4)));
        const VersionPtr version = parse("g (float[2] v0) => (float[2] v6000) {" + nodes + "}");
        Addresses addresses(version->model);
        std::size_t asked = 0;
        std::size_t askedForDraft = 0;
        Scene draft;
        std::vector<double> shares;
        const Onlooker onlooker{addresses.node("n5000"),
                                [&](Scene scene) {
                                    draft = std::move(scene);
                                    askedForDraft = asked;
                                },
                                [&](double share) { shares.push_back(share); }};
        Layouter layouter(counting(asked));
        const Scene scene = drawGraph(*version, version->model.root, flat, layouter, {}, onlooker);
        QCOMPARE_LT(askedForDraft, asked);
        QCOMPARE(shares.back(), 1.0);
        QCOMPARE(faultOf(draft), "");
        const auto outlineAround = [&](const Scene& in, int middle) {
            std::vector<long> offsets;
            const auto xOf = [&](int node) { return in.boxes()[in.boxOf(addresses.node(text("n{}", node)))].rect.x; };
            for (int node = middle - 100; node < middle + 100; ++node)
                offsets.push_back(std::lround(xOf(node) - xOf(middle)));
            return offsets;
        };
        QCOMPARE(outlineAround(draft, 5000), outlineAround(scene, 5000));
    }

    void crossingsThatArgumentOrderAllowsAreUndone() {
        // Two wires enter crossed, as their reader's arguments see it, and a third could be anywhere.
        const Lattice lattice{.vertices = {{0, 20, 50}, {0, 20, 50}, {0, 20, 50}, {1, 20, 50}, {1, 20, 50}},
                              .links = {{0, 3, 1, 0, 2}, {1, 3, 1, 0, 1}, {2, 4, 1, 0, 1}},
                              .entries = {{2, 0, 0}, {0, 0, 1}}};
        const std::vector<int> order = untangle(lattice, 10);
        const auto placeOf = [&](int vertex) { return std::ranges::find(order, vertex) - order.begin(); };
        QVERIFY(placeOf(2) < placeOf(1) && placeOf(1) < placeOf(0) && placeOf(4) < placeOf(3));
        QVERIFY(lattice.isPlacedBy(lattice.sketch(order), order));
    }

    void aFailingWorkerNeverCostsTheDrawing() {
        const VersionPtr version = makeVersion(openModel(example("resnet50.onnx")));
        QCOMPARE(faultOf(draw(version, flat, LayoutWorkers{"false"})), "");
        QCOMPARE(faultOf(draw(version, flat, LayoutWorkers{"sleep", {"60"}, std::chrono::milliseconds(20)})), "");
        QVERIFY_CONTAINS(refusalOf([&] { draw(version, flat, LayoutWorkers{"no-such-layout-program"}); }),
                         "cannot be started");
    }
};

QTEST_GUILESS_MAIN(TestLayout)
#include "test_layout.moc"
