#include "core/analysis/query/cost.h"
#include "core/debug/findings.h"
#include "core/edits/catalogue.h"
#include "core/formats/open.h"
#include "core/graph/abilities.h"
#include "core/workers/run_worker.h"
#include "tests/support/random_model.h"
#include "tests/support/running.h"

using namespace netwright;
using namespace netwright::test;

namespace {

/// "Add a b > c", with any further fields after a bar.
std::string op(const std::string& brief) {
    const std::size_t bar = std::min(brief.find('|'), brief.size());
    const std::vector<std::string> words = split(brief.substr(0, bar), ' ');
    std::string fields = text("type: '{}'", words.front());
    const char* side = "input";
    for (const std::string& word : std::span(words).subspan(1))
        word == ">" ? void(side = "output") : void(fields += text(" {}: '{}'", side, word));
    return text("op {{ {} {} }}\n", fields, brief.substr(std::min(bar + 1, brief.size())));
}

std::string arg(const std::string& name, const std::string& value) {
    return text(" arg {{ name: '{}' {} }}", name, value);
}

std::string given(const std::string& blob, const std::string& shape, const std::string& values) {
    return op("GivenTensorFill > " + blob + "|" + arg("shape", "ints: " + shape) + arg("values", "floats: " + values));
}

const std::string ports = "external_input: 'x' external_output: 'y' ";
const std::string hazard = ports + op("Relu x > a") + op("Exp a > b") + op("Negative a > a") + op("Add a b > y");
const std::string dense =
    ports + op("FC x w b > h|name: 'fc' engine: 'CUDNN' device_option { device_type: 1 cuda_gpu_id: 2 }") +
    op("Relu h > h") + op("Copy h > y");
const std::string denseInit = given("w", "[2, 2]", "[1, 0, 0, -1]") + given("b", "[2]", "[10, 1]");

VersionPtr opened(const Folder& folder, const std::string& net, const std::string& init = {}) {
    if (!init.empty())
        folder.write("init_net.pbtxt", init);
    return makeVersion(openModel(folder.write("predict_net.pbtxt", net)));
}

VersionPtr reopened(const VersionPtr& version, const char* name = "saved.pb") {
    const Folder folder;
    return makeVersion(openModel(folder.save(name, version->model)));
}

Feed feedFor(const VersionPtr& version, const std::string& x) {
    return makeFeed(version->model, {{{"", Datum::of(parseTensor(x, {}, {1}))}}, false});
}

std::string resultOf(const VersionPtr& version, const std::string& x) {
    const Feed results = runModel(RunWorker({}).runtime(), version->model, feedFor(version, x));
    return spell(results.at(version->model.graph(version->model.root).outputs.front().value));
}

} // namespace

