#include "core/analysis/schedule/narration.h"
#include "core/analysis/schedule/parallelism.h"
#include "core/base/text.h"
#include "core/formats/lesson.h"
#include "core/graph/address.h"
#include "tests/support/models.h"
#include "tests/support/random_model.h"

#include <ranges>

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string diamond = R"(g (float[2] x) => (float[2] y) {
    [top] a = Relu(x)  [left] b = Sin(a)  [right] c = Cos(a)  [bottom] y = Add(b, c) })";
const std::string cycle = R"(g (float[2] x) => (float[2] y) {
    [start] a = Relu(x)  [ping] b = Add(a, c)  [pong] c = Neg(b)  [end] y = Exp(b) })";

/// Nodes that read up to three earlier ones and make values of random sizes. The last value is the result.
struct RandomGraph {
    std::vector<unsigned> parents;
    std::vector<std::int64_t> bytes;
    std::string syntax;

    RandomGraph(std::mt19937& random, unsigned size) {
        std::string types;
        std::string nodes;
        for (unsigned node = 0; node < size; ++node) {
            std::string inputs = "x";
            parents.push_back(0);
            for (auto left = node == 0 ? 0 : random() % 4; left > 0; --left) {
                const auto parent = random() % node;
                parents.back() |= 1U << parent;
                inputs += text(", v{}", parent);
            }
            bytes.push_back(1 + static_cast<std::int64_t>(random() % 100));
            types += node + 1 < size ? text("{}uint8[{}] v{}", node == 0 ? "" : ", ", bytes.back(), node) : "";
            nodes += text("v{} = local.Step({}) ", node, inputs);
        }
        syntax = text("g (float[1] x) => (uint8[{}] v{}) <{}> {{ {} }}", bytes.back(), size - 1, types, nodes);
    }

    std::int64_t aliveAfter(unsigned done) const {
        unsigned needed = 1U << (parents.size() - 1);
        for (unsigned node = 0; node < parents.size(); ++node)
            needed |= (done >> node & 1U) == 0 ? parents[node] : 0;
        std::int64_t alive = 0;
        for (unsigned node = 0; node < parents.size(); ++node)
            alive += ((needed & done) >> node & 1U) == 0 ? 0 : bytes[node];
        return alive;
    }

    /// The lowest peak and the number of valid orders, by extending every set of finished nodes in every way.
    std::pair<std::int64_t, double> exhaust() const {
        std::vector<std::pair<std::int64_t, double>> best(std::size_t{1} << parents.size(), {INT64_MAX, 0});
        best[0] = {0, 1};
        for (unsigned done = 0; done < best.size(); ++done)
            for (unsigned node = 0; best[done].second > 0 && node < parents.size(); ++node)
                if ((done >> node & 1U) == 0 && (parents[node] & ~done) == 0) {
                    auto& [peak, orders] = best[done | 1U << node];
                    peak = std::min(peak, std::max(best[done].first, aliveAfter(done) + bytes[node]));
                    orders += best[done].second;
                }
        return best.back();
    }
};

Walkthrough walk(const VersionPtr& version, ScheduleRequest request = {}) {
    return {version, version->model.root, std::move(request)};
}

/// The steps are JSON with single quotes.
Lesson lessonWith(const std::string& steps, const std::string& start = "") {
    std::string json =
        start + "{'title': 't', 'graph': 'g (float x) => (float y) { y = Neg(x) }', 'steps': [" + steps + "]}";
    std::ranges::replace(json, '\'', '"');
    return readLesson(Folder().write("lesson.json", json));
}

NodeId nodeOf(const Walkthrough& walkthrough, std::string_view name) {
    return Addresses(walkthrough.version()->model).node(name);
}

std::string heldAt(const Walkthrough& walkthrough, int frame) {
    return namesOf(walkthrough.version()->model, walkthrough.topology().nodes(walkthrough.heldAt(frame)));
}

} // namespace

