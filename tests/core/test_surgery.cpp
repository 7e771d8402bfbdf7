#include "core/edits/catalogue.h"
#include "core/edits/parameters/kinds.h"
#include "core/edits/paste.h"
#include "core/formats/open.h"
#include "core/graph/dialect.h"
#include "core/recipes/action.h"
#include "core/recipes/alike.h"
#include "core/recipes/recipe.h"
#include "core/recipes/recipe_writer.h"
#include "tests/support/models.h"
#include "tests/support/runtime.h"

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string chain =
    "g (float[2] x) => (float[2] y) { [first] a = Relu(x)  [second] b = Neg(a)  [third] y = Exp(b) }";
const std::string scale = "g (float[2] x) => (float[2] y) <float[2] w = {2, 3}> { [scale] y = Mul(x, w) }";
const std::string branch = R"(g (float[2] x, bool c) => (float[2] y) { [choice] y = If(c) <
    then_branch = t () => (float[2] u) { [inner] s = Sin(x)  u = Neg(s) }, else_branch = e () => (float[2] v) { v = Neg(x) }> })";
const std::string loop =
    R"(g (float[2] x) => (float[2] y) <int64 n = {3}> { y = Loop(n, "", x) <body = b (int64 i, bool go, float[2] p)
    => (bool on, float[2] q) { on = Identity(go)  t = Sin(p)  q = Add(t, p) }> })";
const std::string calls =
    R"(g (float[2] x, bool c) => (float[2] y) { [one] a = local.Outer(x, c)  [two] y = local.Outer<slope = 3.0>(a, c) }
    <domain: "local", opset_import: ["" : 18, "local" : 1]> Outer <slope: float = 0.5> (p, go) => (q) { t = local.Inner(p)
        q = If(go) <then_branch = t () => (float[] u) { u = LeakyRelu<alpha: float = @slope>(t) }, else_branch = e () => (float[] v) { v = Neg(t) }> }
    <domain: "local", opset_import: ["" : 18]> Inner (p, low) => (q) { [clip] m = Clip(p, low)  q = Sin(m) })";
const std::string gate =
    R"([{"edit": "rewrite", "with": [{"op": "HardSwish", "inputs": ["p"], "outputs": ["q"]}], "match": [
    {"op": "Mul", "inputs": ["p", "s"], "outputs": ["q"]}, {"op": "*Sigmoid", "inputs": ["p"], "outputs": ["s"]}]}])";

std::string after(const std::string& model, const std::string& step) {
    return dump(edited(parse(model), "[{\"edit\": " + step + "}]")->model);
}

QString refusal(const std::string& model, const std::string& step) {
    return refusalOf([&] { after(model, step); });
}

VersionPtr layers() {
    std::string nodes;
    for (int layer = 0; layer < 3; ++layer)
        nodes +=
            text(R"(["/layer{0}/act"] a{0} = Relu(v{0})  ["/layer{0}/sum"] v{1} = Add(a{0}, v{0}) )", layer, layer + 1);
    return parse("g (float[2] v0) => (float[2] v3) {" + nodes + "}");
}

} // namespace

