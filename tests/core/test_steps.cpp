#include "core/debug/findings.h"
#include "core/debug/stream.h"
#include "core/formats/open.h"
#include "core/runtime/comparison.h"
#include "core/workers/run_worker.h"
#include "tests/support/running.h"

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string summing =
    "g (float[2] x, float[2] state) => (float[2] y, float[2] stateN) { [sum] stateN = Add(x, state)  y = Neg(stateN) }";

std::string proposalFor(const std::string& inputs, const std::string& outputs) {
    const VersionPtr version = parse(text("g ({}) => ({}) {{ }}", inputs, outputs));
    return describe(proposeFeedBack(version->model), version->model);
}

Datum floats(std::vector<std::int64_t> sizes, const std::vector<double>& numbers) {
    return Datum::of(makeTensor(ElementType::Float32, std::move(sizes), numbers));
}

} // namespace

class TestSteps : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void pairsAreProposedFromNamesAndShapes() {
        QCOMPARE(proposalFor("float[2] h0, float[2] c0", "float[2] cn, float[2] hn"),
                 "'h0' from 'hn' and 'c0' from 'cn'");
        QCOMPARE(proposalFor("float[n] past_1, float[n] past_2", "float[m] present_2"), "'past_2' from 'present_2'");
        QCOMPARE(proposalFor("float[2] state_in", "float[3] state_out"), "");
        QCOMPARE(proposalFor("float[2] input_1", "float[2] output_1"), "");
        QCOMPARE(proposalFor("float[2] a, float[3] b", "float[2] y, float[3] z"), "'b' from 'z'");
    }

    void stateStartsAsZerosAndDataIsSliced() {
        const VersionPtr version = parse(summing);
        const InputPlan plan{{{"x", floats({3, 2}, {1, 2, 10, 20, 100, 200})}}, false};
        const Feed last =
            feedOfLastStep(RunWorker({}).runtime(), version->model, Stepper(version->model, plan, {3}), {});
        QCOMPARE(spell(last.at(valueAt(version, "state"))), "11, 22");
        QCOMPARE(spell(last.at(valueAt(version, "x"))), "100, 200");
        QVERIFY_CONTAINS(refusalOf([&] { Stepper(version->model, plan, {4}); }), "3 items, and there are 4 steps");
        QVERIFY_CONTAINS(refusalOf([&] { Stepper(version->model, plan, {3, {{{"state", "staten"}}}}); }),
                         "Did you mean 'stateN'?");
    }

    void aCacheGivesWhatTheWholeTextGives() {
        const VersionPtr version = makeVersion(openModel(example("llama-32l.onnx")));
        const RunWorker worker({});
        const std::vector<std::int64_t> tokens{5, 9, 2};
        const auto lastLogits = [&](std::vector<std::int64_t> sizes, std::int64_t steps, std::int64_t step) {
            const Stepper stepper(version->model,
                                  {{{"input_ids", Datum::of(makeTensor(std::move(sizes), tokens))}}, false}, {steps});
            const Feed feed =
                step == 0 ? stepper.feedOf(0) : feedOfLastStep(worker.runtime(), version->model, stepper, {});
            const TensorPtr rows =
                rowOf(runModel(worker.runtime(), version->model, feed).at(valueAt(version, "logits")).tensor, 0);
            return Datum::of(rowOf(rows, rows->sizes.front() - 1));
        };
        QVERIFY(errorBetween(lastLogits({1, 3}, 2, 0), lastLogits({3, 1, 1}, 3, 2)).isWithin(1e-3));
    }

    void findsTheStepOfAnOverflow() {
        const VersionPtr version = parse(summing);
        const Stepper stepper(version->model, {{{"x", floats({2}, {1, 1e38})}}}, {10});
        const StreamTrace stream =
            traceSteps(RunWorker({}).runtime(), version, stepper,
                       {.stopsAt = [](const Trace& trace, std::int64_t) { return reportNonFinite(trace).found(); }});
        QCOMPARE(stream.step, 3);
        QCOMPARE(stream.extents.at(2).at(valueAt(version, "stateN").index).lowest, 3);
    }

    void findsTheStepAtWhichTwoModelsPart() {
        const VersionPtr first = parse(summing);
        const VersionPtr second =
            parse("g (float[2] x, float[2] state) => (float[2] y, float[2] stateN) <float most = {4.5}> "
                  "{ s = Add(x, state)  stateN = Min(s, most)  y = Neg(stateN) }");
        const Comparison found =
            compareRuns(RunWorker({}).runtime(), first, second, diffModels(first->model, second->model).values,
                        {{{"x", floats({2}, {1, 1})}}}, {10});
        QCOMPARE(found.step, 4);
        QVERIFY(firstDivergence(found.errors, usualTolerance));
    }
};

QTEST_GUILESS_MAIN(TestSteps)
#include "test_steps.moc"
