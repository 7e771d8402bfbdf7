#include "core/formats/open.h"
#include "core/graph/abilities.h"
#include "tests/support/foreign_models.h"
#include "tests/support/running.h"

using namespace netwright;
using namespace netwright::test;

namespace {

VersionPtr opened(const std::string& json = nniSearchSpace()) {
    return makeVersion(openModel(Folder().write("m.json", json)));
}

/// With no white space, and ' for its quotes.
QString tight(const std::string& json) {
    return QString::fromStdString(json).simplified().remove(' ').replace('"', '\'');
}

QString after(const std::string& steps, const Path& folder = {}) {
    const VersionPtr version = edited(opened(), "[" + replaced(steps, "'", "\"") + "]", folder);
    const std::string saved = contentOf(Folder().save("s.json", version->model));
    return opened(saved)->analysis.problems.empty() ? tight(saved) : "it has problems";
}

} // namespace

class TestNni : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void cellsAreFunctionsAndChoicesHoldTheirCandidates() {
        const VersionPtr version = opened();
        const Model& model = version->model;
        QVERIFY(version->analysis.problems.empty());
        QCOMPARE(namesOf(model, model.graph(model.root).nodes), "both again encode act list pick factor scaled");
        QCOMPARE(dump(model, model.functions.at(0)),
                 "_inputs[0] → left,right: left=Linear(_inputs[0]) right=ReLU(_inputs[0])");
        Addresses addresses(model);
        QCOMPARE(model.node(addresses.node("#0")).name, "again");
        QCOMPARE(model.dialect->captionOf(model.node(addresses.node("both"))), "2 outputs");
        QCOMPARE(model.dialect->captionOf(model.node(addresses.node("again"))), "shares encode");
        QCOMPARE(model.dialect->captionOf(model.node(addresses.node("act"))), "undecided: kind");
        QCOMPARE(joined(candidatesIn(model, model.node(addresses.node("pick"))), " "), "encode act");
    }

    void comesBackWithItsOrdersAndTypes() {
        QCOMPARE(after(""), tight(nniSearchSpace()));
        QCOMPARE(dump(opened("\xef\xbb\xbf" + replaced(nniSearchSpace(), "\n", "\r\n"))->model), dump(opened()->model));
    }

    void slotsAreValidatedWithTheNodeNamed() {
        for (const char* slot : {"[\"list\", 2]", "[\"list\", 0]", "[\"list\", null]"})
            QVERIFY_CONTAINS(refusalOf([&] { opened(replaced(nniSearchSpace(), "[\"list\", 1]", slot)); }),
                             "slots of the node 'list'");
        QVERIFY_CONTAINS(refusalOf([] { opened(replaced(nniSearchSpace(), "[\"both\", 1]", "[\"bath\", 1]")); }),
                         "'bath', which is not a node");
        QVERIFY_CONTAINS(refusalOf([] { after("{'edit': 'connect', 'node': 'list', 'slot': 3, 'value': 'x'}"); }),
                         "no gap");
        QVERIFY_CONTAINS(opened(replaced(nniSearchSpace(), "\"cell_name\": \"pair\"", "\"cell_name\": \"gone\""))
                             ->analysis.problems.at(0)
                             .message.c_str(),
                         "'gone' is not in the file");
    }

    void sharedModulesFollowEdits() {
        QVERIFY_CONTAINS(after("{'edit': 'rename', 'node': 'encode', 'to': 'first'}"), "'reference':'first'");
        QVERIFY_CONTAINS(after("{'edit': 'bypass', 'nodes': ['encode']}"),
                         "'again':{'operation':{'type':'__torch__.torch.nn.Linear','parameters':{'in_features':4,'out_"
                         "features':4}}}");
        const Folder folder;
        folder.write("m.json", nniSearchSpace());
        const QString joint = after("{'edit': 'join', 'models': ['m.json']}", folder.path());
        for (const char* part :
             {"'reference':'g1_encode'", "'reference':'g2_encode'", "'cell_name':'pair_2'", "'cell_name':'acts_1'"})
            QVERIFY_CONTAINS(joint, part);
    }

    void choicesAreDecided() {
        const QString layer = after("{'edit': 'choose', 'node': 'act', 'candidates': ['hard']}");
        QVERIFY_CONTAINS(layer, "'act':{'operation':{'type':'__torch__.torch.nn.LeakyReLU','parameters':{'negative_"
                                "slope':0.25,'inplace':false}}}");
        QVERIFY(!layer.contains("acts"));
        QVERIFY_CONTAINS(after("{'edit': 'choose', 'node': 'pick', 'candidates': ['1']}"),
                         "ChosenInputs','parameters':{'chosen':[1],'reduction':'sum'}");
        QVERIFY_CONTAINS(after("{'edit': 'choose', 'node': 'factor', 'candidates': ['0.5']}"),
                         "'type':'prim::Constant','parameters':{'type':'float','value':0.5}");
        QVERIFY_CONTAINS(refusalOf([] { after("{'edit': 'choose', 'node': 'act', 'candidates': ['firm']}"); }),
                         "soft and hard");
        QVERIFY_CONTAINS(refusalOf([] { after("{'edit': 'choose', 'node': 'pick', 'candidates': ['0', '1']}"); }),
                         "takes 1 candidate");
    }

    void editsGiveWhatNniTakes() {
        QVERIFY_CONTAINS(after("{'edit': 'insert', 'after': 'left', 'op': 'Dropout', 'attributes': {'p': 0.1}}"),
                         "'Dropout':{'operation':{'type':'__torch__.torch.nn.Dropout'");
        QVERIFY_CONTAINS(after("{'edit': 'insert', 'after': 'x', 'op': 'aten::relu'}"),
                         "{'head':['aten__relu',null],'tail':['both',null]}");
        QVERIFY_CONTAINS(after("{'edit': 'set_attribute', 'node': 'encode', 'name': 'bias', 'value': false}"),
                         "'out_features':4,'bias':false");
        QVERIFY_CONTAINS(after("{'edit': 'extract', 'inputs': ['both[1]'], 'outputs': ['act']}"),
                         "'inputs':['both_1_'],'outputs':['act']");
        QVERIFY_CONTAINS(refusalOf([] { after("{'edit': 'rename', 'node': 'list', 'to': 'a b'}"); }),
                         "Python variable");
        QVERIFY_CONTAINS(refusalOf([] { after("{'edit': 'load_weights', 'file': 'm.json'}"); }), "hold no weights");
    }
};

QTEST_GUILESS_MAIN(TestNni)
#include "test_nni.moc"
