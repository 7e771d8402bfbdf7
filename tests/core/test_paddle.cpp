#include "core/analysis/query/query.h"
#include "core/analysis/query/summary.h"
#include "core/debug/findings.h"
#include "core/formats/format.h"
#include "core/formats/open.h"
#include "core/graph/abilities.h"
#include "core/workers/run_worker.h"
#include "tests/support/foreign_models.h"
#include "tests/support/running.h"

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string dense = paddleProgram("x -1,2\nw 2,2 !\nb 2 !\nh -1,2\nmul Y=w X=x > Out=h | op_callstack:s=trace\n"
                                        "elementwise_add X=h Y=b > Out=y | axis:i=1");
const std::string bias = paddleRecord({2}, {10, 1});
const std::string matrix = paddleRecord({2, 2}, {1, 0, 0, -1});

const std::string convolutions = paddleProgram(
    "x 1,1,1,1\na 3,1,1,1 !\nb 3 !\nd 3,1,1,1 !\nm 3,1 !\nconv2d Input=x Filter=a > Output=c\n"
    "batch_norm X=c Scale=b Bias=b Mean=b Variance=b > Y=n | is_test:b=1 epsilon:f=0\n"
    "depthwise_conv2d Input=n Filter=d > Output=e | groups:i=3\nelementwise_add X=e Y=b > Out=f | axis:i=1\n"
    "reshape2 X=f > Out=g XShape=s | shape:I=-1,3\nmul X=g Y=m > Out=y");
const std::string convolutionWeights = paddleRecord({3, 1, 1, 1}, {2, 0, 3}) + paddleRecord({3}, {1, 1, 1}) +
                                       paddleRecord({3, 1, 1, 1}, {1, 1, 1}) + paddleRecord({3, 1}, {1, 10, 100});

const std::string training = paddleBlock(
    "x -1,2\nw 2,2 !\nrate 1 !\nh -1,2\nd -1,2\nw@GRAD 2,2\nmul X=x Y=w > Out=h\ndropout X=h > Out=d Mask=mask | "
    "is_test:b=0\n"
    "mean X=d > Out=loss | op_role:i=256\nfill_constant > Out=loss@GRAD | shape:L=1 value:f=1 op_role:i=257\n"
    "mul_grad X=x Y=w Out@GRAD=loss@GRAD > Y@GRAD=w@GRAD\nsgd Param=w Grad=w@GRAD LearningRate=rate > ParamOut=w");

const std::string loop =
    paddleProgram("x 1\nlimit 1\nassign X=x > Out=y\nexp X=x > Out=limit\nless_than X=y Y=limit > Out=go\n"
                  "while Condition=go X=y,limit > Out=y,go StepScopes=scopes | sub_block:k=1") +
    paddleBlock("twice 1\nscale X=y > Out=twice | scale:f=2\nassign X=twice > Out=y\nless_than X=y Y=limit > Out=go",
                1);

const std::string pir = pirProgram();

VersionPtr opened(const Folder& folder, const std::string& program, const std::string& weights = {}) {
    if (!weights.empty())
        folder.write("m.pdiparams", weights);
    return makeVersion(openModel(folder.write(program.starts_with('{') ? "m.json" : "m.pbtxt", program)));
}

VersionPtr after(const VersionPtr& version, const std::string& steps, const Path& folder = {}) {
    return savedAndOpened(edited(version, "[" + replaced(steps, "'", "\"") + "]", folder),
                          formatOf(version->model).id == "pir" ? "s.json" : "s.pdmodel");
}

/// The saved program as text on one line, with ' for its quotes.
QString textOf(const VersionPtr& version) {
    return QString::fromStdString(contentOf(Folder().save("s.pbtxt", version->model))).simplified().replace('"', '\'');
}

QString firstProblemOf(const VersionPtr& version) {
    return version->analysis.problems.empty() ? "" : QString::fromStdString(version->analysis.problems.front().message);
}

} // namespace

