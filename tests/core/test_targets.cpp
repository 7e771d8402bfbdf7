#include "core/base/text.h"
#include "core/edits/onnx/target/split.h"
#include "core/formats/open.h"
#include "core/workers/run_worker.h"
#include "tests/support/models.h"
#include "tests/support/random_tangle.h"
#include "tests/support/runtime.h"

#include <ranges>

using namespace netwright;
using namespace netwright::test;

namespace {

Target targetOf(const std::string& content) {
    const Folder folder;
    return readTarget(folder.write("target", content));
}

VersionPtr fitted(const VersionPtr& version, const std::string& target) {
    const Folder folder;
    folder.write("target", target);
    return afterSteps(version, "{'edit': 'fit_target', 'target': 'target'}", folder.path());
}

std::string unsupportedIn(const VersionPtr& version, const std::string& target) {
    return namesOf(version->model,
                   std::vector(std::from_range, findUnsupported(*version, targetOf(target)) | std::views::keys));
}

std::string spell(const Model& model, std::span<const ModelPart> parts) {
    std::vector<std::string> lists;
    for (const ModelPart& part : parts)
        lists.push_back(namesOf(model, part.nodes));
    return joined(lists, " | ");
}

constexpr const char* block = R"(g (float[N,4] x, int64[4] at) => (float[N,4] y) <float[4] s = {1, 2, 3, 4}> {
    [norm] n = LayerNormalization(x, s)  [act] a = HardSwish(n)  [pick] y = Gather<axis = 1>(a, at) })";

} // namespace

