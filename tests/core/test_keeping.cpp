// Edits keep all that they do not mean to change.

#include "core/formats/npy.h"
#include "core/formats/open.h"
#include "core/graph/address.h"
#include "core/recipes/action.h"
#include "core/workers/run_worker.h"
#include "tests/support/models.h"
#include "tests/support/runtime.h"

using namespace netwright;
using namespace netwright::test;

namespace {

/// y = x × w, with further fields for the node and for the model.
VersionPtr fromTextProto(const std::string& ofNode, const std::string& ofModel) {
    const std::string type = "type { tensor_type { elem_type: 1 shape { dim { dim_value: 1 } } } }";
    const std::string content = text(R"(ir_version: 11 opset_import {{ version: 18 }} graph {{ name: 'g'
        node {{ name: 'scale' op_type: 'Mul' input: ['x', 'w'] output: 't' {1} }} node {{ op_type: 'Neg' input: 't' output: 'y' }}
        initializer {{ name: 'w' data_type: 1 dims: 1 float_data: 2 }} initializer {{ name: 'rate' data_type: 1 float_data: 1 }}
        input {{ name: 'x' {0} }} output {{ name: 'y' {0} }} }} {2})",
                                     type, ofNode, ofModel);
    return makeVersion(openModel(Folder().write("m.textproto", content)));
}

QString textProtoOf(const VersionPtr& version) {
    return QString::fromStdString(contentOf(Folder().save("m.textproto", version->model)))
        .simplified()
        .replace('"', '\'');
}

std::string declaredTypeOf(const VersionPtr& version, std::string_view address) {
    return describe(version->model.value(Addresses(version->model).value(address)).declared);
}

} // namespace

