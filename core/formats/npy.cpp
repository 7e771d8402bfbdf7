#include "core/formats/npy.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/formats/zip_archive.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <ranges>

namespace netwright {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

constexpr auto codes = std::to_array<std::pair<std::string_view, ElementType>>({
    {"b1", ElementType::Bool},
    {"i1", ElementType::Int8},
    {"u1", ElementType::UInt8},
    {"i2", ElementType::Int16},
    {"u2", ElementType::UInt16},
    {"i4", ElementType::Int32},
    {"u4", ElementType::UInt32},
    {"i8", ElementType::Int64},
    {"u8", ElementType::UInt64},
    {"f2", ElementType::Float16},
    {"f4", ElementType::Float32},
    {"f8", ElementType::Float64},
    {"c8", ElementType::Complex64},
    {"c16", ElementType::Complex128},
});

/// What follows a key in the header, which is a Python dictionary.
std::string_view after(std::string_view header, std::string_view key) {
    const std::size_t colon = header.find(':', header.find(key));
    if (colon == std::string_view::npos)
        refuse("Its header has no '{}'.", key);
    return trimmed(header.substr(colon + 1));
}

std::vector<std::int64_t> sizesIn(std::string_view header) {
    const std::string_view tuple = after(header, "shape");
    if (!tuple.starts_with('('))
        refuse("The shape in its header is damaged.");
    std::vector<std::int64_t> sizes;
    for (const std::string& word : split(tuple.substr(1, tuple.find(')') - 1), ',')) {
        // Python 2 ends long numbers with L.
        sizes.push_back(parseInteger(word.substr(0, word.find('L'))).value_or(-1));
        if (sizes.back() < 0 || sizes.size() > 64)
            refuse("The shape in its header is damaged.");
    }
    return sizes;
}

std::string toRowMajor(std::string_view data, std::span<const std::int64_t> sizes, std::size_t width) {
    std::string rows;
    rows.reserve(data.size());
    std::vector<std::int64_t> index(sizes.size());
    while (rows.size() < data.size()) {
        std::int64_t flat = 0;
        for (std::size_t axis = sizes.size(); axis > 0; --axis)
            flat = flat * sizes[axis - 1] + index[axis - 1];
        rows += data.substr(flat * width, width);
        for (std::size_t axis = sizes.size(); axis > 0 && ++index[axis - 1] == sizes[axis - 1]; --axis)
            index[axis - 1] = 0;
    }
    return rows;
}

/// Strings are padded with zeros, and "U" ones are UTF-32.
std::string stringOf(std::string_view item, bool wide) {
    if (!wide)
        return std::string(item.substr(0, item.find_last_not_of('\0') + 1));
    std::u32string letters(item.size() / 4, 0);
    std::memcpy(letters.data(), item.data(), item.size());
    try {
        return Path(letters.substr(0, letters.find_last_not_of(U'\0') + 1)).string();
    } catch (const std::filesystem::filesystem_error&) {
        refuse("One of its strings is not Unicode.");
    }
}

std::string headerFor(std::string_view code, std::span<const std::int64_t> sizes) {
    std::string header = text("{{'descr': '{}', 'fortran_order': False, 'shape': (", code);
    for (const std::int64_t size : sizes)
        header += text("{},", size);
    header += "), }";
    header.resize((header.size() + 10 + 64) / 64 * 64 - 11, ' ');
    const std::size_t length = header.size() + 1;
    return std::string(magic) + std::string{1, 0, static_cast<char>(length), static_cast<char>(length >> 8)} + header +
           '\n';
}

/// As UTF-32, or nothing if any is not UTF-8.
std::optional<std::vector<std::string>> widened(std::span<const std::string> strings) try {
    std::vector<std::string> wide;
    for (const std::string& string : strings) {
        const std::u32string letters = Path(string).u32string();
        wide.emplace_back(reinterpret_cast<const char*>(letters.data()), 4 * letters.size());
    }
    return wide;
} catch (const std::filesystem::filesystem_error&) {
    return std::nullopt;
}

void streamNpy(const TensorPtr& tensor, const std::function<void(std::string_view)>& write) {
    const TensorPtr plain = widenedForNumpy(tensor);
    if (plain->element == ElementType::String) {
        const auto wide = widened(plain->strings);
        const std::vector<std::string>& strings = wide ? *wide : plain->strings;
        std::size_t width = wide ? 4 : 1;
        for (const std::string& string : strings)
            width = std::max(width, string.size());
        write(headerFor(wide ? text("<U{}", width / 4) : text("|S{}", width), plain->sizes));
        for (const std::string& string : strings)
            write(string + std::string(width - string.size(), '\0'));
        return;
    }
    const std::string_view code = std::ranges::find(codes | std::views::values, plain->element).base()->first;
    write(headerFor(text("{}{}", bitsOf(plain->element) == 8 ? '|' : '<', code), plain->sizes));
    plain->data.stream(write);
}

} // namespace