class TestTargets : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aTargetIsReadAsPeopleSaveIt() {
        const std::set<std::string> wanted{"com.microsoft.gelu", "conv", "relu"};
        for (const char* content :
             {"Conv\nRelu\ncom.microsoft.Gelu",
              "\xef\xbb\xbf# Our NPU\r\n conv \r\n\r\nonnx::Relu # fused\r\ncom.microsoft:Gelu\r\n",
              R"("Conv","ai.onnx.Relu";com.microsoft.Gelu)", R"(["Conv", "Relu", "com.microsoft.Gelu"])"})
            QCOMPARE(targetOf(content).operators, wanted);
        QVERIFY_CONTAINS(targetOf("Conv\nSigmiod").doubts.at(0).c_str(), "'Sigmoid'");
        for (const auto& [content, cause] : {std::pair("", "no operators"),
                                             {"Conv 1-13", "one on each line"},
                                             {R"({"operators": ["Conv"], "opsets": 13})", "'opset'"},
                                             {R"({"operators": ["Conv"], "types": ["fp16"]})", "'fp16'"},
                                             {R"({"operators": ["Conv"], "target_version": 2})", "version is 2"}})
            QVERIFY_CONTAINS(refusalOf([&] { targetOf(content); }), cause);
    }

    void nodesAreUnsupportedByOperatorOpsetTypeOrShape() {
        const VersionPtr source = parse(block);
        QCOMPARE(unsupportedIn(source, "Gather\nHard*"), "norm");
        QCOMPARE(unsupportedIn(source, R"({"opset": 13})"), "norm act");
        QCOMPARE(unsupportedIn(source, R"({"operators": ["*"], "types": ["float32", "int32"]})"), "pick");
        QCOMPARE(unsupportedIn(source, R"({"operators": ["*"], "static_shapes": true})"), "norm act pick");
        QCOMPARE(unsupportedIn(source, targetTextFor(*source)), "");
    }

    void aModelIsFittedInOneStep() {
        const std::string operators =
            R"({"operators": ["ReduceMean", "Sub", "Mul", "Div", "Add", "Sqrt", "Min", "Max", "Gather"], "opset": 11)";
        const VersionPtr source = parse(block);
        const VersionPtr result = fitted(source, operators + "}");
        QCOMPARE(unsupportedIn(result, operators + "}"), "");
        QCOMPARE(versionOf(result->model.opsets, ""), 11);
        QCOMPARE(result->model.formatVersion, 6);
        QVERIFY(computeTheSame(source->model, result->model));

        const VersionPtr narrow = fitted(source, operators + R"(, "types": ["float16", "int32"]})");
        QCOMPARE(typeOf(narrow, "at"), "int32 4");
        QCOMPARE(typeOf(narrow, "y"), "float16 N×4");
        QCOMPARE(runtimeErrorOf(narrow->model), "");
    }

    void whatCannotBeFittedIsNamed() {
        QVERIFY_CONTAINS(refusalOf([] { fitted(parse(block), "LayerNormalization\nHardSwish"); }),
                         "'pick' (Gather): the target has no Gather.");
        QVERIFY_CONTAINS(refusalOf([] { fitted(parse(block), R"({"operators": ["*"], "static_shapes": true})"); }),
                         "dimensions first: N.");
    }

    void aTargetGivesAsFewPartsAsPossible() {
        const VersionPtr source = parse(R"(g (float[2] x) => (float[2] y) {
            [a] p = Neg(x)  [b] q = Sin(x)  [c] r = Abs(q)  [d] s = Sin(q)  [dead] t = Sin(r)  [e] y = Sum(p, r, s) })");
        const std::vector<ModelPart> parts = splitByTarget(*source, targetOf("Neg\nAbs\nSum"));
        QCOMPARE(spell(source->model, parts), "b d | a c e");
        QCOMPARE(parts[1].isSupported, true);
        QCOMPARE(describeCrossing(parts[1], source->model), "takes 16 bytes in 'q' and 's'");
    }

    void equalPartsAreCutWhereLittleCrosses() {
        const VersionPtr source = parse(text(
            "g (float[1,2] x) => (float[1,2] y) <{}, {}, {}, {}> {{ [a] p = MatMul(x, u)  [b] q = MatMul(p, v) "
            "[c] r = Relu(q)  [d] s = MatMul(r, w)  [e] y = MatMul(s, z) }}",
            someWeight("u", {2, 20}), someWeight("v", {20, 2}), someWeight("w", {2, 20}), someWeight("z", {20, 2})));
        const std::vector<ModelPart> parts = splitEvenly(*source, 2);
        QCOMPARE(parts.at(0).weightBytes, parts.at(1).weightBytes);
        QCOMPARE(parts[1].inputBytes, 8);
        QVERIFY_CONTAINS(refusalOf([&] { splitEvenly(*source, 6); }), "1 to 5 parts");
    }

    void thePartsOfRandomModelsGiveWhatTheWholeGives() {
        const RunWorker worker({});
        for (unsigned seed = 0; seed < 12; ++seed) {
            std::mt19937 random(seed);
            const VersionPtr source = parse(randomTangle(random, 8));
            const auto parts = seed % 2 == 0 ? splitEvenly(*source, 4) : splitByTarget(*source, targetOf("*e*\nMul"));
            const Verification found =
                verifyParts(source, cutOut(source, parts, {}, worker.runtime()), worker.runtime(), {});
            QVERIFY2(found.status == Verification::Status::Same, found.reason.c_str());
        }
    }

    void partsReplaceNeitherTheirSourceNorFollowOlderOnes() {
        const Folder folder;
        const RunWorker worker({});
        const auto write = [&](const VersionPtr& version, int count) {
            writeFiles(planParts(cutOut(version, splitEvenly(*version, count), {}, worker.runtime()), folder.path()));
        };
        write(parse(block), 3);
        QCOMPARE(folder.listing(), "part-1.onnx part-2.onnx part-3.onnx");
        QVERIFY_CONTAINS(refusalOf([&] { write(parse(block), 2); }), "part-3.onnx");
        const VersionPtr inside = makeVersion(openModel(folder.save("part-1.onnx", parse(block)->model)));
        QVERIFY_CONTAINS(refusalOf([&] { write(inside, 3); }), "part-1.onnx");
    }
};

QTEST_GUILESS_MAIN(TestTargets)
#include "test_targets.moc"
