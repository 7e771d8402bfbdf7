#include "core/analysis/diff/diff.h"
#include "core/analysis/groups/group_memory.h"
#include "core/analysis/groups/outline.h"
#include "core/formats/open.h"
#include "core/graph/address.h"
#include "core/layout/diagram.h"
#include "core/layout/folding.h"
#include "core/layout/labels.h"
#include "core/layout/shares.h"
#include "core/workers/layout_workers.h"
#include "tests/support/network_text.h"
#include "tests/support/random_model.h"
#include <numbers>

using namespace netwright;
using namespace netwright::test;

namespace {

using Features = NetworkText::Features;

Scene draw(const VersionPtr& version, const ViewOptions& options = {}) {
    Layouter layouter(LayoutWorkers{});
    return drawGraph(*version, version->model.root, options, layouter);
}

VersionPtr openExample(const char* name) {
    return makeVersion(openModel(example(name)));
}

/// Of all but the inputs and outputs, with "; " between them.
QString titlesOf(const Scene& scene) {
    QStringList titles;
    for (const Box& box : scene.boxes())
        if (!box.isPort())
            titles.append(QString::fromStdString(box.title));
    return titles.join("; ");
}

const Box& boxTitled(const Scene& scene, std::string_view title) {
    const auto found = std::ranges::find(scene.boxes(), title, &Box::title);
    if (found == scene.boxes().end())
        throw std::runtime_error(text("no {} among {}", title, titlesOf(scene).toStdString()));
    return *found;
}

QString wordsOn(const Box& box) {
    std::string words = box.detail;
    for (const Row& row : box.rows)
        words += " " + row.label;
    return QString::fromStdString(words);
}

/// By the name of each node, the key of the box that it lies in.
std::map<std::string, std::string> keysByNode(const VersionPtr& version, const Scene& scene) {
    std::map<std::string, std::string> keys;
    for (const NodeId node : version->model.allNodes())
        keys[version->model.node(node).name] = scene.boxes()[scene.boxOf(node)].key;
    return keys;
}

Features squeezeAndExcite(NetworkText& net, const Features& x) {
    const Features squeezed = net.conv(net.apply("GlobalAveragePool", {x}), 2, 1);
    return net.apply("Mul", {x, net.apply("Sigmoid", {net.conv(squeezed, x.width, 1, 1, true)})});
}

/// Four of a block between a stem and a classifier.
VersionPtr stackOf(const std::function<Features(NetworkText&, const Features&)>& block) {
    NetworkText net;
    Features x = net.apply("MaxPool<kernel_shape = [2, 2], strides = [2, 2]>", {net.conv({"x", 3}, 8, 5, 2)});
    for (int count = 0; count < 4; ++count)
        x = block(net, x);
    x = net.apply("Flatten", {net.apply("GlobalAveragePool", {x})});
    return net.finish("float[1,3,32,32] x", {net.linear(x, 10)});
}

Features attend(NetworkText& net, const Features& x) {
    const auto heads = [&](const char* order) {
        const Features split = net.apply("Reshape", {net.linear(x, 8), net.integers("1, 5, 2, 4", 4)});
        return net.apply(text("Transpose<perm = [{}]>", order), {split});
    };
    const Features query = heads("0, 2, 1, 3");
    const Features scores = net.apply("Div", {net.apply("MatMul", {query, heads("0, 2, 3, 1")}), net.scalar(2)});
    const Features weights = net.apply("Softmax", {scores});
    const Features mixed =
        net.apply("Transpose<perm = [0, 2, 1, 3]>", {net.apply("MatMul", {weights, heads("0, 2, 1, 3")})});
    return net.linear(net.apply("Reshape", {mixed, net.integers("1, 5, 8", 3)}), 8);
}

} // namespace