class TestKeeping : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aSubgraphThatIsKnownByNameKeepsItsPorts() {
        const VersionPtr version = inOpset(18, R"(g (int32[b,s] ids, int32[1] most) => (int32[b,?] y) {
            y = com.microsoft.GreedySearch<eos_token_id = 0, pad_token_id = 0, decoder = d (int32[b,s] ids) => (float[b,s] logits) {
                f = Cast<to = 1>(ids)  logits = Neg(f) }>(ids, most) })");
        for (const char* steps :
             {"{'edit': 'prune'}", "{'edit': 'prefix', 'prefix': 'p_'}", "{'edit': 'set_batch', 'size': 'n'}",
              "{'edit': 'insert', 'after': 'logits', 'op': 'Abs'}"}) {
            const VersionPtr result = afterSteps(version, steps);
            QVERIFY_CONTAINS(QString::fromStdString(dump(result->model)), "{ids → logits:");
            QVERIFY(declaredTypeOf(result, "#0>decoder>ids").ends_with("×s"));
        }
    }

    void anInputWithADefaultStays() {
        const VersionPtr version = parse("g (float[2] x, float[2] k) => (float[2] y, float[2] z) <float[2] k = {1, 1}> "
                                         "{ y = Neg(x)  [add] z = Add(x, k) }");
        const auto inputsAfter = [&](const char* steps) {
            const Model model = afterSteps(version, steps)->model;
            return std::pair(model.graph(model.root).inputs.size(), model.graph(model.root).weights.size());
        };
        QCOMPARE(inputsAfter("{'edit': 'prune', 'outputs': ['y']}"), std::pair(2UZ, 1UZ));
        QCOMPARE(inputsAfter("{'edit': 'bypass', 'nodes': ['add'], 'with_constants': true}"), std::pair(2UZ, 1UZ));
        QCOMPARE(inputsAfter("{'edit': 'extract', 'outputs': ['y']}"), std::pair(1UZ, 0UZ));
    }

    void aTrainingGraphFollowsTheMainOne() {
        const VersionPtr version = fromTextProto("", R"(training_info { update_binding { key: 'w' value: 'next' }
            algorithm { node { op_type: 'Mul' input: ['t', 'rate'] output: 'next' } output { name: 'next' } } })");
        const QString renamed =
            textProtoOf(afterSteps(version, "{'edit': 'prefix', 'prefix': 'p_'}, {'edit': 'prune'}"));
        QVERIFY_CONTAINS(renamed, "input: 'p_t' input: 'p_rate' output: 'next'");
        QVERIFY_CONTAINS(renamed, "key: 'p_w' value: 'next'");
        QVERIFY_CONTAINS(renamed, "name: 'p_rate'");
        QVERIFY_CONTAINS(refusalOf([&] { afterSteps(version, "{'edit': 'bypass', 'nodes': ['scale']}"); }),
                         "training graph needs 't'");
        QVERIFY_CONTAINS(refusalOf([&] { afterSteps(version, "{'edit': 'rename', 'value': 'y', 'to': 'next'}"); }),
                         "taken");
        QVERIFY(!textProtoOf(afterSteps(version, "{'edit': 'extract', 'outputs': ['t']}")).contains("training_info"));
    }

    void shardingFollowsARenamedValue() {
        const VersionPtr version =
            fromTextProto("device_configurations { configuration_id: 'two' sharding_spec { tensor_name: 'w' } }",
                          "configuration { name: 'two' num_devices: 2 }");
        QVERIFY_CONTAINS(textProtoOf(afterSteps(version, "{'edit': 'rename', 'value': 'w', 'to': 'v'}")),
                         "tensor_name: 'v'");
        const Folder folder;
        folder.save("sharded.onnx", version->model);
        const QString joinedText = textProtoOf(
            afterSteps(fromTextProto("", ""), "{'edit': 'join', 'models': ['sharded.onnx']}", folder.path()));
        QVERIFY_CONTAINS(joinedText, "tensor_name: 'g2_w'");
        QVERIFY_CONTAINS(joinedText, "name: 'two' num_devices: 2");
    }

    void aJointKeepsItsType() {
        const Folder folder;
        folder.save("next.onnx", parse("g (float[n,6] x) => (float[n,6] y) { y = Neg(x) }")->model);
        const VersionPtr first = parse("g (float[n,6] x) => (float[n,6] y) { y = local.Plugin(x) }");
        const Path path = folder.save(
            "joined.onnx", afterSteps(first, "{'edit': 'join', 'models': ['next.onnx']}", folder.path())->model);
        QCOMPARE(declaredTypeOf(makeVersion(openModel(path)), "g1_y"), "float32 n×6");
    }

    void aNewPortGetsItsRankFromARun() {
        const VersionPtr version = parse("g (float[n,2] x) => (float[?] y) { s = Squeeze(x)  y = Neg(s) }");
        const RunWorker worker({});
        const auto after = [&](Step step) {
            return perform(version, {{std::move(step)}, true}, {.runtime = &worker.runtime()}).version;
        };
        QCOMPARE(typeOf(version, "s"), "float32");
        QCOMPARE(declaredTypeOf(after({"add_output", {{"values", std::vector<std::string>{"s"}}}}), "s"), "float32 ?");
        QCOMPARE(declaredTypeOf(after({"make_input", {{"value", std::string("s")}}}), "s"), "float32 ?");
    }

    void dataThatDoesNotFitIsRefused() {
        const Folder folder;
        const VersionPtr version = parse("g (float16[1] x) => (float16[1] y) <float16[1] w = {0}> { y = Add(x, w) }");
        const auto refusalFor = [&](ElementType element, double number) {
            writeFiles(planFile(folder / "w.npy", npyContent(makeTensor(element, {1}, std::array{number}))));
            return refusalOf(
                [&] { afterSteps(version, "{'edit': 'set_tensor', 'value': 'w', 'data': 'w.npy'}", folder.path()); });
        };
        QVERIFY_CONTAINS(refusalFor(ElementType::Float32, 1e6), "does not fit 'w'");
        QVERIFY_CONTAINS(refusalFor(ElementType::Int8, 3), "as quantised codes are");
        QCOMPARE(refusalFor(ElementType::Int64, 3), "not refused");
    }

    void ofTwoConstantsWithOneNameTheLaterCounts() {
        const VersionPtr version = parse(R"(g (float[2] x) => (float[2] y) {
            k = Constant<value_float = 2.0>()  a = Mul(x, k)  k = Constant<value_float = 3.0>()  y = Add(a, k) })");
        QVERIFY(computeTheSame(version->model, afterSteps(version, "{'edit': 'prune'}")->model));
    }

    void foldingHoldsForEmptyTensorsAndUnequalInputs() {
        const VersionPtr version =
            parse(R"(g (float[n] a, float[n] b) => (int64[1] first, int64[1] gap) <int64[1] s = {0}, int64[1] e = {1}> {
            head = Slice(a, s, e)  first = Shape(head)  p = Shape(a)  q = Shape(b)  gap = Sub(p, q) })");
        QCOMPARE(dump(afterSteps(version, "{'edit': 'fold_shapes'}")->model), dump(version->model));
        QCOMPARE(declaredTypeOf(afterSteps(version, "{'edit': 'infer_shapes'}"), "head"), "float32 min(n,1)");
        const VersionPtr cache = parse(R"(g (float[n,2] x) => (float[n,2] y) <int64[1] none = {0}> {
            b = Shape<end = 1>(x)  s = Concat<axis = 0>(b, none)  empty = ConstantOfShape(s)  y = Concat<axis = 1>(empty, x) })");
        QVERIFY(computeTheSame(cache->model, afterSteps(cache, "{'edit': 'fold_shapes'}")->model));
    }

    void aNameForTwoSizesIsFoundAndMended() {
        const VersionPtr version = parse("g (float[n] x) => (float[n] y) { y = Concat<axis = 0>(x, x) }");
        QCOMPARE(version->analysis.problems.at(0).kind, ProblemKind::DisputedDimension);
        const VersionPtr mended = afterSteps(version, "{'edit': 'infer_shapes'}");
        QCOMPARE(declaredTypeOf(mended, "y"), "float32 2·n");
        QVERIFY(mended->analysis.problems.empty());
    }
};

QTEST_GUILESS_MAIN(TestKeeping)
#include "test_keeping.moc"
