#include "core/formats/tflite/tensors.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/formats/small_data.h"
#include "core/formats/tflite/layouts.h"
#include "core/graph/tensor_data.h"

#include <cstring>

namespace netwright::tflite_format {
namespace {

using flat::listIn;

template <class Number>
std::int64_t numberAt(std::string_view bytes, std::int64_t place) {
    if (place < 0 || place > std::ssize(bytes) - static_cast<std::int64_t>(sizeof(Number)))
        throw std::out_of_range("past the end");
    Number number = 0;
    std::memcpy(&number, bytes.data() + place, sizeof number);
    return number;
}

void putWord(std::string& bytes, std::int64_t place, std::int64_t number) {
    const auto word = static_cast<std::uint32_t>(number);
    bytes.replace(place, sizeof word, reinterpret_cast<const char*>(&word), sizeof word);
}

/// A count, the place of each string and of the end, and then the letters.
std::vector<std::string> stringsIn(const std::string& bytes) {
    std::vector<std::string> strings;
    for (std::int64_t at = 1; at <= numberAt<std::int32_t>(bytes, 0); ++at) {
        const std::int64_t start = numberAt<std::int32_t>(bytes, 4 * at);
        const std::int64_t end = numberAt<std::int32_t>(bytes, 4 * at + 4);
        if (end < start)
            throw std::out_of_range("backwards");
        strings.push_back(bytes.substr(start, end - start));
    }
    return strings;
}

/// The stored numbers lie in a tree, with a level for each axis and then for each axis of a block. A level is dense, or
/// lists its indices as a compressed sparse row does.
class SparseWalk {
public:
    SparseWalk(const Json& sparsity, const std::vector<std::int64_t>& sizes, std::int64_t stored)
        : m_budget(64 * stored + 65536), m_stored(stored) {
        const std::vector<std::size_t> order = listIn(sparsity, "order");
        const std::vector<std::size_t> blocked = listIn(sparsity, "block_axes");
        const Json& levels = listIn(sparsity, "levels");
        std::vector<std::int64_t> strides(sizes.size(), 1);
        for (std::size_t axis = sizes.size(); axis-- > 1;)
            strides[axis - 1] = cappedProduct(strides[axis], sizes[axis]);
        for (const std::size_t axis : blocked)
            strides.push_back(strides.at(axis));
        for (std::size_t level = 0; level < order.size(); ++level)
            if (order[level] >= sizes.size()) {
                std::int64_t& outer = strides.at(blocked.at(order[level] - sizes.size()));
                outer = cappedProduct(outer, std::max(levels.at(level).value("size", 0), 0));
            }
        const auto valuesOf = [](const Json& level, const char* field) -> std::vector<std::int64_t> {
            return level.contains(field) && level[field]["fields"].is_object()
                       ? listIn(level[field]["fields"], "values")
                       : Json::array();
        };
        for (std::size_t level = 0; level < std::min<std::size_t>(order.size(), 32); ++level) {
            const Json& own = levels.at(level);
            m_levels.push_back({own.value("is_sparse", 0) != 0, own.value("size", 0), strides.at(order[level]),
                                valuesOf(own, "segments"), valuesOf(own, "indices")});
        }
    }

    std::vector<std::int64_t> positions() {
        descend(0, 0, 0);
        if (std::ssize(m_positions) != m_stored)
            throw std::out_of_range("another count");
        return m_positions;
    }

private:
    struct Level {
        bool isSparse = false;
        std::int64_t size = 0;
        std::int64_t stride = 0;
        std::vector<std::int64_t> segments;
        std::vector<std::int64_t> indices;
    };

    void descend(std::size_t depth, std::int64_t parent, std::int64_t position) {
        if (--m_budget < 0)
            throw std::out_of_range("too many");
        if (depth == m_levels.size())
            return m_positions.push_back(position);
        const Level& level = m_levels[depth];
        const std::int64_t first =
            level.isSparse ? level.segments.at(parent) : cappedProduct(parent, std::max<std::int64_t>(level.size, 0));
        const std::int64_t count = level.isSparse ? level.segments.at(parent + 1) - first : level.size;
        for (std::int64_t at = 0; at < count; ++at) {
            const std::int64_t index = level.isSparse ? level.indices.at(first + at) : at;
            descend(depth + 1, cappedSum(first, at),
                    cappedSum(position, cappedProduct(std::max<std::int64_t>(index, 0), level.stride)));
        }
    }

