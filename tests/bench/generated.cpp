#include "core/base/text.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/open.h"
#include "core/graph/address.h"
#include "core/recipes/action.h"
#include "core/runtime/inputs.h"
#include "tests/bench/bench.h"

#include "core/formats/json_file.h"
#include "core/graph/tensor_data.h"
#include "core/runtime/sample_set.h"
#include "core/workers/run_worker.h"
#include "ui/debug/images.h"
#include <random>

namespace netwright::bench {
namespace {

Model chainOf(const std::string& nodes, int last, int width) {
    return onnx_format::parse(
        text(R"(<ir_version: 9, opset_import: ["" : 18]> g (float[1,{0}] v0) => (float[1,{0}] v{1}) {{ {2} }})", width,
             last, nodes));
}

} // namespace

void writeIrregularModel(const Path& path, int nodes) {
    constexpr std::array unary{"Relu", "Tanh", "Sigmoid", "Softplus", "Neg", "HardSigmoid"};
    std::mt19937 random(static_cast<unsigned>(nodes));
    std::string body;
    for (int node = 1; node <= nodes; ++node) {
        const int other = std::max(0, node - 2 - static_cast<int>(random() % 8));
        body += random() % 3 == 0 ? text("v{} = Add(v{}, v{})\n", node, node - 1, other)
                                  : text("v{} = {}(v{})\n", node, unary.at(random() % unary.size()), node - 1);
    }
    onnx_format::dialect().save(chainOf(body, nodes, 64), path, {});
}

void writeHeavyModel(const Path& path) {
    constexpr int layers = 100;
    constexpr std::int64_t width = 2000;
    std::string body;
    for (int layer = 1; layer <= layers; ++layer)
        body += text("v{0} = MatMul(v{1}, w{0})\n", layer, layer - 1);
    Model model = chainOf(body, layers, width);
    const TensorPtr weight = makeTensor(ElementType::Float32, {width, width}, std::vector(width * width, 1.0 / width));
    for (int layer = 1; layer <= layers; ++layer)
        model.addWeight(Addresses(model).value(text("w{}", layer)), weight);
    onnx_format::dialect().save(model, path, {});
}

void writeInputs(const Path& model, const Path& target) {
    const Model opened = openModel(model);
    NamedData data;
    for (const auto& [input, datum] : makeFeed(opened, {}))
        data.emplace_back(opened.value(input).name, datum);
    writeFiles(planData(target, data));
}

void writeLongLoop(const Path& path) {
    constexpr std::int64_t width = 64;
    Model model = onnx_format::parse(R"(<ir_version: 9, opset_import: ["" : 18]> g (float[1,64] x) => (float[1,64] y)
        <int64 rounds = {1000}, float start = {990.5}, float one = {1}> {
        y, end = Loop<body = b (int64 i, bool go, float[1,64] h, float left) => (bool go, float[1,64] next, float less) {
            a = MatMul(h, w)  b = Add(a, x)  gate = Sigmoid(b)  c = MatMul(x, w)  d = Add(c, h)  fresh = Tanh(d)
            less = Sub(left, one)  root = Sqrt(less)  scaled = Div(fresh, root)  next = Mul(gate, scaled) }>(rounds, , x, start) })");
    model.addWeight(Addresses(model).value("w"),
                    makeTensor(ElementType::Float32, {width, width}, std::vector(width * width, 1.0 / width)));
    onnx_format::dialect().save(model, path, {});
}

void writeWeightFile(const Path& path, std::int64_t bytes) {
    constexpr std::int64_t tensors = 1000;
    const std::int64_t each = bytes / tensors;
    Json header;
    for (std::int64_t at = 0; at < tensors; ++at)
        header[text("layers.{}.weight", at)] = {
            {"dtype", "F32"}, {"shape", {each / 4}}, {"data_offsets", {at * each, (at + 1) * each}}};
    const std::string described = header.dump();
    const std::uint64_t length = described.size();
    writeFiles(
        planFile(path, contentFrom(std::string(reinterpret_cast<const char*>(&length), sizeof length) + described)));
    std::filesystem::resize_file(path, std::filesystem::file_size(path) + bytes);
}

void writeSamples(const Path& model, const Path& folder, int count) {
    const Model opened = openModel(model);
    std::filesystem::create_directory(folder);
    for (int sample = 0; sample < count; ++sample) {
        NamedData data;
        for (const auto& [input, datum] : makeFeed(opened, {.seed = static_cast<std::uint64_t>(sample)}))
            data.emplace_back(opened.value(input).name, datum);
        writeFiles(planData(folder / text("{}.npz", sample), data));
    }
}

void writeRoundedCopy(const Path& model, const Path& target) {
    Model copy = openModel(model);
    for (const ValueId weight : std::vector(copy.graph(copy.root).weights)) {
        const TensorPtr tensor = copy.value(weight).weight;
        if (tensor->element == ElementType::Float32)
            copy.replaceWeight(weight, converted(converted(tensor, ElementType::BFloat16), ElementType::Float32));
    }
    onnx_format::dialect().save(copy, target, {});
}

void runOnSamples(const Path& model, const Path& folder) {
    RunWorker worker({});
    worker.warmUp();
    const Model opened = openModel(model);
    const SampleSet samples(opened, folder, {}, qtImages());
    RunSeries series{.outputs = resultsOfRun(opened, {})};
    for (std::int64_t sample = 0; sample < samples.size(); ++sample)
        series.feeds.push_back(makeFeed(opened, samples.planOf(sample)));
    series.nodes = nodesToRun(opened, series.feeds.front(), {});
    runSeries(worker.runtime(), opened, series).runs.back().value();
}

void writeEditedCopy(const Path& model, const Path& target) {
    const VersionPtr version = makeVersion(openModel(model));
    const std::vector<NodeId>& nodes = version->model.graph(version->model.root).nodes;
    const std::string middle =
        Addresses(version->model).of(version->model.node(nodes[nodes.size() / 2]).outputs.front());
    const std::vector steps{Step{"insert", {{"after", middle}, {"op", std::string("Identity")}}},
                            Step{"prefix", {{"prefix", std::string("other_")}}}};
    onnx_format::dialect().save(perform(version, {steps}).version->model, target, {});
}

} // namespace netwright::bench