class TestSurgery : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void nodesAreAddedAndWired() {
        QCOMPARE(
            after(
                chain,
                R"("add_node", "op": "Sub", "inputs": ["b", "x"], "outputs": ["d"]}, {"edit": "connect", "node": "third", "slot": 0, "value": "d")"),
            "x → y: a=Relu(x) b=Neg(a) d=Sub(b,x) y=Exp(d)");
        QVERIFY_CONTAINS(QString::fromStdString(after(branch, R"("add_node", "op": "Add", "inputs": ["x", "s"])")),
                         "u=Neg(s) add=Add(x,s)");
        QVERIFY_CONTAINS(refusal(chain, R"("connect", "node": "first", "slot": 0, "value": "b")"), "cycle");
        QVERIFY_CONTAINS(refusal(chain, R"("add_node", "op": "Abs", "inputs": ["x"], "outputs": ["a"])"), "taken");
        QVERIFY_CONTAINS(refusal(branch, R"("connect", "node": "choice", "slot": 0, "value": "s")"), "another graph");
    }

    void attributesAreSetAndRemoved() {
        const VersionPtr version = parse("g (float[2,2] x) => (float[1,1] y) { [sum] y = ArgMax<keepdims = 1>(x) }");
        const VersionPtr set =
            edited(version, R"([{"edit": "set_attribute", "node": "sum", "name": "axis", "value": 1}])");
        QCOMPARE(typeOf(set, "y"), "int64 2×1");
        QCOMPARE(
            typeOf(edited(set, R"([{"edit": "set_attribute", "node": "sum", "name": "axis", "value": null}])"), "y"),
            "int64 1×2");
        QVERIFY_CONTAINS(refusal(chain, R"("set_attribute", "node": "first", "name": "alpha", "value": 1)"),
                         "no attribute 'alpha'");
    }

    void valuesLeaveBodiesAndFunctionsAsOutputs() {
        using Shapes = std::vector<std::vector<std::int64_t>>;
        for (const auto& [source, value, shapes] :
             {std::tuple(branch, "s", Shapes{{2}, {2}}), std::tuple(loop, "t", Shapes{{2}, {3, 2}}),
              std::tuple(calls, "m", Shapes{{2}, {2}, {2}})}) {
            const VersionPtr version = parse(source);
            const VersionPtr exposed = edited(version, text(R"([{{"edit": "add_output", "values": ["{}"]}}])", value));
            QCOMPARE(outputShapes(exposed->model), shapes);
            const std::string address = Addresses(exposed->model).of(Addresses(version->model).value(value));
            const VersionPtr hidden =
                edited(exposed, text(R"([{{"edit": "remove_output", "values": ["{}"]}}])", address));
            QVERIFY(computeTheSame(hidden->model, version->model));
        }
        QVERIFY_CONTAINS(refusal(chain, R"("remove_output", "values": ["y"])"), "last output");
        QVERIFY_CONTAINS(refusal(loop, R"("remove_output", "values": ["q"])"), "needs 'q'");
    }

    void aLayerIsSkippedWithItsCache() {
        const VersionPtr llama = makeVersion(openModel(example("llama-32l.onnx")));
        std::vector<std::string> nodes;
        Addresses addresses(llama->model);
        for (const NodeId node : llama->model.allNodes())
            if (llama->model.node(node).name.starts_with("/model/layers.5/"))
                nodes.push_back(addresses.of(node));
        const Model model = edited(llama, std::vector{Step{"skip", {{"nodes", nodes}}}})->model;
        QVERIFY(!dump(model).contains("layers.5") && !dump(model).contains("past_key_values.5."));
        QCOMPARE(outputShapes(model, {{"total_sequence_length", 4}}).size(), 63U);
        QCOMPARE(after(chain, R"("skip", "nodes": ["second", "third"])"), "x → y: y=Relu(x)");
        QVERIFY_CONTAINS(
            refusal("g (float[2] x) => (int64[1] y) { [size] y = Shape(x) }", R"("skip", "nodes": ["size"])"),
            "cannot be skipped");
    }

    void valuesBecomeInputs() {
        QCOMPARE(after(chain, R"("make_input", "value": "b")"), "x,b → y: y=Exp(b)");
        QCOMPARE(after(scale, R"("make_input", "value": "w")"), "x,w → y: y=Mul(x,w)");
        for (const auto& [source, value] : {std::pair(branch, "s"), std::pair(calls, "m")}) {
            const Model model =
                edited(parse(source), text(R"([{{"edit": "make_input", "value": "{}"}}])", value))->model;
            QCOMPARE(fedInputs(model, model.root).size(), 3U);
            QCOMPARE(outputShapes(model).size(), 1U);
        }
    }

    void dataTakesTheTypeOfItsValue() {
        const std::string half = "g (float16[2] x, float16[2] k) => (float16[2] y) { y = Mul(x, k) }";
        const VersionPtr embedded = edited(
            parse(half), R"([{"edit": "embed_input", "input": "k", "data": {"type": "int64", "data": [3, 4]}}])");
        QCOMPARE(dump(embedded->model), "x → y: y=Mul(x,k) | k");
        QCOMPARE(constantOf(embedded->model, Addresses(embedded->model).value("k"))->numbers(2),
                 std::vector({3.0, 4.0}));
        QVERIFY_CONTAINS(
            refusal(half, R"("embed_input", "input": "k", "data": {"type": "float32", "data": [1, 2, 3]})"),
            "'k' is float16 2");
        QVERIFY_CONTAINS(refusal(loop, R"("set_tensor", "value": "n", "data": {"type": "float32", "data": 1.5})"),
                         "cannot be turned into int64");
    }

    void inliningKeepsResultsAndDefaults() {
        const VersionPtr version = parse(calls);
        for (const auto& [functions, left] :
             {std::pair("[]", 0U), std::pair(R"(["Inner"])", 1U), std::pair(R"(["local.Outer"])", 1U)}) {
            const VersionPtr inlined = edited(version, text(R"([{{"edit": "inline", "functions": {}}}])", functions));
            QCOMPARE(inlined->model.functions.size(), left);
            QVERIFY(computeTheSame(inlined->model, version->model));
        }
        const std::string endless =
            R"(g (float[2] x) => (float[2] y) { y = local.F(x) } <domain: "local", opset_import: ["local" : 1]> F (p) => (q) { q = local.F(p) })";
        QVERIFY_CONTAINS(refusal(endless, R"("inline")"), "calls itself");
    }

    void unfoldedCallsShareTheirWeights() {
        const Folder folder;
        folder.save("scale.onnx", parse("g (float[2] p, float[2] k) => (float[2] q, float[2] idle) <float[2] w = {2, "
                                        "3}, float[2] spare = {1, 1}> { m = Mul(p, w)  q = Sub(m, k)  idle = Neg(p) }")
                                      ->model);
        const VersionPtr version = parse(
            R"(g (float[2] x) => (float[2] y) <int64 id = {7}> { a = local._ModelFunctionCall(id, x, x)  y = local._ModelFunctionCall(id, x, a) })");
        const VersionPtr unfolded =
            edited(version, R"([{"edit": "unfold", "models": {"7": "scale.onnx"}}])", folder.path());
        QCOMPARE(unfolded->model.graph(unfolded->model.root).weights.size(), 1U);
        QVERIFY(computeTheSame(unfolded->model, parse("g (float[2] x) => (float[2] y) { y = Identity(x) }")->model));
    }

    void aRewriteLeavesMatchesWhoseInsideIsRead() {
        const VersionPtr version =
            parse(R"(g (float[2] x) => (float[2] y, float[2] s) { t = HardSigmoid(x)  ["/act/Mul"] a = Mul(x, t)
            s = Sigmoid(a)  b = Mul(a, s)  r = Sigmoid(b)  y = Mul(x, r) })");
        const Model model = edited(version, gate)->model;
        QCOMPARE(dump(model), "x → y,s: a=HardSwish(x) s=Sigmoid(a) b=Mul(a,s) r=Sigmoid(b) y=Mul(x,r)");
        QCOMPARE(model.node(model.graph(model.root).nodes.front()).name, "/act/HardSwish");
    }

    void aPatternSeesDefaultsAndTextAlternatives() {
        const std::string source =
            R"(g (float[2] x) => (float[2] y) { a = LeakyRelu(x)  b = LeakyRelu<alpha = 0.3>(a)  y = Elu<alpha = 0.01>(b) })";
        QCOMPARE(
            after(
                source,
                R"("rewrite", "match": [{"op": "Leaky*|Selu", "inputs": ["p"], "outputs": ["q"], "attributes": {"alpha": 0.01}}],
                                  "with": [{"op": "Abs", "inputs": ["p"], "outputs": ["q"]}])"),
            "x → y: a=Abs(x) b=LeakyRelu(a) y=Elu(b)");
        QVERIFY_CONTAINS(refusal(source, R"("rewrite", "match": [{"op": "Elu", "inputs": ["p"], "outputs": ["q"]}],
                                            "with": [{"op": "Abs", "inputs": ["z"], "outputs": ["q"]}])"),
                         "reads 'z'");
    }

    void aStepIsRepeatedInAllAlikeAfterConverting() {
        const VersionPtr version = layers();
        const Step step{"replace_node", {{"node", std::string("/layer1/act")}, {"op", std::string("Gelu")}}};
        QCOMPARE(alikeFor(*version, step)->count, 3);
        QVERIFY_CONTAINS(refusalOf([&] { perform(version, {{step}}); }), "needs opset 20");
        History history("", version);
        history.push(perform(version, {.steps = {step}, .convertsOpset = true, .inAllAlike = true}).asEntry(""));
        QCOMPARE(dump(history.current()->model),
                 "v0 → v3: a0=Gelu(v0) v1=Add(a0,v0) a1=Gelu(v1) v2=Add(a1,v1) a2=Gelu(v2) v3=Add(a2,v2)");
        QVERIFY(bytesOf(edited(version, stepsOf(history))->model) == bytesOf(history.current()->model));
        const Step rewire{
            "connect", {{"node", std::string("/layer0/sum")}, {"slot", std::int64_t{1}}, {"value", std::string("a0")}}};
        QVERIFY_CONTAINS(
            QString::fromStdString(dump(perform(version, {.steps = {rewire}, .inAllAlike = true}).version->model)),
            "v3=Add(a2,a2)");
    }

    void pastedNodesBringTheirWeightsAndReplay() {
        const VersionPtr source = parse(scale);
        const Step paste{"paste", {{"model", copyNodes(source, source->model.allNodes())}}};
        const VersionPtr pasted = applyStep(parse(chain), paste);
        QCOMPARE(dump(pasted->model), "x → y: a=Relu(x) b=Neg(a) y=Exp(b) y_1=Mul(x,w) | w");
        QCOMPARE(dump(applyStep(layers(), paste)->model).substr(0, 4), "v0,x");
        const Folder folder;
        writeFiles(planRecipe(folder / "r.json", {&paste, 1}));
        QCOMPARE(folder.listing(), "r-pasted.onnx r.json");
        QVERIFY(contentOf(folder / "r.json").contains("\"r-pasted.onnx\""));
        QVERIFY(bytesOf(edited(parse(chain), readRecipe(folder / "r.json"))->model) == bytesOf(pasted->model));
    }

    void metadataIsSetAndRemoved() {
        const auto labelsOf = [](const VersionPtr& version) {
            const std::vector<Property> all = version->model.dialect->properties(version->model);
            const auto found = std::ranges::find(all, "labels", &Property::name);
            return found == all.end() ? "none" : found->value;
        };
        const VersionPtr set =
            edited(parse(chain), R"([{"edit": "set_metadata", "name": "labels", "value": "cat,dog"}])");
        QCOMPARE(labelsOf(set), "cat,dog");
        QCOMPARE(labelsOf(edited(set, R"([{"edit": "set_metadata", "name": "labels"}])")), "none");
    }

    void numbersAreReadAsPeopleTypeThem() {
        const auto read = [](ParameterType type, const std::string& typed) {
            return parseArgument({"p", type}, {&typed, 1});
        };
        for (const char* typed : {"0.5", "0,5", ".5", "50 %"})
            QCOMPARE(std::get<double>(read(ParameterType::Real, typed)), 0.5);
        for (const char* typed : {"1x3x8", "[1, 3, 8]", "1×3×8"})
            QCOMPARE(joined(std::get<std::vector<std::string>>(read(ParameterType::Sizes, typed)), " "), "1 3 8");
        QCOMPARE(std::get<std::vector<std::string>>(read(ParameterType::Sizes, "max(a, 1), max_x")).size(), 2U);
        QCOMPARE(std::get<std::vector<std::int64_t>>(read(ParameterType::Integers, "0, 3-5")),
                 std::vector<std::int64_t>({0, 3, 4, 5}));
    }
};

QTEST_GUILESS_MAIN(TestSurgery)
#include "test_surgery.moc"