class TestWalkthrough : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theLowestPeakAndTheCountOfOrdersAreThoseOfAnExhaustiveSearch() {
        for (unsigned seed = 0; seed < 300; ++seed) {
            std::mt19937 random = seeded(seed);
            const RandomGraph graph(random, 3 + seed % 10);
            const auto [peak, orders] = graph.exhaust();
            const Walkthrough lowest = walk(parse(graph.syntax), {OrderKind::LowMemory});
            QCOMPARE(lowest.peakBytes(), peak);
            QVERIFY(lowest.sorting().lowestPeak);
            QCOMPARE(analyzeParallelism(lowest, 2, TaskCost::Unit).validOrders.value_or(0), orders);
        }
    }

    void everyFrameAgreesWithTheOrderAndItsMemory() {
        for (unsigned seed = 0; seed < 10; ++seed)
            for (const OrderName& order : orderNames()) {
                std::mt19937 random = seeded(seed);
                const VersionPtr version = parse(randomModel(random, 30));
                const Schedule schedule =
                    makeSchedule(version->model, version->analysis, version->model.root, {order.kind});
                const Walkthrough played = walk(version, {order.kind});
                QCOMPARE(played.peakBytes(), schedule.peakBytes);
                for (int step = 0; const NodeId node : schedule.steps) {
                    const int frame = played.frameOfStep(step);
                    QVERIFY(played.nodeAt(frame) == node);
                    QVERIFY(played.stateOf(frame, node) == Walkthrough::State::Running);
                    QVERIFY(played.stateOf(frame + 1, node) == Walkthrough::State::Done);
                    QCOMPARE(played.missingOf(frame, node), 0);
                    std::int64_t alive =
                        Footprints(version->model, {}).heldInside(node, {version->model, version->analysis});
                    for (const Walkthrough::Lifetime& value : played.aliveAt(step))
                        alive += value.bytes;
                    QCOMPARE(played.liveBytes()[step++], alive);
                }
            }
    }

    void theHeapAndTheStackAreShownAsTheyChange() {
        const Walkthrough heap = walk(parse(diamond));
        QCOMPARE(heldAt(heap, 0), "top");
        QCOMPARE(heldAt(heap, 2), "left right");
        QCOMPARE(explain(heap, 2), "left comes first in the file, so it goes before right.");
        QCOMPARE(heap.missingOf(2, nodeOf(heap, "bottom")), 2);
        QCOMPARE(heap.missingOf(3, nodeOf(heap, "bottom")), 1);

        const Walkthrough stack = walk(heap.version(), {OrderKind::DepthFirst});
        QCOMPARE(heldAt(stack, 3), "bottom left top");
        QCOMPARE(firstDifference(heap, stack).value_or(-1), 1);
        QVERIFY(!firstDifference(heap, walk(heap.version(), {OrderKind::BreadthFirst})));
    }

    void everyOrderStallsAtACycle() {
        for (const OrderName& order : orderNames()) {
            const Walkthrough stalled = walk(parse(cycle), {order.kind});
            QVERIFY(!stalled.isFinished());
            QCOMPARE(stalled.order().size(), 1);
            QVERIFY(explain(stalled, stalled.frameCount() - 1).contains("ping and pong wait for each other"));
        }
    }

    void aStepMovesOnlyAsFarAsItsDependenciesAllow() {
        const Walkthrough file = walk(parse(diamond));
        const auto moved = [&](std::size_t from, std::size_t to) {
            return namesOf(file.version()->model,
                           withStepMoved(file.topology(), file.topology().nodes(file.order()), from, to));
        };
        QCOMPARE(moved(2, 0), "top right left bottom");
        QCOMPARE(moved(1, 3), "top right left bottom");
        QCOMPARE(moved(0, 3), "top left right bottom");
    }

    void workersShareWhatIsIndependent() {
        const Walkthrough file = walk(parse(diamond));
        const Parallelism two = analyzeParallelism(file, 2, TaskCost::Unit);
        QCOMPARE(two.finish, 3);
        QCOMPARE(two.levels, 3);
        QCOMPARE(two.widestLevel, 2);
        QCOMPARE(two.criticalPath.size(), 3);
        QCOMPARE(analyzeParallelism(file, 1, TaskCost::Unit).finish, 4);
    }

    void aLessonMayHaveAByteOrderMarkAndWindowsLineEnds() {
        const Lesson lesson = lessonWith("{'text': ['Größe',\r\n'b'], 'at': 'end'}", "\xEF\xBB\xBF");
        QCOMPARE(lesson.cues.at(0).text, "Größe b");
        QCOMPARE(lesson.cues.at(0).frame, -1);
    }

    void aBadLessonSaysWhatIsWrong() {
        const auto refusalOfSteps = [](const std::string& steps) { return refusalOf([&] { lessonWith(steps); }); };
        QVERIFY_CONTAINS(refusalOfSteps(""), "It has no steps");
        QVERIFY_CONTAINS(refusalOfSteps("{'txt': ''}"), "'txt' is not one of");
        QVERIFY_CONTAINS(refusalOfSteps("{'text': '', 'select': ['ghost']}"), "ghost");
        QVERIFY_CONTAINS(refusalOfSteps("{'text': '', 'order': 'best'}"), "best");
    }
};

QTEST_GUILESS_MAIN(TestWalkthrough)
#include "test_walkthrough.moc"
