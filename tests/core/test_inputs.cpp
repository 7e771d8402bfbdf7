#include "core/analysis/tensors/feature_maps.h"
#include "core/formats/npz.h"
#include "core/formats/open.h"
#include "core/runtime/input_source.h"
#include "core/runtime/pictures.h"
#include "core/runtime/sample_inputs.h"
#include "tests/support/running.h"

#include "ui/debug/images.h"
#include <QImage>
#include <numeric>

using namespace netwright;
using namespace netwright::test;

namespace {

const std::string twoInputs = "g (float[n,2] x, int32[1] k) => (float[n,2] y) { y = Relu(x) }";

const std::string decoder =
    R"(g (int64[batch_size,sequence_length] input_ids, int64[batch_size,total_sequence_length] attention_mask,
    int64[batch_size,sequence_length] position_ids, float[batch_size,past_sequence_length,2] past) => (float[?,?,2] y)
    <float[3,2] table = {1, 2, 3, 4, 5, 6}> { ids = Cast<to = 6>(input_ids)  y = Gather(table, ids) })";

Datum numbers(ElementType element, std::vector<std::int64_t> sizes) {
    std::vector<double> counting(Tensor{.sizes = sizes}.elementCount());
    std::ranges::iota(counting, 0);
    return Datum::of(makeTensor(element, std::move(sizes), counting));
}

QString complaintAbout(const NamedData& given) {
    return refusalOf([&] { makeFeed(parse(twoInputs)->model, {given, false}); });
}

} // namespace

