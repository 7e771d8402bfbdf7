// Computes small tensors without running the model, so that sizes can be followed from Shape to where they are used.

#include "core/base/text.h"
#include "core/formats/onnx/rules/rules.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <ranges>

namespace netwright::onnx_format {
namespace {

using Index = std::vector<std::int64_t>;
using Elements = std::vector<Element>;

/// A small input, with its elements by index.
struct Grid {
    Grid(const Operands& node, std::size_t slot) : sizes(numbersOf(node.shape(slot))), elements(node.elements(slot)) {}

    /// Broadcasts, so the index may have more axes.
    const Element& operator[](const Index& index) const {
        std::int64_t flat = 0;
        for (std::size_t axis = 0; axis < sizes.size(); ++axis)
            flat = flat * sizes[axis] + (sizes[axis] == 1 ? 0 : index.at(index.size() - sizes.size() + axis));
        return elements.at(flat);
    }

    Index sizes;
    Elements elements;
};

template <class ElementAt>
Elements tabulate(const Index& sizes, ElementAt&& elementAt) {
    Elements elements(std::ranges::fold_left(sizes, 1, std::multiplies()));
    Index index(sizes.size());
    for (Element& element : elements) {
        element = elementAt(index);
        for (std::size_t axis = sizes.size(); axis > 0 && ++index[axis - 1] == sizes[axis - 1]; --axis)
            index[axis - 1] = 0;
    }
    return elements;
}

Element fraction(const Formula& numerator, const Formula& denominator) {
    const std::int64_t below = denominator.number().value_or(0);
    if (below <= 0 || below > 1 << 24)
        return {};
    const Formula whole = numerator / below;
    return whole * below == numerator ? Element{whole} : Element{numerator, below};
}

bool isExact(const Element& element) {
    return std::has_single_bit(static_cast<std::uint64_t>(element.denominator));
}

/// 1, 0 or unknown.
Element truthOf(bool surely, bool surelyNot) {
    return {surely ? Formula(1) : surelyNot ? Formula(0) : Formula()};
}

Element isZero(const Formula& number) {
    return truthOf(number == 0, number.isAtLeast(1) || (0 - number).isAtLeast(1));
}

Element isPositive(const Formula& number) {
    return truthOf(number.isAtLeast(1), (0 - number).isAtLeast(0));
}

Element negation(const Element& truth) {
    return {1 - truth.whole()};
}

/// As C divides, and so ONNX.
Formula towardZero(const Formula& a, const Formula& b) {
    return !b.isAtLeast(0) ? Formula() : a.isAtLeast(0) ? a / b : maximum(a, 0) / b - maximum(0 - a, 0) / b;
}

Element combine(const Operands& node, bool isFloat, const Element& first, const Element& second) {
    const std::string& op = node.op();
    // A third is rounded in floats, so what is computed from it need not be what fractions give.
    if (!isExact(first) || !isExact(second))
        return {};
    const Formula a = first.numerator * second.denominator;
    const Formula b = second.numerator * first.denominator;
    const Formula scale = Formula(first.denominator) * second.denominator;
    if (op == "Add" || op == "Sum" || op == "ReduceSum" || op == "Sub")
        return fraction(op == "Sub" ? a - b : a + b, scale);
    if (op == "Mul" || op == "And" || op == "ReduceProd")
        return fraction(first.numerator * second.numerator, scale);
    if (op == "Div")
        return isFloat ? fraction(a, b) : Element{towardZero(a, b)};
    if (op == "Mod")
        return fraction(a - b * (node.integer("fmod", 0) == 0 ? a / b : towardZero(a, b)), scale);
    if (op.ends_with("Min"))
        return fraction(minimum(a, b), scale);
    if (op.ends_with("Max") || op == "Or")
        return fraction(maximum(a, b), scale);
    if (op == "Equal")
        return isZero(a - b);
    const Element greater = isPositive(op == "Greater" || op == "LessOrEqual" ? a - b : b - a);
    return op.ends_with("OrEqual") ? negation(greater) : greater;
}

bool isFloat(ElementType element) {
    return element == ElementType::Float32 || element == ElementType::Float64;
}

Element transform(const std::string& op, ElementType to, const Element& element) {
    const auto& [numerator, denominator] = element;
    if (op == "Neg" || op == "Abs")
        return {op == "Neg" ? 0 - numerator : maximum(numerator, 0 - numerator), denominator};
    if (op == "Floor" || op == "Ceil")
        return {op == "Floor" ? numerator / denominator : 0 - (0 - numerator) / denominator};
    if (op == "Not" || to == ElementType::Bool)
        return op == "Not" ? negation(element) : negation(isZero(numerator));
    return isFloat(to) ? element : Element{denominator == 1 ? numerator : towardZero(numerator, denominator)};
}

/// What a rule is to compute.
struct Wanted {
    const Operands& node;
    ElementType element;
    Index sizes;
};

Elements elementwise(const Wanted& wanted) {
    const Operands& node = wanted.node;
    Elements result = tabulate(wanted.sizes, [first = Grid(node, 0)](const Index& index) { return first[index]; });
    for (std::size_t slot = 1; slot < node.count(); ++slot)
        result = tabulate(wanted.sizes, [&, next = Grid(node, slot), at = 0](const Index& index) mutable {
            return combine(node, isFloat(node.fact(0).type.element), result[at++], next[index]);
        });
    return node.attribute("axis") ? Elements() : result;
}

Elements unary(const Wanted& wanted) {
    Elements elements = wanted.node.elements(0);
    for (Element& element : elements)
        element = transform(wanted.node.op(), wanted.element, element);
    return elements;
}

Elements reduction(const Wanted& wanted) {
    const Elements all = wanted.node.elements(0);
    const auto step = [&](const Element& a, const Element& b) { return combine(wanted.node, false, a, b); };
    return {std::ranges::fold_left_first(all, step).value()};
}

Elements where(const Wanted& wanted) {
    const std::array grids{Grid(wanted.node, 0), Grid(wanted.node, 1), Grid(wanted.node, 2)};
    return tabulate(wanted.sizes, [&](const Index& index) {
        const auto condition = grids[0][index].whole().number();
        return condition ? grids[*condition != 0 ? 1 : 2][index] : Element{};
    });
}

Elements shape(const Wanted& wanted) {
    const Formulas sizes = wanted.node.shape(0);
    const std::int64_t start = wanted.node.integer("start", 0);
    return tabulate(wanted.sizes, [&](const Index& index) {
        return Element{
            sizes.at(index.at(0) + (start < 0 ? std::max<std::int64_t>(start + std::ssize(sizes), 0) : start))};
    });
}

Elements gather(const Wanted& wanted) {
    const Grid data(wanted.node, 0);
    const Grid indices(wanted.node, 1);
    const auto axis = static_cast<std::ptrdiff_t>(axisIn(data.sizes.size(), wanted.node.integer("axis", 0)));
    return tabulate(wanted.sizes, [&](Index index) {
        const auto own = std::ranges::subrange(index.begin() + axis, index.begin() + axis + std::ssize(indices.sizes));
        const std::size_t taken = axisIn(data.sizes[axis], indices[Index(std::from_range, own)].whole());
        index.insert(index.erase(own.begin(), own.end()), static_cast<std::int64_t>(taken));
        return data[index];
    });
}

Elements concat(const Wanted& wanted) {
    std::vector<Grid> parts;
    for (std::size_t slot = 0; slot < wanted.node.count(); ++slot)
        parts.emplace_back(wanted.node, slot);
    const std::size_t axis = axisIn(wanted.sizes.size(), wanted.node.integer("axis", 1));
    return tabulate(wanted.sizes, [&](Index index) {
        std::size_t part = 0;
        while (index[axis] >= parts.at(part).sizes.at(axis))
            index[axis] -= parts[part++].sizes[axis];
        return parts[part][index];
    });
}

Elements slice(const Wanted& wanted) {
    const Grid data(wanted.node, 0);
    const std::vector<Stride> strides = stridesOf(wanted.node);
    return tabulate(wanted.sizes, [&](Index index) {
        for (auto&& [position, stride] : std::views::zip(index, strides))
            position = (stride.start + Formula(position) * stride.step).number().value();
        return data[index];
    });
}

Elements transpose(const Wanted& wanted) {
    const Grid data(wanted.node, 0);
    const std::size_t rank = data.sizes.size();
    const Formulas order =
        wanted.node.list("perm", SIZE_MAX, Formulas(std::from_range, firstNumbers(rank) | std::views::reverse));
    return tabulate(wanted.sizes, [&](const Index& index) {
        Index source(rank);
        for (const auto& [axis, position] : std::views::zip(order, index))
            source[axisIn(rank, axis)] = position;
        return data[source];
    });
}

Elements constantOfShape(const Wanted& wanted) {
    Element fill{0};
    if (const Attribute* value = wanted.node.attribute("value"))
        for (const TensorPtr& tensor : itemsOf<TensorPtr>(value->value))
            fill = elementOf(tensor->numbers(1).value().at(0));
    return tabulate(wanted.sizes, [&](const Index&) { return fill; });
}

Elements range(const Wanted& wanted) {
    return tabulate(wanted.sizes, [&](const Index& index) {
        return Element{wanted.node.wholes(0).at(0) + wanted.node.wholes(2).at(0) * index.at(0)};
    });
}

using Rule = Elements (*)(const Wanted&);

const std::unordered_map<std::string, Rule>& rules() {
    static const auto table = [] {
        std::unordered_map<std::string, Rule> all;
        const auto add = [&](std::string_view operators, Rule rule) {
            for (const std::string& op : split(operators, ' '))
                all.emplace(op, rule);
        };
        add("Add And Div Equal Greater GreaterOrEqual Less LessOrEqual Max Min Mod Mul Or Sub Sum", elementwise);
        add("Abs Cast CastLike Ceil Floor Neg Not", unary);
        add("ReduceMax ReduceMin ReduceProd ReduceSum", reduction);
        add("Flatten Identity Reshape Squeeze Unsqueeze", [](const Wanted& wanted) { return wanted.node.elements(0); });
        add("Expand", [](const Wanted& wanted) {
            return tabulate(wanted.sizes, [data = Grid(wanted.node, 0)](const Index& index) { return data[index]; });
        });
        add("Size", [](const Wanted& wanted) { return Elements{{productOf(wanted.node.shape(0))}}; });
        add("Concat", concat);
        add("ConstantOfShape", constantOfShape);
        add("Gather", gather);
        add("Range", range);
        add("Shape", shape);
        add("Slice", slice);
        add("Transpose", transpose);
        add("Where", where);
        return all;
    }();
    return table;
}

/// Whether the type holds it exactly. Formulas are taken to be as small as sizes are.
bool fits(ElementType type, const Element& element) {
    const std::int64_t most = type == ElementType::Float32   ? 1 << 24
                              : type == ElementType::Float64 ? 1LL << 53
                                                             : INT32_MAX;
    const std::int64_t number = element.numerator.number().value_or(0);
    return type == ElementType::Int64 || (number >= -most && number <= most);
}

void store(const Elements& elements, Fact& fact) {
    std::vector<std::int64_t> integers;
    std::vector<double> numbers;
    Shape dims;
    for (const Element& element : elements) {
        const auto& [numerator, denominator] = element;
        Dim& dim = dims.emplace_back(fits(fact.type.element, element) ? numerator.dim() : Dim{});
        if (dim.size && isExact(element)) {
            integers.push_back(*dim.size);
            numbers.push_back(static_cast<double>(*dim.size) / static_cast<double>(denominator));
        }
        if (denominator != 1 && dim.known())
            dim = {.name = text("{} / {}", dim.size ? std::to_string(*dim.size) : dim.name, denominator)};
    }
    if (numbers.size() == elements.size())
        fact.data = fact.type.element == ElementType::Int64 ? makeTensor({std::ssize(integers)}, integers)->packed()
                                                            : packNumbers(fact.type.element, numbers);
    else if (std::ranges::any_of(dims, &Dim::known))
        fact.elements = std::move(dims);
}

} // namespace

void inferElements(const Operands& node, std::vector<Fact>& outputs) {
    attempt([&] {
        const auto rule = rules().find(node.op());
        const ElementType element = outputs.at(0).type.element;
        const bool followed = element == ElementType::Int64 || element == ElementType::Int32 ||
                              element == ElementType::Bool || isFloat(element);
        if (rule == rules().end() || !followed || outputs[0].type.kind != Type::Kind::Tensor ||
            !hasAllSizes(outputs[0].type))
            return;
        const Formulas sizes = sizesOf(*outputs[0].type.shape);
        const std::int64_t count = productOf(sizes).number().value_or(-1);
        if (count < 0 || count > mostFollowed)
            return;
        Elements elements = count == 0 ? Elements() : rule->second({node, element, numbersOf(sizes)});
        // These can give -0, which a fraction cannot tell from 0.
        constexpr auto signers = std::to_array<std::string_view>({"Ceil", "Div", "Mod", "Mul", "Neg", "ReduceProd"});
        if (isFloat(element) && std::ranges::contains(signers, node.op()))
            std::ranges::replace_if(elements, [](const Element& one) { return one.numerator == 0; }, Element{});
        if (std::ssize(elements) == count)
            store(elements, outputs[0]);
    });
}

} // namespace netwright::onnx_format
