#include "core/formats/flat/flat.h"

#include "core/base/error.h"
#include "core/base/limits.h"

#include <flatbuffers/flatbuffers.h>

#include <algorithm>
#include <ranges>

namespace netwright::flat {
namespace {

namespace fb = flatbuffers;
using Pointer = const std::uint8_t*;

/// Calls `visit` with a zero of the type. Returns false if the type is no number's.
template <class Visit>
bool visitNumber(const std::string& type, const Visit& visit) {
    const auto tryOne = [&](std::string_view name, auto zero) { return type == name && (visit(zero), true); };
    return tryOne("u32", std::uint32_t{}) || tryOne("i32", std::int32_t{}) || tryOne("u64", std::uint64_t{}) ||
           tryOne("bool", std::uint8_t{}) || tryOne("u8", std::uint8_t{}) || tryOne("i8", std::int8_t{}) ||
           tryOne("i64", std::int64_t{}) || tryOne("u16", std::uint16_t{}) || tryOne("f32", float{}) ||
           tryOne("f64", double{});
}

fb::voffset_t entryOf(int slot) {
    return fb::FieldIndexToOffset(static_cast<fb::voffset_t>(slot));
}

/// The verifier wants the whole buffer in memory. Pages that are never written take none, so only the parts that are
/// looked at are read into it.
class SparseCopy {
public:
    explicit SparseCopy(const Blob& source)
        : m_source(source), m_size(std::min<std::int64_t>(source.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1)),
          m_bytes(static_cast<std::uint8_t*>(std::calloc(m_size + 1, 1)), std::free), m_isRead(m_size / block + 1) {
        if (!m_bytes)
            throw std::bad_alloc();
    }

    Pointer data() const { return m_bytes.get(); }
    std::size_t size() const { return m_size; }

    void need(std::int64_t start, std::int64_t length) {
        for (std::int64_t at = std::max<std::int64_t>(start, 0) / block * block; at < std::min(start + length, m_size);
             at += block)
            if (!m_isRead[at / block]) {
                m_isRead[at / block] = true;
                std::ranges::copy(m_source.read(at, std::min(block, m_size - at)), m_bytes.get() + at);
            }
    }

private:
    static constexpr std::int64_t block = 8192;

    const Blob& m_source;
    std::int64_t m_size;
    std::unique_ptr<std::uint8_t, void (*)(void*)> m_bytes;
    std::vector<bool> m_isRead;
};

class Decoder {
public:
    Decoder(const Blob& buffer, const Layouts& layouts)
        : m_layouts(layouts), m_copy(buffer), m_start(m_copy.data()),
          m_verifier(m_start, m_copy.size(),
                     {.max_depth = limits::protobufNesting, .max_tables = limits::recordsInFile}),
          m_budget(std::min<std::int64_t>(16 * std::ssize(m_copy), 16 * limits::recordsInFile)) {}

    Json root(const Layout& layout, Prefix prefix) {
        m_copy.need(0, 2 * sizeof(fb::uoffset_t));
        check(m_copy.size() >= 2 * sizeof(fb::uoffset_t));
        return table(follow(m_start + (prefix == Prefix::Size ? sizeof(fb::uoffset_t) : 0)), layout);
    }

private:
    void check(bool holds) const {
        if (!holds)
            refuse("its FlatBuffer fails verification in {}",
                   m_place.first ? text("the {} of a {}", m_place.first->name, m_place.second->name) : "its root");
    }

    /// Offsets may lead to the same part any number of times, which no writer's output does to this extent.
    void spend(std::size_t bytes) {
        m_budget -= static_cast<std::int64_t>(bytes);
        check(m_budget >= 0);
    }

    Pointer follow(Pointer offset) {
        const std::size_t distance = m_verifier.VerifyOffset(static_cast<std::size_t>(offset - m_start));
        check(distance != 0);
        m_copy.need(offset + distance - m_start, sizeof(fb::uoffset_t));
        return offset + distance;
    }

    /// Its first element, and how many it has.
    std::pair<Pointer, std::size_t> vectorAt(Pointer vector, std::size_t elementSize) {
        check(m_verifier.VerifyVectorOrString(vector, elementSize));
        const std::size_t count = fb::ReadScalar<fb::uoffset_t>(vector);
        spend(count * elementSize + 1);
        m_copy.need(vector - m_start, static_cast<std::int64_t>(sizeof(fb::uoffset_t) + count * elementSize));
        return {vector + sizeof(fb::uoffset_t), count};
    }

