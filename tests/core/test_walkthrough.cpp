#include "core/analysis/schedule/narration.h"
#include "core/analysis/schedule/parallelism.h"
#include "core/base/text.h"
#include "core/graph/address.h"
#include "tests/support/models.h"
#include "tests/support/random_model.h"

#include "core/analysis/schedule/buffer_plan.h"
#include "core/analysis/schedule/worker_reel.h"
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

NodeId nodeOf(const Walkthrough& walkthrough, std::string_view name) {
    return Addresses(walkthrough.version()->model).node(name);
}

std::string heldAt(const Walkthrough& walkthrough, int frame) {
    return namesOf(walkthrough.version()->model, walkthrough.topology().nodes(walkthrough.heldAt(frame)));
}

/// What the lists and the caption say against the canvas's badges at one frame, or nothing.
std::string contradictionAt(const Moment& moment) {
    using enum Walkthrough::State;
    const Walkthrough& played = *moment.walkthrough;
    const Topology& topology = played.topology();
    const std::vector<int> held = played.heldAt(moment.frame);
    const std::map<int, int> waiting(std::from_range, played.waitingAt(moment.frame));
    const bool isStack = played.sorting().method == SortMethod::Stack;
    const auto isDone = [&](int position) { return moment.badgeOf(topology.node(position))->state == Done; };
    for (int position = 0; position < topology.size(); ++position) {
        const NodeId node = topology.node(position);
        const Badge badge = moment.badgeOf(node).value();
        const auto missing = std::ranges::count_if(topology.parents(position), std::not_fn(isDone));
        const bool isHeld = std::ranges::contains(held, position);
        const std::string subject =
            text("In frame {}, {} is '{}', but ", moment.frame, moment.nameOf(node), badge.label);
        if ((badge.state == Running) != (moment.focus() == node))
            return subject + "the focus is elsewhere.";
        if (badge.state == Running && !moment.caption().contains(moment.nameOf(node)))
            return subject + "the caption is: " + moment.caption();
        if (badge.state == Done ? isHeld : badge.label == "on the stack" && !isHeld)
            return subject + "the list differs.";
        if (isStack)
            continue;
        if (badge.state != Done && (badge.state != Waiting) != isHeld)
            return subject + "the list differs.";
        if (badge.state == Waiting ? badge.label != text("waits for {}", missing) || missing == 0 : missing > 0)
            return subject + text("{} of its producers are not done.", missing);
        if (waiting.contains(position) && badge.label != text("waits for {}", waiting.at(position)))
            return subject + text("the list says {}.", waiting.at(position));
    }
    return "";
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
            QCOMPARE(countValidOrders(lowest).value_or(0), orders);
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

    void theCanvasTheListsAndTheCaptionAgreeAtEveryFrame() {
        for (unsigned seed = 0; seed < 30; ++seed) {
            std::mt19937 random = seeded(seed);
            Model model = parse(randomModel(random, 6 + static_cast<int>(seed)))->model;
            for (const NodeId node : model.allNodes())
                model.setPriority(node, static_cast<std::int64_t>(random() % 3) - 1);
            const VersionPtr version = makeVersion(model);
            for (const OrderName& order : orderNames()) {
                const Moment start{std::make_shared<const Walkthrough>(walk(version, {order.kind}))};
                for (int frame = 0; frame < start.frameCount(); ++frame)
                    QCOMPARE(contradictionAt(start.at(frame)), "");
            }
        }
    }

    void aDeferredConstantStaysInTheHeapUntilItRuns() {
        const VersionPtr version = parse(R"(g (float[2] x) => (float[2] y) {
            [half] k = Constant<value = float {0.5}>()  [slow] a = Exp(x)  [scale] y = Mul(a, k) })");
        const Moment start{std::make_shared<const Walkthrough>(walk(version, {OrderKind::Priority}))};
        QCOMPARE(heldAt(*start.walkthrough, 1), "slow half");
        QCOMPARE(heldAt(*start.walkthrough, 2), "half");
        for (int frame = 0; frame < start.frameCount(); ++frame)
            QCOMPARE(contradictionAt(start.at(frame)), "");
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
        const Parallelism two = analyzeParallelism(file, {2});
        QCOMPARE(two.finish, 3);
        QCOMPARE(two.levels, 3);
        QCOMPARE(two.widestLevel, 2);
        QCOMPARE(two.criticalPath.size(), 3);
        QCOMPARE(analyzeParallelism(file, {1}).finish, 4);
    }

    void noWorkerRunsTwoNodesOrOneTooEarly() {
        for (unsigned seed = 0; seed < 40; ++seed) {
            std::mt19937 random = seeded(seed);
            const VersionPtr version = parse(RandomGraph(random, 3 + seed % 12).syntax);
            const std::vector<NodeId>& nodes = version->model.graph(version->model.root).nodes;
            WorkerPlan plan{1 + static_cast<int>(seed % 3), TaskCost::Given};
            for (const NodeId node : nodes)
                plan.durations[node] = 1 + static_cast<std::int64_t>(random() % 5);
            const auto played = std::make_shared<const Walkthrough>(
                walk(version, {.given = seed % 2 == 0 ? std::optional(nodes) : std::nullopt}));
            const WorkerReel reel(played, plan);
            const Parallelism& found = reel.parallelism();
            QCOMPARE(found.tasks.size(), nodes.size());
            QCOMPARE_GE(found.finish, found.criticalLength);
            QCOMPARE(found.idle(), plan.workers * found.finish - found.work);
            for (int frame = 0; frame < reel.frameCount(); ++frame) {
                std::set<std::string> busy;
                for (const NodeId node : nodes) {
                    const Badge badge = reel.badgeOf(frame, node).value();
                    if (badge.state != Walkthrough::State::Running)
                        continue;
                    QVERIFY(busy.insert(badge.label).second);
                    QVERIFY(reel.captionAt(frame).contains(badge.label));
                    const Topology& topology = played->topology();
                    for (const NodeId parent : topology.nodes(topology.parents(topology.position(node))))
                        QVERIFY(reel.badgeOf(frame, parent).value().state == Walkthrough::State::Done);
                }
            }
        }
    }

    void valuesThatAreAliveTogetherShareNoByteOfTheBuffer() {
        for (unsigned seed = 0; seed < 60; ++seed) {
            std::mt19937 random = seeded(seed);
            const Walkthrough played = walk(parse(RandomGraph(random, 3 + seed % 20).syntax));
            const BufferPlan plan = planBuffer(played);
            QCOMPARE(plan.peakBytes, played.peakBytes());
            QVERIFY(plan.peakBytes <= plan.bytes && plan.bytes <= plan.totalBytes);
            for (const BufferPlan::Slot& a : plan.slots)
                for (const BufferPlan::Slot& b : plan.slots)
                    QVERIFY(&a == &b || a.life.last < b.life.first || b.life.last < a.life.first ||
                            a.offset + a.life.bytes <= b.offset || b.offset + b.life.bytes <= a.offset);
        }
    }
};

QTEST_GUILESS_MAIN(TestWalkthrough)
#include "test_walkthrough.moc"
