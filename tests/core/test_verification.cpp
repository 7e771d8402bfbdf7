#include "core/edits/catalogue.h"
#include "core/recipes/action.h"
#include "core/recipes/recipe.h"
#include "core/runtime/trace.h"
#include "core/workers/run_worker.h"
#include "tests/support/running.h"

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string chain = R"(g (float[n,2] x) => (float[n,2] y, float[n,2] z) <float[2] w = {2, 3}> {
    [scale] a = Mul(x, w)  [act] b = Tanh(a)  [flip] y = Neg(b)  [side] z = Abs(a) })";

const std::string rareBranch = R"(g (float[2] x) => (float[2] y) <float far = {1e9}> {
    s = ReduceSum<keepdims = 0>(x)  c = Greater(s, far)
    [choice] y = If(c) <then_branch = t () => (float[2] p) { [rare] r = Relu(x)  p = Neg(r) },
                        else_branch = e () => (float[2] q) { q = Neg(x) }> })";

struct Conditions {
    RunOptions options;
    InputPlan inputs;
};

/// "same: …", "different at act: …", "fails at act: …", "broken promise: …" or "unverified: …".
QString verified(const std::string& syntax, const std::string& steps, const Conditions& conditions = {}) {
    const RunWorker worker(conditions.options);
    const VerificationOptions options{[&](const Model&) { return conditions.inputs; }, true};
    const Outcome outcome = perform(parse(syntax), {parseRecipe(R"([{"edit": )" + steps + "}]", {})},
                                    {.runtime = &worker.runtime(), .verification = options});
    const Verification& found = outcome.verification;
    const std::string_view status = found.breaksPromise ? "broken promise" : nameOf(found.status);
    return QString::fromStdString(text("{}{}: {}", found.fails ? "fails" : status,
                                       found.node ? " at " + outcome.version->model.node(found.node).name : "",
                                       found.reason));
}

/// As if a faulty edit had made the result, from the steps that it really took.
Verification verifiedAs(const std::string& edit, const std::string& syntax, const std::string& steps) {
    const VersionPtr source = parse(syntax);
    const VersionPtr result = perform(source, {parseRecipe(R"([{"edit": )" + steps + "}]", {})}).version;
    return verify(source, result, std::array{Step{edit}}, RunWorker({}).runtime());
}

} // namespace

