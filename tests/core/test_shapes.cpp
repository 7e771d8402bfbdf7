#include "core/analysis/query/cost.h"
#include "core/formats/open.h"
#include "core/graph/address.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "core/layout/labels.h"
#include "tests/support/models.h"
#include "tests/support/random_model.h"
#include "tests/support/runtime.h"

#include <cmath>
#include <random>
#include <ranges>

using namespace netwright;
using namespace netwright::test;

namespace {

Formula formula(std::string source) {
    return Formula(Dim{.name = std::move(source)});
}

std::string simplified(std::string source) {
    const Dim dim = formula(std::move(source)).dim();
    return dim.size ? std::to_string(*dim.size) : dim.name;
}

/// The first float value whose formula is missing or disagrees with a run, or nothing.
std::string firstWrongShape(const VersionPtr& version, const SizeValues& sizes) {
    Model model = version->model;
    std::vector<Port> outputs;
    for (const NodeId node : model.graph(model.root).nodes)
        for (const ValueId value : model.node(node).outputs)
            if (value && isFloating(version->analysis.typeOf(value).element) && !isStored(model, value)) {
                model.retype(value, withoutShape(version->analysis.typeOf(value)));
                outputs.push_back({value});
            }
    model.setOutputs(model.root, outputs);
    for (const auto& [port, real] : std::views::zip(outputs, outputShapes(model, sizes))) {
        const Type inferred = version->analysis.typeOf(port.value);
        if (withSizes(inferred, sizes) != Type::tensor(inferred.element, real))
            return text("{} is {}, not {}", model.value(port.value).name,
                        describe(Type::tensor(inferred.element, real)), describe(inferred));
    }
    return outputs.empty() ? "no values" : "";
}

const std::string numbers = R"(<int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] three = {3},
    int64[1] last = {-1}, int64[1] far = {9223372036854775807}, int64[1] back = {-9223372036854775807}, int64 s0 = {0},
    int64 s2 = {2}, int64 s3 = {3}, float[4] scales = {1, 1, 1.5, 0.5}, float half = {0.5},
    float[2,4,1,3] w = {1,2,3,4,5,6,7,8,9,10,11,12,1,2,3,4,5,6,7,8,9,10,11,12}, float[4,1,2,2] u = {1,2,3,4,5,6,7,8,1,2,3,4,5,6,7,8}>)";

VersionPtr image(const std::string& nodes) {
    return parse("g (float[n,4,h,v] x) => (float[] y) " + numbers + "{ s = Shape(x) " + nodes + "}");
}

const std::vector<std::string> symbolicGraphs{
    "y = Conv<strides = [2, 3], pads = [0, 1, 1, 2], dilations = [1, 2]>(x, w)",
    R"(y = Conv<strides = [2, 2], auto_pad = "SAME_UPPER">(x, w))",
    "y = ConvTranspose<strides = [2, 3], pads = [1, 0, 0, 1], output_padding = [1, 0]>(x, u)",
    R"(p = MaxPool<kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1>(x)
       y = AveragePool<kernel_shape = [2, 2], strides = [2, 2], pads = [1, 1, 1, 1], ceil_mode = 1>(p))",
    R"(y = Resize(x, "", scales))",
    R"(f = Cast<to = 1>(s)  m = Mul(f, scales)  g = Floor(m)  i = Cast<to = 7>(g)  y = Resize(x, "", "", i))",
    R"(a = Slice(x, one, far, two)  b = Slice(a, last, back, three, last)
       c = Slice(b, zero, last, three, two)  y = Slice(c, last, far, zero))",
    "k = Gather(s, two)  d = Div(k, three)  a = Slice(x, d, k, two)  y = Concat<axis = 2>(a, x)",
    R"(k = Gather(s, zero)  to = Concat<axis = 0>(k, two, last)  r = Reshape(x, to)
       t = Transpose<perm = [0, 2, 1]>(r)  y = MatMul(t, r))",
    "f = Flatten<axis = 2>(x)  y = Reshape(f, last)",
    "k = Gather(s, s2)  r = Range(s0, k, s3)  c = Cast<to = 1>(r)  y = Tile(c, two)",
    "k = Gather(s, two)  p = Concat<axis = 0>(k, one)  y = Pad(x, p, half, last)",
    "a, y = Split<axis = 2, num_outputs = 2>(x)",
    R"(k = Gather(s, zero)  to = Concat<axis = 0>(k, last, last, last)  rank = Shape(to)
       ones = ConstantOfShape<value = int64[1] {1}>(rank)  e = Equal(to, last)  t = Where(e, ones, to)  y = Expand(half, t))",
    "d = DepthToSpace<blocksize = 2>(x)  y = SpaceToDepth<blocksize = 2>(d)",
    R"(y = Einsum<equation = "nchw,nchv->nwv">(x, x))",
    "k = Gather(s, three)  d = Sub(k, two)  y, i = TopK(x, d)",
};

} // namespace

