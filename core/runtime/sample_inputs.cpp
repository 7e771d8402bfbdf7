#include "core/runtime/sample_inputs.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <random>
#include <ranges>
#include <set>
#include <utility>

namespace netwright {
namespace {

constexpr std::int64_t usualLength = 16;
constexpr std::int64_t usualPast = 4;
constexpr std::int64_t usualPicture = 224;
constexpr std::size_t mostLongAxes = 5;
/// Speech models take this many samples a second, in frames of this many.
constexpr std::int64_t usualSampleRate = 16000;
constexpr std::int64_t usualFrame = 512;

bool speaksOf(const std::string& name, std::initializer_list<std::string_view> words) {
    const std::string lower = lowercase(name);
    return std::ranges::any_of(words, [&](std::string_view word) { return lower.contains(word); });
}

bool isTotal(const std::string& size) {
    return speaksOf(size, {"total"});
}

bool isPast(const std::string& size) {
    return speaksOf(size, {"past", "cache"}) && !isTotal(size);
}

bool isLength(const std::string& size) {
    return speaksOf(size, {"seq", "len", "time", "token", "frame", "sample"}) && !isPast(size) && !isTotal(size);
}

bool isSampleRate(const std::string& input) {
    return input == "sr" || speaksOf(input, {"sample_rate", "sampling_rate"});
}

std::int64_t usualSize(const std::string& size, bool named, std::size_t axis, const Type& type, bool isAudio) {
    const std::size_t rank = type.shape->size();
    if (named && speaksOf(size, {"batch"}))
        return 1;
    if (isPast(size) && (named || axis > 1))
        return usualPast;
    if (isAudio && axis > 0 && axis + 1 == rank)
        return usualFrame;
    if (named && isLength(size))
        return usualLength;
    if (axis == 0)
        return 1;
    if (rank > mostLongAxes)
        return 2;
    if ((named && speaksOf(size, {"chan"})) || (rank == 4 && axis == 1 && !type.shape->back().size))
        return 3;
    if (rank == 4 || (named && speaksOf(size, {"height", "width"})))
        return usualPicture;
    return named || axis + 1 == rank || rank > 4 ? usualLength : 1;
}

/// Calls `visit` for the uses of a value, and of what it becomes by being reshaped or cast, until it returns true.
template <class Visit>
void visitNearUses(const Model& model, ValueId start, Visit visit) {
    constexpr std::size_t mostFollowed = 32;
    std::vector<ValueId> values{start};
    for (std::size_t next = 0; next < std::min(values.size(), mostFollowed); ++next)
        for (const Use use : model.value(values[next]).uses) {
            const Node& node = model.node(use.node);
            if (visit(node, use.slot))
                return;
            if (use.slot == 0 && !node.outputs.empty() && node.outputs[0] && !model.dialect->readsOnlyShapes(node) &&
                model.dialect->kindOf(node.op) == OperatorKind::Movement)
                values.push_back(node.outputs[0]);
        }
}

/// The rows of the smallest table that these ids are looked up in, or 0.
std::int64_t vocabularyOf(const Model& model, ValueId ids) {
    std::int64_t rows = 0;
    visitNearUses(model, ids, [&](const Node& node, int slot) {
        const std::optional<TableLookup> lookup = model.dialect->lookupBy(node, slot);
        const ValueId table = lookup && lookup->table < node.inputs.size() ? node.inputs[lookup->table] : ValueId{};
        const TensorPtr tensor = table ? constantOf(model, table) : nullptr;
        if (const std::int64_t rank = tensor ? std::ssize(tensor->sizes) : 0; rank > 0)
            rows = std::min(rows > 0 ? rows : INT64_MAX, tensor->sizes[(lookup->axis % rank + rank) % rank]);
        return false;
    });
    return rows;
}

/// The categories that an encoder of this input knows.
template <class Item>
std::vector<Item> categoriesOf(const Model& model, ValueId input) {
    std::vector<Item> found;
    visitNearUses(model, input, [&](const Node& node, int) {
        for (const Attribute& attribute : node.attributes)
            if (found.empty() && speaksOf(attribute.name, {"cats", "keys", "vocabulary", "classes"}))
                found.assign_range(itemsOf<Item>(attribute.value));
        return !found.empty();
    });
    return found;
}

Datum stringsOf(std::vector<std::int64_t> sizes, std::vector<std::string> strings) {
    return Datum::of(std::make_shared<const Tensor>(
        Tensor{.element = ElementType::String, .sizes = std::move(sizes), .strings = std::move(strings)}));
}

} // namespace

SampleInputs::SampleInputs(const Model& model, const SizeValues& chosen, const Feed& given)
    : m_model(model), m_sizes(sizesBoundBy(model, given)) {
    m_sizes.insert_range(chosen);
    const std::vector<ValueId> inputs = fedInputs(model, model.root);
    const bool isAudio =
        std::ranges::any_of(inputs, [&](ValueId input) { return isSampleRate(model.value(input).name); });
    std::set<std::string> seen;
    // A mask of "past + 1" belongs to a decoder that takes one token at a time.
    bool takesOneToken = false;
    for (const ValueId input : inputs) {
        const Type type = innermostOf(model.value(input).declared);
        for (const auto& [axis, dim] : std::views::enumerate(type.shape.value_or(Shape{}))) {
            const std::string key = sizeKeyOf(model.value(input), dim, axis);
            const std::set<std::string> names = key != dim.name ? std::set{key} : Formula(dim).names();
            takesOneToken = takesOneToken || (names.size() == 1 && !names.contains(key) && isPast(*names.begin()));
            for (const std::string& name : names)
                if (!name.empty() && seen.insert(name).second)
                    m_open.emplace_back(name, usualSize(name, key == dim.name, axis, type, isAudio));
        }
    }
    for (auto& [name, number] : m_open)
        number = m_sizes.contains(name) ? m_sizes.at(name) : takesOneToken && isLength(name) ? 1 : number;
    for (auto& [name, number] : m_open) {
        if (isTotal(name) && !m_sizes.contains(name) && firstSize(isLength) > 0)
            number = firstSize(isPast) + firstSize(isLength);
        m_sizes.emplace(name, number);
    }
}

std::int64_t SampleInputs::firstSize(bool (*fits)(const std::string&)) const {
    const auto found = std::ranges::find_if(m_open, [fits](const auto& size) { return fits(size.first); });
    return found == m_open.end() ? 0 : found->second;
}

SizeValues SampleInputs::otherSizes(bool (*chosen)(std::int64_t)) const {
    // Most networks for images take any multiple of this.
    constexpr std::int64_t usualStride = 32;
    SizeValues sizes;
    for (const auto& [name, number] : m_open) {
        // A total follows from the others.
        if (isTotal(name) && firstSize(isLength) > 0)
            continue;
        const std::int64_t more = number <= 2 ? 2 : std::min(number / 2, usualStride);
        sizes[name] = chosen(number) ? number + more : number;
    }
    return sizes;
}

std::vector<std::int64_t> SampleInputs::sizesOf(ValueId input) const {
    const Value& value = m_model.value(input);
    std::vector<std::int64_t> sizes;
    for (const Dim& dim : innermostOf(value.declared).shape.value_or(Shape{{1}})) {
        const auto set = m_sizes.find(sizeKeyOf(value, dim, sizes.size()));
        sizes.push_back(set != m_sizes.end()
                            ? set->second
                            : std::max<std::int64_t>(Formula(dim).with(m_sizes, 1).number().value_or(1), 0));
    }
    return sizes;
}

SampleInputs::Content SampleInputs::contentOf(ValueId input) const {
    using enum Content::Kind;
    const std::string& name = m_model.value(input).name;
    const ElementType element = innermostOf(m_model.value(input).declared).element;
    if (speaksOf(name, {"mask"}) || element == ElementType::Bool)
        return {Constant, 1};
    if (isSampleRate(name))
        return {Constant, usualSampleRate};
    for (const Use use : m_model.value(input).uses) {
        const Node& reader = m_model.node(use.node);
        if (m_model.dialect->isShapeTarget(reader, use.slot) && sizesOf(input) == std::vector<std::int64_t>{1})
            return {Constant, -1};
        const Schema* schema = m_model.dialect->schema(reader.op, m_model.opsetsFor(reader.graph));
        if (slotNameIn(*m_model.dialect, reader, schema, false, use.slot) == "ratio")
            return {Constant, 0};
    }
    if (isFloating(element) || element == ElementType::Unknown)
        return {Noise};
    if (speaksOf(name, {"position"}))
        return {Counting, firstSize(isPast)};
    if (speaksOf(name, {"type_id", "segment"}))
        return {Constant, 0};
    if (const std::int64_t rows = vocabularyOf(m_model, input); rows > 0)
        return {Below, bitsOf(element) > 16 ? rows : std::min<std::int64_t>(rows, 128)};
    if (bitsOf(element) == 8)
        return {Below, element == ElementType::UInt8 ? 256 : 128};
    if (speaksOf(name, {"len"}) && firstSize(isLength) > 0)
        return {Constant, firstSize(isLength)};
    // As a count, an index or a divisor, 1 does the least harm.
    return {Constant, 1};
}

SampleInputs::Content SampleInputs::wildContentOf(ValueId input) const {
    using enum Content::Kind;
    const Content usual = contentOf(input);
    const std::string& name = m_model.value(input).name;
    const ElementType element = innermostOf(m_model.value(input).declared).element;
    if (usual.kind == Below && element == ElementType::Int8 && vocabularyOf(m_model, input) == 0)
        return {Signed, 127};
    if (usual.kind != Constant || usual.number > 1 || usual.number < 0)
        return usual;
    if (speaksOf(name, {"mask"}))
        return {Padded};
    if (element == ElementType::Bool && Tensor{.sizes = sizesOf(input)}.elementCount() == 1)
        return {Constant, 0};
    if (element == ElementType::Bool || usual.number == 0)
        return {Below, 2};
    return nameOf(element).starts_with('u') ? Content{Counting, 2} : Content{Signed, 5};
}

std::string SampleInputs::describeContent(ValueId input) const {
    const Type& type = m_model.value(input).declared;
    if (type.kind == Type::Kind::Map || innermostOf(type).element == ElementType::String)
        return "known categories";
    const auto [kind, number] = contentOf(input);
    switch (kind) {
    case Content::Kind::Constant: return text("all {}", number);
    case Content::Kind::Below: return text("random, 0 to {}", number - 1);
    case Content::Kind::Counting: return text("counting from {}", number);
    default: return "normal noise";
    }
}

TensorPtr SampleInputs::generateTensor(ValueId input, std::uint64_t seed, const Spread& spread) const {
    const Value& value = m_model.value(input);
    const ElementType stated = innermostOf(value.declared).element;
    Tensor tensor{stated == ElementType::Unknown ? ElementType::Float32 : stated, sizesOf(input)};
    const std::int64_t count = tensor.elementCount();
    if (const std::int64_t bytes =
            packedBytes(stated == ElementType::String ? ElementType::Complex128 : tensor.element, count);
        bytes > limits::generatedInputBytes)
        refuse("'{}' would be {}, and inputs are generated up to {}.", value.name, describe(tensor.type()),
               humanBytes(limits::generatedInputBytes));
    std::vector<std::uint32_t> key(value.name.begin(), value.name.end());
    key.append_range(std::array{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)});
    std::seed_seq seeds(key.begin(), key.end());
    std::mt19937_64 random(seeds);
    if (tensor.element == ElementType::String) {
        const std::vector<std::string> known = categoriesOf<std::string>(m_model, input);
        for (std::int64_t at = 0; at < count; ++at)
            tensor.strings.push_back(known.empty() ? "a" : known[random() % known.size()]);
        return std::make_shared<const Tensor>(std::move(tensor));
    }

