// Writes the inputs that a fuzz target starts from: fuzz-seeds TARGET FOLDER

#include "core/files/file_plan.h"
#include "core/formats/format.h"
#include "core/formats/npy.h"
#include "core/formats/npz.h"
#include "core/formats/open.h"
#include "tests/fuzz/companion.h"
#include "tests/support/foreign_models.h"
#include "tests/support/runtime.h"
#include "tests/support/shipped_files.h"

#include <iostream>

using namespace netwright;
using namespace netwright::test;

namespace {

std::vector<std::string> arraySeeds(bool zipped) {
    const Folder folder;
    std::vector<std::string> seeds;
    for (const TensorPtr& tensor :
         {makeTensor({2, 1}, std::vector<std::int64_t>{1, 2}), makeTensor(ElementType::Float16, {}, std::array{0.5}),
          std::make_shared<const Tensor>(
              Tensor{.element = ElementType::String, .sizes = {2}, .strings = {"a", "é"}})}) {
        writeFiles(planFile(folder / "a.npz", contentFrom(npzBytes({{"x", tensor}, {"y", tensor}}))));
        seeds.push_back(zipped ? contentOf(folder / "a.npz") : npyBytes(tensor));
    }
    return seeds;
}

std::vector<std::string> modelSeeds(std::string_view target) {
    const Folder folder;
    const std::string mark(companionMark);
    if (target == "onnx") {
        std::vector<std::string> seeds;
        for (const char* name :
             {"loop-if-nested.onnx", "join-1-preprocess.onnx", "join-3-postprocess.onnx", "broken.onnxtxt"})
            seeds.append_range(std::array{contentOf(example(name)), bytesOf(openModel(example(name)))});
        return seeds;
    }
    if (target == "caffe2") {
        const std::string net =
            "op { type: 'FC' input: ['x', 'w', 'w'] output: 'h' } op { type: 'If' input: 'h' output: 'h' arg { name: "
            "'then_net' n { op { type: 'Relu' input: 'h' output: 'h' } } } }";
        const std::string init = "op { type: 'GivenTensorFill' output: 'w' arg { name: 'shape' ints: [1, 1] } arg { "
                                 "name: 'values' floats: 2 } }";
        folder.write("init_net.pbtxt", init);
        const Path binary = folder.save("predict_net.pb", openModel(folder.write("predict_net.pbtxt", net)));
        return {net + mark + init, contentOf(binary) + mark + contentOf(folder / "init_net.pb")};
    }
    if (target == "paddle") {
        const std::string program =
            paddleProgram("x 1,1,2,2\nw 1,1,1,1 !\nconv2d Input=x Filter=w > Output=y | groups:i=1\n"
                          "while Condition=y X=y > Out=y StepScopes=s | sub_block:k=1") +
            paddleBlock("scale X=y > Out=y | scale:f=2", 1);
        const std::string weights = paddleRecord({1, 1, 1, 1}, {2});
        const Path binary = folder.save("m.pdmodel", openModel(folder.write("m.pbtxt", program)));
        return {program + mark + weights, contentOf(binary) + mark + weights};
    }
    if (target == "tflite")
        return {tfLiteFile(tfLiteTables()), tfLiteFile(tfLiteTables(true)) + arraySeeds(true).front()};
    if (target == "ort") {
        writeOrtFile(example("loop-if-nested.onnx"), folder / "m.ort");
        return {contentOf(folder / "m.ort")};
    }
    if (target == "pt2" || target == "checkpoint") {
        writeTorchFiles(folder.path());
        if (target == "pt2")
            return {contentOf(folder / "tiny.pt2"), contentOf(folder / "movement.pt2")};
        return {contentOf(folder / "zipped.pth"), contentOf(folder / "old.pth")};
    }
    if (target == "gguf")
        return {ggufFile()};
    if (target == "safetensors")
        return {safetensorsFile("a.b", {1, 2})};
    if (target == "arrays")
        return arraySeeds(true);
    if (target == "pir")
        return {pirProgram() + mark + paddleRecord({2}, {1, 2})};
    if (target == "nni")
        return {nniSearchSpace()};
    std::vector<std::string> seeds;
    for (const char* container : {"MGBS", "MGBC", "mgv2"})
        seeds.push_back(megEngineFile(
            container, "Host2DeviceCopy x 1,2\nImmutableTensor 2 = 1,-1\nElemwise 0 1 | Elemwise {\"mode\": 16}"));
    return seeds;
}

std::vector<std::string> recipeSeeds() {
    std::vector<std::string> seeds;
    for (const std::string step :
         {"'prune', 'outputs': ['b']",
          "'extract', 'inputs': ['a'], 'outputs': ['d']",
          "'delete', 'nodes': ['#1']",
          "'bypass', 'nodes': ['relu']",
          "'insert', 'after': 'a', 'op': 'Elu', 'attributes': {'alpha': 0.5}",
          "'inline'",
          "'connect', 'node': 'choice>then_branch>#0', 'slot': 0, 'value': 'b'",
          "'replace_value', 'value': 'b', 'with': 'a'",
          "'replace_node', 'node': 'relu', 'op': 'Tanh'",
          "'rename', 'value': '@local.Twice>v', 'to': 'z'",
          "'prefix', 'prefix': 'p'",
          "'rewrite', 'match': [{'op': 'R*', 'inputs': 'i', 'outputs': 'o'}], 'with': [{'op': 'Abs', 'outputs': 'o'}]",
          "'set_attribute', 'node': 'conv', 'name': 'pads', 'value': [0, 0, 0, 0]",
          "'set_shape', 'value': 'x', 'shape': ['m', 2, 4, 4]",
          "'set_tensor', 'value': 'w', 'data': {'type': 'float32', 'shape': [2, 2, 1, 1], 'data': [1, 2, 3, 'inf']}",
          "'set_batch', 'size': 3",
          "'convert_opset', 'to': 21",
          "'prune_channels', 'node': 'conv', 'channels': [0]",
          "'sort', 'by': 'low-memory'",
          "'make_input', 'value': 'w'",
          "'add_output', 'values': ['a']}, {'edit': 'infer_shapes'}, {'edit': 'fold_shapes'"})
        seeds.push_back(replaced("[{'edit': " + step + "}]", "'", "\""));
    return seeds;
}

} // namespace

int main(int argc, char** argv) try {
    const std::string_view target = argc == 3 ? argv[1] : "";
    if (!std::ranges::contains(formats(), target, &Format::id) &&
        !std::ranges::contains(split("npy npz recipe query", ' '), target))
        refuse("There is no fuzz target '{}'. See ./dev help.", target);
    const std::vector<std::string> seeds =
        target == "query"
            ? std::vector<std::string>{"op:Conv|Gemm -name:*re* \"a b\"", "shape:*x4 type:float32 strides=1,1",
                                       "value:x scope:a role:forward attr:strides"}
        : target == "recipe"       ? recipeSeeds()
        : target.starts_with("np") ? arraySeeds(target == "npz")
                                   : modelSeeds(target);
    std::filesystem::create_directories(argv[2]);
    for (int number = 0; const std::string& seed : seeds)
        writeFiles(planFile(Path(argv[2]) / text("seed-{}", ++number), contentFrom(seed)));
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
