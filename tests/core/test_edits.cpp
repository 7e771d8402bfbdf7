#include "core/edits/catalogue.h"
#include "core/edits/parameters/kinds.h"
#include "core/edits/parameters/typed_arguments.h"
#include "core/edits/reference.h"
#include "tests/support/models.h"
#include "tests/support/runtime.h"

using namespace netwright;
using namespace netwright::test;

namespace {

const QString chain = "g (float[2] x) => (float[2] y) { [first] a = Relu(x)  [second] b = Neg(a)  [third] y = Exp(b) }";
const QString residual = "g (float[2] x) => (float[2] y) { [first] a = Tanh(x)  [second] b = Exp(a)  [third] c = "
                         "Neg(b)  [sum] y = Add(c, a) }";
const QString scaled = R"(g (float[2] x) => (float[2] y) <float[2] w = {2, 3}> { [two] k = Constant<value = float {2}>()
    [first] a = Mul(x, k)  [second] b = Mul(a, w)  [third] y = Neg(b) })";
const QString branch = R"(g (float[2] x, bool c) => (float[2] y) <float[2] w = {2, 3}> { [outer] a = Tanh(x)
    [choice] y = If(c) <then_branch = t () => (float[2] u) { [scale] s = Mul(a, w)  [finish] u = Exp(s) },
                        else_branch = e () => (float[2] v) { [flip] v = Neg(a) }> })";
const QString caller = R"(g (float[2] x) => (float[2] y) { a = local.Block(x)  y = Tanh(a) }
    <domain: "local", opset_import: ["" : 18]> Block (p) => (q) { [grow] t = Exp(p)  [root] q = Sqrt(t) }
    <domain: "local", opset_import: ["" : 18]> Spare (p) => (q) { q = Abs(p) })";

/// Recipes are written here with ' for ", and without the list's brackets.
VersionPtr after(const QString& source, QString steps, const Path& folder = {}) {
    return edited(parse(source.toStdString()), "[" + steps.replace('\'', '"').toStdString() + "]", folder);
}

} // namespace

