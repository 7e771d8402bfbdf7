#include "tests/support/runtime.h"

#include "core/graph/tensor_data.h"
#include "tests/support/models.h"

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <random>

namespace netwright::test {
namespace {

Ort::Value makeInput(const Ort::TypeInfo& type, std::mt19937& random, bool flag, const SizeValues& sizes,
                     int usualSize) {
    const auto info = type.GetTensorTypeAndShapeInfo();
    std::vector<std::int64_t> shape = info.GetShape();
    for (auto&& [size, name] : std::views::zip(shape, info.GetSymbolicDimensions()))
        size = size >= 0 ? size : Formula(Dim{.name = name}).with(sizes, usualSize).number().value_or(usualSize);
    Ort::Value value =
        Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), shape.data(), shape.size(), info.GetElementType());
    const auto element = static_cast<ElementType>(info.GetElementType());
    const auto draw = [&]() -> double {
        if (isFloating(element))
            return static_cast<double>(random() % 2001) / 1000 - 1;
        if (element == ElementType::Bool)
            return flag ? 1 : 0;
        // Wide integers are mostly indices and counts.
        return element == ElementType::UInt8 ? static_cast<double>(random() % 256) : 2;
    };
    if (!isNumeric(element))
        throw std::logic_error("The oracle makes no inputs of " + std::string(nameOf(element)));
    std::vector<double> numbers(value.GetTensorTypeAndShapeInfo().GetElementCount());
    std::ranges::generate(numbers, draw);
    std::ranges::copy(makeTensor(element, shape, numbers)->packed(),
                      static_cast<char*>(value.GetTensorMutableRawData()));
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

Exchange exchangeAt(const Path& file, bool flag, const SizeValues& sizes, int usualSize = 2) {
    static const Ort::Env environment(ORT_LOGGING_LEVEL_FATAL);
    Ort::SessionOptions options;
    options.SetGraphOptimizationLevel(ORT_DISABLE_ALL).SetIntraOpNumThreads(1);
    Ort::Session session(environment, file.c_str(), options);
    std::vector<Ort::Value> inputs;
    for (std::size_t slot = 0; slot < session.GetInputCount(); ++slot) {
        std::mt19937 random(slot);
        inputs.push_back(makeInput(session.GetInputTypeInfo(slot), random, flag, sizes, usualSize));
    }
    const std::vector<std::string> inputNames = session.GetInputNames();
    const std::vector<std::string> outputNames = session.GetOutputNames();
    return {tensorsOf(inputNames, inputs),
            tensorsOf(outputNames, session.Run(Ort::RunOptions(), pointersTo(inputNames).data(), inputs.data(),
                                               inputs.size(), pointersTo(outputNames).data(), outputNames.size()))};
}

bool areAlike(const Tensor& a, const Tensor& b) {
    if (a.element != b.element || a.sizes != b.sizes)
        return false;
    const auto close = [](double x, double y) {
        return x == y || (std::isnan(x) && std::isnan(y)) ||
               (std::isfinite(y) && std::abs(x - y) <= 1e-4 * std::max(1.0, std::abs(y)));
    };
    return isFloating(a.element) ? std::ranges::equal(a.numbers(INT32_MAX).value(), b.numbers(INT32_MAX).value(), close)
                                 : a.packed() == b.packed();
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

bool computeTheSame(const Model& a, const Model& b, OutputNames names) {
    const Folder folder;
    const Path first = folder.save("a.onnx", a);
    const Path second = folder.save("b.onnx", b);
    const auto agree = [&](const auto& ours, const auto& theirs) {
        return (names == OutputNames::Any || ours.first == theirs.first) && areAlike(*ours.second, *theirs.second);
    };
    const auto agreeAt = [&](bool flag, int size) {
        return std::ranges::equal(exchangeAt(first, flag, {}, size).outputs, exchangeAt(second, flag, {}, size).outputs,
                                  agree);
    };
    try {
        return agreeAt(false, 2) && agreeAt(true, 2) && agreeAt(true, 3);
    } catch (const Ort::Exception& error) {
        qWarning("ONNX Runtime: %s", error.what());
        return false;
    }
}

std::string runtimeErrorOf(const Model& model, bool flag) try {
    exchangeWith(model, flag);
    return "";
} catch (const Ort::Exception& error) {
    return error.what();
}

void writeOrtFile(const Path& source, const Path& target) {
    const Ort::Env environment(ORT_LOGGING_LEVEL_FATAL);
    Ort::SessionOptions options;
    options.SetGraphOptimizationLevel(ORT_ENABLE_EXTENDED).SetOptimizedModelFilePath(target.c_str());
    const Ort::Session session(environment, source.c_str(), options);
}

} // namespace netwright::test
