#include "core/runtime/data_files.h"

#include "core/base/error.h"
#include "core/formats/npy.h"
#include "core/formats/npz.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/open.h"

#include "core/graph/tensor_data.h"
#include <algorithm>
#include <array>
#include <ranges>

namespace netwright {
namespace {

std::pair<std::string, Datum> readOnnxValue(const Path& path, const Type& expected) {
    if (expected.kind != Type::Kind::Sequence && expected.kind != Type::Kind::Optional) {
        auto [name, tensor] = onnx_format::readTensor(path);
        return {name, Datum::of(std::move(tensor))};
    }
    const auto [name, tensors] = onnx_format::readTensors(path, expected.kind);
    if (!tensors)
        return {name, {}};
    const bool holdsTensor = expected.kind == Type::Kind::Optional && tensors->size() == 1 &&
                             (expected.contents.empty() || expected.contents.front().kind == Type::Kind::Tensor);
    if (holdsTensor)
        return {name, Datum::of(tensors->front())};
    return {name, {Type::Kind::Sequence, nullptr, {std::from_range, *tensors | std::views::transform(Datum::of)}}};
}

NamedData readFolder(const Path& folder, std::span<const Type> expected) {
    NamedData data;
    for (Path file; std::filesystem::exists(file = folder / text("input_{}.pb", data.size()));)
        data.push_back(readOnnxValue(file, data.size() < expected.size() ? expected[data.size()] : Type{}));
    if (data.empty())
        refuse("The folder '{}' has no input_0.pb.", folder.string());
    return data;
}

/// Tensors of one shape, as the rows of one.
TensorPtr stacked(const std::vector<TensorPtr>& rows) {
    Tensor all{rows.front()->element, rows.front()->sizes};
    all.sizes.insert(all.sizes.begin(), std::ssize(rows));
    std::string bytes;
    for (const TensorPtr& row : rows) {
        bytes += row->packed();
        all.strings.append_range(row->strings);
    }
    all.data = Blob(std::move(bytes));
    return std::make_shared<const Tensor>(std::move(all));
}

void flatten(const std::string& name, const Datum& datum, NamedTensors& arrays) {
    const auto isLikeFirstMap = [&](const Datum& item) {
        return item.kind == Type::Kind::Map &&
               item.items.front().tensor->packed() == datum.items.front().items.front().tensor->packed() &&
               item.items.front().tensor->strings == datum.items.front().items.front().tensor->strings;
    };
    if (datum.tensor) {
        arrays.emplace_back(name, datum.tensor);
    } else if (datum.kind == Type::Kind::Map) {
        arrays.emplace_back(name + ".keys", datum.items.front().tensor);
        arrays.emplace_back(name + ".values", datum.items.back().tensor);
    } else if (!datum.items.empty() && std::ranges::all_of(datum.items, isLikeFirstMap)) {
        std::vector<TensorPtr> rows;
        for (const Datum& map : datum.items)
            rows.push_back(map.items.back().tensor);
        arrays.emplace_back(name + ".keys", datum.items.front().items.front().tensor);
        arrays.emplace_back(name + ".values", stacked(rows));
    } else {
        for (const auto& [position, item] : std::views::enumerate(datum.items))
            flatten(text("{}.{}", name, position), item, arrays);
    }
}

} // namespace

NamedData readData(const Path& path, std::span<const Type> expected) {
    if (std::filesystem::is_directory(path))
        return readFolder(path, expected);
    const SourceFile file(path);
    const std::string start = file.read(0, std::min<std::int64_t>(file.size(), 256));
    if (start.starts_with("\x93NUMPY"))
        return {{"", Datum::of(readNpy(path))}};
    if (!start.starts_with("PK")) {
        if (const std::optional<std::string> identity = start.empty() ? "empty" : mistakenIdentity(start))
            refuse("'{}' is {}.", path.string(), *identity);
        return {readOnnxValue(path, expected.empty() ? Type{} : expected.front())};
    }
    NamedData data;
    for (auto& [name, tensor] : readNpz(path))
        data.emplace_back(name, Datum::of(std::move(tensor)));
    return data;
}

TensorPtr rowOf(const TensorPtr& tensor, std::int64_t row) {
    Tensor item{tensor->element, {tensor->sizes.begin() + 1, tensor->sizes.end()}};
    if (bitsOf(item.element) >= 8) {
        const std::int64_t bytes = packedBytes(item.element, item.elementCount());
        item.data = Blob(tensor->data.read(row * bytes, bytes));
    } else {
        const TensorPtr taken = takeAlong(tensor, 0, std::array{row});
        item.data = taken->data;
        item.strings = taken->strings;
    }
    return std::make_shared<const Tensor>(std::move(item));
}

void checkDataTarget(const Path& path) {
    if (const std::string extension = lowercase(path.extension().string()); extension != ".npz" && extension != ".npy")
        refuse("Values are written to an .npz or an .npy file, which '{}' is not.", path.string());
}

FilePlan planData(const Path& path, const NamedData& data) {
    checkDataTarget(path);
    NamedTensors arrays;
    for (const auto& [name, datum] : data)
        flatten(name, datum, arrays);
    if (lowercase(path.extension().string()) != ".npy")
        return planFile(path, contentFrom(npzBytes(arrays)));
    if (arrays.size() != 1)
        refuse("An .npy file holds one array, and there are {}. Write an .npz file.", arrays.size());
    return planFile(path, npyContent(arrays.front().second));
}

std::optional<Datum> assemble(NamedData& data, const std::string& name, const Type& type) {
    const auto take = [&](const std::string& key, const Type& part) -> std::optional<Datum> {
        const auto found = std::ranges::find(data | std::views::keys, key).base();
        if (found == data.end())
            return assemble(data, key, part);
        Datum datum = found->second;
        data.erase(found);
        return datum;
    };
    if (type.contents.empty())
        return std::nullopt;
    if (type.kind == Type::Kind::Optional)
        return assemble(data, name, type.contents.front());
    Datum whole{type.kind};
    if (type.kind == Type::Kind::Map) {
        for (const char* part : {".keys", ".values"})
            if (const std::optional<Datum> found = take(name + part, {}))
                whole.items.push_back(*found);
        if (whole.items.size() == 1)
            refuse("The map '{0}' needs both '{0}.keys' and '{0}.values'.", name);
    } else {
        while (const std::optional<Datum> item = take(text("{}.{}", name, whole.items.size()), type.contents.front()))
            whole.items.push_back(*item);
    }
    return whole.items.empty() ? std::nullopt : std::optional(whole);
}

} // namespace netwright
