#include "core/analysis/inference/operators.h"
#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/graph/tensor_data.h"
#include "core/transform/typed.h"
#include <ranges>

namespace netwright {
namespace {

class Preprocessing {
public:
    Preprocessing(Transaction& transaction, Arguments& arguments, ValueId input)
        : m_arguments(arguments), m_name(transaction.model().value(input).name),
          m_wanted(transaction.model().value(input).declared),
          m_builder(transaction, transaction.model().root, m_name + "_") {}

    NodeBuilder& builder() { return m_builder; }

    Type typeOfInput() const {
        Type type = m_wanted;
        type.element = elementTypeNamed(m_arguments.get<std::string>("type")).value_or(type.element);
        if (m_arguments.has("size")) {
            type.shape->at(firstSpatialAxis()) = {.name = "height"};
            type.shape->at(firstSpatialAxis() + 1) = {.name = "width"};
        }
        const Shape own = type.shape.value_or(Shape());
        for (std::size_t axis = 0; const std::int64_t source : permutation())
            type.shape->at(source) = own[axis++];
        return type;
    }

    ValueId apply(ValueId value) {
        const bool computes = m_arguments.has("size") || m_arguments.has("mean") || m_arguments.has("std");
        // A picture's numbers lose too much in 16 bits, and all fractions as integers.
        value = m_builder.castTo(value, computes && m_wanted.element != ElementType::Float64 ? ElementType::Float32
                                                                                             : m_wanted.element);
        if (!permutation().empty())
            value = m_builder.add("Transpose", {value}, {{"perm", permutation()}});
        if (m_arguments.get<bool>("bgr")) {
            if (channels().value_or(3) != 3)
                refuse("'{}' has {}, and only three can be reversed.", m_name, counted(*channels(), "channel"));
            value = m_builder.add("Gather", {value, AttributeValue(std::vector<std::int64_t>{2, 1, 0})},
                                  {{"axis", channelAxis()}});
        }
        if (m_arguments.has("size"))
            value = resized(value);
        for (const auto& [name, op] : {std::pair("mean", "Sub"), std::pair("std", "Div")})
            if (m_arguments.has(name))
                value = m_builder.add(op, {value, AttributeValue(perChannel(name, m_builder.typeOf(value).element))});
        if (computes && !isFloating(m_wanted.element))
            value = m_builder.add("Round", {value});
        return m_builder.castTo(value, m_wanted.element);
    }

private:
    std::int64_t rank() const {
        const std::int64_t axes = m_wanted.shape ? std::ssize(*m_wanted.shape) : 0;
        if (axes != 3 && axes != 4)
            refuse("'{}' is {}, and an image has three axes, or four with a batch.", m_name, describe(m_wanted));
        return axes;
    }

    /// Where the model has its channels: first, unless the last axis alone can hold colours.
    std::int64_t channelAxis() const {
        const auto holdsColours = [this](std::int64_t axis) {
            return m_wanted.shape->at(axis).size.value_or(INT64_MAX) <= 4;
        };
        const std::int64_t first = rank() - 3;
        return !holdsColours(first) && holdsColours(first + 2) ? first + 2 : first;
    }

    std::int64_t firstSpatialAxis() const { return channelAxis() == rank() - 1 ? rank() - 3 : rank() - 2; }
    std::optional<std::int64_t> channels() const { return m_wanted.shape.value_or(Shape()).at(channelAxis()).size; }

    /// From the input's layout to the model's, or nothing if they are the same.
    std::vector<std::int64_t> permutation() const {
        if (!m_arguments.has("layout") ||
            (m_arguments.get<std::string>("layout") == "nhwc") == (channelAxis() == rank() - 1))
            return {};
        std::vector<std::int64_t> axes(std::from_range, std::views::iota(std::int64_t{0}, rank()));
        std::rotate(axes.end() - 3, channelAxis() == rank() - 1 ? axes.end() - 2 : axes.end() - 1, axes.end());
        return axes;
    }

    ValueId resized(ValueId value) {
        constexpr std::int64_t firstOpsetWithSizes = 11;
        std::vector<std::int64_t> size;
        for (const std::string& typed : m_arguments.get<std::vector<std::string>>("size"))
            size.push_back(parseSize(typed).size.value_or(0));
        if (size.size() == 1)
            size.push_back(size.front());
        if (size.size() != 2 || std::ranges::min(size) < 1)
            refuse("'size' is a height and a width, such as 224, 224.");
        if (m_builder.opset() < firstOpsetWithSizes)
            throw NeedsOpset(text("Resizing to a size needs opset {}. Convert the opset first.", firstOpsetWithSizes),
                             firstOpsetWithSizes);
        std::vector<Operand> parts;
        std::vector<std::int64_t> fixed;
        for (std::int64_t axis = 0; axis < rank(); ++axis) {
            const std::optional<std::int64_t> own = m_wanted.shape->at(axis).size;
            const std::int64_t spatial = axis - firstSpatialAxis();
            const std::optional<std::int64_t> wanted = spatial == 0 || spatial == 1 ? size[spatial] : own;
            if (own && own != wanted)
                refuse("'{}' is {}, so images must be resized to that. Set its shape first to have another size.",
                       m_name, describe(m_wanted));
            if (wanted) {
                fixed.push_back(*wanted);
                continue;
            }
            if (!fixed.empty())
                parts.emplace_back(AttributeValue(std::exchange(fixed, {})));
            parts.emplace_back(
                m_builder.add("Gather", {m_builder.add("Shape", {value}), AttributeValue(std::vector{axis})}));
        }
        if (!fixed.empty())
            parts.emplace_back(AttributeValue(fixed));
        const Operand sizes =
            parts.size() == 1 ? parts.front() : m_builder.add("Concat", parts, {{"axis", std::int64_t{0}}});
        // Before opset 13, the inputs that are not used must be there, and empty.
        const Operand none = m_builder.opset() < 13 ? Operand(AttributeValue(std::vector<double>())) : ValueId{};
        return m_builder.add("Resize", {value, none, none, sizes}, {{"mode", std::string("linear")}});
    }

