#include "core/base/text.h"
#include "core/formats/npy.h"
#include "tests/support/browser.h"
#include "ui/text.h"

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string readersHands = R"(
    const $ = query => document.querySelector(query);
    const withText = (query, words) => [...document.querySelectorAll(query)].find(one => one.textContent.includes(words));
    const click = (query, words) => withText(query, words).dispatchEvent(new MouseEvent('click', { bubbles: true, cancelable: true }));
    const press = (target, key) => target.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
    const look = words => { $('#search').value = words; $('#search').dispatchEvent(new Event('input')); press($('#search'), 'Enter'); };
    const said = [];
    const say = query => said.push($(query).textContent);)";

const std::string secrets = R"(
    g (float[1,2] x) => (float[2,1] y) <float[2] w = {1234.5, 2345.5}, float[1] b = {3456.5}, int64[2] shape = {2, 1}> {
        [scale] m = Mul(x, w)  a = Add(m, b)  c = Constant<value_float = 4567.5>()  d = Div(a, c)
        e = Constant<value_floats = [5678.5, 1]>()  f = Sub(d, e)  y = Reshape(f, shape) })";

} // namespace

class TestWebPage : public QObject {
    Q_OBJECT

    Folder m_folder;

    std::string pageOf(const Path& model, const QStringList& flags = {}) {
        const QString said =
            netwrightSays(QStringList{"render", fromPath(model), "-o", fromPath(m_folder / "page.html")} + flags);
        if (!said.isEmpty())
            throw std::runtime_error(said.toStdString());
        return contentOf(m_folder / "page.html");
    }

    /// What the script has said, with | between.
    QString visit(const std::string& page, const std::string& script) {
        const std::string whole = text(R"({{ {} try {{ {} }} catch (error) {{ said.push(error); }}
            document.body.dataset.said = encodeURIComponent(said.join('|')); }})",
                                       readersHands, script);
        return QByteArray::fromPercentEncoding(
            captured(afterClicks(m_folder, page, whole), "data-said=.([^\"]*)").toUtf8());
    }

private Q_SLOTS:
    void init() {
        if (!hasBrowser())
            QSKIP("This needs chromium on the PATH.");
    }

    void groupsOpenAndClose() {
        QCOMPARE(visit(pageOf(example("llama-32l.onnx")), R"(
            click('svg text', 'Decoder layer × 32'); say('#trail');
            $('#next').click(); click('svg text', 'Attention'); say('#trail');
            click('svg text', 'Softmax'); say('#details h1 + p');
            press(document.body, 'Backspace'); say('.chosen .title');
            click('#trail a', 'llama'); say('#trail');)"),
                 "llama-32l.onnx › Decoder layer (1 of 32)|llama-32l.onnx › Decoder layer (2 of 32) › Attention|"
                 "/model/layers.1/self_attn/Softmax|Attention|llama-32l.onnx");
    }

    void searchLeadsToANodeAndItsDetails() {
        const QString said = visit(pageOf(example("resnet50.onnx")), R"(
            look('layer3.2 conv2'); say('#trail'); say('.chosen .title'); say('#details');
            look('no such thing'); say('#details');)");
        for (const char* part : {"Residual bottleneck (3 of 6)|Conv|", "kernel_shape  3, 3",
                                 "layer3.2.conv2.weight\nfloat32 32×32×3×3", "No node or value"})
            QVERIFY_CONTAINS(said, part);
    }

    void everyNodeIsDrawnSomewhere_data() {
        QTest::addColumn<std::string>("model");
        QTest::addColumn<QStringList>("flags");
        for (const char* model : {"llama-32l.onnx", "loop-if-nested.onnx", "local-functions.onnx", "broken.onnxtxt"})
            QTest::newRow(model) << std::string(model) << QStringList();
        QTest::newRow("fused") << std::string("resnet50.onnx") << QStringList{"--fuse", "--left-right"};
        QTest::newRow("flat") << std::string("resnet50.onnx") << QStringList{"--flat", "--fuse"};
    }

    void everyNodeIsDrawnSomewhere() {
        QFETCH(std::string, model);
        QFETCH(QStringList, flags);
        QCOMPARE(visit(pageOf(example(model), flags), R"(
            const wanted = nodes.filter(node => node.form.op !== 'Constant');
            said.push(wanted.length > 2, wanted.filter(node => !node.home).length);
            for (const node of wanted.filter((node, index) => index % Math.ceil(wanted.length / 60) === 0)) {
                goToNode(node);
                if (!node.form.op.endsWith($('.chosen[data-box] .title').textContent)) said.push(node.name);
            })"),
                 "true|0");
    }

    void aSubgraphOpensFromItsRow() {
        QVERIFY_CONTAINS(
            visit(pageOf(example("loop-if-nested.onnx")), R"(click('svg .link', 'nodes'); say('#trail');)"),
            "loop-if-nested.onnx › body");
    }

    void itHoldsNoWeightsUnlessAsked() {
        const Path model = m_folder.save("secrets.onnx", parse(secrets)->model);
        const std::string page = pageOf(model);
        for (const char* number : {"1234.5", "2345.5", "3456.5", "4567.5", "5678.5", "\"npy\""})
            QVERIFY2(!page.contains(number), number);
        QVERIFY(page.contains("[2, 1]"));

        const QStringList said = visit(pageOf(model, {"--weights"}), R"(
            look('scale'); click('#details a', 'w'); say('#details h2 + p'); said.push($('a[download]').href);)")
                                     .split('|');
        QCOMPARE(said.front(), "1234.5, 2345.5");
        QCOMPARE(parseNpy(QByteArray::fromBase64(said.back().section(',', 1).toUtf8()).toStdString())->numbers(2),
                 (std::vector{1234.5, 2345.5}));
    }

    void namesStayText() {
        const std::string name = "</script><!--<script>{{data}}<img src=x onerror=alert(1)>&amp;\" name\"></text>";
        Model model = parse("g (float[2] x) => (float[2] y) { y = Neg(x) }")->model;
        const NodeId node = model.allNodes().front();
        model.rename(node, name);
        model.rename(model.node(node).inputs.front(), "<img src=x>\xff");
        model.setOperator(node, {"<img src=x>", "local"}, {{name, name}});
        const std::string page = pageOf(m_folder.save("<img src=x>.onnx", model));
        QCOMPARE(
            visit(page,
                  R"(look('onerror'); say('#details h1 + p'); say('svg .value'); say('.chosen .title'); say('title');
                                said.push(document.images.length, document.scripts.length);)"),
            toQt(name) + "|<img src=x>\ufffd|<img src=x>|<img src=x>.onnx|0|3");
        // The first drawing is there before any script runs.
        QVERIFY(!page.substr(0, page.find("<script")).contains("<img"));
    }

    void flagsThatDoNotApplyAreRefused() {
        const QString model = fromPath(example("resnet50.onnx"));
        QVERIFY_CONTAINS(netwrightSays({"render", model, "--weights", "-o", fromPath(m_folder / "m.svg")}),
                         "is for an .html file");
        QVERIFY_CONTAINS(netwrightSays({"render", model, "--data", "times.csv", "-o", fromPath(m_folder / "m.html")}),
                         "not a web page");
    }
};

QTEST_GUILESS_MAIN(TestWebPage)
#include "test_web_page.moc"
