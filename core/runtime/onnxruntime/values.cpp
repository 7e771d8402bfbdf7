#include "core/runtime/onnxruntime/values.h"

#include "core/base/error.h"

#include <ranges>
#include <utility>

namespace netwright {
namespace {

/// The runtime numbers the types as ONNX does, but has no float8e8m0 before the 2-bit ones.
constexpr int lastSharedType = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT4E2M1;
static_assert(ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT2 == lastSharedType + 1);

ONNXTensorElementDataType runtimeTypeOf(ElementType element) {
    const int number = std::to_underlying(element);
    if (number == lastSharedType + 1)
        refuse("{} inputs are not supported.", nameOf(element));
    return static_cast<ONNXTensorElementDataType>(number > lastSharedType ? number - 1 : number);
}

ElementType elementTypeOf(int runtimeType) {
    return static_cast<ElementType>(runtimeType > lastSharedType ? runtimeType + 1 : runtimeType);
}

} // namespace

Ort::Value toRuntime(const Datum& datum) {
    if (const Tensor* tensor = datum.tensor.get()) {
        Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), tensor->sizes.data(),
                                                    tensor->sizes.size(), runtimeTypeOf(tensor->element));
        for (const auto& [at, string] : std::views::enumerate(tensor->strings))
            std::ranges::copy(string, value.GetResizedStringTensorElementBuffer(at, string.size()));
        if (tensor->data.size() > 0)
            tensor->data.stream([into = static_cast<char*>(value.GetTensorMutableRawData())](
                                    std::string_view block) mutable { into = std::ranges::copy(block, into).out; });
        return value;
    }
    const std::vector<Ort::Value> items(std::from_range, datum.items | std::views::transform(toRuntime));
    return datum.kind == Type::Kind::Map ? Ort::Value::CreateMap(items[0], items[1])
                                         : Ort::Value::CreateSequence(items);
}

Tensor outlineOf(Ort::ConstValue value) {
    const auto info = value.GetTensorTypeAndShapeInfo();
    return {elementTypeOf(info.GetElementType()), info.GetShape()};
}

std::string_view bytesOf(Ort::ConstValue value) {
    return {static_cast<const char*>(value.GetTensorRawData()), value.GetTensorSizeInBytes()};
}

Datum fromRuntime(const Ort::Value& value) {
    if (!value.HasValue())
        return {};
    if (value.IsTensor()) {
        Tensor tensor = outlineOf(value.GetConst());
        if (tensor.element != ElementType::String)
            tensor.data = Blob(std::string(bytesOf(value.GetConst())));
        for (std::int64_t at = 0; tensor.element == ElementType::String && at < tensor.elementCount(); ++at)
            tensor.strings.push_back(value.GetStringTensorElement(at));
        return Datum::of(std::make_shared<const Tensor>(std::move(tensor)));
    }
    ONNXType kind = ONNX_TYPE_UNKNOWN;
    Ort::ThrowOnError(Ort::GetApi().GetValueType(value, &kind));
    Datum datum{kind == ONNX_TYPE_MAP ? Type::Kind::Map : Type::Kind::Sequence};
    for (std::size_t at = 0; at < value.GetCount(); ++at)
        datum.items.push_back(fromRuntime(value.GetValue(static_cast<int>(at), Ort::AllocatorWithDefaultOptions())));
    return datum;
}

} // namespace netwright
