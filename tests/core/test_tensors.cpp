#include "core/analysis/tensors/tensor_view.h"
#include "core/formats/npy.h"
#include "core/graph/tensor_data.h"
#include "tests/support/models.h"

#include <numeric>

using namespace netwright;
using namespace netwright::test;
using namespace std::string_literals;

namespace {

std::string npy(const std::string& description, const std::string& rest, const std::string& data) {
    const std::string header = "{'descr': '" + description + "', " + rest + ", }\n";
    return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

TensorPtr counting(std::vector<std::int64_t> sizes) {
    std::vector<double> numbers(Tensor{.sizes = sizes}.elementCount());
    std::ranges::iota(numbers, 0);
    return makeTensor(ElementType::Float32, std::move(sizes), numbers);
}

} // namespace

class TestTensors : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void arraysAreReadInAnyOrder() {
        const std::vector<double> rows{1, 2, 3, 4, 5, 6};
        QCOMPARE(parseNpy(npy("|u1", "'fortran_order': True, 'shape': (2L, 3L)", "\1\4\2\5\3\6"))->numbers(6), rows);
        QCOMPARE(parseNpy(npy(">i2", "'fortran_order': False, 'shape': ()", "\1\2"))->numbers(1), std::vector{258.0});
        QCOMPARE(parseNpy(npy("<U2", "'fortran_order': False, 'shape': (1,)", "\xe9\0\0\0\0\0\0\0"s))->strings,
                 std::vector{"é"s});
    }

    void badArraysAreNamed() {
        const std::string plain = "'fortran_order': False, 'shape': (4,)";
        for (const auto& [bytes, cause] : std::map<std::string, QString>{
                 {"", "empty"},
                 {"PK\3\4", ".npz"},
                 {"1,2,3", "not a NumPy"},
                 {"\x93NUMPY", "truncated"},
                 {npy("<f4", plain, "abc"), "truncated"},
                 {npy("|O", plain, ""), "Python objects"},
                 {npy("<M8[s]", plain, ""), "M8"},
                 {npy("<f4", "'fortran_order': False, 'shape': (9999999999999, 9999999999999)", ""), "truncated"}})
            QVERIFY_CONTAINS(refusalOf([&] { parseNpy(bytes); }), cause);
    }

    void whatIsWrittenReadsBack() {
        const Folder folder;
        for (const ElementType element : {ElementType::Float16, ElementType::BFloat16, ElementType::Float64}) {
            writeFiles(planFile(folder / "a.npy", npyContent(converted(counting({2, 3}), element))));
            QCOMPARE(contentOf(folder / "a.npy").find('\n') % 64, 63U);
            QCOMPARE(readNpy(folder / "a.npy")->numbers(6), counting({6})->numbers(6));
            QCOMPARE(describe(*readNpy(folder / "a.npy")->type().shape), "2×3");
        }
    }

    void smallTypesAreDecoded() {
        const auto decoded = [](std::string_view type, std::string_view bytes) {
            return unpackNumbers(*elementTypeNamed(type), bytes);
        };
        QCOMPARE(decoded("float8e4m3fn", "\x7e\x01\xb8"), std::vector({448.0, 0x1p-9, -1.0}));
        QCOMPARE(decoded("float8e4m3fnuz", "\x7f"), std::vector{240.0});
        QCOMPARE(decoded("float8e5m2", "\x7b\xfc"), std::vector({57344.0, -HUGE_VAL}));
        QCOMPARE(decoded("float4e2m1", "\xf1"), std::vector({0.5, -6.0}));
        QCOMPARE(decoded("int4", "\x87"), std::vector({7.0, -8.0}));
    }

    void aGridShowsAndChangesCells() {
        const TensorGrid grid(counting({2, 3, 4}));
        QCOMPARE(grid.rowTitle(1) + "|" + grid.columnTitle(7) + "|" + grid.textAt(1, 7, true), "1|1,3|19");
        QCOMPARE(grid.with(1, 7, "0,1").textAt(1, 7, true), "0.1");
        const TensorGrid wide(makeTensor({1}, std::array<std::int64_t, 1>{0}));
        QCOMPARE(wide.with(0, 0, "9223372036854775807").textAt(0, 0, true), "9223372036854775807");
        QVERIFY_CONTAINS(refusalOf([&] { wide.with(0, 0, "1.5"); }), "does not fit");
    }

    void aHugeWeightIsOnlySampled() {
        // A file with a hole in it takes no room, and reading all of it would take minutes.
        const Folder folder;
        constexpr std::int64_t side = 200'000;
        std::filesystem::resize_file(folder.write("huge", ""), side * side * 4);
        const auto huge = std::make_shared<const Tensor>(
            Tensor{ElementType::Float32,
                   {side, side},
                   Blob(std::make_shared<SourceFile>(folder / "huge"), 0, side * side * 4)});
        const TensorGrid grid(plainForm(huge));
        QCOMPARE(grid.textAt(side - 1, side - 1, false), "0");
        QCOMPARE(grid.sample(16).numbers.size(), 256U);
        QCOMPARE_LE(statisticsOf(*huge, 1 << 16).read, 1 << 17);
    }

    void statisticsLeaveOutWhatIsNotFinite() {
        const TensorStatistics found =
            statisticsOf(*makeTensor(ElementType::Float32, {5}, std::array{0.0, 4.0, HUGE_VAL, 0.0, 4.0}), 100);
        QCOMPARE(std::tuple(found.mean, found.deviation, found.zeros, found.nonFinite, found.bins.front(),
                            found.bins.back()),
                 std::tuple(2.0, 2.0, 2, 1, 2, 2));
    }
};

QTEST_GUILESS_MAIN(TestTensors)
#include "test_tensors.moc"