class TestPaddle : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void slotsBecomePositionsAndFeedsPorts() {
        const VersionPtr version = opened({}, dense, bias + matrix);
        QCOMPARE(dump(version->model), "x → y: h=mul(x,w) y=elementwise_add(h,b) | b,w");
        QCOMPARE(firstProblemOf(version), "");
        QCOMPARE(countStoredOperators(version->model).size(), 4);
        QCOMPARE(version->model.node(Addresses(version->model).node("#1")).op.type, "mul");
        QVERIFY(version->model.node(Addresses(version->model).node("#1")).attributes.empty());
        QCOMPARE(resultFor(version, "1,2"), "1×2: 11,-1");
        QVERIFY_CONTAINS(textOf(version), "op_callstack");
    }

    void anUneditedProgramComesBackByteForByte() {
        for (const std::string& program : {dense, training, loop}) {
            const Folder folder;
            const Path first = folder.save("a.pdmodel", opened(folder, program)->model);
            QCOMPARE(contentOf(folder.save("b.pdmodel", openModel(first))), contentOf(first));
        }
        const Folder folder;
        QCOMPARE(contentOf(folder.save("copy.json", opened(folder, pir, bias)->model)), pir);
        QCOMPARE(contentOf(folder / "copy.pdiparams"), bias);
    }

    void renamingAWeightRewritesTheCombinedFile() {
        const Folder folder;
        folder.save(
            "s.pdmodel",
            edited(opened(folder, dense, bias + matrix), R"([{"edit": "rename", "value": "w", "to": "a"}])")->model);
        QCOMPARE(contentOf(folder / "s.pdiparams"), matrix + bias);
    }

    void weightsInAFileEach() {
        const Folder folder;
        folder.write("w", matrix);
        const Path program = folder.write("__model__", dense);
        QVERIFY_CONTAINS(firstProblemOf(makeVersion(openModel(program))), "'b' is missing");
        folder.write("b", bias);
        const Folder copy;
        QCOMPARE(resultFor(makeVersion(openModel(copy.save("__model__", openModel(program)))), "1,2"), "1×2: 11,-1");
        QCOMPARE(copy.listing(), "__model__ b w");
        const Folder other;
        other.save(
            "__model__",
            edited(makeVersion(openModel(program)), R"([{"edit": "rename", "value": "w", "to": "../w"}])")->model);
        QCOMPARE(other.listing(), "__model__ params");
    }

    void badWeightsLeaveTheGraphOpen() {
        QVERIFY_CONTAINS(firstProblemOf(opened({}, dense)), "'m.pdiparams' is missing");
        QCOMPARE(opened({}, dense)->analysis.problems.size(), 1);
        QVERIFY_CONTAINS(firstProblemOf(opened({}, dense, bias + matrix.substr(0, 30))), "truncated");
        QVERIFY_CONTAINS(firstProblemOf(opened({}, dense, matrix + bias)), "another program's");
        QVERIFY_CONTAINS(firstProblemOf(opened({}, dense, "version https://git-lfs.github.com/spec/v1")), "Git LFS");
    }

    void portsFollowACut() {
        const VersionPtr part =
            after(opened({}, dense, bias + matrix), "{'edit': 'extract', 'inputs': ['h'], 'outputs': ['y', 'h']}");
        QCOMPARE(dump(part->model), "h → y,h: y=elementwise_add(h,b) | b");
        QCOMPARE(resultFor(part, "1,2"), "1×2: 11,3");
        QVERIFY_CONTAINS(textOf(part), "type: 'fetch' attrs { name: 'col' type: INT i: 1 }");
    }

    void newNodesGetSlotsTypesAndVariables() {
        const VersionPtr version =
            after(opened({}, dense, bias + matrix), "{'edit': 'insert', 'after': 'h', 'op': 'scale', 'attributes': "
                                                    "{'bias': 1, 'scale': 2, 'bias_after_scale': false}}");
        QCOMPARE(resultFor(version, "1,2"), "1×2: 14,-1");
        QVERIFY_CONTAINS(textOf(version), "name: 'bias_after_scale' type: BOOLEAN b: false");
        QVERIFY_CONTAINS(
            textOf(version),
            "name: 'h_scale' type { type: LOD_TENSOR lod_tensor { tensor { data_type: FP32 dims: -1 dims: 2");
        QVERIFY_CONTAINS(
            refusalOf([&] { after(version, "{'edit': 'add_node', 'op': 'mystery', 'inputs': ['x', 'h']}"); }),
            "names of their slots");
        QVERIFY_CONTAINS(refusalOf([&] { after(version, "{'edit': 'rename', 'node': '#1', 'to': 'first'}"); }),
                         "no place for the names of nodes");
    }

    void anotherOrderComputesTheSame() {
        const VersionPtr version = opened({}, paddleProgram("x 1\nrelu X=x > Out=a\nexp X=a > Out=b\nscale X=a > Out=a "
                                                            "| scale:f=-1\nelementwise_add X=a Y=b > Out=y"));
        QCOMPARE(resultFor(after(version, "{'edit': 'sort', 'order': ['#1', '#3', '#2', '#4']}"), "1"), "1: 1.718");
    }

    void aBlockKeepsItsListsUpToDate() {
        const VersionPtr version = opened({}, loop);
        QCOMPARE(firstProblemOf(version), "");
        QVERIFY_CONTAINS(
            textOf(after(version, "{'edit': 'connect', 'node': '#4>sub_block>#2', 'slot': 1, 'value': 'x'}")),
            "parameter: 'X' arguments: 'go' arguments: 'x' arguments: 'y' }");
        const QString renamed = textOf(after(version, "{'edit': 'rename', 'value': 'y', 'to': 'z'}"));
        QVERIFY_CONTAINS(renamed, "arguments: 'y' } outputs { parameter: 'Out' arguments: 'z' } type: 'assign'");
        QVERIFY_CONTAINS(renamed, "arguments: 'z' } outputs { parameter: 'Out' arguments: 'twice' } type: 'scale'");
        // The loop would overwrite what the new output needs.
        const VersionPtr exposed = after(version, "{'edit': 'add_output', 'values': ['y~1']}");
        const std::vector<Port>& outputs = exposed->model.graph(exposed->model.root).outputs;
        QCOMPARE(exposed->model.node(exposed->model.value(outputs.at(0).value).producer).op.type, "while");
        QCOMPARE(exposed->model.node(exposed->model.value(outputs.at(1).value).producer).op.type, "assign");
    }

    void trainingOperatorsAreToldApart() {
        const VersionPtr version = opened({}, training);
        QCOMPARE(search(*version, Query("role:backward")).size(), 2);
        QCOMPARE(search(*version, Query("role:optimizer")).size(), 1);
        const VersionPtr lean = after(version, "{'edit': 'inference_only'}");
        QCOMPARE(dump(lean->model), "x → loss: h=mul(x,w) d=dropout(h) loss=mean(d) | w");
        QVERIFY_CONTAINS(textOf(lean), "name: 'is_test' type: BOOLEAN b: true");
        QVERIFY_CONTAINS(textOf(after(version, "{'edit': 'rename', 'value': 'w', 'to': 'v'}")),
                         "parameter: 'ParamOut' arguments: 'v'");
    }

    void gradientsFollowLoadedWeights() {
        const Folder folder;
        folder.write("pruned.pdiparams", paddleRecord({1}, {1}) + paddleRecord({2, 1}, {1, 1}));
        const VersionPtr version =
            after(opened({}, training), "{'edit': 'load_weights', 'file': 'pruned.pdiparams'}", folder.path());
        QCOMPARE(describe(version->model.value(valueAt(version, "w@GRAD")).declared), "float32 2×1");
        QCOMPARE(describe(version->model.value(valueAt(version, "d")).declared), "float32 ?×1");
    }

    void prunesChannelsAndDepthwiseGroups() {
        const Folder folder;
        const VersionPtr version = opened(folder, convolutions, convolutionWeights);
        QCOMPARE(resultFor(version, "1"), "1×1: 413");
        const VersionPtr pruned = after(version, "{'edit': 'prune_channels', 'node': '#1', 'channels': [1]}");
        QCOMPARE(resultFor(pruned, "1"), "1×1: 403");
        QVERIFY_CONTAINS(textOf(pruned), "name: 'groups' type: INT i: 2");
        folder.save("pruned.pdmodel", pruned->model);
        QCOMPARE(resultFor(after(version,
                                 "{'edit': 'load_weights', 'file': 'pruned.pdmodel'}, {'edit': 'set_attribute', "
                                 "'node': '#5', 'name': 'shape', 'value': [-1, 2]}",
                                 folder.path()),
                           "1"),
                 "1×1: 403");
    }

    void joinsWithinTheFormatAndIntoOnnx() {
        const Folder folder;
        const char* join = "{'edit': 'join', 'models': ['m.pbtxt']}";
        QCOMPARE(resultFor(after(opened(folder, dense, bias + matrix), join, folder.path()), "1,2"), "1×2: 21,2");
        QCOMPARE(resultFor(edited(parse("g (float[1,2] x) => (float[1,2] y) { y = Neg(x) }"),
                                  "[" + replaced(join, "'", "\"") + "]", folder.path()),
                           "1,2"),
                 "1×2: 9,3");
    }

    void pirIsEditedAndRun() {
        const Folder folder;
        const VersionPtr version = opened(folder, pir, bias);
        QCOMPARE(dump(version->model), "x → y: %3=add(w,x) %4=full() %5=combine(%3,x) y=concat(%5,%4) | w");
        QCOMPARE(resultFor(version, "1,-2"), "4: 11,-1,1,-2");
        QCOMPARE(resultFor(after(version, "{'edit': 'insert', 'after': '%3', 'op': 'leaky_relu'}"), "1,-2"),
                 "4: 11,-0.02,1,-2");
        QCOMPARE(dump(after(version,
                            "{'edit': 'prune', 'outputs': ['%3']}, {'edit': 'rename', 'value': '%3', 'to': 'sum'}, "
                            "{'edit': 'join', 'models': ['m.json']}",
                            folder.path())
                          ->model)
                     .substr(0, 14),
                 "g1_x → g2_y:");
        QVERIFY_CONTAINS(refusalOf([&] { after(version, "{'edit': 'rename', 'value': '%3', 'to': 'sum'}"); }),
                         "only inputs, outputs and weights");
    }

    void pirSpellsOutInfinity() {
        const Folder folder;
        const std::string program = replaced(pir, R"("D":0.0)", R"("VD":"-INF")");
        const VersionPtr version = opened(folder, program, bias);
        const Node& full = version->model.node(version->model.value(valueAt(version, "%4")).producer);
        QCOMPARE(findAttribute(full.attributes, "value")->value, AttributeValue(-HUGE_VAL));
        QCOMPARE(contentOf(folder.save("copy.json", version->model)), program);
    }

    void theDebuggerNamesTheOriginalValues() {
        const VersionPtr version = opened(
            {}, paddleProgram("x 1,2\nreshape2 X=x > Out=a XShape=s | shape:I=2\nsqrt X=a > Out=b\nrelu X=b > Out=y"));
        const Trace trace = traceModel(RunWorker({}).runtime(), version, feedOf(version, {{"x", "[[1, -1]]"}}));
        QVERIFY(!trace.failure);
        QCOMPARE(version->model.value(reportNonFinite(trace).culprit.value).name, "b");
    }

    void converts_data() {
        QTest::addColumn<QString>("lines");
        QTest::addColumn<QString>("input");
        QTest::addColumn<QString>("expected");
        QTest::newRow("pads are top, bottom, left, right")
            << "x 1,1,2,2\nk 1,1,1,1\nfill_constant > Out=k | shape:L=1,1,1,1 value:f=1 str_value:s=2\nconv2d Input=x "
               "Filter=k > Output=y | paddings:I=1,0,0,1"
            << "1,2,3,4" << "1×1×3×3: 0,0,0,2,4,0,6,8,0";
        QTest::newRow("an output size")
            << "x 1,1,2,2\nfill_constant > Out=k | shape:L=1,1,1,1 value:f=1\nconv2d_transpose Input=x Filter=k > "
               "Output=y | strides:I=2,2 output_size:I=3,4"
            << "1,2,3,4" << "1×1×3×4: 1,0,2,0,0,0,0,0,3,0,4,0";
        QTest::newRow("an average that overhangs") << "x 1,1,1,3\npool2d X=x > Out=y | pooling_type:s=avg ksize:I=1,2 "
                                                      "strides:I=1,2 ceil_mode:b=1 exclusive:b=0"
                                                   << "1,3,5" << "1×1×1×2: 2,5";
        QTest::newRow("the first interpolation steps by the sizes")
            << "x 1,1,1,3\nbilinear_interp X=x > Out=y | scale:f=1.5 align_corners:b=0 align_mode:i=1" << "0,4,8"
            << "1×1×1×4: 0,3,6,8";
        QTest::newRow("the last item")
            << "x 2,1\nslice Input=x > Out=y | axes:I=0 starts:I=-1 ends:I=0 infer_flags:I=-1 decrease_axis:I=0"
            << "1,2" << "1: 2";
        QTest::newRow("a kernel larger than the input")
            << "x 1,1,2,2\npool2d X=x > Out=y | pooling_type:s=avg ksize:I=7,7" << "1,2,3,4" << "1×1×1×1: 2.5";
        QTest::newRow("an average with its padding") << "x 1,1,2,2\npool2d X=x > Out=y | pooling_type:s=avg "
                                                        "ksize:I=2,2 strides:I=2,2 paddings:I=1,1 exclusive:b=0"
                                                     << "1,2,3,4" << "1×1×2×2: 0.25,0.5,0.75,1";
        QTest::newRow("adaptive cells that overlap")
            << "x 1,1,1,5\npool2d X=x > Out=y | pooling_type:s=avg adaptive:b=1 ksize:I=1,3" << "1,2,3,4,5"
            << "1×1×1×3: 1.5,3,4.5";
        QTest::newRow("channels last")
            << "x 1,1,2,2\npool2d X=x > Out=y | pooling_type:s=max global_pooling:b=1 data_format:s=NHWC" << "1,2,3,4"
            << "1×1×1×2: 3,4";
        QTest::newRow("corners align by default")
            << "x 1,1,1,2\nbilinear_interp_v2 X=x > Out=y | out_h:i=1 out_w:i=4" << "0,3" << "1×1×1×4: 0,1,2,3";
        QTest::newRow("half pixels")
            << "x 1,1,1,2\nbilinear_interp X=x > Out=y | out_h:i=1 out_w:i=4 align_corners:b=0 align_mode:i=0" << "0,4"
            << "1×1×1×4: 0,1,3,4";
        QTest::newRow("nearest by a scale")
            << "x 1,1,1,2\nnearest_interp_v2 X=x > Out=y | scale:F=1,2 align_corners:b=0" << "5,6"
            << "1×1×1×4: 5,5,6,6";
        QTest::newRow("lining up at an axis") << "x 1,2,2\nassign_value > Out=b | shape:I=2 dtype:i=5 "
                                                 "fp32_values:F=10,20\nelementwise_sub X=b Y=x > Out=y | axis:i=1"
                                              << "1,2,3,4" << "1×2×2: 9,8,17,16";
        QTest::newRow("mul is a matrix product")
            << "x 2,1,2\nfill_constant > Out=w | shape:L=2,3 value:f=1\nmul X=x Y=w > Out=y | x_num_col_dims:i=2"
            << "1,2,3,4" << "2×1×3: 3,3,3,7,7,7";
        QTest::newRow("matmul") << "x 2,2\nmatmul X=x Y=x > Out=y | transpose_Y:b=1 alpha:f=2" << "1,2,3,4"
                                << "2×2: 10,22,22,50";
        QTest::newRow("the bias first") << "x 2\nscale X=x > Out=y | scale:f=2 bias:f=1 bias_after_scale:b=0" << "1,2"
                                        << "2: 4,6";
        QTest::newRow("dropout scales by default")
            << "x 2\ndropout X=x > Out=y Mask=m | dropout_prob:f=0.25 is_test:b=1" << "4,8" << "2: 3,6";
        QTest::newRow("activations")
            << "x 3\nhard_swish X=x > Out=a\nrelu6 X=a > Out=b\nleaky_relu X=x > Out=c\nelementwise_add X=b Y=c > Out=y"
            << "-1,1,9" << "3: -0.02,1.667,15";
        QTest::newRow("gelu and swish") << "x 1\ngelu X=x > Out=a\ngelu X=x > Out=b | approximate:b=1\nswish X=x > "
                                           "Out=c | beta:f=2\nconcat X=a,b,c > Out=y"
                                        << "1" << "3: 0.8413,0.8412,0.8808";
        QTest::newRow("layer norm") << "x 1,2,2\nassign_value > Out=s | shape:I=4 dtype:i=5 "
                                       "fp32_values:F=1,2,3,4\nlayer_norm X=x Scale=s > Y=y Mean=m Variance=v"
                                    << "1,3,1,3" << "1×2×2: -1,2,-3,4";
        QTest::newRow("a tensor overrides the shape")
            << "x 2,3\nshape Input=x > Out=s\nslice Input=s > Out=n | axes:I=0 starts:I=1 ends:I=2 "
               "decrease_axis:I=0\nfill_constant > Out=r | shape:L=1 dtype:i=2 value:f=-1\nreshape2 X=x "
               "ShapeTensor=n,r > Out=y XShape=z | shape:I=-1,-1"
            << "1,2,3,4,5,6" << "3×2: 1,2,3,4,5,6";
        QTest::newRow("axes come and go")
            << "x 1,2,2\nsqueeze2 X=x > Out=a | axes:I=0,1\ntranspose2 X=a > Out=b | axis:I=1,0\nunsqueeze2 X=b > "
               "Out=c | axes:I=0,0\nflatten_contiguous_range X=c > Out=y | start_axis:i=1 stop_axis:i=2"
            << "1,2,3,4" << "1×2×2: 1,3,2,4";
        QTest::newRow("the rest of a split") << "x 4\nsplit X=x > Out=a,y | sections:I=1,-1" << "1,2,3,4" << "3: 2,3,4";
        QTest::newRow("a sum keeps one axis")
            << "x 2,2\nreduce_sum X=x > Out=y | reduce_all:b=1" << "1,2,3,4" << "1: 10";
        QTest::newRow("a padding row")
            << "x 2,2\narg_max X=x > Out=i | axis:l=1\nlookup_table_v2 Ids=i W=x > Out=y | padding_idx:l=0" << "1,2,4,3"
            << "2×2: 4,3,0,0";
    }
    void converts() {
        QFETCH(const QString, lines);
        QFETCH(const QString, input);
        const VersionPtr version = opened({}, paddleProgram(lines.toStdString()));
        QCOMPARE(firstProblemOf(version), "");
        QTEST(QString::fromStdString(resultFor(version, input.toStdString())), "expected");
    }

    void sizesThatPaddleDoesNotCheckStayOpen() {
        for (const auto& [kind, small, large] :
             {std::array{"max", "1×1×1×1: 2", "1×1×1×1: 4"}, {"avg", "1×1×1×1: 1.5", "1×1×1×1: 2.5"}}) {
            const Model model =
                opened({}, paddleProgram(text("x 1,1,1,2\npool2d X=x > Out=y | ksize:I=2,2 pooling_type:s={}", kind)))
                    ->model;
            Model converted = convertToOnnx(model, {});
            const ValueId x = fedInputs(converted, converted.root).front();
            QCOMPARE(describe(converted.value(x).declared), "float32 1×1×x_height×x_width");
            converted.retype(x, Type::tensor(ElementType::Float32, {1, 1, 1, 2}));
            QCOMPARE(resultFor(makeVersion(converted), "1,2"), small);
            converted.retype(x, Type::tensor(ElementType::Float32, {1, 1, 2, 2}));
            QCOMPARE(resultFor(makeVersion(converted), "1,2,3,4"), large);
        }
    }

    void conversionListsAllThatItLacks() {
        const Model model =
            opened({}, paddleProgram("x 1\ngap X=x > Out=a\ndropout X=a > Out=b\nrelu X=b Extra=x > Out=y"))->model;
        const QString refusal = refusalOf([&] { convertToOnnx(model, {}); });
        for (const char* part :
             {"gap: It has no counterpart", "dropout: It is in training mode", "relu: Its input Extra"})
            QVERIFY_CONTAINS(refusal, part);
    }

    void refusesDamageAndReadsPaddle3Text() {
        const Folder folder;
        const std::string binary = contentOf(folder.save("n.pdmodel", opened(folder, dense, bias + matrix)->model));
        QVERIFY_CONTAINS(refusalOf([&] { openModel(folder.write("cut", binary.substr(0, 60))); }), "truncated");
        QVERIFY_CONTAINS(refusalOf([&] { openModel(folder / "m.pdiparams"); }), "only the weights");
        QVERIFY_CONTAINS(refusalOf([&] { opened({}, pir.substr(0, 200)); }), "truncated");
        QVERIFY_CONTAINS(refusalOf([&] { opened({}, replaced(pir, "{\"%\":5}", "{\"%\":9}")); }), "reads value 9");
        QVERIFY_CONTAINS(refusalOf([&] { opened({}, replaced(loop, "block_idx: 1", "block_idx: 0")); }), "block 0");
        const std::string newer =
            "\xef\xbb\xbf" +
            replaced(replaced(replaced(dense, "LOD_", "DENSE_"), "lod_tensor", "dense_tensor"), "\n", "\r\n");
        QCOMPARE(contentOf(folder.save("newer.pdmodel", opened(folder, newer)->model)), binary);
    }
};

QTEST_GUILESS_MAIN(TestPaddle)
#include "test_paddle.moc"