    constexpr std::int64_t block = 1 << 16;
    const auto [kind, number] = spread.isWild ? wildContentOf(input) : contentOf(input);
    const std::int64_t row = tensor.sizes.empty() ? 1 : tensor.sizes.back();
    std::normal_distribution<double> noise;
    const auto wholeAt = [&](std::int64_t at) -> std::int64_t {
        switch (kind) {
        case Content::Kind::Below: return static_cast<std::int64_t>(random() % number);
        case Content::Kind::Counting: return number + at % row;
        // Never 0, by which a runtime cannot divide.
        case Content::Kind::Signed: return (1 + static_cast<std::int64_t>(random() % number)) * (at % 2 == 0 ? -1 : 1);
        case Content::Kind::Padded: return at % row < row - (row + 2) / 4 ? 1 : 0;
        default: return number;
        }
    };
    std::string bytes;
    std::vector<double> numbers;
    for (std::int64_t at = 0; at < count; ++at) {
        const double drawn =
            kind == Content::Kind::Noise ? noise(random) * spread.scale : static_cast<double>(wholeAt(at));
        numbers.push_back(spread.isPositive ? std::abs(drawn) : drawn);
        if (std::ssize(numbers) == block || at + 1 == count)
            bytes += packNumbers(tensor.element, std::exchange(numbers, {}));
    }
    tensor.data = Blob(std::move(bytes));
    return std::make_shared<const Tensor>(std::move(tensor));
}

