#include "core/graph/address.h"
#include "core/recipes/history.h"
#include "tests/support/models.h"

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string nested = R"(g (float[2] x, bool c) => (float[2] y) <float[2] w = {2, 3}> {
    [outer] a = Tanh(x)
    [choice] y = If(c) <then_branch = t () => (float[2] u) { [inner] u = Mul(a, w) },
                        else_branch = e () => (float[2] u) { [inner] u = local.Twice(a) }> }
    <domain: "local", opset_import: ["" : 18]> Twice (p) => (q) { [sum] q = Add(p, p) })";

} // namespace

class TestGraph : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aCopyIsIndependentAndSharesWhatItDoesNotChange() {
        Model original = parse("g (float[2] x) => (float[2] y) { [first] y = Neg(x) }")->model;
        const NodeId first = original.graph(original.root).nodes.front();
        NodeId last;
        for (int count = 0; count < 500; ++count)
            last = original.addNode({.op = {"Relu"}, .graph = original.root});
        Model copy = original;
        copy.rename(first, "changed");
        QCOMPARE(original.node(first).name, "first");
        QCOMPARE(copy.node(first).name, "changed");
        QCOMPARE(&copy.node(last), &original.node(last));
    }

    void capturesCountAsReads() {
        const Model model = parse(nested)->model;
        Addresses addresses(model);
        QCOMPARE(readsOf(model, addresses.node("choice")),
                 (std::vector{addresses.value("c"), addresses.value("w"), addresses.value("a")}));
    }

    void removingANodeRemovesItsBodiesAndTheirUses() {
        Model model = parse(nested)->model;
        const ValueId captured = Addresses(model).value("a");
        model.removeNodes(std::array{Addresses(model).node("choice")});
        QVERIFY(model.value(captured).uses.empty());
        QCOMPARE(namesOf(model, model.allNodes()), "outer sum");
    }

    void everyAddressLeadsBack() {
        const Model model = parse(nested)->model;
        Addresses addresses(model);
        for (const NodeId node : model.allNodes())
            QCOMPARE(addresses.node(addresses.of(node)), node);
        for (const ValueId value : model.allValues())
            QCOMPARE(addresses.value(addresses.of(value)), value);
        for (const GraphId graph : model.allGraphs())
            QCOMPARE(addresses.graph(addresses.of(graph)), graph);
        QCOMPARE(addresses.of(addresses.node("#1>else_branch>#0")), "choice>else_branch>inner");
        QCOMPARE(addresses.of(addresses.node("sum")), "@local.Twice>sum");
    }

    void unclearAddressesAreRefused() {
        const Model model = parse(nested)->model;
        Addresses addresses(model);
        QVERIFY_CONTAINS(refusalOf([&] { addresses.node("inner"); }), "choice>then_branch>inner");
        QVERIFY_CONTAINS(refusalOf([&] { addresses.value("u"); }), "2 values are called 'u'");
        QVERIFY_CONTAINS(refusalOf([&] { addresses.node("outre"); }), "There is no node 'outre'");
        QVERIFY_CONTAINS(refusalOf([&] { addresses.node("choise"); }), "Did you mean 'choice'?");
        QVERIFY_CONTAINS(refusalOf([&] { addresses.node("#2"); }), "2 nodes");
        QVERIFY_CONTAINS(refusalOf([&] { addresses.node("choice>body>#0"); }), "no subgraph 'body'");
    }

    void anEditAfterUndoDropsWhatWasUndone() {
        const VersionPtr first = parse(nested);
        History history("Opened", first);
        history.push({"one", {}, parse(nested)});
        history.push({"two", {}, parse(nested)});
        history.goTo(0);
        QCOMPARE(history.current(), first);
        QVERIFY(history.canRedo() && !history.canUndo());
        history.push({"three", {}, parse(nested)});
        QCOMPARE(history.entries().size(), 2U);
        QCOMPARE(history.entries().back().title, "three");
    }

    void sizesDoNotOverflow() {
        QCOMPARE(estimatedBytes(Type::tensor(ElementType::Float32, {INT64_MAX, 4})), INT64_MAX);
        QCOMPARE(estimatedBytes(Type::tensor(*elementTypeNamed("int4"), {3, -1})), 2);
        QCOMPARE(humanBytes(999'999), "1.0 MB");
        QCOMPARE(grouped(-1'234'567), "-1,234,567");
    }
};

QTEST_GUILESS_MAIN(TestGraph)
#include "test_graph.moc"
