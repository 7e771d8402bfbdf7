#include "core/base/text.h"
#include "core/graph/dialect.h"
#include "tests/support/models.h"
#include "tests/support/random_tangle.h"
#include "tests/support/runtime.h"

using namespace netwright;
using namespace netwright::test;

namespace {

/// The constants that the rows may read, of which a model keeps all.
std::string withConstants(const std::string& inputs, const std::string& nodes) {
    return text(
        "g ({}) => (y) <int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] last = {{-1}}, int64[1] three = {{3}}, "
        "int64[2] pair = {{1, 2}}, int64[2] ends = {{0, -1}}, float half = {{0.5}}, float two = {{2}}, int64 cube = "
        "{{3}}, "
        "float[4] twice = {{1, 1, 2, 2}}, float[2] larger = {{2, 3}}, float[4] spread = {{1, 2, 3, 4}}, float step = "
        "{{0.02}}, "
        "uint8 middle = {{128}}, {}, {}, {}, {}, {}, {}> {{ {} }}",
        inputs, someWeight("s", {4}), someWeight("m", {4, 4}), someWeight("qkv", {4, 12}), someWeight("b12", {12}),
        someWeight("table", {16, 4}), someWeight("k", {4, 4, 1, 1}), nodes);
}

bool hasOperator(const Model& model, const std::string& type) {
    return std::ranges::any_of(model.allNodes(), [&](NodeId node) { return model.node(node).op.qualified() == type; });
}

VersionPtr convertedTo(const VersionPtr& version, int opset) {
    return afterSteps(version, text("{{'edit': 'convert_opset', 'to': {}}}", opset));
}

constexpr const char* tokens = "float[N,3,4] x";
constexpr const char* image = "float[N,4,2,4] x";

} // namespace

