#include "tests/support/runtime.h"

#include "tests/support/models.h"

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <random>

namespace netwright::test {
namespace {

Ort::Value makeInput(const Ort::TypeInfo& type, std::mt19937& random, bool flag, const SizeValues& sizes) {
    const auto info = type.GetTensorTypeAndShapeInfo();
    std::vector<std::int64_t> shape = info.GetShape();
    for (auto&& [size, name] : std::views::zip(shape, info.GetSymbolicDimensions()))
        size = size >= 0 ? size : Formula(Dim{.name = name}).with(sizes, 2).number().value_or(2);
    Ort::Value value =
        Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), shape.data(), shape.size(), info.GetElementType());
    const auto fill = [&]<class Element>(auto make, Element) {
        std::generate_n(value.GetTensorMutableData<Element>(), value.GetTensorTypeAndShapeInfo().GetElementCount(),
                        [&] { return static_cast<Element>(make()); });
    };
    switch (info.GetElementType()) {
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL: fill([&] { return flag; }, false); break;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64: fill([] { return 2; }, std::int64_t{}); break;
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8: fill([&] { return random() % 256; }, std::uint8_t{}); break;
    default: fill([&] { return static_cast<double>(random() % 2001) / 1000 - 1; }, float{});
    }
    return value;
}

NamedTensors tensorsOf(const std::vector<std::string>& names, const std::vector<Ort::Value>& values) {
    NamedTensors tensors;
    for (const auto& [name, value] : std::views::zip(names, values)) {
        const auto info = value.GetTensorTypeAndShapeInfo();
        tensors.emplace_back(
            name, std::make_shared<const Tensor>(static_cast<ElementType>(info.GetElementType()), info.GetShape(),
                                                 Blob(std::string(static_cast<const char*>(value.GetTensorRawData()),
                                                                  value.GetTensorSizeInBytes()))));
    }
    return tensors;
}

std::vector<const char*> pointersTo(const std::vector<std::string>& names) {
    return {std::from_range, names | std::views::transform(&std::string::c_str)};
}

Exchange exchangeAt(const Path& file, bool flag, const SizeValues& sizes) {
    static const Ort::Env environment(ORT_LOGGING_LEVEL_FATAL);
    Ort::SessionOptions options;
    options.SetGraphOptimizationLevel(ORT_DISABLE_ALL).SetIntraOpNumThreads(1);
    Ort::Session session(environment, file.c_str(), options);
    std::vector<Ort::Value> inputs;
    for (std::size_t slot = 0; slot < session.GetInputCount(); ++slot) {
        std::mt19937 random(slot);
        inputs.push_back(makeInput(session.GetInputTypeInfo(slot), random, flag, sizes));
    }
    const std::vector<std::string> inputNames = session.GetInputNames();
    const std::vector<std::string> outputNames = session.GetOutputNames();
    return {tensorsOf(inputNames, inputs),
            tensorsOf(outputNames, session.Run(Ort::RunOptions(), pointersTo(inputNames).data(), inputs.data(),
                                               inputs.size(), pointersTo(outputNames).data(), outputNames.size()))};
}

} // namespace

std::vector<std::vector<double>> run(const Path& file, bool flag) {
    std::vector<std::vector<double>> elements;
    for (const auto& [name, output] : exchangeAt(file, flag, {}).outputs)
        elements.push_back(output->numbers(INT32_MAX).value());
    return elements;
}

Exchange exchangeWith(const Model& model, bool flag, const SizeValues& sizes) {
    const Folder folder;
    return exchangeAt(folder.save("m.onnx", model), flag, sizes);
}

std::vector<std::vector<std::int64_t>> outputShapes(const Model& model, const SizeValues& sizes) {
    std::vector<std::vector<std::int64_t>> shapes;
    for (const auto& [name, output] : exchangeWith(model, true, sizes).outputs)
        shapes.push_back(output->sizes);
    return shapes;
}

bool computeTheSame(const Model& a, const Model& b) {
    const Folder folder;
    const Path first = folder.save("a.onnx", a);
    const Path second = folder.save("b.onnx", b);
    const auto close = [](double x, double y) {
        return x == y || std::abs(x - y) <= 1e-4 * std::max(1.0, std::abs(y));
    };
    const auto allClose = [&](const auto& x, const auto& y) { return std::ranges::equal(x, y, close); };
    try {
        return std::ranges::all_of(std::array{false, true}, [&](bool flag) {
            return std::ranges::equal(run(first, flag), run(second, flag), allClose);
        });
    } catch (const Ort::Exception& error) {
        qWarning("ONNX Runtime: %s", error.what());
        return false;
    }
}

} // namespace netwright::test