    std::int64_t m_budget;
    std::int64_t m_stored;
    std::vector<Level> m_levels;
    std::vector<std::int64_t> m_positions;
};

constexpr std::int64_t endRecordSize = 22;

/// Calls `visit` with the place of each entry of an archive's directory, which ends with its end record.
template <class Visit>
void forEachEntry(std::string_view directory, Visit visit) {
    constexpr std::int64_t entrySize = 46;
    for (std::int64_t at = 0; directory.substr(at).starts_with("PK\x01\x02");) {
        const std::int64_t nameLength = numberAt<std::uint16_t>(directory, at + 28);
        visit(at + 42, directory.substr(at + entrySize, nameLength));
        at += entrySize + nameLength + numberAt<std::uint16_t>(directory, at + 30) +
              numberAt<std::uint16_t>(directory, at + 32);
    }
}

/// The places of the end record and of the directory. The first is negative if there is no archive.
std::pair<std::int64_t, std::int64_t> findDirectory(const Blob& file) {
    const std::int64_t start = std::max<std::int64_t>(file.size() - endRecordSize - UINT16_MAX, 0);
    const std::string tail = file.read(start, file.size() - start);
    const auto end = static_cast<std::int64_t>(tail.rfind("PK\x05\x06"));
    if (end < 0 || end + endRecordSize > std::ssize(tail) ||
        end + endRecordSize + numberAt<std::uint16_t>(tail, end + 20) != std::ssize(tail))
        return {-1, 0};
    return {start + end, start + end - numberAt<std::uint32_t>(tail, end + 12)};
}

} // namespace

TensorPtr bytesAsTensor(Blob bytes) {
    return std::make_shared<const Tensor>(Tensor{ElementType::UInt8, {bytes.size()}, std::move(bytes)});
}

TensorPtr tensorFrom(const Json& described, const Blob& data) {
    Tensor tensor{typeOfCode(described.value("type", 0)).element, listIn(described, "shape"), inMemoryIfSmall(data)};
    try {
        if (tensor.element == ElementType::String) {
            tensor.strings = stringsIn(std::exchange(tensor.data, {}).read());
        } else if (described.contains("sparsity") && bitsOf(tensor.element) >= 8) {
            const std::int64_t stored = data.size() * 8 / bitsOf(tensor.element);
            tensor.sparseIndices =
                makeTensor({stored}, SparseWalk(described["sparsity"], tensor.sizes, stored).positions());
            tensor.sparseValues =
                std::make_shared<const Tensor>(Tensor{tensor.element, {stored}, std::exchange(tensor.data, {})});
        } else if (bitsOf(tensor.element) == 0 || packedBytes(tensor.element, tensor.elementCount()) != data.size()) {
            throw std::out_of_range("another size");
        }
    } catch (const std::out_of_range&) {
        tensor.data = data;
        tensor.fault = text("The data of '{}' {}.", described.value("name", ""),
                            data.size() == 0 ? "is not in the file" : "does not fit its type and shape");
    }
    return std::make_shared<const Tensor>(std::move(tensor));
}

Blob bufferOf(const TensorPtr& tensor) {
    if (!tensor->fault.empty())
        return tensor->data;
    if (tensor->isSparse())
        return tensor->sparseValues->data;
    if (tensor->element != ElementType::String)
        return plainForm(tensor)->data;
    std::string bytes(4 * (tensor->strings.size() + 2), '\0');
    putWord(bytes, 0, std::ssize(tensor->strings));
    putWord(bytes, 4, std::ssize(bytes));
    for (std::int64_t place = 8; const std::string& string : tensor->strings) {
        bytes += string;
        putWord(bytes, std::exchange(place, place + 4), std::ssize(bytes));
    }
    return Blob(std::move(bytes));
}

Attachments attachmentsOf(const Blob& file) {
    const auto [end, start] = findDirectory(file);
    if (end < 0 || start < 0)
        return {};
    const std::string directory = file.read(start, file.size() - start);
    const std::int64_t shift = start - numberAt<std::uint32_t>(directory, end - start + 16);
    Attachments found;
    std::int64_t first = start;
    forEachEntry(directory, [&](std::int64_t placeOfOffset, std::string_view name) {
        first = std::min(first, numberAt<std::uint32_t>(directory, placeOfOffset) + shift);
        found.names.emplace_back(name);
    });
    if (first < 0)
        refuse("The archive of files at its end is damaged.");
    found.archive = file.part(first, file.size() - first);
    return found;
}

std::string placedAt(const Blob& archive, std::int64_t place) {
    if (place + archive.size() >= UINT32_MAX)
        refuse("A model of over 4 GB cannot keep its attached files.");
    const auto [end, start] = findDirectory(archive);
    std::string bytes = archive.read();
    const std::int64_t shift = place + start - numberAt<std::uint32_t>(bytes, end + 16);
    const std::string directory = bytes.substr(start);
    forEachEntry(directory, [&](std::int64_t placeOfOffset, std::string_view) {
        putWord(bytes, start + placeOfOffset, numberAt<std::uint32_t>(directory, placeOfOffset) + shift);
    });
    putWord(bytes, end + 16, place + start);
    return bytes;
}

} // namespace netwright::tflite_format
