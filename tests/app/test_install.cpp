// CTest gives it cmake, the compiler and the libraries' prefix in its environment.

#include "tests/support/models.h"
#include "ui/text.h"

#include <QProcess>

using namespace netwright;
using namespace netwright::test;

namespace {

/// What it prints, after its exit status if that is not 0.
QString run(const QString& program, const QStringList& arguments,
            const QProcessEnvironment& environment = QProcessEnvironment::systemEnvironment()) {
    QProcess process;
    process.setProcessEnvironment(environment);
    process.setProcessChannelMode(QProcess::MergedChannels);
    process.start(program, arguments);
    const bool failed =
        !process.waitForFinished(400'000) || process.exitStatus() != QProcess::NormalExit || process.exitCode() != 0;
    return (failed ? "Failed: " : "") + QString(process.readAll());
}

} // namespace

#define QVERIFY_RUNS(...)                                                                                              \
    do {                                                                                                               \
        const QString printed = run(__VA_ARGS__);                                                                      \
        QVERIFY2(!printed.startsWith("Failed"), qPrintable(printed));                                                  \
    } while (false)

class TestInstall : public QObject {
    Q_OBJECT

    Folder m_folder;
    QString m_cmake = qEnvironmentVariable("NETWRIGHT_CMAKE");
    QString m_prefix = fromPath(m_folder / "moved here");
    QString m_program = m_prefix + "/bin/netwright";
    QString m_model = m_prefix + "/lib/netwright/share/netwright/examples/join-2-backbone.onnx";

private Q_SLOTS:
    void initTestCase() {
        QVERIFY_RUNS(m_cmake, {"--install", QCoreApplication::applicationDirPath() + "/..", "--prefix",
                               fromPath(m_folder / "installed")});
        std::filesystem::rename(m_folder / "installed", toPath(m_prefix));
    }

    void itDrawsAndRunsWithNothingActivated() {
        const QString said = run(m_program, {"render", m_model, "-o", fromPath(m_folder / "m.png")}, {});
        QVERIFY2(!said.startsWith("Failed") && !said.contains("locale"), qPrintable(said));
        QVERIFY(contentOf(m_folder / "m.png").starts_with("\x89PNG"));
        QVERIFY_RUNS(m_program, {"run", m_model}, {});
    }

    void itLoadsNothingFromWhereItWasBuilt() {
        QProcessEnvironment tracing;
        tracing.insert("LD_TRACE_LOADED_OBJECTS", "1");
        for (const QString program : {"netwright", "netwright-layout", "netwright-run"}) {
            const QString libraries = run(m_prefix + "/lib/netwright/bin/" + program, {}, tracing);
            QVERIFY_CONTAINS(libraries, m_prefix);
            QVERIFY2(!libraries.contains(qEnvironmentVariable("CMAKE_PREFIX_PATH")) && !libraries.contains("not found"),
                     qPrintable(libraries));
        }
        QVERIFY_CONTAINS(toQt(contentOf(toPath(m_prefix) / "lib/netwright/share/licenses/README.txt")), "qt6-main");
    }

    void theShellCompletes_data() {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("offers");
        QTest::newRow("a command") << "c" << "check cost convert";
        QTest::newRow("a file") << "edit ''" << "";
        QTest::newRow("an edit") << "edit m.onnx pru" << "prune prune_channels";
        QTest::newRow("a flag") << "edit m.onnx prune --out" << "--output --outputs";
        QTest::newRow("a flag's file") << "edit m.onnx -o pru" << "";
        QTest::newRow("a choice") << "edit m.onnx sort --by d" << "depth-first";
    }

    void theShellCompletes() {
        QFETCH(QString, line);
        QFETCH(QString, offers);
        const QString script =
            "IFS=; source $0/share/bash-completion/completions/netwright; COMP_WORDS=(netwright " + line +
            "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _netwright $0/bin/netwright; echo ${COMPREPLY[@]}";
        QCOMPARE(run("bash", {"-c", script, m_prefix}).trimmed(), offers);
    }

    void theExampleBuildsAgainstThePackage() {
        const QString build = fromPath(m_folder / "example");
        QVERIFY_RUNS(m_cmake, {"-G", "Ninja", "-S", QString(SOURCE_FOLDER) + "/docs/example", "-B", build,
                               "-DCMAKE_PREFIX_PATH=" + m_prefix});
        QVERIFY_RUNS(m_cmake, {"--build", build});
        const Path model =
            m_folder.save("m.onnx", parse("g (float[2] x) => (float[2] y) { a = Relu(x)  y = Neg(a) }")->model);
        QCOMPARE(run(build + "/keep_output", {fromPath(model), "a", fromPath(m_folder / "part.onnx")}),
                 "Kept 1 of 2 nodes.\n");
    }
};

QTEST_GUILESS_MAIN(TestInstall)
#include "test_install.moc"
