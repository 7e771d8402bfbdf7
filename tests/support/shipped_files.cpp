#include "tests/support/shipped_files.h"

#include "core/formats/tflite/layouts.h"

#include <QProcess>

namespace netwright::test {
namespace {

template <class Number>
std::string littleEndian(const std::vector<Number>& numbers) {
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

std::string withLength(const std::string& content) {
    return littleEndian<std::uint64_t>({content.size()}) + content;
}

} // namespace

Json tfLiteTables(bool isQuantized) {
    Json tables = parseJson(R"({"version": 3, "description": "two layers",
        "codes": [{"small_code": 9, "code": 9}, {"small_code": 19, "code": 19}],
        "graphs": [{"inputs": [0], "outputs": [3],
            "tensors": [{"name": "x", "shape": [1, 2]}, {"name": "w", "shape": [2, 2], "buffer": 1},
                        {"name": "h", "shape": [1, 2]}, {"name": "y", "shape": [1, 2]}],
            "operators": [{"code": 0, "inputs": [0, 1, -1], "outputs": [2]}, {"code": 1, "inputs": [2], "outputs": [3]}]}],
        "buffers": [{}, {}, {}], "metadata": [{"name": "author", "buffer": 2}],
        "signatures": [{"key": "serve", "inputs": [{"name": "in", "tensor": 0}], "outputs": [{"name": "out", "tensor": 3}]}]})");
    tables["buffers"][1]["data"] =
        flat::binaryOf(isQuantized ? littleEndian<std::int8_t>({2, 4, -6, -8}) : littleEndian<float>({1, 2, -3, -4}));
    tables["buffers"][2]["data"] = flat::binaryOf("a team");
    if (isQuantized)
        for (Json& tensor : tables["graphs"][0]["tensors"])
            tensor.update(parseJson(R"({"type": 9, "quantization": {"scales": [0.5], "zero_points": [0]}})"));
    return tables;
}

std::string tfLiteFile(const Json& tables) {
    return flat::encode(tables, tflite_format::layouts(), "Model", "TFL3");
}

std::string ggufFile() {
    constexpr std::uint32_t textType = 8;
    constexpr std::uint32_t q8Type = 8;
    constexpr std::uint16_t oneHalf = 0x3800;
    std::string file = "GGUF" + littleEndian<std::uint32_t>({3}) + littleEndian<std::uint64_t>({1, 1});
    file += withLength("general.name") + littleEndian<std::uint32_t>({textType}) + withLength("tiny");
    file += withLength("blk.0.w") + littleEndian<std::uint32_t>({2}) + littleEndian<std::uint64_t>({32, 1}) +
            littleEndian<std::uint32_t>({q8Type}) + littleEndian<std::uint64_t>({0});
    file.resize((file.size() + 31) / 32 * 32);
    file += littleEndian<std::uint16_t>({oneHalf});
    for (char code = 0; code < 32; ++code)
        file += code;
    return file;
}

std::string safetensorsFile(const std::string& name, const std::vector<float>& numbers) {
    return withLength(text(R"({{"{}": {{"dtype": "F32", "shape": [{}], "data_offsets": [0, {}]}}}})", name,
                           numbers.size(), 4 * numbers.size())) +
           littleEndian(numbers);
}

void writeTorchFiles(const Path& folder) {
    if (QProcess::execute(qEnvironmentVariable("NETWRIGHT_PYTHON", "python3"),
                          {SOURCE_FOLDER "/tests/pytorch/write_files.py", folder.c_str()}) != 0)
        refuse("NETWRIGHT_PYTHON must name a Python with torch. ./dev test sets it.");
}

} // namespace netwright::test