Datum SampleInputs::generateMap(ValueId input) const {
    const Type& type = m_model.value(input).declared;
    const std::vector<std::string> words = categoriesOf<std::string>(m_model, input);
    const std::vector<std::int64_t> numbers = categoriesOf<std::int64_t>(m_model, input);
    const Datum key = type.element == ElementType::String
                          ? stringsOf({1}, {words.empty() ? "a" : words.front()})
                          : Datum::of(makeTensor({1}, std::array{numbers.empty() ? std::int64_t{0} : numbers.front()}));
    const ElementType element = innermostOf(type).element;
    return {Type::Kind::Map,
            nullptr,
            {key, element == ElementType::String ? stringsOf({1}, {"a"})
                                                 : Datum::of(makeTensor(element, {1}, std::array{1.0}))}};
}

Datum SampleInputs::generate(ValueId input, std::uint64_t seed, const Spread& spread) const {
    const Type& declared = m_model.value(input).declared;
    const Type& type =
        declared.kind == Type::Kind::Optional && !declared.contents.empty() ? declared.contents.front() : declared;
    if (type.kind == Type::Kind::Map)
        return generateMap(input);
    if (type.kind == Type::Kind::Sequence)
        return {type.kind,
                nullptr,
                {Datum::of(generateTensor(input, seed, spread)), Datum::of(generateTensor(input, ~seed, spread))}};
    return Datum::of(generateTensor(input, seed, spread));
}

} // namespace netwright
