#include "core/base/limits.h"
#include "core/base/numbers.h"
#include "core/formats/weights/cursor.h"
#include "core/formats/weights/ggml_blocks.h"
#include "core/formats/weights/weights.h"
#include "core/graph/tensor_data.h"

namespace netwright::weights_format {
namespace {

class GgufReader {
public:
    GgufReader(const Blob& file, const std::stop_token& stop) : m_file(file), m_cursor(file), m_stop(stop) {}

    Contents read() {
        m_cursor.skip(4);
        if (const auto version = m_cursor.number<std::uint32_t>(); version != 2 && version != 3)
            refuse("{} Netwright reads versions 2 and 3, in little-endian.",
                   version % 65536 == 0 ? "It is big-endian." : text("It has version {}.", version));
        const std::int64_t tensors = count();
        Contents contents;
        std::int64_t alignment = 32;
        for (std::int64_t left = count(); left > 0; --left) {
            const std::string key = string();
            contents.metadata.push_back({key, value(m_cursor.number<std::uint32_t>(), 0)});
            if (key == "general.alignment")
                alignment =
                    std::clamp<std::int64_t>(parseInteger(contents.metadata.back().value).value_or(1), 1, 1 << 30);
        }
        std::vector<Listing> listings;
        while (std::ssize(listings) < tensors)
            listings.push_back(listing());
        const std::int64_t start = (m_cursor.position() + alignment - 1) / alignment * alignment;
        for (const Listing& listed : listings)
            contents.tensors.push_back(entryFor(listed, start));
        return contents;
    }

private:
    struct Listing {
        std::string name;
        std::vector<std::int64_t> sizes;
        std::uint32_t type = 0;
        std::int64_t offset = 0;
    };

    std::int64_t count() {
        const auto number = m_cursor.number<std::int64_t>();
        m_records = number < 0 ? INT64_MAX : cappedSum(m_records, number);
        if (m_records > limits::recordsInFile)
            refuse("It lists more than {} items, which is the limit.", grouped(limits::recordsInFile));
        return number;
    }

    std::string string() { return std::string(m_cursor.take(m_cursor.number<std::int64_t>())); }

    std::string value(std::uint32_t type, int depth) {
        using enum ElementType;
        constexpr std::array elements{UInt8, Int8,   UInt16,  Int16,  UInt32, Int32,  Float32,
                                      Bool,  String, Unknown, UInt64, Int64,  Float64};
        constexpr std::int64_t mostShown = 8;
        if (type >= elements.size() || depth > limits::protobufNesting)
            refuse("It is damaged: its metadata has a value of no known type.");
        const ElementType element = elements[type];
        if (element == String)
            return string();
        if (element != Unknown) {
            const double number = unpackNumbers(element, m_cursor.take(bitsOf(element) / 8)).front();
            return element == Bool       ? (number == 0 ? "false" : "true")
                   : isFloating(element) ? text("{:.7g}", number)
                                         : text("{:.0f}", number);
        }
        stopIfAsked(m_stop);
        const auto itemType = m_cursor.number<std::uint32_t>();
        const std::int64_t items = count();
        std::vector<std::string> shown;
        for (std::int64_t item = 0; item < items; ++item)
            if (std::string one = value(itemType, depth + 1); item < mostShown)
                shown.push_back(std::move(one));
        return text("[{}{}]", joined(shown, ", "), items > mostShown ? text(", … {} in all", grouped(items)) : "");
    }

    Listing listing() {
        Listing listed{string()};
        // The file lists the innermost axis first.
        for (auto axes = m_cursor.number<std::uint32_t>(); axes > 0; --axes)
            listed.sizes.push_back(m_cursor.number<std::int64_t>());
        std::ranges::reverse(listed.sizes);
        listed.type = m_cursor.number<std::uint32_t>();
        listed.offset = m_cursor.number<std::int64_t>();
        return listed;
    }

    Entry entryFor(const Listing& listed, std::int64_t start) const {
        Tensor tensor = *tensorWith(ElementType::Float32, listed.sizes, {});
        const BlockType* type = blockTypeOf(listed.type);
        const std::string name = type ? std::string(type->name) : text("type {}", listed.type);
        const std::int64_t bytes = type ? tensor.elementCount() / type->numbers * type->bytes : 0;
        if (listed.offset < 0 || (bytes > 0 && !m_file.holds(cappedSum(start, listed.offset), bytes)))
            refuse("It is truncated: the data of '{}' is not all there.", listed.name);
        if (type && tensor.elementCount() % type->numbers != 0)
            refuse("It is damaged: '{}' is no whole number of {} blocks.", listed.name, name);
        const Blob stored = bytes > 0 ? m_file.part(start + listed.offset, bytes) : Blob();
        const bool isPlain = type && type->plain != ElementType::Unknown;
        if (isPlain) {
            tensor.element = type->plain;
            tensor.data = stored;
        } else if (type && type->decode) {
            tensor.data = decoded(stored, *type);
        } else {
            tensor.fault = text("'{}' is stored as {}, which Netwright does not decode.", listed.name, name);
        }
        tensor.bytesInFile = bytes;
        return {listed.name, std::make_shared<const Tensor>(std::move(tensor)), isPlain ? "" : name};
    }

    const Blob& m_file;
    Cursor m_cursor;
    const std::stop_token& m_stop;
    std::int64_t m_records = 0;
};

} // namespace

Format ggufFormat() {
    return {.id = "gguf",
            .dialect = dialect<Kind::Gguf>,
            .kinds = {{"GGUF", {"*.gguf"}}},
            .recognises = [](std::string_view start) { return start.starts_with("GGUF"); },
            .read =
                [](const SourceFilePtr& file, const std::stop_token& stop) {
                    return readAs("GGUF", *file,
                                  [&] { return modelOf(GgufReader(Blob(file), stop).read(), Kind::Gguf); });
                }};
}

} // namespace netwright::weights_format
