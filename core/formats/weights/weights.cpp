#include "core/formats/weights/weights.h"

#include "core/base/limits.h"
#include "core/base/numbers.h"
#include "core/formats/json_file.h"
#include "core/formats/npy.h"
#include "core/formats/open.h"
#include "core/formats/plain_dialect.h"
#include "core/formats/zip_archive.h"
#include "core/graph/names.h"

#include <mutex>
#include <ranges>

namespace netwright::weights_format {
namespace {

class Weights final : public PlainDialect, public StoresWeights, public HoldsOnlyWeights {
public:
    explicit Weights(std::string_view name) : m_name(name) {}

    std::string_view name() const override { return m_name; }
    bool isReadOnly() const override { return true; }
    Operator identity() const override { return {"Tensor"}; }
    InferenceResult infer(const InferenceRequest&) const override { return {}; }

    std::vector<Property> properties(const Model& model) const override {
        std::vector<Property> all;
        for (const Json& entry : jsonIn(model.record))
            all.push_back({entry.at(0), entry.at(1)});
        return all;
    }

    std::vector<Property> properties(const Node& node) const override {
        return withoutEmpty({{"stored as", std::string(node.record.bytes())}});
    }

    std::vector<std::string> scopeOf(const Node& node) const override {
        std::vector<std::string> scope = split(replaced(node.name, "/", "."), '.');
        scope.resize(std::max(scope.size(), 1UZ) - 1);
        return scope;
    }

private:
    const OperatorTable& table() const override {
        static constexpr std::array rows{OperatorTable::Row{"Tensor", OperatorKind::Layer, "data", "", "", ""}};
        static const OperatorTable only(rows);
        return only;
    }

    std::string_view m_name;
};

Model readArrays(const SourceFilePtr& file, const std::stop_token& stop) {
    return readAs("NumPy arrays", *file, [&] {
        Contents contents;
        for (const ZipArchive archive{Blob(file)}; const auto& [name, entry] : archive.entries()) {
            stopIfAsked(stop);
            const std::string key = name.ends_with(".npy") ? name.substr(0, name.rfind('.')) : name;
            try {
                contents.tensors.push_back({key, openNpy(entry)});
            } catch (const Refusal& refusal) {
                contents.metadata.push_back({key, text("Not read. {}", refusal.what())});
            }
        }
        return modelOf(std::move(contents), Kind::Npz);
    });
}

std::string gathered(const std::string& span, std::int64_t width, const std::vector<std::int64_t>& sizes,
                     const std::vector<std::int64_t>& strides, std::int64_t count) {
    std::string bytes;
    std::vector<std::int64_t> index(sizes.size());
    for (std::int64_t done = 0, at = 0; done < count; ++done) {
        bytes.append(span, at * width, width);
        for (std::size_t axis = sizes.size(); axis-- > 0;) {
            at += strides[axis];
            if (++index[axis] < sizes[axis])
                break;
            at -= strides[axis] * std::exchange(index[axis], 0);
        }
    }
    return bytes;
}

} // namespace

const Dialect& dialectOf(Kind kind) {
    static const std::array all{Weights("Safetensors"), Weights("GGUF"), Weights("PyTorch checkpoint"),
                                Weights("NumPy")};
    return all.at(std::to_underlying(kind));
}

Format npzFormat() {
    return {.id = "arrays",
            .dialect = dialect<Kind::Npz>,
            .kinds = {{"NumPy arrays", {"*.npz"}}},
            .recognises = [](std::string_view start) { return firstNameInZip(start).value_or("").ends_with(".npy"); },
            .read = readArrays};
}

Model modelOf(Contents contents, Kind kind) {
    checkNodeCount(std::ssize(contents.tensors), "the file");
    Model model;
    model.dialect = &dialectOf(kind);
    model.root = model.addGraph({});
    Names names;
    for (Entry& entry : contents.tensors) {
        const std::string name = names.fresh(entry.name.empty() ? "tensor" : entry.name);
        const ValueId value = model.addValue(model.root, name);
        model.addWeight(value, std::move(entry.tensor));
        model.addNode(
            {.name = name, .op = {"Tensor"}, .inputs = {value}, .graph = model.root, .record = Record(entry.storedAs)});
    }
    Json metadata = Json::array();
    for (const auto& [name, value] : contents.metadata)
        metadata.push_back(Json::array({name, value}));
    model.record = recordOf(metadata);
    return model;
}

TensorPtr tensorWith(ElementType element, std::vector<std::int64_t> sizes, Blob data) {
    Tensor tensor{element, std::move(sizes), std::move(data)};
    if (std::ranges::any_of(tensor.sizes, [](std::int64_t size) { return size < 0; }) ||
        tensor.elementCount() > 1LL << 50)
        refuse("It is damaged: a tensor has the shape {}.", describe(AttributeValue(tensor.sizes)));
    return std::make_shared<const Tensor>(std::move(tensor));
}

TensorPtr viewOf(const Blob& storage, ElementType element, const std::vector<std::int64_t>& sizes,
                 const std::vector<std::int64_t>& strides, std::int64_t offset) {
    const std::int64_t count = tensorWith(element, sizes, {})->elementCount();
    const std::int64_t width = bitsOf(element) / 8;
    if (count == 0)
        return tensorWith(element, sizes, {});
    if (sizes.size() != strides.size() || offset < 0 ||
        std::ranges::any_of(strides, [](std::int64_t step) { return step < 0; }))
        refuse("It is damaged: a tensor's strides do not fit its shape.");
    std::int64_t reach = 1;
    bool isContiguous = true;
    for (const auto [size, stride] : std::views::zip(sizes, strides) | std::views::reverse) {
        isContiguous = isContiguous && (size == 1 || stride == reach);
        reach = cappedSum(reach, cappedProduct(size - 1, stride));
    }
    if (!storage.holds(cappedProduct(offset, width), cappedProduct(reach, width)) ||
        (count > reach && count > limits::madeElements))
        refuse("It is truncated: a tensor reaches outside its data.");
    const Blob span = storage.part(offset * width, reach * width);
    if (isContiguous)
        return tensorWith(element, sizes, span);
    // It is put in order when it is first read.
    const auto ordered = std::make_shared<std::pair<std::once_flag, std::string>>();
    return tensorWith(element, sizes, Blob(count * width, [=](std::int64_t start, std::int64_t length) {
                          std::call_once(ordered->first, [&] {
                              ordered->second = gathered(unpacked(span), width, sizes, strides, count);
                          });
                          return ordered->second.substr(start, length);
                      }));
}

} // namespace netwright::weights_format