class TestShapes : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void formulasAreSimplified() {
        for (const auto& [source, expected] : std::map<std::string, std::string>{{"seq+past", "past + seq"},
                                                                                 {"(a+b)*(a-b)+b*b", "a*a"},
                                                                                 {"(h-2)//2+1", "h//2"},
                                                                                 {"((h+1)//2+1)//2", "(h + 3)//4"},
                                                                                 {"(6*a*b+6*a*c)//(3*b+3*c)", "2*a"},
                                                                                 {"max(a,min(a,512))", "a"},
                                                                                 {"min(h,2*(h//2))", "2*(h//2)"},
                                                                                 {"min(1,seq)", "1"},
                                                                                 {"min(1,past)", "min(past, 1)"},
                                                                                 {"0-h//2", "-(h//2)"},
                                                                                 {"batch-size", "batch-size"},
                                                                                 {"x.0", "x.0"},
                                                                                 {"?", ""}})
            QCOMPARE(simplified(source), expected);
        QCOMPARE((formula("batch size") * 2).dim().name, "2*`batch size`");
        QCOMPARE(formula("2*`batch size`").with({{"batch size", 3}}).number(), 6);
        QVERIFY(!(Formula(INT64_MAX) + 1).known() && !(formula("a") / 0).known());
    }

    void simplifyingAndSpellingKeepTheValue() {
        std::mt19937 random = seeded(1);
        for (int trial = 0; trial < 400; ++trial) {
            const SizeValues sizes{{"a", 1 + random() % 9}, {"b", 1 + random() % 40}, {"past", random() % 3}};
            std::vector<std::pair<Formula, std::int64_t>> terms;
            for (const auto& [name, size] : sizes)
                terms.emplace_back(Formula::named(name), size);
            for (int step = 0; step < 8; ++step) {
                const std::int64_t constant = 1 + static_cast<std::int64_t>(random() % 4);
                const auto [f, x] = terms[random() % terms.size()];
                const auto [g, y] =
                    random() % 2 == 0 ? terms[random() % terms.size()] : std::pair(Formula(constant), constant);
                const auto floored =
                    static_cast<std::int64_t>(y == 0 ? 0 : std::floor(static_cast<double>(x) / static_cast<double>(y)));
                const std::array<std::pair<Formula, std::int64_t>, 6> results{{{f + g, x + y},
                                                                               {f - g, x - y},
                                                                               {f * g, x * y},
                                                                               {y == 0 ? 0 : f / g, floored},
                                                                               {minimum(f, g), std::min(x, y)},
                                                                               {maximum(f, g), std::max(x, y)}}};
                const auto [made, value] = results.at(random() % results.size());
                if (!made.dim().known() || std::abs(value) > 1'000'000)
                    continue;
                QVERIFY2(Formula(made.dim()).with(sizes).number() == value, made.dim().name.c_str());
                QVERIFY(!made.isAtLeast(value + 1));
                terms.emplace_back(made, value);
            }
        }
    }

    void formulasAgreeWithRuns() {
        for (const std::string& nodes : symbolicGraphs)
            for (const auto& [h, v] : {std::pair(7, 8), std::pair(8, 11), std::pair(9, 6), std::pair(10, 5)})
                QCOMPARE(firstWrongShape(image(nodes), {{"n", h % 3 + 1}, {"h", h}, {"v", v}}), "");
    }

    void aLlamaHasAShapeOnEveryEdge() {
        const VersionPtr llama = makeVersion(openModel(example("llama-32l.onnx")));
        QCOMPARE(
            firstWrongShape(
                llama,
                {{"batch_size", 2}, {"sequence_length", 5}, {"past_sequence_length", 3}, {"total_sequence_length", 8}}),
            "");
        const ValueId scores = Addresses(llama->model).value("/model/layers.7/self_attn/Softmax_output_0");
        QCOMPARE(labelFor(llama->analysis.typeOf(scores)), "batch×4×seq×(past+seq)");
    }

    void sizesWithNoNameAreFollowedButNeverSaved() {
        const VersionPtr version = edited(parse("g (float[?,?] x) => (float[?] y) <int64[1] all = {-1}> { a = "
                                                "Concat<axis = 1>(x, x)  y = Reshape(a, all) }"),
                                          R"([{"edit": "infer_shapes"}])");
        QCOMPARE(typeOf(version, "a"), "float32 ?a×2·?b");
        QVERIFY(!bytesOf(version->model).contains('?'));
    }

    void aLoopKeepsTheSizesThatDoNotChange() {
        const VersionPtr version = parse(
            R"(g (float[n,2] x, int64 rounds) => (float[] y, float[] z) { y, z = Loop(rounds, "", x, x) <body = b (int64 i, bool go, float[] p, float[] r)
     => (bool on, float[] q, float[] s) { on = Identity(go)  q = Sin(p)  s = Concat<axis = 0>(r, q) }> })");
        QCOMPARE(typeOf(version, "q") + typeOf(version, "y") + typeOf(version, "z"),
                 "float32 n×2float32 n×2float32 ?×2");
    }

    void attentionTakesNoNameForZero() {
        QCOMPARE(
            typeOf(
                parse(
                    R"(<ir_version: 11, opset_import: ["" : 23]> g (float[b,s,width] x) => (float[] y) { y = Attention<q_num_heads = 2, kv_num_heads = 2>(x, x, x) })"),
                "y"),
            "float32 b×s×(2·(width//2))");
    }

    void aSizeThatDependsOnDataStaysUnknown() {
        QCOMPARE(typeOf(image("i = NonZero(x)  k = Shape(i)  y = ConstantOfShape(k)"), "y"), "float32 4×?");
    }

    void storedShapesArePythonAndFollowLaterEdits() {
        const VersionPtr stored = edited(image("p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)  y = Relu(p)"),
                                         R"([{"edit": "infer_shapes"}])");
        const Folder folder;
        const Model saved = openModel(folder.save("m.onnx", stored->model));
        QCOMPARE(saved.value(Addresses(saved).value("p")).declared.shape->at(2).name, "h//2");
        QCOMPARE(typeOf(edited(stored, R"([{"edit": "set_shape", "value": "x", "shape": [1, 4, 9, "side"]}])"), "y"),
                 "float32 1×4×4×(side//2)");
    }

    void foldingKeepsWhatDependsOnTheInputsOrTheCall() {
        const VersionPtr version = parse(
            R"(g (float[n,2,3] x, float[4,5] z) => (float[] y, int64[] a, int64[] b) <int64[1] at = {1}, int64[1] rest = {-1}> {
            s = Shape(x)  k = Gather(s, at)  to = Concat<axis = 0>(rest, k)  y = Reshape(x, to)  a = local.Rank(x)  b = local.Rank(z) }
            <domain: "local", opset_import: ["" : 18]> Rank (p) => (q) { t = Shape(p)  q = Shape(t) })");
        const VersionPtr folded = edited(version, R"([{"edit": "fold_shapes"}])");
        QCOMPARE(dump(folded->model), "x,z → y,a,b: y=Reshape(x,to) a=Constant() b=Constant() | to");
        QCOMPARE(dump(folded->model, folded->model.functions.front()), "p → q: t=Shape(p) q=Shape(t)");
        QVERIFY(computeTheSame(folded->model, version->model));
    }

    void aBakedBatchIsMended() {
        const VersionPtr version = parse(
            R"(g (float[1,2,2,2] x) => (float[1,2,5,2] y) <int64[4] big = {1, 2, 2, 4}, int64[3] tokens = {1, -1, 4},
            float[1,1,4] cls = {1, 2, 3, 4}, int64[2] flat = {5, 4}, int64[4] heads = {1, 5, 2, 2}> {
            r = Resize(x, "", "", big)  t = Reshape(r, tokens)  c = Concat<axis = 1>(cls, t)  f = Reshape(c, flat)
            h = Reshape(f, heads)  y = Transpose<perm = [0, 2, 1, 3]>(h) })");
        const VersionPtr open = edited(version, R"([{"edit": "set_batch", "size": "n"}])");
        QCOMPARE(typeOf(open, "y"), "float32 n×2×5×2");
        QCOMPARE(firstWrongShape(open, {{"n", 3}}), "");
        QVERIFY(computeTheSame(edited(open, R"([{"edit": "set_batch", "size": 1}])")->model, version->model));
        QCOMPARE(typeOf(edited(version, R"([{"edit": "set_batch", "size": 4}])"), "f"), "float32 20×4");
        const VersionPtr squeezed =
            parse("g (float[1,2] x) => (float[2] y) <int64[1] a = {0}> { [drop] y = Squeeze(x, a) }");
        QVERIFY_CONTAINS(refusalOf([&] { edited(squeezed, R"([{"edit": "set_batch", "size": "n"}])"); }), "'drop'");
    }

    void costsUseTheGivenSizes() {
        const VersionPtr version = image("[conv] c = Conv(x, w)  [again] d = Conv(x, w)  t = Transpose<perm = [0, 1, "
                                         "3, 2]>(c)  [product] y = MatMul(d, t)");
        Addresses addresses(version->model);
        const Costs costs(version, {{"n", 2}, {"h", 5}, {"v", 9}});
        const Cost& conv = costs.of(addresses.node("conv"));
        QCOMPARE(std::tuple(conv.multiplyAccumulates, conv.parameters, conv.activationBytes, conv.estimated),
                 std::tuple(140 * 12, 24, 140 * 4, false));
        QCOMPARE(costs.of(addresses.node("product")).multiplyAccumulates, 2 * 2 * 5 * 5 * 7);
        QCOMPARE(costs.of(std::array{addresses.node("conv"), addresses.node("again")}).parameters, 24);
        QVERIFY(Costs(version, {}).of(addresses.node("conv")).estimated);
        QCOMPARE(humanCount(999'499) + humanCount(999'500), "999k1M");
    }
};

QTEST_GUILESS_MAIN(TestShapes)
#include "test_shapes.moc"
