#include "core/formats/caffe2/weights.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace netwright::caffe2_format {
namespace {

using enum ElementType;

/// The first for an element type is the one that a new weight gets.
constexpr auto fillers = std::to_array<std::pair<std::string_view, ElementType>>({
    {"GivenTensorFill", Float32},
    {"GivenTensorDoubleFill", Float64},
    {"GivenTensorIntFill", Int32},
    {"GivenTensorInt64Fill", Int64},
    {"GivenTensorInt16Fill", Int16},
    {"GivenTensorBoolFill", Bool},
    {"GivenTensorStringFill", String},
    {"GivenTensorByteStringToUInt8Fill", UInt8},
    {"Int8GivenTensorFill", UInt8},
    {"Int8GivenIntTensorFill", Int32},
});

/// By number.
constexpr auto dataTypes = std::to_array<std::pair<std::string_view, ElementType>>({
    {"undefined", Unknown},
    {"float", Float32},
    {"int32", Int32},
    {"byte", UInt8},
    {"string", String},
    {"bool", Bool},
    {"uint8", UInt8},
    {"int8", Int8},
    {"uint16", UInt16},
    {"int16", Int16},
    {"int64", Int64},
    {"", Unknown},
    {"float16", Float16},
    {"double", Float64},
});

const Arg& argumentOf(const Op& op, std::string_view name) {
    const auto found =
        std::ranges::find(op.arg(), name, [](const Arg& argument) -> std::string_view { return argument.name(); });
    return found == op.arg().end() ? Arg::default_instance() : *found;
}

/// Emptied, and in its old place if it has one.
Arg& cleared(Op& op, const std::string& name) {
    const auto found = std::ranges::find(*op.mutable_arg(), name, [](const Arg& argument) { return argument.name(); });
    Arg& argument = found == op.mutable_arg()->end() ? *op.add_arg() : *found;
    argument.Clear();
    argument.set_name(name);
    return argument;
}

/// A plain GivenTensorFill may name another type.
ElementType givenElementOf(const Op& op) {
    const auto* filler = std::ranges::find(fillers | std::views::keys, op.type()).base();
    return filler == fillers.end()                                        ? Unknown
           : filler == fillers.begin() && argumentOf(op, "dtype").has_i() ? elementTypeOf(argumentOf(op, "dtype").i())
                                                                          : filler->second;
}

/// Without a stated type, a ConstantFill takes that of its value.
ElementType filledElementOf(const Op& op) {
    if (const Arg& type = argumentOf(op, "dtype"); type.has_i())
        return elementTypeOf(type.i());
    return op.type() == "ConstantFill" && argumentOf(op, "value").has_i() ? Int64 : Float32;
}

std::string packedValuesOf(const Arg& values, ElementType element) {
    if (element == UInt8 && values.ints().empty())
        return values.strings().empty() ? values.s() : values.strings(0);
    if (element == Float32)
        return {reinterpret_cast<const char*>(values.floats().data()), sizeof(float) * values.floats().size()};
    if (element == Int64)
        return makeTensor({values.ints_size()}, {values.ints().data(), values.ints().data() + values.ints_size()})
            ->packed();
    std::vector<double> numbers(values.floats().begin(), values.floats().end());
    for (const std::int64_t integer : values.ints())
        numbers.push_back(static_cast<double>(integer));
    return element == String ? "" : packNumbers(element, numbers);
}

void fill(Op& op, const Tensor& tensor) {
    if (!std::ranges::equal(argumentOf(op, "shape").ints(), tensor.sizes))
        cleared(op, "shape").mutable_ints()->Assign(tensor.sizes.begin(), tensor.sizes.end());
    Arg& values = cleared(op, "values");
    if (op.type() == "Int8GivenTensorFill")
        values.set_s(tensor.packed());
    else if (op.type() == "GivenTensorByteStringToUInt8Fill")
        values.add_strings(tensor.packed());
    else if (tensor.element == String)
        values.mutable_strings()->Assign(tensor.strings.begin(), tensor.strings.end());
    else if (tensor.element == Int64)
        for (const std::int64_t integer : unpackIntegers(tensor.packed()))
            values.add_ints(integer);
    else
        for (const double number : unpackNumbers(tensor.element, tensor.packed()))
            isFloating(tensor.element) ? values.add_floats(static_cast<float>(number))
                                       : values.add_ints(static_cast<std::int64_t>(number));
}

} // namespace