class TestVerification : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void namesAndOrderNeedNoRun() {
        const Conditions noWorker{{.program = "/no/such/worker"}};
        for (const std::string steps :
             {R"("rename", "value": "a", "to": "scaled")", R"("rename", "node": "act", "to": "other")",
              R"("sort", "by": "breadth-first")", R"("name_nodes")"})
            QVERIFY_CONTAINS(verified(chain, steps, noWorker), "same: The outputs are computed by the same nodes");
        QVERIFY_CONTAINS(verified(chain, R"("insert", "after": "a", "op": "Identity")", noWorker), "unverified");
    }

    void eachDynamicDimensionIsTriedAtTwoSizes() {
        QVERIFY_CONTAINS(verified(chain, R"("insert", "after": "a", "op": "Identity")"), "inputs (n = 1; n = 3).");
        QVERIFY_CONTAINS(verified(chain, R"("insert", "after": "b", "op": "ReduceMax", "attributes": {"keepdims": 1})"),
                         "different");
        QVERIFY_CONTAINS(verified("g (float[n] x) => (float[n] y) { a = Neg(x)  y = Add(a, x) }",
                                  R"("insert", "after": "a", "op": "ReduceMax")"),
                         "with n = 3");
    }

    void bothSidesOfAnActivationAreReached() {
        const std::string single = "g (float[1] x) => (float[1] y) { [act] a = Relu(x)  y = Neg(a) }";
        QVERIFY_CONTAINS(verified(single, R"("bypass", "nodes": ["act"])"), "different");
        const std::string clipped =
            "g (float[4] x) => (float[4] y) <float l = {0}, float h = {6}> { [act] y = Clip(x, l, h) }";
        QVERIFY_CONTAINS(verified(clipped, R"("replace_node", "node": "act", "op": "Relu", "inputs": ["x"])"),
                         "different at act");
    }

    void scoresAreNotHiddenByCoordinates() {
        const std::string detector = R"(g (float[4] x) => (float[8] y) <float far = {6000}, float k = {1}> {
            boxes = Add(x, far)  [temper] t = Mul(x, k)  scores = Sigmoid(t)  y = Concat<axis = 0>(boxes, scores) })";
        QVERIFY_CONTAINS(
            verified(detector,
                     R"("set_tensor", "value": "k", "data": {"type": "float32", "shape": [], "data": [1.01]})"),
            "different at temper");
    }

    void outputsAreComparedByNameAndType() {
        QVERIFY_CONTAINS(verified(chain, R"("remove_output", "values": ["z"])"), "different: The output 'z' is gone.");
        QVERIFY_CONTAINS(verified(chain, R"("rename", "value": "y", "to": "out")"),
                         "different: The output 'y' is now 'out'.");
        QVERIFY_CONTAINS(verified(chain, R"("replace_node", "node": "flip", "op": "Cast", "attributes": {"to": 11})"),
                         "'y' is float64");
        QVERIFY(verifiedAs("fold_shapes", chain, R"("remove_output", "values": ["z"])").breaksPromise);
    }

    void aDifferenceOnlyCountsAgainstAPromise() {
        const std::string steps = R"("replace_node", "node": "act", "op": "Sigmoid")";
        QVERIFY_CONTAINS(verified(chain, steps), "different at act: 'y' is off by");
        const Verification broken = verifiedAs("convert_opset", chain, steps);
        QVERIFY(broken.breaksPromise && broken.node);
    }

    void aBranchThatIsNotTakenIsSteeredInto() {
        QVERIFY_CONTAINS(verified(rareBranch, R"("replace_node", "node": "choice>then_branch>rare", "op": "Abs")"),
                         "once the edited branch is taken");
        QVERIFY_CONTAINS(verified(rareBranch, R"("insert", "after": "choice>then_branch>r", "op": "Identity")"),
                         "same:");
    }

    void aBodyThatNeverRunsIsUnverified() {
        const std::string loop = R"(g (float[2] x) => (float[2] y) <int64 trips = {0}, bool go = {1}> {
            [loop] y = Loop(trips, go, x) <body = b (int64 i, bool c, float[2] s) => (bool d, float[2] t) {
                d = Identity(c)  [step] t = Neg(s) }> })";
        const std::string steps = R"("replace_node", "node": "loop>body>step", "op": "Abs")";
        QVERIFY_CONTAINS(verified(loop, steps), "unverified: The edited body");
        QVERIFY_CONTAINS(verified(replaced(loop, "{0}", "{1}"), steps), "different at step");
    }

    void eachSampleMustGetWhatItGetsAlone() {
        const std::string single = "g (float[1,2] x) => (float[1,2] y) { a = Exp(x)  [mix] y = Softmax<axis = 1>(a) }";
        QVERIFY_CONTAINS(verified(single, R"("set_batch", "size": 3)"),
                         "same: Each sample of a batch gives what it gives by itself");
        const Verification mixed = verifiedAs("set_batch", replaced(single, "axis = 1", "axis = 0"),
                                              R"("set_shape", "value": "x", "shape": ["n", 2])");
        QVERIFY2(mixed.breaksPromise && mixed.reason.contains("They first differ at 'mix'"), mixed.reason.c_str());
    }

    void aResultThatOnlyRunsAtTheOldBatchFails() {
        const std::string frozen = "g (float[1,2] x) => (float[2] y) <int64[1] s = {2}> { [flat] y = Reshape(x, s) }";
        const QString answer = verified(frozen, R"("set_shape", "value": "x", "shape": ["n", 2])");
        QVERIFY_CONTAINS(answer, "fails at flat");
        QVERIFY_CONTAINS(answer, "a batch of 3");
    }

    void randomOperatorsAreSeededAlike() {
        const std::string noisy =
            "g (float[8] x) => (float[8] y) { a = Neg(x)  r = RandomNormalLike(a)  y = Add(a, r) }";
        QVERIFY_CONTAINS(verified(noisy, R"("insert", "after": "a", "op": "Identity")"), "same:");
        QVERIFY_CONTAINS(verified(noisy, R"("insert", "after": "r", "op": "Abs")"), "different");
    }

    void aNewInputGetsTheValueThatItStandsFor() {
        const std::string lookup = R"(g (float[3] x) => (float[3] y) {
            top = ArgMax(x)  best = Gather(x, top)  y = Sub(x, best) })";
        QVERIFY_CONTAINS(verified(lookup, R"("make_input", "value": "top")"), "same:");
    }

    void givenInputsAreUsed() {
        const std::string capped =
            "g (float[1] x) => (float[1] y) <float h = {1e7}> { [cap] a = Min(x, h)  y = Neg(a) }";
        const InputPlan large{{{"x", Datum::of(makeTensor(ElementType::Float32, {1}, std::array{1e8}))}}};
        QVERIFY_CONTAINS(verified(capped, R"("bypass", "nodes": ["cap"])", {.inputs = large}), "on your inputs");
    }

    void whatTheRuntimeLacksIsNoObjection() {
        QVERIFY_CONTAINS(verified(chain, R"("replace_node", "node": "act", "op": "trt.plugins.Swish_TRT")"),
                         "unverified: ONNX Runtime cannot run the result");
        QVERIFY_CONTAINS(verified("g (double[2] x) => (double[2] y) { [act] y = Neg(x) }",
                                  R"("replace_node", "node": "act", "op": "Acosh")"),
                         "unverified: ONNX Runtime cannot run the result");
        QVERIFY_CONTAINS(
            verified(replaced(chain, "Abs(a)", "local.Unknown(a)"), R"("insert", "after": "b", "op": "Identity")"),
            "unverified: The source does not run");
    }

    void aSourceThatDefinesANameTwiceIsUnverified() {
        const std::string twice = R"(g (float[2] x) => (float[2] y) {
            k = Constant<value_float = 1.0>()  k = Constant<value_float = 2.0>()  y = Add(x, k) })";
        QVERIFY_CONTAINS(verified(twice, R"("prune")"), "unverified: What the source computes is ambiguous");
    }

    void aModelBeyondTheBudgetIsUnverified() {
        QVERIFY_CONTAINS(verified(replaced(chain, "n,2", "100000,2"), R"("insert", "after": "b", "op": "Identity")",
                                  {{.budget = 1'000'000}}),
                         "and the memory budget is 1");
    }

    void theSharedPartRunsOnce() {
        const RunWorker worker({});
        Runtime counting = worker.runtime();
        int withProduct = 0;
        counting.worker = [&](std::string_view request, const std::stop_token& stop) {
            withProduct += decodeRequest(request).model.contains("Mul") ? 1 : 0;
            return worker.runtime().worker(request, stop);
        };
        const Action action{
            parseRecipe(R"([{"edit": "insert", "after": "b", "op": "Identity"}, {"edit": "prune"}])", {})};
        const Outcome outcome =
            perform(parse(chain), action, {.runtime = &counting, .verification = VerificationOptions{}});
        QCOMPARE(outcome.verification.status, Verification::Status::Same);
        QCOMPARE(withProduct, 1);
    }

    void anEditCanRunTheModel() {
        const RunWorker worker({});
        const VersionPtr version = parse(chain);
        const Transaction transaction(version, {}, &worker.runtime());
        const Feed outputs = runModel(transaction.runtime(), version->model, feedOf(version, {{"x", "[[1, -1]]"}}));
        QCOMPARE(spell(outputs.at(valueAt(version, "z"))), "2, 3");
        QVERIFY(refusalOf([&] { Transaction(version).runtime(); }) != "not refused");
    }
};

QTEST_GUILESS_MAIN(TestVerification)
#include "test_verification.moc"