    TensorPtr perChannel(const std::string& name, ElementType element) const {
        const AttributeValue given = m_arguments.get<Literal>(name).value;
        std::vector<double> numbers(std::from_range, itemsOf<double>(given));
        for (const std::int64_t number : itemsOf<std::int64_t>(given))
            numbers.push_back(static_cast<double>(number));
        if (numbers.empty() || (name == "std" && std::ranges::contains(numbers, 0.0)))
            refuse("'{}' is one number, or one for each channel{}.", name, name == "std" ? ", and not 0" : "");
        if (numbers.size() == 1)
            return makeTensor(element, {}, numbers);
        if (channels().value_or(std::ssize(numbers)) != std::ssize(numbers))
            refuse("'{}' has {}, and '{}' has {}.", m_name, counted(*channels(), "channel"), name,
                   countOf(numbers, "number"));
        std::vector<std::int64_t> sizes(rank() - channelAxis(), 1);
        sizes.front() = std::ssize(numbers);
        return makeTensor(element, sizes, numbers);
    }

    Arguments& m_arguments;
    std::string m_name;
    /// What the model takes.
    Type m_wanted;
    NodeBuilder m_builder;
};

void addPreprocessing(Transaction& transaction, Arguments& arguments) {
    constexpr std::int64_t oldestOpset = 7;
    Model& model = transaction.model();
    const ValueId input = arguments.value("input");
    const Value old = model.value(input);
    if (!old.isInput || old.weight || old.graph != model.root || old.declared.kind != Type::Kind::Tensor)
        refuse("'{}' is no tensor that the model takes as an input.", old.name);
    if (!old.outputOf.empty())
        refuse("'{}' is an output too, and so must keep its type.", old.name);
    Preprocessing steps(transaction, arguments, input);
    if (steps.builder().opset() < oldestOpset)
        throw NeedsOpset(text("This needs opset {}. Convert the opset first.", oldestOpset), oldestOpset);
    if (arguments.has("size") && !old.declared.shape)
        refuse("The shape of '{}' is not known. Set it first.", old.name);
    const Type type = steps.typeOfInput();
    model.retype(input, type);
    steps.builder().assume(input, {type});
    const ValueId result = steps.apply(input);
    model.moveUses(input, result, [&](Use use) { return transaction.base().model.find(use.node) != nullptr; });
    for (const NodeId added : steps.builder().nodes())
        if (const std::vector<NodeId>& nodes = transaction.base().model.graph(model.root).nodes; !nodes.empty())
            transaction.placeAt(added, nodes.front());
}

void suggestInput(const Model& model, const Selection& selection, Step& step) {
    const std::vector<ValueId> inputs = fedInputs(model, model.root);
    if (!inputs.empty())
        step.arguments["input"] =
            model.value(std::ranges::contains(inputs, selection.value) ? selection.value : inputs.front()).name;
}

} // namespace

std::vector<Edit> preprocessingEdits() {
    return {{"add_preprocessing",
             Promise::OtherResults,
             {need<HasOnnxOperators>},
             "Lets an input take images as your program has them. They are rearranged, resized and normalised in the "
             "model.",
             {{"input", ParameterType::Value, "Input", "The input, which keeps its name"},
              {"type",
               ParameterType::Choice,
               "Takes",
               "The element type that it is to take",
               false,
               {"uint8", "int8", "uint16", "int16", "int32", "int64", "float16", "float32", "float64"},
               true},
              {"layout",
               ParameterType::Choice,
               "Layout",
               "Whether its channels are to come last or first",
               false,
               {"nhwc", "nchw"},
               true},
              {"bgr", ParameterType::Flag, "Its colours are in the reverse order, as from OpenCV",
               "Reverse the order of the three channels", false},
              {"size",
               ParameterType::Sizes,
               "Take any size, and resize to",
               "The height and width to resize to; the input then takes any",
               false,
               {},
               true,
               "Optional: height, width"},
              {"mean",
               ParameterType::Literal,
               "Subtract the mean",
               "One number, or one for each channel in the model's order",
               false,
               {},
               true,
               "Optional: 123.7, 116.3, 103.5"},
              {"std",
               ParameterType::Literal,
               "Divide by the deviation",
               "The same for the standard deviation",
               false,
               {},
               true,
               "Optional: 255"}},
             {{.menu = "Join",
               .title = "Add P&re-processing…",
               .fields = {"input", "type", "layout", "bgr", "size", "mean", "std"},
               .startsSection = true}},
             addPreprocessing,
             nullptr,
             suggestInput}};
}

} // namespace netwright
