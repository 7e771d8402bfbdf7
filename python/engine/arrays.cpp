// Tensors to and from NumPy. Their data crosses as plain bytes, which the package views as the right type.

#include "core/formats/npy.h"
#include "python/engine/engine.h"

#include <nanobind/ndarray.h>

namespace netwright::python {
namespace {

using namespace nb::literals;

using Bytes = nb::ndarray<nb::numpy, std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using ConstantBytes = nb::ndarray<nb::numpy, const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

nb::object bytesOf(const Array& array) {
    const nb::capsule owner(new TensorPtr(array.tensor),
                            [](void* held) noexcept { delete static_cast<TensorPtr*>(held); });
    const std::string_view bytes = array.tensor->data.view();
    if (array.isOwn)
        return nb::cast(Bytes(const_cast<char*>(bytes.data()), {bytes.size()}, owner));
    return nb::cast(ConstantBytes(bytes.data(), {bytes.size()}, owner));
}

/// It reads NumPy's own memory, and so serves only for the length of one call.
Datum borrowedTensor(const std::string& type, std::vector<std::int64_t> sizes, const ConstantBytes& bytes) {
    Tensor tensor{elementTypeNamed(type).value_or(ElementType::Unknown), std::move(sizes)};
    const auto size = static_cast<std::int64_t>(bytes.size());
    if (bitsOf(tensor.element) < 8 || packedBytes(tensor.element, tensor.elementCount()) != size)
        refuse("An array of {} cannot be given to a model.", type);
    tensor.data = Blob(size, [bytes](std::int64_t start, std::int64_t length) {
        return std::string(reinterpret_cast<const char*>(bytes.data()) + start, length);
    });
    return Datum::of(std::make_shared<const Tensor>(std::move(tensor)));
}

Datum tensorOfStrings(std::vector<std::int64_t> sizes, std::vector<std::string> strings) {
    return Datum::of(std::make_shared<const Tensor>(
        Tensor{.element = ElementType::String, .sizes = std::move(sizes), .strings = std::move(strings)}));
}

} // namespace

Array arrayOf(TensorPtr tensor) {
    tensor = widenedForNumpy(tensor);
    if (!tensor->data.isInMemory())
        tensor = std::make_shared<const Tensor>(
            Tensor{.element = tensor->element, .sizes = tensor->sizes, .data = Blob(tensor->data.read())});
    const bool isOwn = tensor.use_count() == 1;
    return {std::move(tensor), isOwn};
}

Datum inMemory(Datum datum) {
    if (datum.tensor)
        datum.tensor = arrayOf(std::move(datum.tensor)).tensor;
    for (Datum& item : datum.items)
        item = inMemory(std::move(item));
    return datum;
}

void bindArrays(nb::module_& engine) {
    nb::class_<Array>(engine, "Array")
        .def_prop_ro("element_type", [](const Array& array) { return nameOf(array.tensor->element); })
        .def_prop_ro("shape", [](const Array& array) { return array.tensor->sizes; })
        .def_prop_ro("strings", [](const Array& array) { return array.tensor->strings; })
        .def("bytes", bytesOf, nb::sig("def bytes(self) -> typing.Any"));

    nb::class_<Datum>(engine, "Datum")
        .def(nb::init<>())
        .def_static(
            "tensor", borrowedTensor, "element_type"_a, "shape"_a, "data"_a.noconvert(),
            nb::sig("def tensor(element_type: str, shape: collections.abc.Sequence[int], data: typing.Any) -> Datum"))
        .def_static("strings", tensorOfStrings, "shape"_a, "strings"_a)
        .def_static("sequence",
                    [](std::vector<Datum> items) { return Datum{Type::Kind::Sequence, nullptr, std::move(items)}; })
        .def_static("map", [](const Datum& keys,
                              const Datum& values) { return Datum{Type::Kind::Map, nullptr, {keys, values}}; })
        .def_prop_ro("is_map", [](const Datum& datum) { return datum.kind == Type::Kind::Map; })
        .def_prop_ro("is_sequence", [](const Datum& datum) { return datum.kind == Type::Kind::Sequence; })
        // These two empty it, which lets NumPy have the bytes for its own.
        .def("take_array",
             [](Datum& datum) { return datum.tensor ? std::optional(arrayOf(std::move(datum.tensor))) : std::nullopt; })
        .def("take_items", [](Datum& datum) { return std::move(datum.items); });
}

} // namespace netwright::python