    Json object(Pointer at, const std::string& type) {
        if (const Layout* layout = m_layouts.named(type))
            return table(at, *layout);
        if (type == "range") {
            check(m_verifier.VerifyVectorOrString(at, 1));
            return Json::array({at + sizeof(fb::uoffset_t) - m_start, fb::ReadScalar<fb::uoffset_t>(at)});
        }
        const auto [first, count] = vectorAt(at, 1);
        const std::string_view bytes(reinterpret_cast<const char*>(first), count);
        return type == "text" ? Json(bytes) : binaryOf(bytes);
    }

    Json member(const Field& field, int tag, Pointer offset) {
        const Layout* layout = m_layouts.memberOf(field.type, tag);
        if (!layout && tag != 0)
            return {{"tag", tag}, {"fields", {{unknownMark, text("parameters of kind {}", tag)}}}};
        return {{"tag", tag}, {"fields", layout && offset ? table(follow(offset), *layout) : Json()}};
    }

    Json unions(const fb::Table& holder, const Field& field, Pointer tags) {
        const Pointer tables = holder.GetAddressOf(entryOf(field.slot + 1));
        if (!field.isVector) {
            check(m_verifier.VerifyFromPointer(tags, 1));
            return member(field, *tags, tables);
        }
        check(tables != nullptr);
        const auto [firstTag, count] = vectorAt(follow(tags), 1);
        const auto [firstTable, tableCount] = vectorAt(follow(tables), sizeof(fb::uoffset_t));
        check(count == tableCount);
        Json list = Json::array();
        for (std::size_t index = 0; index < count; ++index)
            list.push_back(member(field, firstTag[index], firstTable + index * sizeof(fb::uoffset_t)));
        return list;
    }

    Json value(Pointer at, const Field& field) {
        Json list = Json::array();
        const bool isNumber = visitNumber(field.type, [&]<class Number>(Number) {
            const auto [first, count] =
                field.isVector ? vectorAt(follow(at), sizeof(Number) * field.width) : std::pair(at, std::size_t{1});
            check(field.isVector || m_verifier.VerifyFieldStruct(at, 0, sizeof(Number) * field.width, sizeof(Number)));
            for (std::size_t index = 0; index < count * field.width; ++index)
                list.push_back(fb::ReadScalar<Number>(first + index * sizeof(Number)));
        });
        if (isNumber)
            return field.isVector || field.width > 1 ? list : list.front();
        if (!field.isVector)
            return object(follow(at), field.type);
        const auto [first, count] = vectorAt(follow(at), sizeof(fb::uoffset_t));
        for (std::size_t index = 0; index < count; ++index)
            list.push_back(object(follow(first + index * sizeof(fb::uoffset_t)), field.type));
        return list;
    }

    Json table(Pointer at, const Layout& layout) {
        const auto& holder = *reinterpret_cast<const fb::Table*>(at);
        check(m_verifier.Verify<fb::soffset_t>(at - m_start));
        const std::int64_t entries = at - m_start - fb::ReadScalar<fb::soffset_t>(at);
        m_copy.need(entries, 2 * sizeof(fb::voffset_t));
        check(holder.VerifyTableStart(m_verifier));
        const auto entriesEnd = fb::ReadScalar<fb::voffset_t>(holder.GetVTable());
        m_copy.need(entries, entriesEnd);
        m_copy.need(at - m_start, holder.GetOptionalFieldOffset(sizeof(fb::voffset_t)));
        spend(entriesEnd);
        Json fields = Json::object();
        int slots = 0;
        for (const Field& field : layout.fields) {
            m_place = {&field, &layout};
            slots = field.slot + (field.isUnion() ? 2 : 1);
            if (const Pointer content = holder.GetAddressOf(entryOf(field.slot)); content && field.type != "unread")
                fields[field.name] = field.isUnion() ? unions(holder, field, content) : value(content, field);
        }
        for (int slot = slots; 2 * (slot + 2) < entriesEnd; ++slot)
            if (holder.CheckField(entryOf(slot)))
                fields[unknownMark] = text("slot {} of {}", slot, layout.name);
        m_verifier.EndTable();
        return fields;
    }

    const Layouts& m_layouts;
    SparseCopy m_copy;
    Pointer m_start;
    fb::Verifier m_verifier;
    std::int64_t m_budget;
    std::pair<const Field*, const Layout*> m_place;
};

class Encoder {
public:
    explicit Encoder(const Layouts& layouts) : m_layouts(layouts) {}

    std::string finish(const Json& content, const Layout& layout, const char* identifier, Prefix prefix) {
        if (prefix == Prefix::Size)
            m_builder.FinishSizePrefixed(table(content, layout), identifier);
        else
            m_builder.Finish(table(content, layout), identifier);
        return {reinterpret_cast<const char*>(m_builder.GetBufferPointer()), m_builder.GetSize()};
    }

private:
    using Offset = fb::Offset<void>;