class TestCaffe2 : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachWriteIsAValue() {
        const VersionPtr version = opened({}, hazard);
        QCOMPARE(version->model.dialect->name(), "Caffe2");
        QCOMPARE(dump(version->model), "x → y: a~1=Relu(x) b=Exp(a~1) a~2=Negative(a~1) y=Add(a~2,b)");
        QCOMPARE(dump(reopened(version)->model), dump(version->model));
        QVERIFY(version->analysis.problems.empty());
    }

    void portsAreDerivedWhereNoneAreListed() {
        const VersionPtr version = opened({}, op("Relu x > a") + op("Concat a a > c sizes") + op("Exp z~1 > e"));
        QCOMPARE(dump(version->model), "x,z~1~0 → c,e: a=Relu(x) c,sizes=Concat(a,a) e=Exp(z~1~0)");
        const Folder folder;
        const std::string saved = contentOf(folder.save("n.pbtxt", version->model));
        QVERIFY(!saved.contains("external") && saved.contains("z~1") && !saved.contains("~0"));
    }

    void derivedOutputsKeepTheirOrder() {
        const VersionPtr version = opened({}, op("Relu x > a|name: 'one'") + op("Exp x > b|name: 'other'"));
        QCOMPARE(dump(reopened(edited(version, R"([{"edit": "sort", "order": ["other", "one"]}])"))->model),
                 "x → a,b: b=Exp(x) a=Relu(x)");
    }

    void noOrderClobbersAValue() {
        const std::vector<std::string> unary{"Relu", "Negative", "Tanh", "Abs"};
        for (unsigned seed = 0; seed < 10; ++seed) {
            std::mt19937 random = seeded(seed);
            std::string net = ports + op("Copy x > a") + op("Negative x > b") + op("Abs x > y");
            const auto blob = [&] { return std::string(1, "abyx"[random() % 4]); };
            for (int count = 0; count < 12; ++count)
                net += op((random() % 2 == 0 ? unary[random() % 4] : "Sub " + blob()) + " " + blob() + " > " + blob());
            const VersionPtr version = opened({}, net);
            for (const char* by : {"depth-first", "breadth-first"}) {
                const VersionPtr sorted = applyStep(version, {"sort", {{"by", std::string(by)}}});
                QCOMPARE(resultOf(reopened(sorted), "0.5, -2"), resultOf(version, "0.5, -2"));
            }
        }
    }

    void anUpdateStaysInPlace() {
        const VersionPtr version =
            opened({}, ports + op("Add x w > y|name: 'read'") + op("Scale w > w|name: 'update'" + arg("scale", "f: 2")),
                   given("w", "[1]", "[3]"));
        const VersionPtr saved = reopened(edited(version, R"([{"edit": "sort", "order": ["update", "read"]}])"));
        QCOMPARE(dump(saved->model), "x → y: w_1=Copy(w) w~2=Scale(w) y=Add(x,w_1) | w");
    }

    void onlyWhatWasInPlaceStaysSo() {
        const VersionPtr version =
            opened({}, ports + op("Relu x > a") + op("Exp a > b") + op("Transpose b > a") + op("Copy a > y"));
        QCOMPARE(dump(reopened(applyStep(version, {"bypass", {{"nodes", std::vector<std::string>{"#1"}}}}))->model),
                 "x → y: a=Relu(x) a_1=Transpose(a) y=Copy(a_1)");
    }

    void weightsComeFromTheInitNetAndGoBack() {
        const Folder folder;
        const VersionPtr version = opened(folder, dense, denseInit);
        QCOMPARE(resultOf(version, "[[1, 2]]"), "11, 0");
        folder.save("small.pb", edited(version, R"([{"edit": "rename", "value": "w", "to": "kernel"}])")->model);
        QCOMPARE(folder.listing(), "init_net.pbtxt predict_net.pbtxt small.pb small_init.pb");
        QCOMPARE(resultOf(makeVersion(openModel(folder / "small.pb")), "[[1, 2]]"), "11, 0");
        QVERIFY(contentOf(folder.save("text.pbtxt", version->model)).contains("cuda_gpu_id: 2"));
        QVERIFY(contentOf(folder.save("text.pbtxt", openModel(folder / "small.pb"))).contains("device_id: 2"));
    }

    void aNetThatHasLostItsWeightsReopens() {
        const VersionPtr version =
            edited(opened({}, dense, denseInit), R"([{"edit": "bypass", "nodes": ["fc"]}, {"edit": "prune"}])");
        QCOMPARE(resultOf(reopened(version), "-1, 2"), "0, 2");
    }

    void aDummyFillIsNoWeight() {
        const VersionPtr version = opened({}, dense, denseInit + op("ConstantFill > x|" + arg("shape", "ints: 1")));
        QCOMPARE(resultOf(reopened(version), "[[1, 2]]"), "11, 0");
    }

    void aMissingInitNetIsAProblemThatChoosingOneMends() {
        const Folder folder;
        const VersionPtr version = opened(folder, dense);
        QCOMPARE(version->analysis.problems.size(), 1);
        QVERIFY_CONTAINS(version->analysis.problems.front().message.c_str(), "init net 'init_net.pbtxt' is missing");
        folder.write("elsewhere.pbtxt", denseInit);
        const VersionPtr mended =
            reopened(edited(version, R"([{"edit": "load_weights", "file": "elsewhere.pbtxt"}])", folder.path()));
        QVERIFY(mended->analysis.problems.empty());
        QCOMPARE(resultOf(mended, "[[1, 2]]"), "11, 0");
    }

    void aQuantisedWeightKeepsItsScale() {
        const Folder folder;
        const VersionPtr version = opened(folder, ports + op("Int8Conv x w > y"),
                                          op("Int8GivenTensorFill > w|" + arg("shape", "ints: 2") +
                                             arg("values", "s: 'ab'") + arg("Y_scale", "f: 0.25")));
        folder.save(
            "other.pbtxt",
            applyStep(version, {"set_tensor",
                                {{"value", std::string("w")},
                                 {"data", Literal{makeTensor(ElementType::UInt8, {2}, std::array{99.0, 100.0})}}}})
                ->model);
        const std::string init = contentOf(folder / "other_init.pbtxt");
        QVERIFY2(init.contains("Y_scale") && init.contains("cd"), init.c_str());
    }

    void layersHaveShapesAndCostsInEitherLayout() {
        const auto net = [](const char* order, const char* shape) {
            return opened({},
                          ports + op("Conv x w > c|" + arg("kernel", "i: 1") + arg("order", text("s: '{}'", order))) +
                              op("MaxPool c > y|" + arg("kernel", "i: 2") + arg("stride", "i: 2") +
                                 arg("order", text("s: '{}'", order))),
                          given("w", shape, "[1, -1]"));
        };
        const VersionPtr first = net("NCHW", "[2, 1, 1, 1]");
        QCOMPARE(typeOf(first, "c"), "float32 batch×2×height×width");
        QCOMPARE(Costs(first, {{"batch", 1}, {"height", 4}, {"width", 4}})
                     .of(first->model.graph(first->model.root).nodes)
                     .multiplyAccumulates,
                 32);
        QCOMPARE(resultOf(first, "[[[[1, 2], [3, 4]]]]"), "4, -1");
        QCOMPARE(resultOf(net("NHWC", "[2, 1, 1, 1]"), "[[[[1], [2]], [[3], [4]]]]"), "4, -1");
    }

    void operatorsFollowCaffe2_data() {
        QTest::addColumn<QString>("net");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const std::string& net, const char* expected) {
            QTest::newRow(name) << QString::fromStdString(net) << expected;
        };
        row("a negative end is one further",
            op("Slice x > y|" + arg("starts", "ints: [0, -2]") + arg("ends", "ints: [-2, -1]")), "2");
        row("old broadcasting",
            op("ReduceSum x > s|" + arg("axes", "ints: 1") + arg("keepdims", "i: 0")) +
                op("Sub x s > y|" + arg("broadcast", "i: 1") + arg("axis", "i: 0")),
            "-2, -1, -4, -3");
        row("softmax over all later axes",
            op("Scale x > z|" + arg("scale", "f: 0")) + op("Softmax z > y|" + arg("axis", "i: 0")),
            "0.25, 0.25, 0.25, 0.25");
        row("transposed product", op("MatMul x x > y|" + arg("trans_b", "i: 1")), "5, 11, 11, 25");
        row("its own type numbers", op("Scale x > z|" + arg("scale", "f: 0.5")) + op("Cast z > y|" + arg("to", "i: 2")),
            "0, 1, 1, 2");
    }

    void operatorsFollowCaffe2() {
        QFETCH(const QString, net);
        QFETCH(const QString, expected);
        QCOMPARE(resultOf(opened({}, ports + net.toStdString()), "[[1, 2], [3, 4]]"), expected.toStdString());
    }

    void sameWithASmallKernelTakesTheMiddle() {
        const std::string pool =
            op("MaxPool x > y|" + arg("kernel", "i: 1") + arg("stride", "i: 3") + arg("legacy_pad", "i: 2"));
        QCOMPARE(resultOf(opened({}, ports + pool), "[[[[1, 2, 3, 4, 5, 6]]]]"), "2, 5");
    }

    void anEmptyWindowOfCaffesPaddingIsNotConverted() {
        const std::string pool =
            op("MaxPool x > y|" + arg("kernel", "i: 1") + arg("stride", "i: 2") + arg("legacy_pad", "i: 3"));
        QVERIFY_CONTAINS(refusalOf([&] { resultOf(opened({}, ports + pool), "[[[[1, 2]]]]"); }), "nothing in it");
    }

    void anEditThatCaffe2WouldRejectIsRefused() {
        const VersionPtr version = opened({}, ports + op("Add x x > y"));
        QVERIFY_CONTAINS(refusalOf([&] { afterSteps(version, "{'edit': 'replace_node', 'node': '#0', 'op': 'Abs'}"); }),
                         "2 inputs, but takes 1");
        QVERIFY_CONTAINS(refusalOf([&] { afterSteps(version, "{'edit': 'insert', 'after': 'x', 'op': 'Dropout'}"); }),
                         "is_test");
    }

    void aFillOfIntegersIsInt64() {
        const std::string fill = op("ConstantFill > k|" + arg("shape", "ints: 2") + arg("value", "i: 3"));
        QCOMPARE(typeOf(opened({}, ports + op("Copy k > y"), fill), "y"), "int64 2");
    }

    void aControlInputBindsTheOrder() {
        const VersionPtr version =
            opened({}, ports + op("Exp x > a") + op("Relu x > y|control_input: 'a' control_input: 'elsewhere'"));
        QCOMPARE(dump(version->model), "x → y: a=Exp(x) y=Relu(x,a)");
        QVERIFY(version->analysis.problems.empty());
        QCOMPARE(resultOf(version, "-1, 2"), "0, 2");
        const VersionPtr renamed = afterSteps(
            version,
            "{'edit': 'rename', 'value': 'a', 'to': 'b'}, {'edit': 'replace_node', 'node': '#1', 'op': 'Abs'}");
        QVERIFY_CONTAINS(QString::fromStdString(contentOf(Folder().save("s.pbtxt", renamed->model))).simplified(),
                         R"(input: "x" output: "y" type: "Abs" control_input: "b" control_input: "elsewhere")");
        QCOMPARE(resultOf(reopened(afterSteps(
                              version, "{'edit': 'replace_node', 'node': '#1', 'op': 'Sum', 'inputs': ['x', 'x']}")),
                          "1, 2"),
                 "2, 4");
    }

    void branchesAndLoopsConvert() {
        const auto fill = [](const std::string& blob, const char* number) {
            return op("ConstantFill > " + blob + "|" + arg("shape", "ints: 1") + arg("value", text("f: {}", number)));
        };
        const auto net = [](const char* name, const std::string& ops) { return arg(name, "n { " + ops + " }"); };
        const VersionPtr version = opened(
            {}, ports + fill("limit", "20") + fill("y", "1") + op("LT x limit > small") +
                    op("If small|" + net("then_net", op("Add y x > y"))) + op("LT y limit > go") +
                    op("While go|" + net("loop_net", op("Add y y > y")) + net("cond_net", op("LT y limit > go"))));
        for (const VersionPtr& form :
             {version, reopened(edited(version, R"([{"edit": "sort", "by": "depth-first"}])"))}) {
            QCOMPARE(resultOf(form, "2"), "24");
            QCOMPARE(resultOf(form, "50"), "32");
        }
        QVERIFY_CONTAINS(refusalOf([&] { edited(version, R"([{"edit": "rename", "value": "x", "to": "z"}])"); }),
                         "know its inputs and outputs by name");
        QVERIFY_CONTAINS(
            refusalOf([&] {
                applyStep(version,
                          {"replace_node", {{"node", std::string("#3>then_net>#0")}, {"op", std::string("Sub")}}});
            }),
            "cannot be edited");
    }

    void conversionListsAllThatItLacks() {
        const Model model =
            opened({}, ports + op("RoIAlign x > a") + op("Dropout a > b") + op("BBoxTransform b > y"))->model;
        const QString refusal = refusalOf([&] { convertToOnnx(model, {}); });
        QVERIFY_CONTAINS(refusal, "BBoxTransform and RoIAlign: There is no counterpart.");
        QVERIFY_CONTAINS(refusal, "Dropout: It is in training mode.");
    }

    void theDebuggerNamesTheOriginalNodes() {
        const VersionPtr version = opened({}, ports + op("Concat x x > a sizes|" + arg("axis", "i: 0")) +
                                                  op("Log a > a|name: 'log'") + op("Abs a > y"));
        const Trace trace = traceModel(RunWorker({}).runtime(), version, feedFor(version, "0"));
        QVERIFY(!trace.failure);
        QCOMPARE(version->model.value(reportNonFinite(trace).culprit.value).name, "a~2");
    }

    void keepsOnlyInference() {
        const VersionPtr version = opened({},
                                          op("StopGradient x > s") + op("FC s w b > h") + op("Dropout h > d mask") +
                                              op("ConstantFill d > d_autogen_grad") +
                                              op("DropoutGrad d_autogen_grad mask > g|is_gradient_op: true") +
                                              op("Print g") + op("WeightedSum w one g one > w"),
                                          denseInit + given("one", "[1]", "[1]"));
        const VersionPtr lean = reopened(edited(version, R"([{"edit": "inference_only"}])"));
        QCOMPARE(dump(lean->model), "x → d: h=FC(x,w,b) d=Dropout(h) | w,b");
        QCOMPARE(resultOf(lean, "[[1, 2]]"), "11, -1");
    }

    void joinsWithinTheFormatAndIntoOnnx() {
        const Folder folder;
        const VersionPtr version = opened(folder, dense, denseInit);
        const char* join = R"([{"edit": "join", "models": ["predict_net.pbtxt"]}])";
        QCOMPARE(resultOf(reopened(edited(version, join, folder.path())), "[[1, 2]]"), "21, 1");
        QCOMPARE(resultOf(edited(parse("g (float[1,2] x) => (float[1,2] y) { y = Neg(x) }"), join, folder.path()),
                          "[[1, 2]]"),
                 "9, 3");
    }

    void refusesWhatItCannotReadOrExpress() {
        const Folder folder;
        const VersionPtr version = opened(folder, hazard);
        const std::string binary = contentOf(folder.save("n.pb", version->model));
        QVERIFY_CONTAINS(refusalOf([&] { openModel(folder.write("cut.pb", binary.substr(0, 20))); }), "truncated");
        QVERIFY_CONTAINS(refusalOf([&] { opened(folder, "op { tpye: 'Relu' }"); }), "line 1");
        QVERIFY_CONTAINS(refusalOf([&] { edited(version, R"([{"edit": "convert_opset", "to": 17}])"); }),
                         "no place for opsets");
        QVERIFY_CONTAINS(refusalOf([&] { folder.save("n.onnx", version->model); }), "convert it");
        QCOMPARE(dump(opened(folder, "\xef\xbb\xbf# saved on Windows\r\n" + replaced(hazard, "\n", "\r\n"))->model),
                 dump(version->model));
    }
};

QTEST_GUILESS_MAIN(TestCaffe2)
#include "test_caffe2.moc"