class TestDecompose : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void anOperatorIsWrittenOut_data() {
        QTest::addColumn<std::string>("op");
        QTest::addColumn<std::string>("graph");
        const auto add = [](const std::string& op, const std::string& inputs, const std::string& nodes) {
            QTest::newRow(text("{}: {}", op, nodes).c_str()) << op << withConstants(inputs, replaced(nodes, "OP", op));
        };
        for (const char* op : {"Gelu", "HardSwish", "HardSigmoid", "Mish", "Celu", "Elu", "Selu", "LeakyRelu", "Relu",
                               "Softplus", "Softsign", "Sigmoid", "Neg", "Softmax", "LogSoftmax", "Trilu", "ReduceL2",
                               "com.microsoft.Gelu", "com.microsoft.QuickGelu"})
            add(op, tokens, "y = OP(x)");
        for (const char* op : {"RMSNormalization", "LayerNormalization", "SimplifiedLayerNormalization", "PRelu", "Sum",
                               "Mean", "com.microsoft.BiasGelu", "com.microsoft.FastGelu"})
            add(op, tokens, "y = OP(x, s)");
        add("Gelu", tokens, "y = OP<approximate = \"tanh\">(x)");
        add("Clip", tokens, "y = OP(x, , half)");
        add("Pow", tokens, "y = OP(x, two)");
        add("Trilu", tokens, "y = OP<upper = 0>(x, last)");
        add("Softmax", tokens, "y = OP<axis = 1>(x)");
        add("Split", tokens, "a, b = OP<axis = 1, num_outputs = 2>(x)  y = Mul(a, b)");
        add("LayerNormalization", tokens,
            "a, mean, r = OP<axis = 1, epsilon = 0.1>(x, x, x)  t = Add(a, mean)  y = Mul(t, r)");
        add("Gemm", "float[4,N] x", "y = OP<transA = 1, transB = 1, alpha = 0.5, beta = 2.0>(x, m, s)");
        add("InstanceNormalization", image, "y = OP(x, s, spread)");
        add("BatchNormalization", image, "y = OP(x, s, spread, s, spread)");
        add("GroupNormalization", image, "y = OP<num_groups = 2>(x, s, spread)");
        add("GlobalAveragePool", image, "y = OP(x)");
        add("SpaceToDepth", image, "y = OP<blocksize = 2>(x)");
        for (const char* mode : {"DCR", "CRD"})
            add("DepthToSpace", image,
                text("c = Concat<axis = 1>(x, x)  y = OP<blocksize = 2, mode = \"{}\">(c)", mode));
        for (const char* equation : {"bij,bkj->bik", "bij,bij->b", "...j,...j->...", "bij,ckl->bl", "bij,bik->kjb"})
            add("Einsum", tokens, text("t = Sin(x)  y = OP<equation = \"{}\">(x, t)", equation));
        add("Einsum", tokens, "y = OP<equation = \"bij,jk,k->ib\">(x, m, s)");
        add("Attention", tokens, "y = OP<q_num_heads = 2, kv_num_heads = 2, is_causal = 1>(x, x, x)");
        add("com.microsoft.SkipLayerNormalization", tokens,
            "t = Sin(x)  a, p, q, sum = OP(x, t, s, spread, s)  y = Mul(a, sum)");
        add("com.microsoft.SkipSimplifiedLayerNormalization", tokens, "t = Sin(x)  y = OP(x, t, s, spread)");
        add("com.microsoft.EmbedLayerNormalization", "int32[N,3] i", "y, n = OP(i, i, table, table, table, s, spread)");
        add("com.microsoft.FusedMatMul", tokens, "y = OP<transA = 1, alpha = 0.5>(x, x)");
        add("com.microsoft.FusedConv", image,
            "y = OP<activation = \"LeakyRelu\", activation_params = [0.2]>(x, k, s, x)");
        add("com.microsoft.Attention", tokens, "y = OP<num_heads = 2, unidirectional = 1>(x, qkv, b12)");
        add("com.microsoft.Attention", "float[2,3,4] x",
            "n = Cast<to = 6>(pair)  y = OP<num_heads = 2, scale = 0.3>(x, qkv, b12, n)");
        add("com.microsoft.Attention", "float[2,3,4] x, float[2,2,2,5,2] past",
            "a, present = OP<num_heads = 2, unidirectional = 1>(x, qkv, b12, , past)  r = ReduceSum<keepdims = "
            "0>(present)  y = Add(a, r)");
        add("com.microsoft.MultiHeadAttention", "float[2,3,4] x, float[2,5,4] z, int32[2,5] mask",
            "t = Sin(z)  y = OP<num_heads = 2>(x, z, t, b12, mask)");
        for (const int interleaved : {0, 1})
            add("com.microsoft.RotaryEmbedding", "float[2,3,16] x, int64[2,3] at",
                text("c = Cos(table)  y = OP<interleaved = {}>(x, at, c, table)", interleaved));
        add("com.microsoft.GroupQueryAttention", "float[1,2,32] x, float[1,2,16] z, float[1,1,3,16] past",
            "n = Constant<value = int32[1] {4}>()  total = Constant<value = int32 {5}>()  t = Sin(z)  old = Cos(past) "
            "a, keys, values = OP<num_heads = 2, kv_num_heads = 1>(x, z, t, past, old, n, total)  r = "
            "ReduceSum<keepdims = 0>(keys)  y = Add(a, r)");
        add("com.microsoft.MatMulNBits", "float[3,16] x",
            "codes = Constant<value = uint8[2,1,8] {1, 35, 69, 103, 137, 171, 205, 239, 9, 8, 7, 6, 250, 4, 3, 2}>() "
            "y = OP<K = 16, N = 2, bits = 4, block_size = 16>(x, codes, larger)");
        add("QuantizeLinear", tokens, "q = OP(x, step, middle)  y = Cast<to = 1>(q)");
        add("DequantizeLinear", tokens, "q = QuantizeLinear(x, step, middle)  y = OP<axis = -1>(q, spread)");
        add("com.microsoft.QLinearSigmoid", tokens,
            "q = QuantizeLinear(x, step, middle)  c = OP(q, step, middle, step, middle)  y = Cast<to = 1>(c)");
    }

    void anOperatorIsWrittenOut() {
        QFETCH(std::string, op);
        QFETCH(std::string, graph);
        const VersionPtr source = inOpset(23, graph);
        const VersionPtr result = afterSteps(source, "{'edit': 'decompose', 'ops': ['" + op + "']}");
        QVERIFY(hasOperator(source->model, op) && !hasOperator(result->model, op));
        QCOMPARE(result->analysis.problems.size(), 0);
        QVERIFY2(computeTheSame(source->model, result->model), dump(result->model).c_str());
    }

    /// Each is converted from opset 23 to every opset down to its lowest, and refused by name below that.
    void aNodeGoesDownAsFarAsItCan_data() {
        QTest::addColumn<int>("lowest");
        QTest::addColumn<std::string>("graph");
        const auto add = [](int lowest, const std::string& inputs, const std::string& nodes) {
            QTest::newRow(nodes.c_str()) << lowest << withConstants(inputs, nodes);
        };
        for (const char* node : {"Softmax<axis = 1>(x)",
                                 "Softmax(x)",
                                 "Hardmax<axis = 0>(x)",
                                 "ReduceSum(x, last)",
                                 "ReduceMean<keepdims = 0>(x, ends)",
                                 "ReduceSum<noop_with_empty_axes = 1>(x)",
                                 "Unsqueeze(x, ends)",
                                 "Flatten<axis = -1>(x)",
                                 "Clip(x, , half)",
                                 "Pow(x, cube)",
                                 "Slice(x, one, three, last)",
                                 "Pad(x, pair, half, last)",
                                 "LayerNormalization(x, s)",
                                 "RMSNormalization(x, s)",
                                 "HardSwish(x)",
                                 "Gelu<approximate = \"tanh\">(x)",
                                 "Shape<start = -2>(x)",
                                 "Dropout(x, half)",
                                 "CastLike(x, one)",
                                 "Concat<axis = -1>(x, x)"})
            add(7, tokens, text("[it] y = {}", node));
        add(9, tokens, "[it] y = Gelu(x)");
        add(9, tokens, "[it] y = GreaterOrEqual(x, half)");
        add(11, tokens, "[it] y = CumSum(x, last)");
        add(10, tokens, "[it] y = Slice(x, zero, three, last, three)");
        add(10, tokens, "[it] y = ArgMax<axis = 1, select_last_index = 1>(x)");
        add(19, tokens, "[it] y = Pad<mode = \"wrap\">(x, pair, , last)");
        add(7, tokens, "[it] a, b = Split<axis = 1, num_outputs = 2>(x)  y = Mul(a, b)");
        add(7, tokens, "[it] y, at = TopK(x, three)");
        add(7, "float[N,4] x", "[it] y = Gemm(x, m)");
        add(7, image, "[it] y = GroupNormalization<num_groups = 2>(x, s, spread)");
        add(7, image, "[it] y = Resize(x, , twice)");
        add(11, image, "[it] y = Resize<mode = \"linear\", axes = [3, 2]>(x, , larger)");
        add(7, image, "[it] y = DepthToSpace<blocksize = 2, mode = \"CRD\">(x)");
        add(16, "float[1,1,2,2] x, float[1,2,2,2] at", "[it] y = GridSample(x, at)");
        add(13, "float[2,1] x, int64[1] axes", "a = Mul(axes, zero)  b = Add(a, one)  [it] y = ReduceSum(x, b)");
        add(8, "float[N,M] x, float[M,N] z", "shape = Shape(z)  [it] y = Reshape<allowzero = 1>(x, shape)");
        add(9, "int64[N] x", "[it] y = Max(x, one)");
    }

    void aNodeGoesDownAsFarAsItCan() {
        QFETCH(int, lowest);
        QFETCH(std::string, graph);
        const VersionPtr source = inOpset(23, graph);
        for (const int opset : {22, 20, 19, 18, 17, 16, 14, 13, 12, 11, 10, 9, 8, 7}) {
            if (opset < lowest) {
                QVERIFY_CONTAINS(refusalOf([&] { convertedTo(source, opset); }), "'it'");
                continue;
            }
            const VersionPtr result = convertedTo(source, opset);
            QCOMPARE(versionOf(result->model.opsets, ""), opset);
            QVERIFY2(result->analysis.problems.empty(),
                     result->analysis.problems.empty() ? "" : result->analysis.problems.front().message.c_str());
            QVERIFY2(computeTheSame(source->model, result->model), text("{}: {}", opset, dump(result->model)).c_str());
        }
    }

    void aReshapeToZeroKeepsItsMeaning() {
        const VersionPtr source =
            inOpset(18, "g (float[N,M] x, float[M,N] z) => (y) { s = Shape(z)  y = Reshape<allowzero = 1>(x, s) }");
        QCOMPARE(outputShapes(convertedTo(source, 13)->model, {{"N", 3}, {"M", 0}}).front(),
                 (std::vector<std::int64_t>{0, 3}));
    }

    void randomModelsGoDownWithTheirSubgraphsAndFunctions() {
        for (unsigned seed = 0; seed < 30; ++seed) {
            std::mt19937 random(seed);
            const VersionPtr source = parse(randomTangle(random, 8));
            const VersionPtr result = convertedTo(source, 11 + static_cast<int>(seed % 4));
            QVERIFY2(result->analysis.problems.empty() && computeTheSame(source->model, result->model),
                     dump(source->model).c_str());
        }
    }

    void whatCannotBeDecomposedIsNamed() {
        const VersionPtr source =
            inOpset(18, "g (float[2,2] x) => (y) { [root] a = Sqrt(x)  [odd] y = com.microsoft.Inverse(a) }");
        QVERIFY_CONTAINS(refusalOf([&] { afterSteps(source, "{'edit': 'decompose', 'ops': ['com.microsoft.*']}"); }),
                         "'odd'");
        QVERIFY_CONTAINS(refusalOf([&] { afterSteps(source, "{'edit': 'decompose', 'nodes': ['root']}"); }),
                         "Sqrt has no form");
    }

    void theIrVersionGoesDownAsFarAsTheModelAllows() {
        const auto withVersion = [](const std::string& syntax, int version) {
            return afterSteps(parse(syntax), text("{{'edit': 'set_ir_version', 'to': {}}}", version))
                ->model.formatVersion;
        };
        const std::string header = R"(<ir_version: 10, opset_import: ["" : 13, "local" : 1]> )";
        const std::string plain = header + "g (float[2] x) => (float[2] y) { y = Relu(x) }";
        QCOMPARE(withVersion(plain, 7), 7);
        QVERIFY_CONTAINS(refusalOf([&] { withVersion(plain, 6); }), "opset 13");
        QVERIFY_CONTAINS(refusalOf([&] {
                             withVersion(header + R"(g (float[2] x) => (float[2] y) { y = local.F(x) }
                                 <domain: "local", opset_import: ["" : 13]> F (a) => (b) { b = Neg(a) })",
                                         7);
                         }),
                         "the function local.F");
    }
};

QTEST_GUILESS_MAIN(TestDecompose)
#include "test_decompose.moc"