class TestInputs : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void bindsByNameOrPositionAndCasts() {
        const VersionPtr version = parse(twoInputs);
        const Datum x = numbers(ElementType::Float64, {1, 2});
        const Datum k = numbers(ElementType::Int64, {1});
        for (const NamedData& given :
             {NamedData{{"k", k}, {"x", x}}, NamedData{{"arr_0", x}, {"arr_1", k}}, NamedData{{"", k}, {"x", x}}}) {
            const Feed feed = makeFeed(version->model, {given, false});
            QCOMPARE(describe(feed.at(valueAt(version, "x")).type()), "float32 1×2");
            QCOMPARE(describe(feed.at(valueAt(version, "k")).type()), "int32 1");
        }
    }

    void saysWhatTheModelExpects() {
        const Datum x = numbers(ElementType::Float32, {1, 2});
        const Datum k = numbers(ElementType::Int32, {1});
        QVERIFY_CONTAINS(complaintAbout({{"x", x}}),
                         "Nothing is given for 'k'. The model expects 'x' (float32 n×2) and 'k' (int32 1).");
        QVERIFY_CONTAINS(complaintAbout({{"x", x}, {"k", k}, {"z", k}}), "no input 'z'");
        QVERIFY_CONTAINS(complaintAbout({{"", x}, {"", k}, {"", k}}), "more arrays than inputs");
        QVERIFY_CONTAINS(complaintAbout({{"x", x}, {"x", x}}), "given twice");
        QVERIFY_CONTAINS(complaintAbout({{"x", numbers(ElementType::Float32, {1, 3})}}),
                         "must be float32 n×2, and the data is float32 1×3");
        QVERIFY_CONTAINS(complaintAbout({{"x", numbers(ElementType::Float32, {2})}}), "lacks a first axis");
        QVERIFY_CONTAINS(complaintAbout({{"k", numbers(ElementType::Float32, {1})}}), "cannot be turned into int32");
    }

    void generatesWhatADecoderNeeds() {
        const VersionPtr version = parse(decoder);
        const InputPlan plan{.sizes = {{"sequence_length", 3}}};
        const Feed feed = makeFeed(version->model, plan);
        QCOMPARE(spell(feed.at(valueAt(version, "attention_mask"))), "1, 1, 1, 1, 1, 1, 1");
        QCOMPARE(spell(feed.at(valueAt(version, "position_ids"))), "4, 5, 6");
        const Summary ids = summaryOf(
            makeFeed(version->model, {.sizes = {{"sequence_length", 200}}}).at(valueAt(version, "input_ids")));
        QCOMPARE(std::pair(ids.lowest, ids.highest), std::pair(0.0, 2.0));
        const ValueId past = valueAt(version, "past");
        QCOMPARE(spell(makeFeed(version->model, plan).at(past)), spell(feed.at(past)));
        QCOMPARE_NE(spell(makeFeed(version->model, {.seed = 1}).at(past)), spell(feed.at(past)));
    }

    void generatedSizesFitTheWeights() {
        const VersionPtr version =
            parse(text("g (float[a,b,c] x) => (y) <{}> {{ r = Relu(x)  y = MatMul(r, w) }}", someWeight("w", {7, 2})));
        QCOMPARE(describe(feedOf(version).begin()->second.type()), "float32 1×16×7");
    }

    void testDataGoesByItsNames() {
        const Folder folder;
        const VersionPtr version = parse("g (float a, float b) => (float y) { y = Sub(a, b) }");
        const auto firstInputFrom = [&](char first, char second) {
            // A float32 TensorProto: its type, its name, and its data.
            folder.write("input_0.pb", text("\x10\x01\x42\x01{}\x25{}", first, std::string("\0\0\x80\x3f", 4)));
            folder.write("input_1.pb", text("\x10\x01\x42\x01{}\x25{}", second, std::string("\0\0\0\x40", 4)));
            return spell(makeFeed(version->model, readChoices(version->model, {.files = {folder.path()}},
                                                              {[](const Path&) { return false; }}))
                             .at(valueAt(version, "a")));
        };
        QCOMPARE(firstInputFrom('b', 'a'), "2");
        QCOMPARE(firstInputFrom('p', 'q'), "1");
    }

    void generatedSizesFollowGivenData() {
        const VersionPtr version = parse(decoder);
        const Feed feed = makeFeed(version->model, {{{"input_ids", numbers(ElementType::Int64, {2, 1})}}});
        QCOMPARE(describe(feed.at(valueAt(version, "attention_mask")).type()), "int64 2×5");
        QVERIFY_CONTAINS(refusalOf([&] { makeFeed(version->model, {.sizes = {{"batch_size", 1LL << 40}}}); }),
                         "up to 4");
    }

    void readsTypedElements_data() {
        QTest::addColumn<QString>("typed");
        QTest::addColumn<QString>("expected");
        QTest::newRow("one for all") << "7" << "1×2: 7, 7";
        QTest::newRow("flat") << "1 2, 3;4" << "2×2: 1, 2, 3, 4";
        QTest::newRow("nested") << " [[1, +2],\r\n [−3, 4e0]] " << "2×2: 1, 2, -3, 4";
        QTest::newRow("ragged") << "[[1, 2], [3]]" << "do not make a grid";
        QTest::newRow("open") << "[1, 2" << "do not make a grid";
        QTest::newRow("word") << "1, two" << "'two' is not a number";
        QTest::newRow("nothing") << " " << "Type a number";
    }

    void readsTypedElements() {
        QFETCH(const QString, typed);
        QFETCH(const QString, expected);
        std::string found;
        const QString refusal = refusalOf([&] {
            const TensorPtr tensor =
                parseTensor(typed.toStdString(), {Type::Kind::Tensor, ElementType::Float32, Shape{{}, {2}}}, {1, 2});
            found = describe(*tensor->type().shape) + ": " + spell(Datum::of(tensor));
        });
        QVERIFY_CONTAINS(found.empty() ? refusal : QString::fromStdString(found), expected);
    }

    void archivesKeepSequencesMapsAndStrings() {
        const Folder folder;
        const VersionPtr version =
            parse("g (seq(float[2]) s, map(string, float) m, string[2] t) => (string[2] y) { y = Identity(t) }");
        const Datum words = Datum::of(std::make_shared<const Tensor>(
            Tensor{.element = ElementType::String, .sizes = {2}, .strings = {"ü", "ab"}}));
        const Datum pair = numbers(ElementType::Float32, {2});
        writeFiles(planData(folder / "d.npz", {{"s", {Type::Kind::Sequence, nullptr, {pair, pair}}},
                                               {"m", {Type::Kind::Map, nullptr, {words, pair}}},
                                               {"t", words}}));
        const Feed feed = makeFeed(version->model, {readData(folder / "d.npz"), false});
        QCOMPARE(spell(feed.at(valueAt(version, "s"))), "0, 1 | 0, 1");
        QCOMPARE(spell(feed.at(valueAt(version, "m"))), "ü, ab | 0, 1");
        QCOMPARE(spell(feed.at(valueAt(version, "t"))), "ü, ab");
    }

    void readsOnnxTensors() {
        const Folder folder;
        using namespace std::string_literals;
        // dims 2, int32, int32_data 5 and 6, name "k".
        const Path file = folder.write("input_0.pb", "\x08\x02\x10\x06\x2a\x02\x05\x06\x42\x01k"s);
        QCOMPARE(readData(file).at(0).first, "k");
        QCOMPARE(spell(readData(folder.path()).at(0).second), "5, 6");
    }

    void namesTheCauseOfADamagedFile() {
        const Folder folder;
        writeFiles(planData(folder / "good.npz", {{"x", numbers(ElementType::Float32, {64})}}));
        const std::string good = contentOf(folder / "good.npz");
        std::string flipped = good;
        flipped[250] ^= 1;
        const auto causeOf = [&](const std::string& bytes) {
            return refusalOf([&] { readData(folder.write("bad", bytes)); });
        };
        QVERIFY_CONTAINS(causeOf(""), "empty");
        QVERIFY_CONTAINS(causeOf(good.substr(0, 200)), "truncated");
        QVERIFY_CONTAINS(causeOf(flipped), "damaged");
        QVERIFY_CONTAINS(causeOf("<!DOCTYPE html><html>"), "HTML");
        QVERIFY_CONTAINS(causeOf("1,2,3\n"), "neither a NumPy file nor an ONNX tensor");
    }

    void picturesFollowTheLayout() {
        const Pixels rgba{{1, 2, 3, 255, 4, 5, 6, 255}};
        const auto pixels = [&](ElementType element, const std::vector<std::int64_t>& sizes,
                                const PictureOptions& options) {
            return spell(Datum::of(PictureInput(Type::tensor(element, sizes), sizes, options).tensorOf(rgba)));
        };
        QCOMPARE(pixels(ElementType::UInt8, {1, 3, 1, 2}, {}), "1, 4, 2, 5, 3, 6");
        QCOMPARE(pixels(ElementType::UInt8, {1, 2, 1, 3}, {.blueFirst = true}), "3, 2, 1, 6, 5, 4");
        QCOMPARE(pixels(ElementType::UInt8, {2, 1, 1, 2}, {}), "2, 5, 2, 5");
        QVERIFY(pixels(ElementType::Float32, {1, 3, 1, 2}, {}).starts_with("-2.10"));
        QCOMPARE(pixels(ElementType::Int8, {1, 3, 1, 2}, {}), "-127, -124, -126, -123, -125, -122");
        QCOMPARE(pixels(ElementType::Float32, {1, 3, 1, 2}, {.means = {1, 2, 3}, .deviations = {2}}),
                 "0, 1.5, 0, 1.5, 0, 1.5");
        QVERIFY_CONTAINS(refusalOf([&] { pixels(ElementType::Float32, {1, 3, 1, 2}, {.means = {1, 2}}); }),
                         "3 channels");
        QVERIFY_CONTAINS(refusalOf([&] {
                             pixels(ElementType::UInt8, {1, 3, 1, 2}, {.scaling = PictureOptions::Scaling::ZeroToOne});
                         }),
                         "fractions");
    }

    void picturesKeepTheirColoursAndDepth() {
        const Folder folder;
        const auto decoded = [&](QImage image, const QColor& colour, PictureOptions::Fit fit) {
            image.fill(colour);
            image.save(QString::fromStdString(folder / "p.png"));
            return qtImages().decode(folder / "p.png", 1, 3, fit).samples;
        };
        using enum PictureOptions::Fit;
        using Samples = std::vector<std::uint16_t>;
        QCOMPARE(decoded({8, 8, QImage::Format_ARGB32}, {200, 100, 50, 0}, Cover),
                 (Samples{200, 100, 50, 0, 200, 100, 50, 0, 200, 100, 50, 0}));
        QCOMPARE(decoded({8, 8, QImage::Format_RGB32}, {200, 100, 50}, Letterbox),
                 (Samples{114, 114, 114, 255, 200, 100, 50, 255, 114, 114, 114, 255}));
        QCOMPARE(decoded({1, 3, QImage::Format_RGBX64}, QColor::fromRgba64(1, 2, 3), Stretch).at(2), 3);
    }

    void sequencesAndOptionalsAreReadFromTestData() {
        using namespace std::string_literals;
        const Folder folder;
        // One int32 element, in a TensorProto, and then that in the two kinds of container.
        const std::string seven = "\x08\x01\x10\x06\x2a\x01\x07"s;
        const Type tensor = Type::tensor(ElementType::Int32, {1});
        const auto read = [&](const std::string& bytes, Type::Kind kind) {
            const Type expected{.kind = kind, .contents = {tensor}};
            return readData(folder.write("input_0.pb", bytes), {&expected, 1}).front().second;
        };
        QCOMPARE(spell(read("\x10\x01\x1a\x07" + seven + "\x1a\x07" + seven, Type::Kind::Sequence)), "7 | 7");
        QCOMPARE(read("\x10\x01\x1a\x07" + seven, Type::Kind::Optional).type(), tensor);
        QCOMPARE(read("\x0a\x01x\x10\x01", Type::Kind::Optional).kind, Type::Kind::Optional);
        QVERIFY_CONTAINS(refusalOf([&] { read(seven, Type::Kind::Sequence); }), "sequence");
    }

    void slicesAndFeatureMaps() {
        const TensorPtr tensor = numbers(ElementType::Int32, {1, 2, 2, 3}).tensor;
        QCOMPARE(spell(Datum::of(sliced(tensor, "[0, -1, :, ::2]"))), "6, 8, 9, 11");
        QVERIFY_CONTAINS(refusalOf([&] { sliced(tensor, "1"); }), "no index 1");
        QCOMPARE(FeatureMaps(tensor).titleOf(1), "[0, 1, :, :]");
        QCOMPARE(FeatureMaps(tensor).sample(1, 8).numbers, (std::vector<double>{6, 7, 8, 9, 10, 11}));
        const FeatureMaps last(numbers(ElementType::Int32, {1, 4, 4, 2}).tensor);
        QCOMPARE(last.titleOf(1), "[0, :, :, 1]");
        QCOMPARE(last.sample(1, 2).numbers, (std::vector<double>{1, 5, 17, 21}));
    }
};

QTEST_GUILESS_MAIN(TestInputs)
#include "test_inputs.moc"