    Offset object(const Json& content, const std::string& type) {
        if (const Layout* layout = m_layouts.named(type))
            return table(content, *layout);
        if (type == "text")
            return m_builder.CreateString(content.get<std::string>()).Union();
        const std::vector<std::uint8_t>& bytes = content.get_binary();
        if (bytes.size() + m_builder.GetSize() > INT32_MAX - (64 << 20))
            refuse("The model holds about 2 GB, which a FlatBuffer cannot.");
        // Tensors are used where they lie.
        m_builder.ForceVectorAlignment(bytes.size(), 1, 16);
        return m_builder.CreateVector(bytes).Union();
    }

    Offset member(const Json& content, const Field& field) {
        const Json& fields = content.at("fields");
        const Layout* layout = m_layouts.memberOf(field.type, content.at("tag"));
        return fields.is_null() && !field.isVector ? Offset() : table(fields, layout ? *layout : Layout());
    }

    Offset vectorOf(const Json& items, const Field& field) {
        Offset made;
        const bool isNumber = visitNumber(field.type, [&]<class Number>(Number) {
            m_builder.StartVector(items.size(), sizeof(Number), sizeof(Number));
            for (auto item = items.rbegin(); item != items.rend(); ++item)
                m_builder.PushElement(item->get<Number>());
            made = Offset(m_builder.EndVector(items.size() / field.width));
        });
        std::vector<Offset> offsets;
        for (std::size_t index = 0; !isNumber && index < items.size(); ++index)
            offsets.push_back(field.isUnion() ? member(items[index], field) : object(items[index], field.type));
        return isNumber ? made : m_builder.CreateVector(offsets).Union();
    }

    void addInline(const Json& content, const Field& field) {
        visitNumber(field.type, [&]<class Number>(Number) {
            for (std::size_t index = field.width; index-- > 1;)
                m_builder.PushElement(content.at(index).get<Number>());
            m_builder.AddElement(entryOf(field.slot), (field.width > 1 ? content.at(0) : content).get<Number>());
        });
    }

    Offset table(const Json& content, const Layout& layout) {
        if (content.contains(unknownMark))
            refuse("The file has {}, which Netwright does not know and so cannot copy.",
                   content.at(unknownMark).get<std::string>());
        // All that a table points to is written before it.
        std::vector<std::pair<int, Offset>> offsets;
        auto present =
            layout.fields | std::views::filter([&](const Field& field) { return content.contains(field.name); });
        for (const Field& field : present) {
            const Json& own = content.at(field.name);
            if (field.isUnion() && field.isVector) {
                std::vector<std::uint8_t> tags;
                for (const Json& item : own)
                    tags.push_back(item.at("tag"));
                offsets.emplace_back(field.slot, m_builder.CreateVector(tags).Union());
            }
            if (field.isVector || !visitNumber(field.type, [](auto) {}))
                offsets.emplace_back(field.slot + (field.isUnion() ? 1 : 0), field.isVector ? vectorOf(own, field)
                                                                             : field.isUnion()
                                                                                 ? member(own, field)
                                                                                 : object(own, field.type));
        }
        const fb::uoffset_t start = m_builder.StartTable();
        for (const Field& field : present)
            if (field.isUnion() && !field.isVector)
                m_builder.AddElement(entryOf(field.slot), content.at(field.name).at("tag").get<std::uint8_t>());
            else if (!field.isVector)
                addInline(content.at(field.name), field);
        for (const auto& [slot, offset] : offsets)
            m_builder.AddOffset(entryOf(slot), offset);
        return {m_builder.EndTable(start)};
    }

    const Layouts& m_layouts;
    fb::FlatBufferBuilder m_builder;
};

} // namespace

Json decode(const Blob& buffer, const Layouts& layouts, const std::string& root, Prefix prefix) {
    return Decoder(buffer, layouts).root(*layouts.named(root), prefix);
}

std::string encode(const Json& content, const Layouts& layouts, const std::string& root, const char* identifier,
                   Prefix prefix) {
    return Encoder(layouts).finish(content, *layouts.named(root), identifier, prefix);
}

const Json& listIn(const Json& table, const char* field) {
    static const Json none = Json::array();
    return table.contains(field) ? table.at(field) : none;
}

std::string bytesIn(const Json& binary) {
    return binary.is_binary() ? std::string(binary.get_binary().begin(), binary.get_binary().end()) : "";
}

Json binaryOf(std::string_view bytes) {
    return Json::binary({bytes.begin(), bytes.end()});
}

} // namespace netwright::flat
