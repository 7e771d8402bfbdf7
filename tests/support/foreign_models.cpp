#include "tests/support/foreign_models.h"

#include "core/base/numbers.h"
#include "core/debug/findings.h"
#include "core/formats/megengine/layouts.h"
#include "core/formats/megengine/type_ids.h"
#include "core/formats/open.h"
#include "core/graph/tensor_data.h"
#include "core/workers/run_worker.h"
#include "tests/support/running.h"

namespace netwright::test {
namespace {

template <class Number>
std::vector<Number> numbersIn(const std::string& list) {
    std::vector<Number> numbers;
    for (const std::string& item : split(list, ','))
        numbers.push_back(parseNumber<Number>(item).value());
    return numbers;
}

template <class Number>
std::string bytesOfAll(const std::vector<Number>& numbers) {
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

std::string paddleAttribute(const std::string& word) {
    static const std::map<char, std::string> fields{
        {'i', "INT i: {}"},         {'l', "LONG l: {}"},          {'b', "BOOLEAN b: {}"},
        {'f', "FLOAT f: {}"},       {'s', "STRING s: '{}'"},      {'I', "INTS ints: [{}]"},
        {'L', "LONGS longs: [{}]"}, {'F', "FLOATS floats: [{}]"}, {'k', "BLOCK block_idx: {}"}};
    const std::size_t colon = word.find(':');
    return text(" attrs {{ name: '{}' type: {} }}", word.substr(0, colon),
                replaced(fields.at(word[colon + 1]), "{}", word.substr(colon + 3)));
}

} // namespace

VersionPtr savedAndOpened(const VersionPtr& version, const char* name) {
    const Folder folder;
    return makeVersion(openModel(folder.save(name, version->model)));
}

std::string resultFor(const VersionPtr& version, const std::string& input) {
    const Model& model = version->model;
    const Type& type = model.value(fedInputs(model, model.root).front()).declared;
    Tensor given = *parseTensor("[" + input + "]", withoutShape(type), {1});
    given.sizes.clear();
    for (const Dim& dim : *type.shape)
        given.sizes.push_back(dim.size.value_or(1));
    const Feed feed = makeFeed(model, {{{"", Datum::of(std::make_shared<const Tensor>(given))}}, false});
    const TensorPtr result =
        runModel(RunWorker({}).runtime(), model, feed).at(model.graph(model.root).outputs.front().value).tensor;
    std::vector<std::string> numbers;
    for (const double number : result->numbers(1000).value())
        numbers.push_back(text("{:.4g}", number + 0.0));
    return describe(*result->type().shape) + ": " + joined(numbers, ",");
}

std::string paddleBlock(const std::string& lines, int index) {
    std::map<std::string, std::string> variables;
    std::string ops;
    for (const std::string& line : split(lines, '\n')) {
        const std::vector<std::string> halves = split(line, '|');
        const std::vector<std::string> words = split(halves.front(), ' ');
        if (!line.contains('>')) {
            variables[words[0]] = text(
                "type {{ type: LOD_TENSOR lod_tensor {{ tensor {{ data_type: {} dims: [{}] }} }} }} persistable: {}",
                words.size() > 2 && words[2] != "!" ? words[2] : "FP32", words[1], words.back() == "!");
            continue;
        }
        ops += text("ops {{ type: '{}'", words.front());
        std::string side = "inputs";
        for (const std::string& word : std::span(words).subspan(1)) {
            if (word == ">") {
                side = "outputs";
                continue;
            }
            ops += text(" {} {{ parameter: '{}'", side, word.substr(0, word.find('=')));
            for (const std::string& name : split(word.substr(word.find('=') + 1), ',')) {
                ops += text(" arguments: '{}'", name);
                if (name == "feed" || name == "fetch")
                    variables[name] =
                        text("type {{ type: {} }} persistable: true", name == "feed" ? "FEED_MINIBATCH" : "FETCH_LIST");
                else if (index == 0 && side == "outputs")
                    variables.try_emplace(name, "type { type: LOD_TENSOR }");
            }
            ops += " }";
        }
        for (const std::string& word : split(halves.size() > 1 ? halves[1] : "", ' '))
            ops += paddleAttribute(word);
        ops += " }\n";
    }
    std::string block = text("blocks {{ idx: {} parent_idx: {}\n", index, index - 1);
    for (const auto& [name, declaration] : variables)
        block += text("vars {{ name: '{}' {} }}\n", name, declaration);
    return block + ops + "}\n";
}

std::string paddleProgram(const std::string& lines) {
    return paddleBlock("feed X=feed > Out=x | col:i=0\n" + lines + "\nfetch X=y > Out=fetch | col:i=0");
}

std::string paddleRecord(const std::vector<int>& sizes, const std::vector<float>& numbers) {
    std::string layout = "\x08\x05";
    for (const int size : sizes)
        layout += {'\x10', static_cast<char>(size)};
    return std::string(16, '\0') + bytesOfAll(std::vector{static_cast<int>(layout.size())}) + layout +
           bytesOfAll(numbers);
}

std::string megEngineFile(const std::string& container, const std::string& lines) {
    using namespace megengine_format;
    const Container kind = container == "MGBS"   ? Container::Mgbs
                           : container == "MGBC" ? Container::Mgbc
                                                 : Container::Mgv2;
    Json graph{{"version", 100400}, {"hash", 1}};
    std::string area;
    int variables = 0;
    for (const std::string& line : split(lines, '\n')) {
        const std::vector<std::string> halves = split(line, '|');
        const std::vector<std::string> words = split(halves.front(), ' ');
        const std::string& type = words.front();
        Json op{{"id", idOfType(type, kind).value_or(TypeId{12345}).id}};
        if (halves.size() > 1)
            op["parameters"] = {{"tag", layouts().named(split(halves[1], ' ').front())->tag},
                                {"fields", Json::parse(halves[1].substr(halves[1].find('{')))}};
        const bool isInput = type == "Host2DeviceCopy";
        if (isInput || halves.front().contains('=')) {
            const bool isWhole = words.at(2) == "int";
            const std::string data = isInput   ? ""
                                     : isWhole ? bytesOfAll(numbersIn<int>(words.back()))
                                               : bytesOfAll(numbersIn<float>(words.back()));
            area += data;
            op["tensors"][0] = {{"name", isInput                      ? words[1]
                                         : type.starts_with("Shared") ? "w"
                                                                      : ""},
                                {"shape", numbersIn<int>(words[isInput ? 2 : 1])},
                                {"device", {{"locator", "cpu0:0"}}},
                                {"dtype", {{"element", isWhole ? 4 : 0}}},
                                {"size", data.size()},
                                {"data", binaryOf(data)}};
        } else {
            op["inputs"] = numbersIn<int>(joined(std::span(words).subspan(1), ","));
        }
        for (std::size_t count = type == "BatchNorm" ? (kind == Container::Mgbs ? 3 : 4)
                                 : type == "Split"   ? words.size() - 2
                                                     : 1;
             count > 0; --count)
            op["outputs"].push_back(variables++);
        graph["operators"].push_back(op);
    }
    if (kind == Container::Mgv2) {
        graph["outputs"][0] = {{"variable", variables - 1}, {"original", 77}};
        graph["aliases"][0] = {{"original", 77}, {"name", "y"}};
        return flat::encode(graph, layouts(), "Graph2", "mgv2", flat::Prefix::Size);
    }
    graph["outputs"] = {variables - 1, 77};
    return container + std::string(kind == Container::Mgbs ? 4 : 12, '\0') + bytesOfAll(std::vector{std::ssize(area)}) +
           area + flat::encode(graph, layouts(), "Graph1", "mgb1", flat::Prefix::Size);
}

std::string pirProgram() {
    const auto tensor = [](int size) {
        return text("{{'#':'0.t_dtensor','D':[{{'#':'0.t_f32'}},[{}],'NCHW',[],0]}}", size);
    };
    const auto result = [&](int number, int size) { return text("{{'%':{},'TT':{}}}", number, tensor(size)); };
    const auto attribute = [](const char* name, const char* type, const char* data) {
        return text("{{'AT':{{'#':'{}','D':{}}},'N':'{}'}}", type, data, name);
    };
    const auto op = [](const char* type, const std::string& attributes, const char* inputs, const std::string& output) {
        return text("{{'#':'{}','A':[{}],'I':[{}],'O':[{}]}}", type, attributes, inputs, output);
    };
    const std::vector<std::string> ops{
        "{'#':'p','A':[0,1,1,'w'],'O':" + result(1, 2) + "}",
        op("1.data", attribute("name", "0.a_str", "'x'"), "", result(2, 2)),
        op("1.add", attribute("struct_name", "0.a_str", "'/Net/Block/'"), "{'%':1},{'%':2}", result(3, 2)),
        op("1.full", attribute("shape", "1.a_intarray", "[1]") + "," + attribute("value", "0.a_f64", "0.0"), "",
           result(4, 1)),
        op("0.combine", "", "{'%':3},{'%':2}", text("{{'%':5,'TT':{{'#':'0.t_vec','D':[{0},{0}]}}}}", tensor(2))),
        op("1.concat", "", "{'%':5},{'%':4}", result(6, 4)),
        op("1.fetch", attribute("name", "0.a_str", "'y'") + "," + attribute("col", "0.a_i32", "0"), "{'%':6}",
           result(7, 4))};
    return replaced("{'base_code':{'magic':'pir','trainable':false,'version':1},'program':{'regions':[{'#':'region_0',"
                    "'blocks':[{'#':'block_0','args':[],'ops':[" +
                        joined(ops, ",") + "]}]}]}}",
                    "'", "\"");
}

std::string nniSearchSpace() {
    return R"({
"_evaluator": {"class": "os.system", "rate": 1.0},
"pair": {"nodes": {
    "left": {"operation": {"type": "__torch__.torch.nn.Linear", "parameters": {"out_features": 4, "in_features": 4, "bias": false}}},
    "right": {"operation": {"type": "__torch__.torch.nn.modules.activation.ReLU"}}},
  "edges": [{"head": ["_inputs", 0], "tail": ["left", null]}, {"head": ["_inputs", 0], "tail": ["right", null]},
    {"head": ["left", null], "tail": ["_outputs", null]}, {"head": ["right", null], "tail": ["_outputs", null]}]},
"_model": {"inputs": ["x"], "outputs": ["y"], "nodes": {
    "again": {"operation": {"type": "shared", "parameters": {"reference": "encode"}}},
    "both": {"operation": {"type": "_cell", "cell_name": "pair"}},
    "encode": {"operation": {"type": "__torch__.torch.nn.Linear", "parameters": {"in_features": 4, "out_features": 4}}},
    "act": {"operation": {"type": "_cell", "cell_name": "acts",
      "parameters": {"mutation": "layerchoice", "label": "kind", "candidates": ["soft", "hard"]}}},
    "list": {"operation": {"type": "prim::ListConstruct", "parameters": {}}},
    "pick": {"label": "skip", "operation": {"type": "__torch__.nni.retiarii.nn.pytorch.api.InputChoice",
      "parameters": {"n_candidates": 2, "n_chosen": 1, "reduction": "sum", "label": "skip"}}},
    "factor": {"operation": {"type": "__torch__.nni.retiarii.nn.pytorch.api.ValueChoice", "parameters": {"candidates": [0.5, 2]}}},
    "scaled": {"operation": {"type": "aten::mul", "parameters": {}}}},
  "edges": [{"head": ["_inputs", 0], "tail": ["both", null]}, {"head": ["both", 0], "tail": ["encode", null]},
    {"head": ["both", 1], "tail": ["again", null]}, {"head": ["again", null], "tail": ["act", null]},
    {"head": ["act", null], "tail": ["list", 1]}, {"head": ["encode", null], "tail": ["list", 0]},
    {"head": ["list", null], "tail": ["pick", null]}, {"head": ["pick", null], "tail": ["scaled", null]},
    {"head": ["factor", null], "tail": ["scaled", null]}, {"head": ["scaled", null], "tail": ["_outputs", 0]}]},
"acts": {"inputs": null, "outputs": null, "nodes": {
    "soft": {"operation": {"type": "__torch__.torch.nn.Tanh", "parameters": {}}},
    "hard": {"operation": {"type": "__torch__.torch.nn.LeakyReLU", "parameters": {"negative_slope": 0.25, "inplace": false}}}},
  "edges": []}})";
}

} // namespace netwright::test