ElementType elementTypeOf(std::int64_t number) {
    return number >= 0 && number < std::ssize(dataTypes) ? dataTypes.at(number).second : Unknown;
}

ElementType elementTypeOf(const std::string& name) {
    return elementTypeOf(std::ranges::find(dataTypes | std::views::keys, lowercase(name)).base() - dataTypes.begin());
}

bool givesValues(const Op& op) {
    return givenElementOf(op) != Unknown;
}

TensorPtr weightFrom(const Op& op, const Path& file) {
    const Arg& shape = argumentOf(op, "shape");
    Tensor tensor{.sizes = {shape.ints().begin(), shape.ints().end()}};
    Op rest = op;
    if (givesValues(op)) {
        const Arg& values = argumentOf(op, "values");
        tensor.element = givenElementOf(op);
        tensor.data = Blob(packedValuesOf(values, tensor.element));
        if (tensor.element == String)
            tensor.strings.assign(values.strings().begin(), values.strings().end());
        cleared(rest, "values");
    } else if (!op.type().ends_with("Fill") || !op.input().empty()) {
        tensor.sizes = {0};
    } else if (tensor.element = filledElementOf(op); op.type() == "ConstantFill" && isNumeric(tensor.element) &&
                                                     tensor.elementCount() <= limits::madeElements) {
        const Arg& value = argumentOf(op, "value");
        const std::string one =
            tensor.element == Int64 && value.has_i()
                ? makeTensor({}, std::array<std::int64_t, 1>{value.i()})->packed()
                : packNumbers(tensor.element, std::array{value.has_i() ? static_cast<double>(value.i()) : value.f()});
        tensor.data =
            Blob(std::views::repeat(one, tensor.elementCount()) | std::views::join | std::ranges::to<std::string>());
    } else {
        tensor.external = {file, file.filename().string()};
        tensor.fault = text("'{}' fills it when it runs, and stores only its shape.", file.filename().string());
    }
    tensor.record = recordOf(rest);
    return std::make_shared<const Tensor>(std::move(tensor));
}

TensorPtr givenBy(const Node& node) try {
    Op op;
    op.set_type(node.op.type);
    if (!node.inputs.empty() || !givesValues(op))
        return nullptr;
    for (const Attribute& attribute : node.attributes)
        *op.add_arg() = argumentFor(attribute);
    return weightFrom(op, {});
} catch (const Refusal&) {
    return nullptr;
}

TensorPtr missingWeight(const Path& net) {
    const std::string name = initPathsFor(net).front().filename().string();
    return std::make_shared<const Tensor>(
        Tensor{.sizes = {0},
               .external = Tensor::External{net, name},
               .fault = text("The init net '{}' is missing from the model's folder.", name)});
}

std::optional<Op> operatorFor(const TensorPtr& tensor, const std::string& blob) {
    Op op = restored<Op>(tensor->record);
    const bool hasData = tensor->fault.empty() && tensor->element != Unknown;
    if (!hasData && op.type().empty())
        return std::nullopt;
    const auto isAsFilled = [&] {
        const TensorPtr filled = op.type() == "ConstantFill" ? weightFrom(op, {}) : nullptr;
        return filled && filled->fault.empty() && filled->type() == tensor->type() &&
               filled->packed() == tensor->packed();
    };
    if (hasData && !isAsFilled()) {
        if (givenElementOf(op) != tensor->element) {
            const auto* filler = std::ranges::find(fillers | std::views::values, tensor->element).base();
            if (filler == fillers.end())
                refuse("Caffe2 cannot store the weight '{}', which is {}.", blob, nameOf(tensor->element));
            op.clear_arg();
            op.set_type(filler->first);
            cleared(op, "shape");
        }
        fill(op, *plainForm(tensor));
    }
    op.clear_output();
    op.add_output(blob);
    return op;
}

} // namespace netwright::caffe2_format