class TestEdits : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void results_data() {
        QTest::addColumn<QString>("source");
        QTest::addColumn<QString>("steps");
        QTest::addColumn<QString>("result");
        QTest::newRow("prune to a value")
            << scaled << "{'edit': 'prune', 'outputs': ['a']}" << "x → a: k=Constant() a=Mul(x,k)";
        QTest::newRow("prune in a body") << branch
                                         << "{'edit': 'replace_value', 'value': 's', 'with': 'x'}, {'edit': 'prune'}"
                                         << "x,c → y: a=Tanh(x) y=If(c){→ u: u=Exp(x)}{→ v: v=Neg(a)}";
        QTest::newRow("extract past a skip") << residual << "{'edit': 'extract', 'inputs': ['b'], 'outputs': ['y']}"
                                             << "b,x → y: a=Tanh(x) c=Neg(b) y=Add(c,a)";
        QTest::newRow("extract nodes") << scaled << "{'edit': 'extract', 'nodes': ['first', 'second']}"
                                       << "k,x → b: a=Mul(x,k) b=Mul(a,w) | w";
        QTest::newRow("extract with constants")
            << scaled << "{'edit': 'extract', 'nodes': ['first'], 'with_constants': true}"
            << "x → a: k=Constant() a=Mul(x,k)";
        QTest::newRow("extract from a body")
            << branch << "{'edit': 'extract', 'nodes': ['scale']}" << "a → s: s=Mul(a,w) | w";
        QTest::newRow("extract from a function")
            << caller << "{'edit': 'extract', 'nodes': ['grow']}" << "p → t: t=Exp(p)";
        QTest::newRow("delete") << residual << "{'edit': 'delete', 'nodes': ['second']}"
                                << "x,b → y: a=Tanh(x) c=Neg(b) y=Add(c,a)";
        QTest::newRow("delete the end") << chain << "{'edit': 'delete', 'nodes': ['third']}"
                                        << "x → b: a=Relu(x) b=Neg(a)";
        QTest::newRow("delete in a body") << branch << "{'edit': 'delete', 'nodes': ['scale'], 'with_constants': true}"
                                          << "x,c,s → y: a=Tanh(x) y=If(c){→ u: u=Exp(s)}{→ v: v=Neg(a)}";
        QTest::newRow("bypass two, last first")
            << chain << "{'edit': 'bypass', 'nodes': ['third', 'second']}" << "x → y: y=Relu(x)";
        QTest::newRow("bypass all") << chain << "{'edit': 'bypass', 'nodes': ['#0', '#1', '#2']}"
                                    << "x → y: y=Identity(x)";
        QTest::newRow("bypass with constants")
            << scaled << "{'edit': 'bypass', 'nodes': ['first', 'second'], 'with_constants': true}"
            << "x → y: y=Neg(x)";
        QTest::newRow("bypass a body's only node")
            << branch << "{'edit': 'bypass', 'nodes': ['flip']}"
            << "x,c → y: a=Tanh(x) y=If(c){→ u: s=Mul(a,w) u=Exp(s)}{→ v_copy: v_copy=Identity(a)} | w";
        QTest::newRow("insert before captures")
            << branch << "{'edit': 'insert', 'after': 'a', 'op': 'Abs'}"
            << "x,c → y: a=Tanh(x) a_abs=Abs(a) y=If(c){→ u: s=Mul(a_abs,w) u=Exp(s)}{→ v: v=Neg(a_abs)} | w";
        QTest::newRow("insert at an output")
            << chain << "{'edit': 'insert', 'after': 'y', 'op': 'Add', 'inputs': ['x']}"
            << "x → y: a=Relu(x) b=Neg(a) y_1=Exp(b) y=Add(y_1,x)";
        QTest::newRow("replace by a descendant") << residual << "{'edit': 'replace_value', 'value': 'a', 'with': 'b'}"
                                                 << "x → y: a=Tanh(x) b=Exp(a) c=Neg(b) y=Add(c,b)";
        QTest::newRow("replace an operator")
            << residual
            << "{'edit': 'replace_node', 'node': 'sum', 'op': 'Elu', 'attributes': {'alpha': 2}, 'inputs': ['c']}"
            << "x → y: a=Tanh(x) b=Exp(a) c=Neg(b) y=Elu(c)";
        QTest::newRow("replace a region") << residual
                                          << "{'edit': 'replace_nodes', 'nodes': ['second', 'third'], 'with': [{'op': "
                                             "'Sin', 'inputs': ['t'], 'outputs': ['c']},"
                                             "{'op': 'Abs', 'inputs': ['a'], 'outputs': ['t']}]}"
                                          << "x → y: a=Tanh(x) t=Abs(a) c=Sin(t) y=Add(c,a)";
        QTest::newRow("rename a capture") << branch << "{'edit': 'rename', 'value': 'a', 'to': 'z'}"
                                          << "x,c → y: z=Tanh(x) y=If(c){→ u: s=Mul(z,w) u=Exp(s)}{→ v: v=Neg(z)} | w";
        QTest::newRow("an output's name is used in a body")
            << QString(branch)
                   .replace("(float[2] y)", "(float[2] y, float[2] s)")
                   .replace("}> }", "}> [late] s = Neg(a) }")
            << "{'edit': 'bypass', 'nodes': ['late']}"
            << "x,c → y,s: s=Tanh(x) y=If(c){→ u: s_2=Mul(s,w) u=Exp(s_2)}{→ v: v=Neg(s)} | w";
    }

    void results() {
        QFETCH(const QString, source);
        QFETCH(const QString, steps);
        QFETCH(const QString, result);
        const VersionPtr version = after(source, steps);
        QCOMPARE(dump(version->model), result.toStdString());
        QVERIFY(!run(Folder().save("m.onnx", version->model)).empty());
    }

    void refusals_data() {
        QTest::addColumn<QString>("source");
        QTest::addColumn<QString>("steps");
        QTest::addColumn<QString>("naming");
        QTest::newRow("edit") << chain << "{'edit': 'prun'}" << "Did you mean 'prune'?";
        QTest::newRow("parameter") << chain << "{'edit': 'bypass', 'node': 'first'}" << "no parameter 'node'";
        QTest::newRow("missing parameter") << chain << "{'edit': 'sort'}" << "'by' is missing";
        QTest::newRow("choice") << chain << "{'edit': 'sort', 'by': 'size'}" << "low-memory";
        QTest::newRow("type") << chain << "{'edit': 'set_priority', 'nodes': ['first'], 'priority': 'high'}"
                              << "whole number";
        QTest::newRow("json") << chain << "{'edit': 'prune',}" << "line 1";
        QTest::newRow("later step") << chain << "{'edit': 'prune'}, {'edit': 'bypass', 'nodes': ['fourth']}"
                                    << "Step 2 (bypass): There is no node 'fourth'";
        QTest::newRow("taken name") << branch << "{'edit': 'rename', 'value': 'a', 'to': 's'}" << "'s' is taken";
        QTest::newRow("arity") << chain << "{'edit': 'replace_node', 'node': 'first', 'op': 'MatMul'}"
                               << "MatMul takes 2 inputs (A, B)";
        QTest::newRow("newer operator") << chain << "{'edit': 'insert', 'after': 'a', 'op': 'Gelu'}"
                                        << "Gelu needs opset 20";
        QTest::newRow("attribute") << chain
                                   << "{'edit': 'insert', 'after': 'a', 'op': 'Elu', 'attributes': {'beta': 1}}"
                                   << "It takes alpha";
        QTest::newRow("attribute type")
            << chain << "{'edit': 'insert', 'after': 'a', 'op': 'Softmax', 'attributes': {'axis': 0.5}}"
            << "takes an integer";
        QTest::newRow("no input") << scaled << "{'edit': 'bypass', 'nodes': ['two']}" << "no first input";
        QTest::newRow("open end") << chain
                                  << "{'edit': 'replace_nodes', 'nodes': ['second'], 'with': [{'op': 'Abs', 'inputs': "
                                     "['a'], 'outputs': ['t']}]}"
                                  << "produces 'b'";
        QTest::newRow("cycle") << chain
                               << "{'edit': 'replace_node', 'node': 'first', 'op': 'Add', 'inputs': ['x', 'b']}"
                               << "cycle through 'first'";
        QTest::newRow("input of a function")
            << caller << "{'edit': 'delete', 'nodes': ['grow']}" << "inside a function";
        QTest::newRow("older opset") << chain << "{'edit': 'convert_opset', 'to': 6}" << "at the lowest";
    }

    void refusals() {
        QFETCH(const QString, source);
        QFETCH(const QString, steps);
        QFETCH(const QString, naming);
        QVERIFY_CONTAINS(refusalOf([&] { after(source, steps); }), naming);
    }

    void functionsAreEditedAndPruned() {
        const Model model =
            after(caller, "{'edit': 'bypass', 'nodes': ['@local.Block>root']}, {'edit': 'prune'}")->model;
        QCOMPARE(model.functions.size(), 1U);
        QVERIFY(computeTheSame(model, parse("g (float[2] x) => (float[2] y) { a = Exp(x)  y = Tanh(a) }")->model));
    }

    void aPartOfAFunctionTakesItsCallersAttributes() {
        const QString leaky = R"(g (float[2] x) => (float[2] y) { y = local.Leak<slope = 3.0>(x) }
            <domain: "local", opset_import: ["" : 18]> Leak <slope> (p) => (q) { [inner] q = LeakyRelu<alpha: float = @slope>(p) })";
        QVERIFY(computeTheSame(after(leaky, "{'edit': 'extract', 'nodes': ['inner']}")->model,
                               parse(leaky.toStdString())->model, OutputNames::Any));
    }

    void aNewDomainGetsAnOpsetThatSuitsTheFile() {
        const QString classic =
            R"(<ir_version: 8, opset_import: ["ai.onnx.ml" : 1]> g (float[2] x) => (float[2] y) { y = ai.onnx.ml.Binarizer(x) })";
        QCOMPARE(versionOf(after(classic, "{'edit': 'insert', 'after': 'x', 'op': 'Relu'}")->model.opsets, ""), 18);
    }

    void aModelReplacesARegionEvenInAFunction() {
        const Folder folder;
        folder.save(
            "old.onnx",
            parse(R"(<ir_version: 6, opset_import: ["" : 11]> g (float[2] x) => (float[2] y) <float[1,2] w = {2, 3}> {
            v = Squeeze<axes = [0]>(w)  y = Mul(x, v) })")
                ->model);
        const Model model =
            after(caller, "{'edit': 'replace_nodes', 'nodes': ['root'], 'model': 'old.onnx'}", folder.path())->model;
        QVERIFY(computeTheSame(
            model,
            parse("g (float[2] x) => (float[2] y) <float[2] w = {2, 3}> { a = Exp(x)  b = Mul(a, w)  y = Tanh(b) }")
                ->model));
    }

    void statedShapesFollowAnEdit() {
        const QString pooled = R"(g (float[n,1,4] x) => (float[n,1,2] y) <float[n,1,2] r> {
            [pool] p = MaxPool<kernel_shape = [2], strides = [2]>(x)  r = Relu(p)  y = Neg(r) })";
        const VersionPtr saved = makeVersion(after(pooled, "{'edit': 'bypass', 'nodes': ['pool']}")->model);
        QCOMPARE(typeOf(saved, "r"), "float32 n×1×4");
        QCOMPARE(typeOf(saved, "y"), "float32 n×1×4");
        QVERIFY(saved->analysis.problems.empty());
    }

    void shapesThatOnlyTheFileKnowsSurviveUntilTheyAreInDoubt() {
        const QString foreign =
            "g (float[4] x) => (float[7] y) <float[7] m> { [first] a = Relu(x)  m = local.Mystery(a)  y = Neg(m) }";
        QCOMPARE(typeOf(after(foreign, "{'edit': 'replace_node', 'node': 'first', 'op': 'Abs'}"), "m"), "float32 7");
        const VersionPtr doubled = after(foreign, "{'edit': 'replace_node', 'node': 'first', 'op': 'Concat', "
                                                  "'attributes': {'axis': 0}, 'inputs': ['x', 'x']}");
        QCOMPARE(typeOf(doubled, "m"), "float32");
        QCOMPARE(typeOf(doubled, "y"), "float32 ?");
    }

    void aBrokenModelCanBeEditedAndMended() {
        const QString broken = "g (float[2] x) => (float[2] y) { [n] a = Add(x, ghost)  [n] y = Neg(a) }";
        QCOMPARE(after(broken, "{'edit': 'name_nodes'}")->analysis.problems.size(), 1U);
        QVERIFY(after(broken, "{'edit': 'name_nodes'}, {'edit': 'replace_value', 'value': 'ghost', 'with': 'x'}")
                    ->analysis.problems.empty());
    }

    void flagsAndFormFieldsGiveTheSameArgumentsAsRecipes() {
        const Edit& insert = editNamed("insert");
        const Literals literals = std::get<Literals>(parseArgument(
            insert.parameter("attributes"), std::vector<std::string>{"pads=1,2,mode=edge", R"({"alpha": 0.5})"}));
        QVERIFY(literals ==
                (Literals{{"pads", std::vector<std::int64_t>{1, 2}}, {"mode", std::string("edge")}, {"alpha", 0.5}}));
        const std::vector<std::string> awkward{"a,b", " c", ""};
        QCOMPARE(parseList(std::vector{formatList(awkward)}), awkward);
    }

    void theManualListsEveryEditAndParameter() {
        QVERIFY2(contentOf(Path(SOURCE_FOLDER) / "docs/reference.md") == referencePage(), "Run ./dev docs");
    }
};

QTEST_GUILESS_MAIN(TestEdits)
#include "test_edits.moc"
