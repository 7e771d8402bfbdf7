#include "core/formats/format.h"
#include "core/formats/npy.h"
#include "core/formats/npz.h"
#include "core/formats/open.h"
#include "tests/support/models.h"

#include <QImage>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QXmlStreamReader>
#include <csignal>

using namespace netwright;
using namespace netwright::test;

class TestCommands : public QObject {
    Q_OBJECT

    struct Result {
        int status;
        QString output;
        QString errors;

        QJsonObject json() const { return QJsonDocument::fromJson(output.toUtf8()).object(); }
        QJsonValue operator[](const QString& member) const { return json().value(member); }
    };

    /// With no display, and nothing else in the environment either.
    Result call(const QString& arguments) const {
        QProcess process;
        process.setWorkingDirectory(QString::fromStdString(m_folder.path()));
        process.setProcessEnvironment(QProcessEnvironment());
        process.start(QCoreApplication::applicationDirPath() + "/netwright", QProcess::splitCommand(arguments));
        process.waitForFinished(120'000);
        return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1, process.readAllStandardOutput(),
                process.readAllStandardError()};
    }

    static QString compact(const QJsonValue& value) { return value.toJson(QJsonDocument::Compact).replace('"', '\''); }

    Folder m_folder;

private Q_SLOTS:
    void initTestCase() {
        m_folder.save("m.onnx", parse(R"(g (float[n,2] x) => (float[n,2] y) <float[2] w = {2, 3}> {
            [first] a = Relu(x)  [second] b = Mul(a, w)  [third] y = Add(b, a) })")
                                    ->model);
        m_folder.write("broken.txt", contentOf(example("broken.onnxtxt")));
    }

    void info() {
        const QJsonObject json = call("info m.onnx --json").json();
        QCOMPARE(json["format"].toString(), "onnx");
        QCOMPARE(json["nodes"].toInt(), 3);
        QCOMPARE(json["parameters"].toInt(), 2);
        QCOMPARE(compact(json["operators"]), "{'Add':1,'Mul':1,'Relu':1}");
        QCOMPARE(compact(json["inputs"]), "[{'name':'x','shape':['n',2],'type':'float32'}]");
        QVERIFY_CONTAINS(call("info m.onnx").output, "x  float32 n×2");
    }

    void reduceRunsItsCommandWithoutAShell() {
        m_folder.write("fails.sh", R"(test -s "$2" -a "$3" = '[$x,*]' && grep -q Mul "$1" && exit 3; exit 0)");
        const Result found = call("reduce m.onnx -o small.onnx --json -- /bin/sh fails.sh {} {inputs} [$x,*]");
        QCOMPARE(compact(found["nodes"]), "[{'index':1,'name':'second','op':'Mul'}]");
        QCOMPARE(call("run small.onnx --inputs small.inputs.npz").status, 0);
        QVERIFY_CONTAINS(call("reduce m.onnx -o small.onnx -- /bin/true {}").errors, "succeeds");
        QVERIFY_CONTAINS(call("reduce m.onnx -o m.onnx -- /bin/false {}").errors, "would be lost");
    }

    void renderColoursByATableAsUsersSaveIt() {
        const auto amounts = [this](const char* name, std::string_view table, const char* more = "") {
            m_folder.write(name, table);
            const auto result = call(QString("render m.onnx --overview --data %1 %2 -o d.json").arg(name, more));
            QStringList found;
            for (const auto box : QJsonDocument::fromJson(contentOf(m_folder / "d.json").c_str())["nodes"].toArray())
                if (box.toObject().contains("amount"))
                    found.append(QString::number(box.toObject()["amount"].toDouble()));
            return result.status == 0 ? found.join(" ") : result.errors;
        };
        QCOMPARE(amounts("t.csv", "name,op,ms\nfirst,Relu,1.5\n#2,Add,3\n"), "1.5 3");
        QCOMPARE(amounts("t.csv", "\xef\xbb\xbfname;ms\r\n\"first\";1,5\r\n\r\n y ; 3 \r\n;\r\n"), "1.5 3");
        QCOMPARE(amounts("t.csv", "first\t1.5\nthird\t3\nfused\t9"), "1.5 3");
        QCOMPARE(amounts("t.csv", "name,a,b\nfirst,0,1.5\nthird,0,3\n", "--measure b"), "1.5 3");
        QCOMPARE(amounts("t.json", R"({"first": 1.5, "third": 3})"), "1.5 3");
        QCOMPARE(amounts("t.json", R"([{"count": 7}, {"name": "first", "ms": 1.5}, {"name": "third", "ms": 3}])"),
                 "1.5 3");
        QVERIFY_CONTAINS(amounts("t.csv", "name,ms\nfirst,1\nthird,3 ms\n"), "'third' has '3 ms' under 'ms'");
        QVERIFY_CONTAINS(amounts("t.csv", "name,ms\nfirst,1,5\n"), "has 3 cells");
        QVERIFY_CONTAINS(amounts("t.csv", "name,ms\nfirst,1\na,2\n"), "two rows for 'first'");
        QVERIFY_CONTAINS(amounts("t.csv", "name,ms\nconv,1\n"), "No row names a node");
        QVERIFY_CONTAINS(amounts("t.csv", "name,ms\n\"first,1\n"), "not closed");
        QVERIFY_CONTAINS(amounts("t.csv", ""), "no numbers");
    }

    void infoCountsTablesInConstantNodesApart() {
        m_folder.save("table.onnx", parse(R"(g (float[3] x) => (float y) <float[3] w = {1, 2, 3}> {
            t = Constant<value = float[2, 3] {1, 2, 3, 4, 5, 6}>()  half = Constant<value = float {0.5}>()
            a = Add(x, t)  b = Mul(a, w)  c = Mul(b, half)  y = ReduceSum<keepdims = 0>(c) })")
                                        ->model);
        const QJsonObject json = call("info table.onnx --json").json();
        QCOMPARE(json["parameters"].toInt(), 3);
        QCOMPARE(json["constant_parameters"].toInt(), 6);
        QVERIFY_CONTAINS(call("info table.onnx").output, "9 (");
    }

    void check() {
        QCOMPARE(call("check m.onnx").status, 0);
        const Result found = call("check broken.txt --json");
        QCOMPARE(found.status, 1);
        QCOMPARE(found["problems"][0]["severity"].toString(), "error");
        QCOMPARE(compact(found.json()["problems"].toArray().first()["nodes"]), "['mix','squash','feed_back']");
    }

    void anEditIsVerifiedBeforeItIsWritten() {
        const auto statusOf = [this](const QString& arguments) {
            return call("edit m.onnx -o verified.onnx --json " + arguments)["verification"]["status"].toString();
        };
        QCOMPARE(statusOf("insert --after a --op Identity"), "same");
        QCOMPARE(statusOf("--size n=4 insert --after a --op Neg"), "different");
        QCOMPARE(statusOf("--no-verify insert --after a --op Identity"), "unverified");
        QCOMPARE(statusOf("extract --inputs a --outputs y"), "same");

        m_folder.save(
            "lookup.onnx",
            parse("g (float[3] x) => (float[1] y) <int64[1] at = {2}> { [pick] y = GatherElements(x, at) }")->model);
        m_folder.write("far.json",
                       R"([{"edit": "set_tensor", "value": "at", "data": {"type": "int64", "data": [7]}}])");
        const Result refused = call("edit lookup.onnx --recipe far.json -o failing.onnx");
        QCOMPARE(refused.status, 2);
        QVERIFY_CONTAINS(refused.errors, "The result fails at 'pick'");
        QVERIFY(!std::filesystem::exists(m_folder / "failing.onnx"));
        QCOMPARE(call("edit lookup.onnx --recipe far.json --no-verify -o failing.onnx").status, 0);
    }

    void theDesktopKnowsOnlyExtensionsThatAFormatHas() {
        QXmlStreamReader types(QByteArray::fromStdString(contentOf(Path(SOURCE_FOLDER) / "packaging/netwright.xml")));
        std::set<std::string> listed;
        while (types.readNext() != QXmlStreamReader::Invalid)
            if (types.isStartElement() && types.name() == u"glob")
                listed.insert(types.attributes().value("pattern").toString().toStdString());
        std::set<std::string> known;
        for (const Format& format : formats())
            for (const FileKind& kind : format.kinds)
                known.insert_range(kind.patterns);
        QVERIFY(std::ranges::includes(known, listed));
        // These belong to many programs.
        const std::set<std::string> common{".pb", ".json", ".pth", ".npz"};
        for (const Format& format : formats())
            QVERIFY(listed.contains("*" + format.usualExtension()) != common.contains(format.usualExtension()));
    }

    void order() {
        const QJsonObject json = call("order m.onnx --by depth-first --outputs b --json").json();
        QCOMPARE(compact(json["order"]),
                 "[{'index':0,'name':'first','op':'Relu'},{'index':1,'name':'second','op':'Mul'}]");
        QCOMPARE(json["peak_bytes"].toInt(), 16);
        const QJsonObject lowest = call("order m.onnx --by low-memory --explain --size n=10 --json").json();
        QCOMPARE(lowest["order"][1]["why"].toString(), "second is the only node that is ready.");
        QCOMPARE(lowest["peak_bytes"].toInt(), 240);
        QVERIFY(lowest["lowest_peak"].toBool());
    }

    void handouts() {
        m_folder.save("tag.onnx", parse("g (float[2] x) => (float[2] y) { [\"<!--<script>\"] y = Relu(x) }")->model);
        QCOMPARE(call("order tag.onnx -o class.html").status, 0);
        const QString page = QString::fromStdString(contentOf(m_folder / "class.html"));
        QVERIFY_CONTAINS(page, "script> is the only node that is ready.");
        QCOMPARE(page.count("<script>"), 1);
        QCOMPARE(call("order m.onnx -o class.pdf").status, 0);
        // One for each frame, and one of charts.
        QCOMPARE(QByteArray::fromStdString(contentOf(m_folder / "class.pdf")).count("/Type /Page\n"), 6);
        QVERIFY_CONTAINS(call("order m.onnx -o class.doc").errors, "must end in .html or .pdf");
    }

    void select() {
        const QJsonObject json = call("select m.onnx --nodes third,#0 --json").json();
        QCOMPARE(compact(json["nodes"]), "[0,2]");
        QCOMPARE(compact(json["inputs"]), "[{'node':1,'value':'b'},{'node':-1,'value':'x'}]");
        QCOMPARE(compact(json["detours"]), "[1]");
        QCOMPARE(compact(call("select m.onnx --query op:Mul --grow readers --json").json()["nodes"]), "[1,2]");
    }

    void editByFlagsAndByRecipeAgree() {
        m_folder.write("sub/r.json", "\xef\xbb\xbf[\r\n{\"edit\": \"insert\", \"after\": \"a\", \"op\": \"Elu\", "
                                     "\"attributes\": {\"alpha\": 2}}]");
        QCOMPARE(call("edit m.onnx --recipe sub/r.json -o one.onnx").status, 0);
        QVERIFY_CONTAINS(call("edit m.onnx insert --after a --op Elu --attributes alpha=2 -o two.onnx").output,
                         "Adds 1 node.");
        QCOMPARE(contentOf(m_folder / "one.onnx"), contentOf(m_folder / "two.onnx"));
    }

    void prioritiesAreSaved() {
        QCOMPARE(call("edit m.onnx set_priority --nodes second --priority -3 -o p.onnx").status, 0);
        QCOMPARE(openModel(m_folder / "p.onnx").node({1}).priority, -3);
    }

    void join() {
        QCOMPARE(call("join m.onnx m.onnx m.onnx --map g2_x=g1_y --map g3_x=g2_y --keep-names -o j.onnx").status, 0);
        QVERIFY(dump(openModel(m_folder / "j.onnx")).starts_with("x → y: g1_a=Relu(x)"));
    }

    void render() {
        for (const char* extension : {"svg", "png", "pdf", "dot", "json"})
            QCOMPARE(call(QString("render m.onnx --flat -o picture.") + extension).status, 0);
        QCOMPARE_GT(QImage(QString::fromStdString(m_folder / "picture.png")).height(), 400);
        QVERIFY(contentOf(m_folder / "picture.pdf").starts_with("%PDF"));
        QVERIFY(contentOf(m_folder / "picture.dot").contains("n1 -> n2"));
        const QJsonObject json =
            QJsonDocument::fromJson(QByteArray::fromStdString(contentOf(m_folder / "picture.json"))).object();
        QCOMPARE(json["nodes"].toArray().size(), 5);
        QCOMPARE(json["edges"].toArray().size(), 5);
    }

    void namesStayText() {
        Model model = parse("g (float[2] x) => (float[2] y) { y = Neg(x) }")->model;
        model.setOperator({0}, {"<b>&\x1b[2J"}, {});
        m_folder.save("odd.onnx", model);
        QCOMPARE(call("render odd.onnx -o odd.svg").status, 0);
        QXmlStreamReader svg(QByteArray::fromStdString(contentOf(m_folder / "odd.svg")));
        svg.readNextStartElement();
        QVERIFY_CONTAINS(svg.readElementText(QXmlStreamReader::IncludeChildElements), "<b>& [2J");
        QVERIFY(!svg.hasError());
        QVERIFY(!call("info odd.onnx").output.contains('\x1b'));
    }

    void refusalsExitWithTwoAndTouchNothing_data() {
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<QString>("naming");
        QTest::newRow("name") << "edit m.onnx bypass --nodes fourth -o kept.png" << "fourth";
        QTest::newRow("new problem") << "edit m.onnx replace_node --node first --op MatMul -o kept.png"
                                     << "new problem";
        QTest::newRow("edit") << "edit m.onnx bypas -o kept.png" << "Did you mean 'bypass'?";
        QTest::newRow("flag") << "render m.onnx --flt -o kept.png" << "--flt";
        QTest::newRow("folder") << "render sub -o kept.png" << "folder";
        QTest::newRow("format") << "render m.onnx -o kept.bmp" << ".svg";
        QTest::newRow("cycle") << "order broken.txt" << "feed_back";
        QTest::newRow("command") << "chek m.onnx" << "Did you mean 'check'?";
        QTest::newRow("unknown input") << "run m.onnx --input z=1 -o kept.png" << "expects 'x' (float32 n×2)";
        QTest::newRow("missing file of inputs") << "run m.onnx --inputs none.npz -o kept.png" << "does not exist";
        QTest::newRow("broken model to run") << "run broken.txt" << "cannot run";
        QTest::newRow("values over another file") << "run m.onnx -o kept.png" << ".npz or an .npy";
        QTest::newRow("tolerance") << "diff m.onnx m.onnx --tolerance tight" << "--tolerance must be a number";
        QTest::newRow("no display") << "m.onnx" << "no display";
    }

    void refusalsExitWithTwoAndTouchNothing() {
        QFETCH(const QString, arguments);
        QFETCH(const QString, naming);
        m_folder.write("kept.png", "earlier");
        const Result result = call(arguments);
        QCOMPARE(result.status, 2);
        QVERIFY_CONTAINS(result.errors, naming);
        QCOMPARE(contentOf(m_folder / "kept.png"), "earlier");
    }

    void runWritesWhatItComputes() {
        const Result typed = call("run m.onnx --input x=-1,2,3,4 --outputs a,y -o out.npz --json");
        QCOMPARE(typed.status, 0);
        QCOMPARE(compact(typed["outputs"][1]["shape"]), "[2,2]");
        const NamedTensors arrays = readNpz(m_folder / "out.npz");
        QCOMPARE(arrays.at(0).first, "a");
        QCOMPARE(arrays.at(1).second->numbers(4), (std::vector<double>{0, 8, 9, 16}));
        QCOMPARE(call("run m.onnx --input x=1 --set b=5 --json")["outputs"][0]["max"].toDouble(), 6);
        QCOMPARE(compact(call("run m.onnx --size n=7 --optimize --json")["outputs"][0]["shape"]), "[7,2]");
        QCOMPARE(call("run m.onnx --stats --json")["values"].toArray().size(), 4);
        QCOMPARE(call("run m.onnx --profile --json")["profile"]["nodes"][2]["name"].toString(), "third");
        QCOMPARE(call("order m.onnx --by runtime --json")["order"][2]["name"].toString(), "third");
    }

    void runFindsTheFirstNonFinite() {
        const Result clean = call("run m.onnx --first-nonfinite --json");
        QCOMPARE(clean.status, 0);
        QVERIFY(clean["first_nonfinite"].isNull());
        const Result found = call("run m.onnx --input x=2e38 --reproducer small.onnx --json");
        QCOMPARE(found.status, 1);
        QCOMPARE(found["first_nonfinite"]["name"].toString(), "second");
        QCOMPARE(found["first_nonfinite"]["value"].toString(), "b");
        QCOMPARE(call("run small.onnx --inputs small.inputs.npz --first-nonfinite").status, 1);
        QCOMPARE(call("run m.onnx --input x=10 --break-above 35 --json")["break"]["name"].toString(), "third");
    }

    void runTakesAPicture() {
        m_folder.save("p.onnx",
                      parse("g (float[1,3,2,2] x) => (float[1,3] y) { p = GlobalMaxPool(x)  y = Flatten(p) }")->model);
        QImage image(30, 20, QImage::Format_RGB32);
        image.fill(QColor(255, 51, 0));
        QVERIFY(image.save(QString::fromStdString(m_folder / "picture.png")));
        QCOMPARE(call("run p.onnx --inputs picture.png --normalize 0..255 --bgr -o y.npy").status, 0);
        QCOMPARE(readNpy(m_folder / "y.npy")->numbers(3), (std::vector<double>{0, 51, 255}));
        QVERIFY_CONTAINS(call("run p.onnx --input x=picture.png --layout nhwc").errors, "1, 3 or 4 channels");
    }

    void convert() {
        m_folder.write("net.pbtxt", "op { type: 'Negative' input: 'x' output: 'y' }");
        QCOMPARE(call("convert net.pbtxt -o net.onnx").status, 0);
        QCOMPARE(compact(call("info net.onnx --json")["operators"]), "{'Neg':1}");
        m_folder.write("unknown.pbtxt", "op { type: 'Odd' input: 'x' output: 'y' }");
        QCOMPARE(call("convert unknown.pbtxt -o unknown.onnx").status, 2);
        QVERIFY(!std::filesystem::exists(m_folder / "unknown.onnx"));
    }

    void diff() {
        QCOMPARE(call("diff m.onnx m.onnx --seed 1").status, 0);
        QCOMPARE(call("edit m.onnx replace_node --node second --op Div -o other.onnx").status, 0);
        const Result found = call("diff m.onnx other.onnx --input x=1 --json");
        QCOMPARE(found.status, 1);
        QCOMPARE(compact(found["changed"][0]["reasons"]), "['Mul → Div']");
        QCOMPARE(found["first_divergence"]["name"].toString(), "second");
        QVERIFY(call("diff m.onnx other.onnx --input x=1 --tolerance 1 --json")["first_divergence"].isNull());
    }

    void noOutputReplacesAnInput() {
        call("edit m.onnx prune -o m.json");
        call("run m.onnx --outputs x -o x.npz");
        m_folder.write("steps.json", "[]");
        for (const QString command :
             {"render m.json -o m.json", "run m.onnx --inputs x.npz -o x.npz",
              "edit m.onnx --recipe steps.json -o steps.json", "join m.onnx m.json -o m.json"}) {
            const Path input = m_folder / command.section(' ', -1).toStdString();
            const std::string before = contentOf(input);
            QVERIFY_CONTAINS(call(command).errors, "is read to make this output");
            QCOMPARE(contentOf(input), before);
        }
    }

    void aFullStandardOutputIsAnError() {
        QProcess process;
        process.setStandardOutputFile("/dev/full");
        process.start(QCoreApplication::applicationDirPath() + "/netwright", {"--help"});
        process.waitForFinished();
        QCOMPARE(process.exitCode(), 2);
        QVERIFY_CONTAINS(process.readAllStandardError(), "No space left");
    }

    void anInterruptedSaveLeavesNothing() {
        const Folder folder;
        // A file with no blocks, so that only its copy takes any time.
        std::filesystem::resize_file(folder.write("w.bin", ""), 8'000'000'000);
        folder.write("m.textproto", "ir_version: 9 graph { initializer { name: 'w' data_type: 2 dims: 8000000000 "
                                    "data_location: EXTERNAL external_data { key: 'location' value: 'w.bin' } } }");
        folder.write("none.json", "[]");
        const std::string before = folder.listing();
        for (const int signal : {SIGINT, SIGTERM}) {
            QProcess process;
            process.setWorkingDirectory(QString::fromStdString(folder.path()));
            process.setUnixProcessParameters(QProcess::UnixProcessFlag::ResetSignalHandlers);
            process.start(QCoreApplication::applicationDirPath() + "/netwright",
                          QProcess::splitCommand(u"edit m.textproto --recipe none.json -o out.onnx"));
            QTRY_VERIFY(folder.listing() != before);
            ::kill(static_cast<pid_t>(process.processId()), signal);
            QVERIFY(process.waitForFinished());
            QCOMPARE(process.exitStatus(), QProcess::CrashExit);
            QCOMPARE(folder.listing(), before);
        }
    }

    void helpComesFromTheCatalogue() {
        QVERIFY_CONTAINS(call("edit --help").output, "replace_nodes");
        const Result help = call("edit sort --help");
        QCOMPARE(help.status, 0);
        QVERIFY_CONTAINS(help.output, "depth-first");
    }
};

QTEST_GUILESS_MAIN(TestCommands)
#include "test_commands.moc"
