#include "core/base/text.h"
#include "core/edits/parameters/typed_arguments.h"
#include "core/formats/npz.h"
#include "core/formats/open.h"
#include "core/formats/saving.h"
#include "core/formats/weight_export.h"
#include "core/graph/dialect.h"
#include "core/runtime/trace.h"
#include "core/workers/run_worker.h"
#include "tests/support/running.h"
#include "tests/support/runtime.h"

#include <ranges>

using namespace netwright;
using namespace netwright::test;

namespace {

/// The type and the numbers of a constant that the last node reads.
std::string constantOfLast(const VersionPtr& version, std::size_t slot) {
    const Model& model = version->model;
    const TensorPtr tensor = constantOf(model, model.node(model.allNodes().back()).inputs.at(slot));
    return describe(tensor->type()) + " " + spell(Datum::of(tensor));
}

/// The outputs in their order, with bars between them.
std::string resultsOf(const VersionPtr& version, const std::vector<TensorPtr>& inputs) {
    const Model& model = version->model;
    Feed feed;
    for (const auto& [input, tensor] : std::views::zip(fedInputs(model, model.root), inputs))
        feed[input] = Datum::of(tensor);
    const Feed made = runModel(RunWorker({}).runtime(), model, feed);
    std::vector<std::string> parts;
    for (const Port& port : model.graph(model.root).outputs)
        parts.push_back(spell(made.at(port.value)));
    return joined(parts, " | ");
}

TensorPtr floats(std::vector<std::int64_t> sizes, const std::vector<double>& numbers) {
    return makeTensor(ElementType::Float32, std::move(sizes), numbers);
}

} // namespace