TensorPtr widenedForNumpy(const TensorPtr& tensor) {
    TensorPtr plain = plainForm(tensor);
    if (plain->element == ElementType::String || std::ranges::contains(codes | std::views::values, plain->element))
        return plain;
    return converted(plain, isFloating(plain->element) ? ElementType::Float32 : ElementType::Int8);
}

TensorPtr parseNpy(std::string_view bytes) {
    return openNpy(Blob(std::string(bytes)));
}

TensorPtr openNpy(const Blob& file) {
    // NumPy itself refuses a longer header, unless it is told otherwise.
    constexpr std::int64_t longestHeader = 10'012;
    const std::string head = file.read(0, std::min(file.size(), longestHeader));
    const std::string_view bytes = head;
    if (bytes.starts_with("PK"))
        refuse("It is a zip archive, such as an .npz file. Save the one array with numpy.save.");
    if (!bytes.starts_with(magic))
        refuse("It is {}.", bytes.empty() ? "empty" : "not a NumPy array file");
    const std::size_t start = bytes.size() > 6 && bytes[6] == 1 ? 10 : 12;
    std::size_t length = 0;
    if (bytes.size() >= start)
        std::memcpy(&length, bytes.data() + 8, start - 8);
    if (bytes.size() < start + length)
        refuse("It is truncated.");
    const std::string_view header = bytes.substr(start, length);

    const std::string_view quoted = after(header, "descr");
    const std::string_view description = quoted.substr(0, quoted.find_first_of("'\"", 1));
    const std::string_view code = description.substr(std::min<std::size_t>(2, description.size()));
    if (code.starts_with('O'))
        refuse("It holds Python objects, which only running code could read. Save it with a numeric type.");
    const auto* known = std::ranges::find(codes | std::views::keys, code).base();
    const bool strings = code.starts_with('U') || code.starts_with('S');
    const std::int64_t units = code.empty() ? 0 : parseInteger(code.substr(1)).value_or(0);
    if (quoted.starts_with('[') || (known == codes.end() && !strings) || units <= 0)
        refuse("Its element type, {}, is not one that a model can hold.", quoted.starts_with('[') ? "a record" : code);

    Tensor tensor{strings ? ElementType::String : known->second, sizesIn(header)};
    const std::int64_t width = cappedProduct(units, code.starts_with('U') ? 4 : 1);
    const std::int64_t needed = cappedProduct(tensor.elementCount(), width);
    const auto offset = static_cast<std::int64_t>(start + length);
    if (!file.holds(offset, needed))
        refuse("It is truncated: its shape needs {}, and it has {}.", counted(needed, "byte"),
               grouped(file.size() - offset));
    tensor.data = file.part(offset, needed);
    if (!strings && description[1] != '>' && !after(header, "fortran_order").starts_with("True"))
        return std::make_shared<const Tensor>(std::move(tensor));
    const std::string stored = unpacked(tensor.data);
    std::string data = after(header, "fortran_order").starts_with("True") ? toRowMajor(stored, tensor.sizes, width)
                                                                          : std::string(stored);
    if (description[1] == '>')
        for (const auto number : data | std::views::chunk(code.starts_with('U')   ? 4
                                                          : code.starts_with('c') ? width / 2
                                                                                  : width))
            std::ranges::reverse(number);
    for (std::int64_t at = 0; strings && at < needed; at += width)
        tensor.strings.push_back(stringOf(std::string_view(data).substr(at, width), code.starts_with('U')));
    tensor.data = Blob(strings ? "" : std::move(data));
    return std::make_shared<const Tensor>(std::move(tensor));
}

TensorPtr readNpy(const Path& path) {
    const SourceFile file(path);
    try {
        // What is no array at all is refused before the rest of it is read.
        const bool isArray = file.read(0, std::min<std::int64_t>(file.size(), magic.size())) == magic;
        return parseNpy(file.read(0, isArray ? file.size() : std::min<std::int64_t>(file.size(), 16)));
    } catch (const Refusal& refusal) {
        refuse("'{}' cannot be read. {}", path.string(), refusal.what());
    }
}

std::string npyBytes(const TensorPtr& tensor) {
    std::string bytes;
    streamNpy(tensor, [&](std::string_view block) { bytes += block; });
    return bytes;
}

Content npyContent(const TensorPtr& tensor) {
    return [tensor](const Sink& sink) { streamNpy(tensor, sink); };
}

} // namespace netwright
