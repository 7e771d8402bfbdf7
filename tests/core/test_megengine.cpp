#include "core/analysis/query/summary.h"
#include "core/analysis/schedule/schedule.h"
#include "core/formats/megengine/type_ids.h"
#include "core/formats/npy.h"
#include "core/formats/open.h"
#include "core/graph/abilities.h"
#include "tests/support/foreign_models.h"
#include "tests/support/running.h"

#include <random>

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string network = "Host2DeviceCopy x 1,2\nSharedDeviceTensor 2,2 = 1,0,0,-1\nMatrixMul 0 1 | MatrixMul {}\n"
                            "ImmutableTensor 1,2 = 10,1\nElemwise 2 3 | Elemwise {\"mode\": 16}";
const std::array containers{"MGBS", "MGBC", "mgv2"};

VersionPtr opened(const std::string& bytes) {
    return makeVersion(openModel(Folder().write("m.mge", bytes)));
}

VersionPtr after(const VersionPtr& version, const std::string& steps, const Path& folder = {}) {
    return savedAndOpened(edited(version, "[" + replaced(steps, "'", "\"") + "]", folder), "s.mge");
}

std::string bytesFor(const VersionPtr& version) {
    return contentOf(Folder().save("s.mge", version->model));
}

} // namespace

class TestMegEngine : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void typeIdsAreThoseOfRealFiles() {
        using namespace megengine_format;
        QCOMPARE(idOfType("AdaptivePooling", Container::Mgbs)->id, 14420471329773230998U);
        QCOMPARE(idOfType("AdaptivePooling", Container::Mgbc)->id, 9148921010455511705U);
        QCOMPARE(typeWithId(11529728997699271527U), "Argmax");
    }

    void everyContainerOpensRunsAndComesBack() {
        for (const std::string container : containers) {
            const std::string bytes = megEngineFile(container, network);
            const VersionPtr version = opened(bytes);
            QCOMPARE(dump(version->model),
                     replaced("x → y: var2=MatrixMul(x,w) var3=ImmutableTensor() y=Elemwise(var2,var3) | w", "y",
                              container == "mgv2" ? "y" : "var4"));
            QVERIFY(version->analysis.problems.empty());
            QCOMPARE(countStoredOperators(version->model).size(), 5);
            QCOMPARE(resultFor(savedAndOpened(version, "s.mge"), "1,2"), "1×2: 11,-1");
            const std::string wrapped = std::string("mgbtest0\1\0\0\0", 12) + bytesFor(version) + bytes;
            QCOMPARE(bytesFor(opened(wrapped)), wrapped);
        }
    }

    void editsAreSaved() {
        for (const std::string container : containers) {
            const Folder folder;
            writeFiles(planFile(folder / "zeros.npy",
                                npyContent(makeTensor(ElementType::Float32, {1, 2}, std::array{0.0, 0.0}))));
            const VersionPtr version = makeVersion(openModel(folder.write("m.mge", megEngineFile(container, network))));
            QCOMPARE(
                resultFor(after(version,
                                "{'edit': 'insert', 'after': 'var2', 'op': 'Elemwise', 'attributes': {'mode': 'abs'}}"),
                          "1,2"),
                "1×2: 11,3");
            QCOMPARE(
                resultFor(after(version, "{'edit': 'set_attribute', 'node': '#4', 'name': 'mode', 'value': 'MUL'}"),
                          "1,2"),
                "1×2: 10,-2");
            QCOMPARE(resultFor(after(version, "{'edit': 'join', 'models': ['m.mge']}", folder.path()), "1,2"),
                     "1×2: 21,2");
            QCOMPARE(dump(after(version,
                                "{'edit': 'rename', 'value': 'var2', 'to': 'h'}, {'edit': 'prune', 'outputs': ['h']}")
                              ->model),
                     "x → h: h=MatrixMul(x,w) | w");
            QCOMPARE(resultFor(after(version,
                                     "{'edit': 'make_input', 'value': 'var2'}, {'edit': 'embed_input', "
                                     "'input': 'x', 'data': 'zeros.npy'}",
                                     folder.path()),
                               "1,2"),
                     "1×2: 11,3");
            QCOMPARE(resultFor(after(version, "{'edit': 'add_node', 'op': 'Identity', 'inputs': ['x']}, {'edit': "
                                              "'set_shape', 'value': 'x', 'shape': [2, 2]}"),
                               "1,2,3,4"),
                     "2×2: 11,-1,13,-3");
            QVERIFY_CONTAINS(refusalOf([&] {
                                 after(version,
                                       "{'edit': 'set_attribute', 'node': '#4', 'name': 'mode', 'value': 'PLUS'}");
                             }),
                             "The choices are RELU");
            QVERIFY_CONTAINS(
                refusalOf([&] { after(version, "{'edit': 'set_shape', 'value': 'x', 'shape': ['n', 2]}"); }),
                "needs a number");
        }
    }

    void everyListedVariableHasAName() {
        const VersionPtr version =
            afterSteps(opened(megEngineFile("mgv2", network)), "{'edit': 'rename', 'value': 'var2', 'to': 'product'}");
        QVERIFY(bytesFor(version).contains("var3"));
    }

    void prioritiesAreSavedAndFeedTheOrder() {
        for (const std::string container : containers) {
            const VersionPtr version =
                after(opened(megEngineFile(container, "Host2DeviceCopy x 1\nIdentity 0\nCopy 0\nConcat 1 2 | Axis {}")),
                      "{'edit': 'set_priority', 'nodes': ['#2'], 'priority': -5}");
            const Model& model = version->model;
            QCOMPARE(model.node(makeSchedule(model, version->analysis, model.root, {OrderKind::Priority}).steps.front())
                         .op.type,
                     "Copy");
        }
    }

    void anUnknownOperatorKeepsItsParameters() {
        const VersionPtr version = after(
            opened(megEngineFile("MGBS", "Host2DeviceCopy x 1\nNovel 0 | MGBAddUpdate {\"beta\": [4, 1, 2, 3, -4]}")),
            "{'edit': 'prefix', 'prefix': 'p_'}");
        const Node& node = version->model.node(version->model.allNodes().front());
        QCOMPARE(node.op.type, "Operator_0000000000003039");
        QCOMPARE(describe(node.attributes.at(0).value), "4, 1, 2, 3, -4");
        QVERIFY_CONTAINS(refusalOf([&] { convertToOnnx(version->model, {}); }), "3039: It has no counterpart");
    }

    void converts_data() {
        QTest::addColumn<QString>("lines");
        QTest::addColumn<QString>("input");
        QTest::addColumn<QString>("expected");
        QTest::newRow("filters in groups")
            << "Host2DeviceCopy x 1,2,1,1\nImmutableTensor 2,1,1,1,1 = 2,3\nImmutableTensor 1,2,1,1 = "
               "-9,1\nConvBiasForward 0 1 2 | ConvBias {\"sparse\": 1, \"nonlineMode\": 1}"
            << "1,2" << "1×2×1×1: 0,7";
        QTest::newRow("a flipped kernel")
            << "Host2DeviceCopy x 1,1,1,2\nImmutableTensor 1,1,1,2 = 1,10\nConvolution 0 1 | Convolution {\"mode\": 1}"
            << "1,2" << "1×1×1×1: 12";
        QTest::newRow("the filter comes first") << "Host2DeviceCopy x 1,1,1,2\nImmutableTensor 1,1,1,1 = "
                                                   "3\nConvolutionBackwardData 1 0 | Convolution {\"stride_w\": 2}"
                                                << "1,2" << "1×1×1×3: 3,0,6";
        QTest::newRow("windows of two by default")
            << "Host2DeviceCopy x 1,1,2,2\nPooling 0 | Pooling {\"mode\": 1, \"pad_w\": 1}" << "1,2,3,4"
            << "1×1×1×2: 1,1.5";
        QTest::newRow("one window for all cells") << "Host2DeviceCopy x 1,1,1,5\nImmutableTensor 2 int = "
                                                     "1,3\nAdaptivePooling 0 1 | AdaptivePooling {\"mode\": 1}"
                                                  << "1,2,3,4,5" << "1×1×1×3: 2,3,4";
        QTest::newRow("the result is last") << "Host2DeviceCopy x 1,1,1,2\nImmutableTensor 1,1,1,1 = 4\nBatchNorm 0 1 "
                                               "1 1 1 | BN {\"param_dim\": 2, \"fwd_mode\": 1}"
                                            << "5,6" << "1×1×1×2: 6,8";
        QTest::newRow("products") << "Host2DeviceCopy x 1,2\nMatrixMul 0 0 | MatrixMul {\"transposeA\": 1}" << "1,2"
                                  << "2×2: 1,2,2,4";
        QTest::newRow("an empty table is RELU")
            << "Host2DeviceCopy x 2\nElemwise 0 | Elemwise {}\nElemwise 0 1 0 | Elemwise {\"mode\": 35}" << "-1,2"
            << "2: -1,6";
        QTest::newRow("comparisons keep the type") << "Host2DeviceCopy x 2\nImmutableTensor 1 = 1\nElemwise 0 1 | "
                                                      "Elemwise {\"mode\": 29}\nElemwise 2 0 | Elemwise {\"mode\": 25}"
                                                   << "-3,2" << "2: -3,0";
        QTest::newRow("a target shape")
            << "Host2DeviceCopy x 2,2\nImmutableTensor 2 int = 2,1\nReduce 0 1 | Reduce {\"mode\": 1}" << "1,2,3,4"
            << "2×1: 5,25";
        QTest::newRow("the inferred axis")
            << "Host2DeviceCopy x 2,2\nGetVarShape 0 | OptionalAxisV1 {\"axis\": 0}\nImmutableTensor 2 int = "
               "1,9\nConcat 2 1 | Axis {}\nReshape 0 3 | OptionalAxisV1 {\"axis\": 1}"
            << "1,2,3,4" << "1×2×2: 1,2,3,4";
        QTest::newRow("shuffling") << "Host2DeviceCopy x 2,1,2\nDimshuffle 0 | Dimshuffle {\"pattern\": [-1, 2, 0], "
                                      "\"ndim\": 3}\nAxisAddRemove 1 | AxisAddRemove {\"desc\": [1, 0, 0, 2]}"
                                   << "1,2,3,4" << "2×2×1: 1,3,2,4";
        QTest::newRow("slicing") << "Host2DeviceCopy x 2,2\nImmutableTensor 1 int = -1\nSubtensor 0 1 1 | "
                                    "IndexDescMaskDump {\"items\": [0, 0, 0, 0, 1, 1, 0, 0, 1, 0]}"
                                 << "1,2,3,4" << "2: 4,3";
        QTest::newRow("splitting")
            << "Host2DeviceCopy x 3\nImmutableTensor 1 int = 1\nImmutableTensor 1 int = 2\nSplit 0 1 2 | Axis {}"
            << "1,2,3" << "2: 2,3";
        QTest::newRow("resizing is channels last by default")
            << "Host2DeviceCopy x 1,1,2,1\nImmutableTensor 2 int = 1,4\nResize 0 1 | Resize {}" << "0,4"
            << "1×1×4×1: 0,1,3,4";
        QTest::newRow("padding")
            << "Host2DeviceCopy x 2\nPadding 0 | Padding {\"front_offset_dim0\": 1, \"padding_mode\": 0}" << "5,6"
            << "3: 5,5,6";
        QTest::newRow("quantising") << "Host2DeviceCopy x 3\nTypeCvt 0 | DType {\"element\": 13, \"quantized\": "
                                       "{\"tag\": 1, \"fields\": {\"scale\": 0.5}}}\nTypeCvt 1 | DType {}"
                                    << "1.25,-0.3,100" << "3: 1.5,-0.5,63.5";
        QTest::newRow("the axis is kept")
            << "Host2DeviceCopy x 2,2\nArgmax 0 | Axis {\"axis\": 1}" << "1,2,4,3" << "2×1: 1,0";
    }
    void converts() {
        QFETCH(const QString, lines);
        QFETCH(const QString, input);
        for (const char* container : {"MGBS", "mgv2"}) {
            const VersionPtr version = savedAndOpened(opened(megEngineFile(container, lines.toStdString())), "s.mge");
            QVERIFY(version->analysis.problems.empty());
            QTEST(QString::fromStdString(resultFor(version, input.toStdString())), "expected");
        }
    }

    void refusesOtherFilesByName() {
        QVERIFY_CONTAINS(refusalOf([] { opened("mgb0001\x8a and so on"); }), "old format");
        QVERIFY_CONTAINS(refusalOf([] { opened("\x80\x04\x95 and so on"); }), "pickle");
        QVERIFY_CONTAINS(refusalOf([] { opened(megEngineFile("MGBS", "Host2DeviceCopy x 1\nIdentity 1")); }),
                         "cannot be recovered");
        for (const std::string container : containers)
            QVERIFY_CONTAINS(refusalOf([&] { opened(megEngineFile(container, network).substr(0, 99)); }), "truncated");
    }

    void damagedBytesAreRefusedOrOpen() {
        int refused = 0;
        for (unsigned trial = 0; trial < 600; ++trial) {
            std::mt19937 random(trial);
            std::string bytes = megEngineFile(containers.at(trial % 3), network);
            bytes[12 + random() % (bytes.size() - 12)] = static_cast<char>(random());
            refused += refusalOf([&] { bytesFor(opened(bytes)); }) == "not refused" ? 0 : 1;
        }
        QVERIFY(refused > 100);
    }
};

QTEST_GUILESS_MAIN(TestMegEngine)
#include "test_megengine.moc"
