// Arithmetic on sizes stays in Python's integers, and needs no statements.

#include "core/base/error.h"
#include "core/codegen/node_context.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace netwright::codegen {
namespace {

constexpr std::int64_t mostItems = 32;
/// Beyond this, a product might not fit.
constexpr std::int64_t largestFolded = INT32_MAX;

using Result = std::optional<Term>;

Term sizes(Ints items, bool isScalar = false, std::string code = {}) {
    return {Term::Kind::Sizes, std::move(code), std::move(items), isScalar};
}

/// Without making a tensor a parameter of the class, if it is none.
Result sizesAt(NodeContext& context, std::size_t slot) {
    const bool mayBe = context.has(slot) && !isFloating(context.element(slot)) && context.rank(slot).value_or(0) <= 1 &&
                       (!context.stored(slot) || isLiteral(context.model(), context.node().inputs[slot]));
    const Result term = mayBe ? Result(context.term(slot)) : std::nullopt;
    return term && term->kind == Term::Kind::Sizes ? term : std::nullopt;
}

std::optional<Integers> constantsAt(NodeContext& context, std::size_t slot, std::string_view attribute = {}) {
    if (!context.hasAttribute(attribute) && !sizesAt(context, slot))
        return std::nullopt;
    return context.list(slot, attribute)->numbers();
}

/// As Python slices.
std::int64_t boundIn(std::int64_t length, std::int64_t bound) {
    return std::clamp<std::int64_t>(bound < 0 ? bound + length : bound, 0, length);
}

Term part(const Term& whole, std::int64_t start, std::int64_t end) {
    const std::int64_t from = boundIn(std::ssize(whole.items), start);
    const std::int64_t to = std::max(from, boundIn(std::ssize(whole.items), end));
    const bool isAll = to - from == std::ssize(whole.items);
    return sizes({whole.items.begin() + from, whole.items.begin() + to}, false,
                 whole.code.empty() || isAll ? whole.code
                 : to - from < 2             ? ""
                                             : text("{}[{}:{}]", whole.code, from == 0 ? "" : std::to_string(from),
                                                    to == std::ssize(whole.items) ? "" : std::to_string(to)));
}

Result shapeOf(NodeContext& context) {
    Term whole = sizes({});
    if (const TensorPtr tensor = context.stored(0)) {
        whole.items.assign_range(tensor->sizes | std::views::transform(Int::of));
    } else if (const Result list = sizesAt(context, 0)) {
        whole.items.resize(list->isScalar ? 0 : 1, Int::of(std::ssize(list->items)));
    } else if (context.rank()) {
        whole.code = atom(context.term(0).code) + ".shape";
        for (std::int64_t axis = 0; axis < *context.rank(); ++axis)
            whole.items.push_back({text("{}[{}]", whole.code, axis), std::nullopt, true});
    } else {
        return std::nullopt;
    }
    return part(whole, context.integer("start"), context.integer("end", INT64_MAX));
}

Result sizeOf(NodeContext& context) {
    const Result list = sizesAt(context, 0);
    return sizes({list                ? Int::of(std::ssize(list->items))
                  : context.stored(0) ? Int::of(context.stored(0)->elementCount())
                                      : Int{atom(context.term(0).code) + ".numel()", std::nullopt, true}},
                 true);
}

std::optional<Int> combined(NodeContext& context, const Int& a, const Int& b) {
    const std::string& op = context.op();
    const bool areNonNegative = a.isNonNegative && b.isNonNegative;
    if (op == "Equal") {
        const bool differ =
            (a.isNonNegative && b.number.value_or(0) < 0) || (b.isNonNegative && a.number.value_or(0) < 0);
        return differ || (a.number && b.number) ? std::optional(Int::of(!differ && a.number == b.number ? 1 : 0))
                                                : std::nullopt;
    }
    const bool truncates = op == "Div" || context.flag("fmod");
    if ((op == "Div" || op == "Mod") && b.number == 0)
        return std::nullopt;
    if (a.number && b.number) {
        const auto [x, y] = std::pair(*a.number, *b.number);
        if (std::max(x, y) > largestFolded || std::min(x, y) < -largestFolded)
            return std::nullopt;
        return Int::of(op == "Add"   ? x + y
                       : op == "Sub" ? x - y
                       : op == "Mul" ? x * y
                       : op == "Div" ? x / y
                       : op == "Max" ? std::max(x, y)
                       : op == "Min" ? std::min(x, y)
                       : truncates   ? x % y
                                     : (x % y + y) % y);
    }
    if (op == "Max" || op == "Min")
        return Int{call(lowercase(op), {a.code, b.code}), std::nullopt,
                   areNonNegative || (op == "Max" && (a.isNonNegative || b.isNonNegative))};
    const std::int64_t neutral = op == "Add" || op == "Sub" ? 0 : 1;
    if (op != "Mod" && (b.number == neutral || (a.number == neutral && (op == "Add" || op == "Mul"))))
        return b.number == neutral ? a : b;
    if (truncates && !areNonNegative)
        return Int{call("int", {op == "Div" ? binary(a.code, "/", b.code) : call("math.fmod", {a.code, b.code})})};
    return Int{binary(a.code,
                      op == "Add"   ? "+"
                      : op == "Sub" ? "-"
                      : op == "Mul" ? "*"
                      : op == "Div" ? "//"
                                    : "%",
                      b.code),
               std::nullopt, areNonNegative && op != "Sub"};
}

/// Item by item, with a single one standing for any number.
Result zipped(NodeContext& context, std::size_t count, const std::function<std::optional<Int>(const Ints&)>& combine) {
    std::vector<Term> terms;
    if (context.count() != count || std::ranges::any_of(std::views::iota(std::size_t{0}, count), [&](std::size_t slot) {
            return context.rank(slot).value_or(0) > 1;
        }))
        return std::nullopt;
    Term result = sizes({}, true);
    std::size_t length = 1;
    for (std::size_t slot = 0; slot < count; ++slot) {
        const Result term = sizesAt(context, slot);
        if (!term)
            return std::nullopt;
        result.isScalar &= terms.emplace_back(*term).isScalar;
        length = term->items.size() == 1 ? length : term->items.size();
    }
    for (std::size_t at = 0; at < length; ++at) {
        const std::optional<Int> item =
            combine({std::from_range, terms | std::views::transform([&](const Term& term) {
                                          return term.items.at(term.items.size() == 1 ? 0 : at);
                                      })});
        if (!item)
            return std::nullopt;
        result.items.push_back(*item);
    }
    for (const Term& term : terms)
        if (term.isScalar == result.isScalar &&
            std::ranges::equal(term.items, result.items, {}, &Int::code, &Int::code))
            return term;
    return result;
}

Result gather(NodeContext& context, const Term& list) {
    const std::optional<Integers> indices = list.isScalar ? std::nullopt : constantsAt(context, 1);
    if (!indices)
        return std::nullopt;
    Term result = sizes({}, context.term(1).isScalar);
    context.integer("axis");
    for (const std::int64_t index : *indices)
        result.items.push_back(list.items.at(index < 0 ? index + std::ssize(list.items) : index));
    return result;
}

Result slice(NodeContext& context, const Term& list) {
    const std::optional<Integers> starts = constantsAt(context, 1, "starts");
    const std::optional<Integers> ends = constantsAt(context, 2, "ends");
    context.integers("axes");
    if (!starts || !ends || starts->size() != 1 || (context.has(4) && constantsAt(context, 4) != Integers{1}))
        return std::nullopt;
    return part(list, starts->front(), ends->at(0));
}

Result joinedSizes(NodeContext& context) {
    Term result = sizes({});
    Codes codes;
    for (std::size_t slot = 0; slot < context.count(); ++slot) {
        const Result list = sizesAt(context, slot);
        if (!list || std::ssize(result.items) > mostItems)
            return std::nullopt;
        result.items.append_range(list->items);
        if (!list->code.empty() && list->items.size() > 1)
            codes.push_back("*" + list->code);
        else
            codes.append_range(list->items | std::views::transform(&Int::code));
    }
    context.integer("axis");
    result.code = codes.size() < result.items.size() ? listOf(codes) : "";
    return result;
}

/// Between a number and a list of one.
Result reshape(NodeContext& context, const Term& list) {
    context.flag("allowzero");
    const std::optional<Integers> given = constantsAt(context, 1, "axes");
    const bool becomesScalar = context.op() == "Squeeze" || (context.op() == "Reshape" && given == Integers());
    const bool fits = becomesScalar ? list.items.size() == 1 && (given || !context.has(1)) &&
                                          (context.op() != "Squeeze" || given != Integers())
                                    : given && given->size() == 1 && (context.op() == "Reshape" || list.isScalar);
    if (!fits)
        return std::nullopt;
    return becomesScalar == list.isScalar ? list : sizes(list.items, becomesScalar);
}

Result cast(NodeContext& context, const Term& list) {
    const ElementType to = context.resultType().element;
    const bool fits = std::ranges::all_of(
        list.items, [](const Int& item) { return std::in_range<std::int32_t>(item.number.value_or(0)); });
    if (to != ElementType::Int64 && to != context.element() && !(to == ElementType::Int32 && fits))
        return std::nullopt;
    context.integer("to");
    context.integer("saturate");
    return list;
}

Result filledSizes(NodeContext& context) {
    const AttributeValue* value = context.attribute("value");
    const std::optional<Integers> shape =
        context.resultType().element == ElementType::Int64 && value ? constantsAt(context, 0) : std::nullopt;
    if (!shape || shape->size() != 1 || shape->front() < 0 || shape->front() > mostItems)
        return std::nullopt;
    return sizes(
        Ints(shape->front(),
             Int::of(unpackIntegers(std::vector(std::from_range, itemsOf<TensorPtr>(*value)).at(0)->packed()).at(0))));
}

/// Only short ones, which are likely to be axes.
Result rangeOfSizes(NodeContext& context) {
    constexpr std::int64_t longest = 8;
    const std::optional<Integers> start = constantsAt(context, 0);
    const std::optional<Integers> end = constantsAt(context, 1);
    if (!start || !end || constantsAt(context, 2) != Integers{1} || start->at(0) < -longest || end->at(0) > longest)
        return std::nullopt;
    return sizes({std::from_range,
                  std::views::iota(start->at(0), std::max(start->at(0), end->at(0))) | std::views::transform(Int::of)});
}

Result fold(NodeContext& context) {
    const std::string& op = context.op();
    if (op == "Shape" || op == "Size")
        return op == "Shape" ? shapeOf(context) : sizeOf(context);
    if (op == "ConstantOfShape" || op == "Range" || op == "Concat")
        return op == "Range" ? rangeOfSizes(context) : op == "Concat" ? joinedSizes(context) : filledSizes(context);
    if (op == "Where")
        return zipped(context, 3, [](const Ints& items) {
            return items[0].number.transform([&](std::int64_t holds) { return items[holds != 0 ? 1 : 2]; });
        });
    if (op == "Neg")
        return zipped(context, 1, [](const Ints& items) {
            return items[0].number > INT64_MIN ? Int::of(-*items[0].number) : Int{"-" + atom(items[0].code)};
        });
    if (std::ranges::contains(split("Add Sub Mul Div Mod Max Min Equal", ' '), op))
        return zipped(context, 2, [&](const Ints& items) { return combined(context, items[0], items[1]); });
    const bool moves = std::ranges::contains(split("Gather Slice Cast Reshape Squeeze Unsqueeze", ' '), op);
    const Result list = moves ? sizesAt(context, 0) : std::nullopt;
    if (!list)
        return std::nullopt;
    return op == "Gather"  ? gather(context, *list)
           : op == "Slice" ? slice(context, *list)
           : op == "Cast"  ? cast(context, *list)
                           : reshape(context, *list);
}

} // namespace

bool foldSizes(NodeContext& context) {
    Result result = fold(context);
    if (result)
        context.giveTerm(std::move(*result));
    return result.has_value();
}

} // namespace netwright::codegen