class TestOverview : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aResNetIsItsStages() {
        const Scene scene = draw(openExample("resnet50.onnx"));
        QCOMPARE(titlesOf(scene), "Conv 7×7; MaxPool; Residual bottleneck × 3; Residual bottleneck × 4; "
                                  "Residual bottleneck × 6; Residual bottleneck × 3; Global pooling; Linear");
        QVERIFY_CONTAINS(wordsOn(boxTitled(scene, "Residual bottleneck × 6")), "layer3.0–5 · the first differs");
        QCOMPARE_LT(scene.bounds().height, 800);
    }

    void aLlamaIsOneLayerWithItsCachesBundled() {
        const VersionPtr version = openExample("llama-32l.onnx");
        const Scene scene = draw(version);
        QCOMPARE(titlesOf(scene), "Embedding; Attention mask; Position encoding; Decoder layer × 32; RMSNorm; Linear");
        const Box& layers = boxTitled(scene, "Decoder layer × 32");
        QVERIFY_CONTAINS(wordsOn(layers), "4-head attention, gated MLP, RMSNorm");
        const Wire& caches = scene.wires()[scene.wireOf(boxTitled(scene, "past_key_values.* × 64").ports.back())];
        QCOMPARE(caches.label, "64 values");

        double parameters = 0;
        const Shares shares = sharesOf(typicalCosts(version, {}), scene);
        for (const Share& share : shares | std::views::values)
            parameters += share.parameters;
        QCOMPARE_LT(std::abs(parameters - 1), 0.01);
        QCOMPARE(describeShare(shares.at(layers.key).parameters), "97%");
    }

    void aRunOpensToTheLayerThatIsWanted() {
        const VersionPtr version = openExample("llama-32l.onnx");
        ViewOptions options;
        openBox(boxTitled(draw(version), "Decoder layer × 32"),
                Addresses(version->model).node("/model/layers.20/self_attn/Softmax"), options);
        const Scene scene = draw(version, options);
        QVERIFY_CONTAINS(
            titlesOf(scene),
            "Decoder layer × 20; Decoder layer; RMSNorm; Attention; Add; RMSNorm; Gated MLP; Add; Decoder layer × 11");
        QVERIFY_CONTAINS(wordsOn(boxTitled(scene, "Decoder layer")), "21 of 32");
    }

    void blocksAreRecognisedWithoutNames() {
        using Make = std::function<Features(NetworkText&, const Features&)>;
        const std::vector<std::pair<const char*, Make>> blocks{
            {"Residual block × 4",
             [](NetworkText& net, const Features& x) {
                 return net.apply("Add", {net.conv(net.conv(x, 8, 3), 8, 3), x});
             }},
            {"Residual bottleneck × 4",
             [](NetworkText& net, const Features& x) {
                 return net.apply("Add", {x, net.conv(net.conv(net.conv(x, 2, 1), 2, 3), 8, 1)});
             }},
            {"Depthwise-separable conv × 4",
             [](NetworkText& net, const Features& x) { return net.conv(net.depthwise(x), 8, 1); }},
            {"Inverted residual × 4",
             [](NetworkText& net, const Features& x) {
                 return net.conv(squeezeAndExcite(net, net.depthwise(net.conv(x, 16, 1))), 8, 1, 1, true);
             }},
            {"Fire module × 4",
             [](NetworkText& net, const Features& x) {
                 const Features squeezed = net.conv(x, 2, 1);
                 return net.concat({net.conv(squeezed, 4, 1), net.conv(squeezed, 4, 3)});
             }},
            {"Inception block × 4",
             [](NetworkText& net, const Features& x) {
                 return net.concat(
                     {net.conv(x, 2, 1), net.conv(net.conv(x, 2, 1), 4, 3), net.conv(net.conv(x, 2, 1), 2, 5)});
             }},
            {"Squeeze-and-excite × 4", squeezeAndExcite},
            {"12 × Conv 3×3",
             [](NetworkText& net, const Features& x) { return net.conv(net.conv(net.conv(x, 8, 3), 8, 3), 8, 3); }},
        };
        for (const auto& [title, make] : blocks)
            QCOMPARE(titlesOf(draw(stackOf(make))),
                     QString("Conv 5×5; MaxPool; %1; Global pooling; Linear").arg(title));
    }

    void aTransformerWithoutNamesHasItsNormsInItsLayers() {
        for (const bool normalizesFirst : {true, false}) {
            NetworkText net;
            const auto norm = [&](const Features& x) { return net.apply("LayerNormalization", {x, net.weight({8})}); };
            const auto around = [&](const Features& x, const auto& body) {
                const Features sum = net.apply("Add", {x, body(normalizesFirst ? norm(x) : x)});
                return normalizesFirst ? sum : norm(sum);
            };
            Features x = norm(net.linear({"x", 3}, 8));
            for (int layer = 0; layer < 3; ++layer) {
                x = around(x, [&](const Features& in) { return attend(net, in); });
                x = around(x,
                           [&](const Features& in) { return net.linear(net.apply("Relu", {net.linear(in, 16)}), 8); });
            }
            const Scene scene = draw(net.finish("float[1,5,3] x", {net.linear(x, 2)}));
            QCOMPARE(titlesOf(scene), "Linear; LayerNorm; Transformer layer × 3; Linear");
            QVERIFY_CONTAINS(wordsOn(boxTitled(scene, "Transformer layer × 3")), "2-head attention, MLP");
        }
    }

    void aSpelledOutLstmIsNotTakenForAGru() {
        NetworkText net;
        Features x = net.linear({"x", 3}, 4);
        const auto gate = [&](const char* op, const Features& sums, int at) {
            return net.apply(op, {net.apply("Slice", {sums, net.integers(std::to_string(at), 1),
                                                      net.integers(std::to_string(at + 4), 1), net.integers("1", 1)})});
        };
        for (int cell = 0; cell < 2; ++cell) {
            const Features sums = net.apply("Add", {net.linear(x, 16), net.linear({"h", 4}, 16)});
            const Features kept = net.apply("Mul", {gate("Sigmoid", sums, 0), {"h"}});
            const Features state =
                net.apply("Add", {kept, net.apply("Mul", {gate("Sigmoid", sums, 4), gate("Tanh", sums, 8)})});
            x = net.apply("Mul", {gate("Sigmoid", sums, 12), net.apply("Tanh", {state})});
            x.width = 4;
        }
        const QString titles = titlesOf(draw(net.finish("float[1,3] x, float[1,4] h", {net.linear(x, 2)})));
        QVERIFY_CONTAINS(titles, "LSTM cell");
        QVERIFY(!titles.contains("GRU"));
    }

    void aDetectorShowsItsBackboneNeckAndHeads() {
        const Scene scene = draw(smallDetector());
        QCOMPARE(titlesOf(scene),
                 "Backbone; Conv 3×3; Residual block × 2; Residual block × 2; Residual block × 2; Neck; "
                 "Detection head; Detection head; Detection head; Post-processing");
        QVERIFY_CONTAINS(wordsOn(boxTitled(scene, "Neck")), "feature pyramid, 3 × Conv 1×1");
        QVERIFY_CONTAINS(wordsOn(boxTitled(scene, "Detection head")), "stride 16");
    }

    void aUNetShowsItsU() {
        NetworkText net;
        const auto twice = [&](const Features& x, int width) { return net.conv(net.conv(x, width, 3), width, 3); };
        std::vector<Features> skips;
        Features x{"x", 1};
        for (const int width : {2, 3, 4}) {
            skips.push_back(twice(x, width));
            x = net.apply("MaxPool<kernel_shape = [2, 2], strides = [2, 2]>", {skips.back()});
        }
        x = twice(x, 5);
        for (const Features& skip : skips | std::views::reverse)
            x = twice(net.concat({skip, net.upsample(x)}), skip.width);
        const Scene scene = draw(net.finish("float[1,1,32,32] x", {x}));
        QCOMPARE(titlesOf(scene), "Encoder; Encoder; Encoder; Bottleneck; Decoder; Decoder; Decoder");
        const auto boxes = scene.boxes();
        for (int level = 0; level < 3; ++level) {
            QCOMPARE(boxes[level].rect.y, boxes[6 - level].rect.y);
            QCOMPARE_LT(boxes[level].rect.right(), boxes[6 - level].rect.x);
            QCOMPARE_LT(boxes[level].rect.bottom(), boxes[level + 1].rect.y);
        }
    }

    void blocksStayPutUnderEdits() {
        const VersionPtr version = smallDetector();
        const auto before = keysByNode(version, draw(version));
        // Each of these, seen afresh, is no longer a detector with three heads.
        const std::string firstHead = version->model.node(draw(version).boxes()[6].members.back()).name;
        const std::string output =
            version->model.value(version->model.node(Addresses(version->model).node(firstHead)).outputs[0]).name;
        for (const std::string& steps : {text("{{'edit': 'prune', 'outputs': ['{}']}}", output),
                                         text("{{'edit': 'insert', 'after': '{}', 'op': 'Softmax'}}", output)}) {
            const VersionPtr after = afterSteps(version, steps);
            for (const auto& [node, key] : keysByNode(after, draw(after)))
                if (before.contains(node) && !key.empty())
                    QCOMPARE(key, before.at(node));
        }
    }

    void aNodeAddedAtTheEndIsNotSwallowed() {
        const VersionPtr version = openExample("resnet50.onnx");
        const QString before = titlesOf(draw(version));
        QCOMPARE(titlesOf(draw(afterSteps(version, "{'edit': 'insert', 'after': 'logits', 'op': 'Softmax'}"))),
                 before + "; Softmax");
    }

    void aComparedModelIsGroupedLikeTheFirst() {
        const VersionPtr first = smallDetector();
        const NodeId lastOfHead = draw(first).boxes()[6].members.back();
        const std::string output = first->model.value(first->model.node(lastOfHead).outputs[0]).name;
        const Folder folder;
        const VersionPtr second = makeVersion(openModel(
            folder.save("m.onnx", afterSteps(first, text("{{'edit': 'prune', 'outputs': ['{}']}}", output))->model)));
        QVERIFY(!titlesOf(draw(second)).contains("Backbone"));
        const Diff diff = diffModels(first->model, second->model);
        const auto like = precedentFor(*first, [&](NodeId node) { return diff.nodes.secondOf(node); });
        QVERIFY(titlesOf(draw(second, {.groupedLike = like})).startsWith("Backbone; Conv 3×3; Residual block × 2"));
    }

    void idiomsAndLayersFuseInTheViewAlone() {
        NetworkText net;
        Features x = net.conv({"x", 3}, 4, 3, 1, true);
        x = net.apply("BatchNormalization", {x, net.weight({4}), net.weight({4}), net.weight({4}), net.weight({4})});
        x = net.apply("Mul", {net.apply("Sigmoid", {x}), x});
        x = net.apply("DequantizeLinear", {net.apply("QuantizeLinear", {x, net.scalar(0.1)}), net.scalar(0.1)});
        const Features square = net.apply("ReduceMean", {net.apply("Pow", {x, net.scalar(2)})});
        x = net.apply("Div", {x, net.apply("Sqrt", {net.apply("Add", {square, net.scalar(1e-5)})})});
        const auto gelu = [&](double root) {
            const Features gate =
                net.apply("Add", {net.apply("Erf", {net.apply("Div", {x, net.scalar(root)})}), net.scalar(1)});
            return net.apply("Mul", {net.apply("Mul", {x, gate}), net.scalar(0.5)});
        };
        x = gelu(std::numbers::sqrt2);
        x = gelu(1.5);
        QCOMPARE(titlesOf(draw(net.finish("float[1,3,8,8] x", {x}), {.grouped = false, .fuse = true})),
                 "Conv + BatchNorm + SiLU; Q/DQ; RMSNorm; GELU; Div; Erf; Add; Mul; Mul");
    }

    void anIdiomWhoseInsideIsReadIsNone() {
        const VersionPtr version =
            parse("g (float[2] x) => (float[2] y, float[2] s) { s = Sigmoid(x)  y = Mul(x, s) }");
        QCOMPARE(titlesOf(draw(version, {.fuse = true})), "Sigmoid; Mul");
    }

    void tagsSayWhatAValueIs() {
        const Scene scene = draw(openExample("llama-32l.onnx"), {.grouped = false});
        std::set<std::string> tags;
        for (const Box& box : scene.boxes())
            for (const Row& row : box.rows)
                if (row.kind == Row::Kind::Tag)
                    tags.insert(row.label);
        QCOMPARE(joined(std::vector(std::from_range, tags), ", "), "attention mask, batch×1×seq×total, cos, sin");
    }

    void labelsKeepWhatTellsDimensionsApart() {
        Type type = Type::tensor(ElementType::Float32, {});
        type.shape = {{.name = "feature_map_h_of_the_input"},
                      {.name = "feature_map_w_of_the_input"},
                      {.name = "the_number_of_anchors"}};
        const QString label = QString::fromStdString(labelFor(type));
        QVERIFY2(label.contains("…h_of") && label.contains("…w_of"), qPrintable(label));
        QCOMPARE(summarize(*makeTensor({6}, std::array<std::int64_t, 6>{0, 0, 1, 0, 0, 2})), "[0, 0, 1, 0, 0, 2]");
        QCOMPARE(summarize(*makeTensor({}, std::array<std::int64_t, 1>{1'000'000'007})), "= 1000000007");
    }

    void theOutlineOfAnUnnamedModelHasTheBlocks() {
        QStringList labels;
        for (const Outline::Entry& entry : Outline(*smallDetector()).entries)
            if (entry.kind == Outline::Entry::Kind::Group)
                labels.append(QString::fromStdString(entry.label));
        QVERIFY_CONTAINS(labels.join("; "), "Backbone; Conv 3×3; Residual block × 2; Residual block, 1 of 2");
    }

    void everyNodeOfARandomGraphIsInOneBoxAtEveryDepth() {
        for (unsigned seed = 0; seed < 40; ++seed) {
            std::mt19937 random(seed);
            const VersionPtr version = parse(randomModel(random, 20 + static_cast<int>(seed) * 7));
            ViewOptions options{.fuse = seed % 2 == 0};
            for (int depth = 0; depth < 4; ++depth) {
                const Scene scene = draw(version, options);
                std::map<NodeId, int> boxes;
                for (const Box& box : scene.boxes()) {
                    for (const NodeId node :
                         box.kind == Box::Kind::Frame && !box.node ? std::vector<NodeId>() : box.nodes())
                        ++boxes[node];
                    if (box.kind == Box::Kind::Group && random() % 2 == 0)
                        openBox(box, box.members[random() % box.members.size()], options);
                }
                for (const NodeId node : version->model.graph(version->model.root).nodes)
                    QCOMPARE(boxes[node], isFolded(version->model, version->model.node(node)) ? 0 : 1);
            }
        }
    }
};

QTEST_MAIN(TestOverview)
#include "test_overview.moc"
