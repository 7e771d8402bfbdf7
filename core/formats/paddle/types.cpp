#include "core/formats/paddle/types.h"

#include "core/base/error.h"

#include <array>

namespace netwright::paddle_format {
namespace {

struct Spelling {
    Kind kind;
    /// Ours, which is also that of PIR's attributes.
    std::string_view name;
    std::string_view pir;
};

constexpr auto spellings = std::to_array<Spelling>({
    {BOOL, "bool", "0.t_bool"},
    {INT8, "int8", "0.t_i8"},
    {INT16, "int16", "0.t_i16"},
    {INT32, "int32", "0.t_i32"},
    {INT64, "int64", "0.t_i64"},
    {UINT8, "uint8", "0.t_ui8"},
    {UINT32, "uint32", ""},
    {UINT64, "uint64", ""},
    {FP16, "float16", "0.t_f16"},
    {BF16, "bfloat16", "0.t_bf16"},
    {FP32, "float32", "0.t_f32"},
    {FP64, "float64", "0.t_f64"},
    {COMPLEX64, "complex64", ""},
    {COMPLEX128, "complex128", ""},
    {FP8_E4M3FN, "float8e4m3fn", ""},
    {FP8_E5M2, "float8e5m2", ""},
});

template <class Fits>
ElementType elementWhere(Fits fits) {
    const auto* found = std::ranges::find_if(spellings, fits);
    return found == spellings.end() ? ElementType::Unknown : elementTypeNamed(found->name).value();
}

const Spelling& spellingOf(ElementType element, bool forPir) {
    const auto* found = std::ranges::find(spellings, nameOf(element), &Spelling::name);
    if (found == spellings.end() || (forPir && found->pir.empty()))
        refuse("Elements of type {} cannot be written to a Paddle program.", nameOf(element));
    return *found;
}

std::vector<std::int64_t> dimsOf(const Layout& layout) {
    return {layout.dims().begin(), layout.dims().end()};
}

} // namespace

ElementType elementOf(std::int64_t kind) {
    return elementWhere([kind](const Spelling& spelling) { return spelling.kind == kind; });
}

ElementType elementNamed(std::string_view name) {
    return elementWhere(
        [name](const Spelling& spelling) { return spelling.name == name || (spelling.pir == name && !name.empty()); });
}

Kind kindFor(ElementType element) {
    return spellingOf(element, false).kind;
}

std::string pirTypeFor(ElementType element) {
    return std::string(spellingOf(element, true).pir);
}

Type typeOf(ElementType element, std::span<const std::int64_t> dims) {
    Shape shape;
    for (const std::int64_t size : dims)
        shape.push_back(size < 0 ? Dim{} : Dim{size});
    return {Type::Kind::Tensor, element, std::move(shape)};
}

std::vector<std::int64_t> dimsFor(const Type& type, std::span<const std::int64_t> earlier) {
    std::vector<std::int64_t> dims;
    for (const Dim& dim : type.shape.value_or(Shape(earlier.size())))
        dims.push_back(dim.size.value_or(-1));
    return dims;
}

bool isTensor(const Variable& variable) {
    return variable.type().type() == LOD_TENSOR;
}

Type typeOf(const Variable& variable) {
    const Layout& layout = variable.type().lod_tensor().tensor();
    return isTensor(variable) && layout.has_data_type() ? typeOf(elementOf(layout.data_type()), dimsOf(layout))
                                                        : Type{};
}

void restate(Variable& variable, const Type& type) {
    variable.mutable_type()->set_type(LOD_TENSOR);
    Layout& layout = *variable.mutable_type()->mutable_lod_tensor()->mutable_tensor();
    // No dims at all would say that it is a scalar.
    const std::vector<std::int64_t> dims =
        dimsFor(type, layout.has_data_type() ? dimsOf(layout) : std::vector<std::int64_t>{-1});
    layout.mutable_dims()->Assign(dims.begin(), dims.end());
    if (type.element != ElementType::Unknown || !layout.has_data_type())
        layout.set_data_type(type.element == ElementType::Unknown ? FP32 : kindFor(type.element));
}

} // namespace netwright::paddle_format
