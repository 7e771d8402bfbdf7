#include "core/formats/paddle/settings.h"

#include "core/base/error.h"
#include "core/formats/paddle/operators.h"

#include <algorithm>
#include <utility>

namespace netwright::paddle_format {
namespace {

using Integers = std::vector<std::int64_t>;
using Reals = std::vector<double>;

template <class Item, class Field>
std::vector<Item> listOf(const Field& field) {
    return {field.begin(), field.end()};
}

AttributeValue numbersOf(std::span<const Setting::Number> numbers, bool isList) {
    Integers integers;
    Reals reals;
    for (const Setting::Number& number : numbers) {
        if (number.type() == Setting::Number::COMPLEX128)
            return {};
        if (number.type() != Setting::Number::FLOAT64)
            integers.push_back(number.type() == Setting::Number::LONG ? number.i() : number.b() ? 1 : 0);
        reals.push_back(number.type() == Setting::Number::FLOAT64 ? number.r() : static_cast<double>(integers.back()));
    }
    if (integers.size() == reals.size())
        return isList ? AttributeValue(integers) : integers.front();
    return isList ? AttributeValue(reals) : reals.front();
}

AttributeValue contentOf(const Setting& setting) {
    switch (setting.type()) {
    case Setting::INT: return std::int64_t{setting.i()};
    case Setting::LONG: return setting.l();
    case Setting::BOOLEAN: return std::int64_t{setting.b() ? 1 : 0};
    case Setting::FLOAT: return double{setting.f()};
    case Setting::FLOAT64: return setting.float64();
    case Setting::STRING: return setting.s();
    case Setting::INTS: return listOf<std::int64_t>(setting.ints());
    case Setting::LONGS: return listOf<std::int64_t>(setting.longs());
    case Setting::BOOLEANS: return listOf<std::int64_t>(setting.bools());
    case Setting::FLOATS: return listOf<double>(setting.floats());
    case Setting::FLOAT64S: return listOf<double>(setting.float64s());
    case Setting::STRINGS: return listOf<std::string>(setting.strings());
    case Setting::SCALAR: return numbersOf({&setting.scalar(), 1}, false);
    case Setting::SCALARS: return numbersOf(listOf<Setting::Number>(setting.scalars()), true);
    default: return {};
    }
}

/// Of the types that hold this kind of value: the one that it had, else the one in the table, else the narrowest.
Setting::Type typeFor(const Attribute& attribute, const Setting* old, char letter) {
    struct Choice {
        AttributeKind kind;
        char letter;
        Setting::Type type;
    };
    using enum AttributeKind;
    constexpr auto choices = std::to_array<Choice>({{Integer, 'i', Setting::INT},
                                                    {Integer, 'l', Setting::LONG},
                                                    {Integer, 'b', Setting::BOOLEAN},
                                                    {Integer, '-', Setting::SCALAR},
                                                    {Real, 'f', Setting::FLOAT},
                                                    {Real, 'd', Setting::FLOAT64},
                                                    {Real, '-', Setting::SCALAR},
                                                    {Text, 's', Setting::STRING},
                                                    {AttributeKind::Integers, 'I', Setting::INTS},
                                                    {AttributeKind::Integers, 'L', Setting::LONGS},
                                                    {AttributeKind::Integers, 'B', Setting::BOOLEANS},
                                                    {AttributeKind::Integers, '-', Setting::SCALARS},
                                                    {AttributeKind::Reals, 'F', Setting::FLOATS},
                                                    {AttributeKind::Reals, 'D', Setting::FLOAT64S},
                                                    {AttributeKind::Reals, '-', Setting::SCALARS},
                                                    {Texts, 'S', Setting::STRINGS}});
    const AttributeKind kind = kindOf(attribute.value);
    const Choice best = std::ranges::max(choices, {}, [&](const Choice& choice) {
        return std::tuple(choice.kind == kind, old && old->type() == choice.type, choice.letter == letter);
    });
    if (best.kind != kind)
        refuse("The attribute '{}' is {}, which cannot be written to a Paddle program.", attribute.name,
               describe(kind));
    return best.type;
}

void addInteger(Setting& setting, std::int64_t number) {
    const Setting::Type type = setting.type();
    if (((type == Setting::INT || type == Setting::INTS) && !std::in_range<std::int32_t>(number)) ||
        ((type == Setting::BOOLEAN || type == Setting::BOOLEANS) && number != 0 && number != 1))
        refuse("The attribute '{}' is {}, which cannot be {}.", setting.name(), Setting::Type_Name(type), number);
    switch (type) {
    case Setting::INT: return setting.set_i(static_cast<std::int32_t>(number));
    case Setting::INTS: return setting.add_ints(static_cast<std::int32_t>(number));
    case Setting::LONG: return setting.set_l(number);
    case Setting::LONGS: return setting.add_longs(number);
    case Setting::BOOLEAN: return setting.set_b(number != 0);
    case Setting::BOOLEANS: return setting.add_bools(number != 0);
    default:
        Setting::Number& scalar = type == Setting::SCALAR ? *setting.mutable_scalar() : *setting.add_scalars();
        scalar.set_type(Setting::Number::LONG);
        scalar.set_i(number);
    }
}

void addReal(Setting& setting, double number) {
    switch (setting.type()) {
    case Setting::FLOAT: return setting.set_f(static_cast<float>(number));
    case Setting::FLOATS: return setting.add_floats(static_cast<float>(number));
    case Setting::FLOAT64: return setting.set_float64(number);
    case Setting::FLOAT64S: return setting.add_float64s(number);
    default:
        Setting::Number& scalar =
            setting.type() == Setting::SCALAR ? *setting.mutable_scalar() : *setting.add_scalars();
        scalar.set_type(Setting::Number::FLOAT64);
        scalar.set_r(number);
    }
}

Setting settingFor(const Attribute& attribute, const Setting* old, char letter) {
    Setting setting;
    setting.set_name(attribute.name);
    setting.set_type(typeFor(attribute, old, letter));
    for (const std::int64_t number : itemsOf<std::int64_t>(attribute.value))
        addInteger(setting, number);
    for (const double number : itemsOf<double>(attribute.value))
        addReal(setting, number);
    for (const std::string& string : itemsOf<std::string>(attribute.value))
        setting.type() == Setting::STRING ? setting.set_s(string) : setting.add_strings(string);
    return setting;
}

} // namespace

AttributeValue valueOf(const Setting& setting) {
    const AttributeValue value = isBookkeeping(setting.name()) ? AttributeValue() : contentOf(setting);
    const bool isOff =
        value == AttributeValue(std::int64_t{0}) || value == AttributeValue("") || value == AttributeValue(Integers());
    return setting.name().starts_with("fuse") && isOff ? AttributeValue() : value;
}

void writeSettings(const Node& node, Op& op) {
    auto& settings = *op.mutable_attrs();
    const auto isRemoved = [&](const Setting& setting) {
        return kindOf(valueOf(setting)) != AttributeKind::None && !findAttribute(node.attributes, setting.name());
    };
    settings.erase(std::ranges::remove_if(settings, isRemoved).begin(), settings.end());
    for (const Attribute& attribute : node.attributes) {
        const auto old = std::ranges::find(settings, attribute.name, &Setting::name);
        const char letter = programOperators().letterOf(node.op, attribute.name);
        if (old == settings.end())
            *op.add_attrs() = settingFor(attribute, nullptr, letter);
        else if (blocksOf(*old).empty() && contentOf(*old) != attribute.value)
            *old = settingFor(attribute, &*old, letter);
    }
}

std::vector<int> blocksOf(const Setting& setting) {
    return setting.type() == Setting::BLOCK ? std::vector{setting.block_idx()} : listOf<int>(setting.blocks_idx());
}

} // namespace netwright::paddle_format
