#include "tests/support/numbered_models.h"

#include "core/formats/neighbours.h"
#include "core/formats/onnx/save.h"
#include "core/formats/open.h"
#include "core/graph/tensors.h"
#include "tests/support/foreign_models.h"

namespace netwright::test {
namespace {

Model numberedOnnx(int number) {
    const std::string numbers = joined(std::vector<std::string>(600, std::to_string(number)), ",");
    return parse(text("g (float[600] x) => (float[600] y) <float[600] w = {{{}}}> {{ [last] y = {}(x, w) }}", numbers,
                      number % 2 == 0 ? "Mul" : "Add"))
        ->model;
}

Model numberedCaffe2(int number) {
    const Folder folder;
    folder.write("init_net.pbtxt", text("op {{ type: 'GivenTensorFill' output: 'w' arg {{ name: 'shape' ints: 1 }} "
                                        "arg {{ name: 'values' floats: {} }} }}",
                                        number));
    return openModel(folder.write("predict_net.pbtxt", text("op {{ type: '{}' input: 'x' input: 'w' output: 'y' }}",
                                                            number % 2 == 0 ? "Mul" : "Add")));
}

Model numberedPaddle(int number, bool separate) {
    const Folder folder;
    const std::string record = paddleRecord({1}, {static_cast<float>(number)});
    for (const char* name : separate ? std::vector{"a", "b"} : std::vector{"__params__"})
        folder.write(name, separate ? record : record + record);
    return openModel(
        folder.write("__model__", paddleProgram(text("x 1\na 1 !\nb 1 !\nsum X=x,a,b > Out=h\n{} X=h > Out=y",
                                                     number % 2 == 0 ? "exp" : "relu"))));
}

Model numberedPir(int number) {
    const auto result = [](int id) {
        return text("{{'%':{},'TT':{{'#':'0.t_dtensor','D':[{{'#':'0.t_f32'}},[1],'NCHW',[],0]}}}}", id);
    };
    const auto named = [](const char* name) { return text("{{'AT':{{'#':'0.a_str','D':'{}'}},'N':'name'}}", name); };
    const std::string operators =
        text("{{'#':'p','A':[0,1,1,'w'],'O':{}}}, {{'#':'1.data','A':[{}],'I':[],'O':[{}]}},"
             "{{'#':'1.{}','A':[],'I':[{{'%':1}},{{'%':2}}],'O':[{}]}}, "
             "{{'#':'1.fetch','A':[{},{{'AT':{{'#':'0.a_i32','D':0}},'N':'col'}}],'I':[{{'%':3}}],'O':[{}]}}",
             result(1), named("x"), result(2), number % 2 == 0 ? "multiply" : "add", result(3), named("y"), result(4));
    const std::string program = "{'base_code':{'magic':'pir','trainable':false,'version':1},'program':{'regions':[{'#':"
                                "'region_0','blocks':[{'#':'block_0','args':[],'ops':[" +
                                operators + "]}]}]}}";
    const Folder folder;
    folder.write("m.pdiparams", paddleRecord({1}, {static_cast<float>(number)}));
    return openModel(folder.write("m.json", replaced(program, "'", "\"")));
}

Model numberedMegEngine(int number) {
    std::string lines = "Host2DeviceCopy x 2";
    for (int copy = 0; copy < number; ++copy)
        lines += text("\nCopy {}", copy);
    return openModel(Folder().write("m.mge", megEngineFile("mgv2", lines)));
}

Model numberedNni(int) {
    return openModel(Folder().write("m.json", nniSearchSpace()));
}

} // namespace

std::span<const NumberedKind> numberedKinds() {
    static const std::vector<NumberedKind> kinds{
        {"ONNX", numberedOnnx, "m.onnx"},
        {"ONNX with a weights file", [](int number) { return withExternalWeights(numberedOnnx(number)); }, "m.onnx"},
        {"Caffe2", numberedCaffe2, "predict_net.pb"},
        {"Paddle", std::bind_back(numberedPaddle, false), "__model__"},
        {"Paddle with a file for each weight", std::bind_back(numberedPaddle, true), "__model__"},
        {"Paddle 3", numberedPir, "m.json"},
        {"MegEngine", numberedMegEngine, "m.mge"},
        {"NNI", numberedNni, "m.json"}};
    return kinds;
}

Model numberedModel(std::string_view kind, int number) {
    return std::ranges::find(numberedKinds(), kind, &NumberedKind::name)->make(number);
}

Model withExternalWeights(const Model& model) {
    const Folder folder;
    Neighbours neighbours(folder / "m.onnx", {});
    writeFiles(onnx_format::planFiles({model, folder / "m.onnx", false, neighbours}, 0));
    return openModel(folder / "m.onnx");
}

std::string describeContent(const Model& model) {
    std::string state = dump(model);
    for (const Tensor* tensor : allTensors(model))
        state += tensor->fault.empty() ? text(" {:x}", hashOf(*tensor, {})) : " " + tensor->fault;
    return state;
}

std::string describeFile(const Path& path) {
    return std::filesystem::exists(path) ? describeContent(openModel(path)) : "absent";
}

} // namespace netwright::test