class TestByHand : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aTypedConstantTakesTheTypeThatTheOperatorNeeds() {
        const VersionPtr source =
            parse(R"(g (float16[4] x, bool c) => (float16[4] y) { ["2"] "2" = Neg(x)  y = Abs("2") })");
        const auto added = [&](const std::string& op, const std::string& inputs) {
            return afterSteps(source, text("{{'edit': 'add_node', 'op': '{}', 'inputs': [{}]}}", op, inputs));
        };
        QCOMPARE(constantOfLast(added("Mul", "'x', 2"), 1), "float16 scalar 2");
        QCOMPARE(constantOfLast(added("Slice", "'x', 1, [9223372036854775807]"), 1), "int64 1 1");
        QCOMPARE(constantOfLast(added("Where", "'c', 1, 0.5"), 1), "float32 scalar 1");
        QCOMPARE(constantOfLast(added("Gather", "'x', {'type': 'int32', 'data': [3]}"), 1), "int32 1 3");
        QVERIFY_CONTAINS(refusalOf([&] { added("Gather", "'x', 0.5"); }), "'indices'");
        // As text, a number is a name if a value has it.
        QVERIFY_CONTAINS(dump(added("Mul", "'x', '2'")->model).c_str(), "Mul(x,2)");
        QCOMPARE(constantOfLast(added("Mul", "'x', '3'"), 1), "float16 scalar 3");
        QCOMPARE(parseInputs(std::array<std::string, 1>{"x, [0, 1], 2"}),
                 (std::vector<std::string>{"x", "[0,1]", "2"}));
    }

    void aPatternMatchesConstantsByValueAndSumsEitherWay() {
        const VersionPtr source = parse(R"(g (float[2] x) => (float[2] y) <float half = {0.5}> {
            two = Constant<value = float {2}>()  a = Mul(x, two)  b = Mul(two, a)  c = Mul(b, half)  y = Pow(c, two) })");
        const auto rewritten = [&](const std::string& match, const std::string& more = "") {
            return afterSteps(source, "{'edit': 'rewrite', 'match': [" + match +
                                          "], 'with': [{'op': 'Div', 'inputs': ['p', 0.5], 'outputs': ['q']}]" + more +
                                          "}");
        };
        const std::string byValue = "{'op': 'Mul', 'inputs': ['p', 2], 'outputs': ['q']}";
        QVERIFY_CONTAINS(dump(rewritten(byValue)->model).c_str(), "a=Div(x,div_B) b=Div(a,div_B) c=Mul(b,half)");
        QVERIFY(computeTheSame(rewritten(byValue)->model, source->model));
        QVERIFY_CONTAINS(dump(rewritten(byValue, ", 'exact_order': true")->model).c_str(), "b=Mul(two,a)");
        QCOMPARE(dump(rewritten(
                          "{'op': 'Constant', 'outputs': ['k']}, {'op': 'Mul', 'inputs': ['p', 'k'], 'outputs': ['q']}")
                          ->model),
                 dump(rewritten(byValue)->model));
    }

    void aSharedConstantCanChangeForOneNode() {
        const VersionPtr source =
            parse("g (float[1] x) => (float[1] y) <float[1] k = {2}> { t = Mul(x, k)  [last] y = Add(t, k) }");
        const std::string step = "{'edit': 'set_tensor', 'value': 'k', 'data': {'type': 'float32', 'data': [5]}";
        QCOMPARE(resultsOf(afterSteps(source, step + "}"), {floats({1}, {1})}), "10");
        QCOMPARE(resultsOf(afterSteps(source, step + ", 'node': 'last'}"), {floats({1}, {1})}), "7");
    }

    void aDimensionIsFixedOrRenamedEverywhere() {
        const VersionPtr source =
            parse(R"(g (float[N,P] a, float[N,T] b) => (float[N,"P + T"] y) { y = Concat<axis = 1>(a, b) })");
        QCOMPARE(typeOf(afterSteps(source, "{'edit': 'set_sizes', 'sizes': {'N': 'batch', 'P': 0, 'T': 3}}"), "y"),
                 "float32 batch×3");
        QVERIFY_CONTAINS(refusalOf([&] { afterSteps(source, "{'edit': 'set_sizes', 'sizes': {'n': 1}}"); }),
                         "They have N, P and T.");
    }

    /// The model is written for the sizes $1 and $2, their product $3, and halves $4 and $5.
    void aNewShapeIsFollowedThroughBakedSizes_data() {
        QTest::addColumn<std::string>("graph");
        QTest::addColumn<std::string>("shape");
        const auto add = [](const char* name, const std::string& graph, const std::string& shape) {
            QTest::newRow(name) << graph << shape;
        };
        add("tokens and back",
            R"(g (float[1,3,$1,$2] x) => (float[1,3,$1,$2] y) <int64[3] a = {1, 3, $3}, int64[4] b = {1, 3, $1, $2}> {
            f = Reshape(x, a)  s = Softmax(f)  y = Reshape(s, b) })",
            "1, 3, $1, $2");
        add("patches",
            R"(g (float[1,3,$1,$2] x) => (float[1,$4,$5,12] y) <int64[6] a = {1, 3, $4, 2, $5, 2}, int64[4] b = {1, $4, $5, 12}> {
            f = Reshape(x, a)  t = Transpose<perm = [0, 2, 4, 1, 3, 5]>(f)  y = Reshape(t, b) })",
            "1, 3, $1, $2");
        add("a skip connection", R"(g (float[1,3,$1,$2] x) => (float[1,3,$1,$2] y) <int64[4] a = {1, 3, $1, $2}> {
            p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)  r = Resize(p, , , a)  y = Add(r, x) })",
            "1, 3, $1, $2");
        add("a pooled context", R"(g (float[1,3,$1,$2] x) => (float[1,6,$1,$2] y) <int64[4] a = {1, 3, $1, $2}> {
            p = GlobalAveragePool(x)  r = Resize(p, , , a)  y = Concat<axis = 1>(r, x) })",
            "1, 3, $1, $2");
        add("attention with as many heads as tokens",
            R"(g (float[1,$1,8] x) => (float[1,$1,8] y) <int64[3] a = {$1, 4, 2}, int64[3] b = {1, $1, 8}> {
            f = Reshape(x, a)  q = Transpose<perm = [1, 0, 2]>(f)  k = Transpose<perm = [1, 2, 0]>(f)  s = MatMul(q, k)
            w = Softmax(s)  m = MatMul(w, q)  t = Transpose<perm = [1, 0, 2]>(m)  y = Reshape(t, b) })",
            "1, $1, 8");
    }

    void aNewShapeIsFollowedThroughBakedSizes() {
        QFETCH(std::string, graph);
        QFETCH(std::string, shape);
        const auto at = [](std::string pattern, int height, int width) {
            for (int mark = 1; const int size : {height, width, height * width, height / 2, width / 2})
                pattern = replaced(pattern, text("${}", mark++), std::to_string(size));
            return pattern;
        };
        const VersionPtr square = parse(at(graph, 4, 4));
        const auto reshaped = [](const VersionPtr& version, const std::string& sizes) {
            return afterSteps(version, "{'edit': 'set_shape', 'value': 'x', 'shape': [" + sizes + "]}");
        };
        const Model wanted = parse(at(graph, 6, 10))->model;
        QVERIFY(computeTheSame(reshaped(square, at(shape, 6, 10))->model, wanted));
        const VersionPtr open = reshaped(square, replaced(replaced(shape, "$1", "'h'"), "$2", "'w'"));
        QVERIFY(computeTheSame(reshaped(open, at(shape, 6, 10))->model, wanted));
    }

    void aPictureIsPreparedInTheModel() {
        for (const int opset : {11, 18}) {
            const VersionPtr source = inOpset(opset, "g (float[N,3,1,1] x) => (float[N,3] y) { y = Flatten(x) }");
            const VersionPtr result =
                afterSteps(source, "{'edit': 'add_preprocessing', 'input': 'x', 'type': 'uint8', 'layout': 'nhwc', "
                                   "'bgr': true, 'size': [1, 1], 'mean': [1, 2, 3], 'std': 2}");
            QCOMPARE(typeOf(result, "x"), "uint8 N×height×width×3");
            const std::array pixels{10.0, 20.0, 30.0, 12.0, 24.0, 36.0};
            QCOMPARE(resultsOf(result, {makeTensor(ElementType::UInt8, {1, 1, 2, 3}, pixels)}), "16, 10, 4");
            QVERIFY_CONTAINS(
                refusalOf([&] { afterSteps(source, "{'edit': 'add_preprocessing', 'input': 'x', 'mean': [1, 2]}"); }),
                "3 channels");
        }
    }

    void scoresBecomeClasses() {
        for (const int opset : {9, 18}) {
            const VersionPtr source = inOpset(opset, "g (float[1,3] x) => (float[1,3] y) { y = Relu(x) }");
            const auto after = [&](const std::string& choice) {
                return resultsOf(afterSteps(source, "{'edit': 'add_postprocessing', 'output': 'y', " + choice + "}"),
                                 {floats({1, 3}, {0, 200, 200})});
            };
            QCOMPARE(after("'softmax': true"), "0, 0.5, 0.5");
            QCOMPARE(after("'sigmoid': true, 'top_k': 2"), "1, 1 | 1, 2");
            QCOMPARE(after("'argmax': true"), "1");
        }
    }

    void boxesBecomeDetections() {
        const std::string step = "{'edit': 'add_postprocessing', 'output': 'b', 'nms': true";
        const VersionPtr apart = parse(
            "g (float[1,3,4] p, float[1,3,2] q) => (float[1,3,2] s, float[1,3,4] b) { b = Relu(p)  s = Relu(q) }");
        QCOMPARE(resultsOf(afterSteps(apart, step + ", 'background': true}"),
                           {floats({1, 3, 4}, {0, 0, 4, 4, 0, 0, 4, 5, 6, 6, 8, 8}),
                            floats({1, 3, 2}, {1, 0.5, 1, 0.75, 1, 0.125})}),
                 "0, 0, 4, 5 | 0.75 | 1 | 0");
        // A column for each box: its centre, its size and one score.
        const VersionPtr packed = parse("g (float[1,5,N] p) => (float[1,5,N] b) { b = Relu(p) }");
        QCOMPARE(resultsOf(afterSteps(packed, step + "}"),
                           {floats({1, 5, 3}, {9, 9, 20, 9, 9, 9, 4, 4, 4, 4, 5, 4, 0.5, 1, 0.75})}),
                 "9, 9, 4, 5, 20, 9, 4, 4 | 1, 0.75 | 0, 0 | 0, 0");
    }

    void aJoinCanKeepOutputsThatFeedNothing() {
        const Folder folder;
        folder.save("b.onnx", parse("g (float[2] u) => (float[2] y) { y = Sin(u) }")->model);
        const VersionPtr first = parse("g (float[2] x) => (float[2] t, float[2] state) { t = Exp(x)  state = Neg(x) }");
        const std::string step = "{'edit': 'join', 'models': ['b.onnx'], 'keep_names': true";
        QVERIFY(dump(afterSteps(first, step + "}", folder.path())->model).starts_with("x → y:"));
        QVERIFY(dump(afterSteps(first, step + ", 'keep_outputs': true}", folder.path())->model)
                    .starts_with("x → y,state:"));
    }

    /// The channels that go are silent, so the results stay.
    void pruningPassesThroughShufflesGroupsAndStackedHeads_data() {
        QTest::addColumn<std::string>("middle");
        QTest::addColumn<int>("made");
        QTest::addColumn<std::string>("channel");
        QTest::addColumn<std::string>("left");
        const auto add = [](const std::string& middle, int made, const std::string& channel, const std::string& left) {
            QTest::newRow(middle.c_str()) << middle << made << channel << left;
        };
        add("m = DepthToSpace<blocksize = 2>(c)", 16, "3", "float32 1×12×2×2");
        add("m = DepthToSpace<blocksize = 2, mode = \"CRD\">(c)", 16, "15", "float32 1×12×2×2");
        add("m = GroupNormalization<num_groups = 4>(c, ones, ones)", 4, "3", "float32 1×3×2×2");
        add("s = Reshape(c, stacked)  t = Transpose<perm = [1, 0, 2, 3, 4]>(s)  q = Gather(t, zero)  k = Gather(t, "
            "two)  m = Mul(q, k)",
            12, "3", "float32 1×9×2×2");
    }

    void pruningPassesThroughShufflesGroupsAndStackedHeads() {
        QFETCH(std::string, middle);
        QFETCH(int, made);
        QFETCH(std::string, channel);
        QFETCH(std::string, left);
        const VersionPtr source =
            inOpset(21, text("g (float[1,2,2,2] x) => (float[1,1,?,?] y) <{}, float[1,4,1,1] v = {{1, 2, 3, 0}}, "
                             "float[4] ones = {{1, 1, 1, 1}}, int64[5] stacked = {{1, 3, 4, 2, 2}}, int64 zero = "
                             "{{0}}, int64 two = {{2}}> "
                             "{{ [first] c = Conv(x, w)  {}  y = Conv(m, v) }}",
                             someWeight("w", {made, 2, 1, 1}), middle));
        const VersionPtr result =
            afterSteps(source, "{'edit': 'prune_channels', 'node': 'first', 'channels': [" + channel + "]}");
        QCOMPARE(typeOf(result, "c"), left);
        QVERIFY(computeTheSame(result->model, source->model));
    }

    void axesThatComeFromACallerBecomeAnInput() {
        const std::string syntax = R"(<ir_version: 8, opset_import: ["" : 12, "local" : 1]>
            g (float[2,3] x) => (float[2,3] y) { y = local.Centre<along = [1]>(x) }
            <domain: "local", opset_import: ["" : 12]> Centre <along> (a) => (b) { m = ReduceMean<axes: ints = @along>(a)  b = Sub(a, m) })";
        const std::string step = "{'edit': 'convert_opset', 'to': 18}";
        QVERIFY(computeTheSame(afterSteps(parse(syntax), step)->model, parse(syntax)->model));
        QVERIFY_CONTAINS(refusalOf([&] { afterSteps(parse(replaced(syntax, "<along = [1]>", "")), step); }),
                         "may leave it out");
    }

    void weightsMoveInAndOutAndAreExported() {
        const Model model =
            parse("g (float[20,20] x) => (float[20,20] y) <" + someWeight("w", {20, 20}) + "> { y = Mul(x, w) }")
                ->model;
        const Folder folder;
        const Path path = folder / "m.onnx";
        writeFiles(planSave(model, path, {}, WeightStorage::External));
        QCOMPARE(folder.listing(), "m.onnx m.onnx.data");
        writeFiles(planSave(openModel(path), path, {}, WeightStorage::Inline));
        QCOMPARE(folder.listing(), "m.onnx");
        QVERIFY(computeTheSame(openModel(path), model));

        const std::string data = model.value(Addresses(model).value("w")).weight->packed();
        writeFiles(planWeightExport(model, folder / "w.npz"));
        QCOMPARE(readNpz(folder / "w.npz").at(0).second->packed(), data);
        writeFiles(planWeightExport(model, folder / "w.safetensors"));
        QVERIFY(contentOf(folder / "w.safetensors").ends_with(data));
        QVERIFY(contentOf(folder / "w.safetensors")
                    .contains(R"("w":{"data_offsets":[0,1600],"dtype":"F32","shape":[20,20]})"));
    }
};

QTEST_GUILESS_MAIN(TestByHand)
#include "test_by_hand.moc"
