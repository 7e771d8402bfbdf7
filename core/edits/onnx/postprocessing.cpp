#include "core/analysis/inference/operators.h"
#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/graph/formula.h"
#include "core/graph/tensor_data.h"
#include <ranges>

namespace netwright {
namespace {

using List = std::vector<std::int64_t>;
/// With the ending that each adds to the name of the output.
using Results = std::vector<std::pair<std::string, ValueId>>;

/// The axis of a detector's output that holds each box's numbers: the shorter of the last two, or the only fixed one.
std::size_t axisOfNumbers(const Shape& shape) {
    return shape[2].size != 4 && shape[1].size.value_or(INT64_MAX) < shape[2].size.value_or(INT64_MAX) ? 1 : 2;
}

bool holdsOnlyBoxes(const Type& type) {
    return type.shape && type.shape->size() == 3 && (*type.shape)[axisOfNumbers(*type.shape)].size == 4;
}

class Postprocessing {
public:
    Postprocessing(Transaction& transaction, Arguments& arguments)
        : m_arguments(arguments), m_model(transaction.base().model), m_builder(transaction, m_model.root, "post_") {
        constexpr std::int64_t oldestOpset = 11;
        if (flag("nms") && m_builder.opset() < oldestOpset)
            throw NeedsOpset(text("Non-maximum suppression needs opset {} here. Convert the opset first.", oldestOpset),
                             oldestOpset);
        if (flag("softmax") && flag("sigmoid"))
            refuse("Choose softmax or sigmoid, and not both.");
        if (std::ranges::count(std::array{flag("argmax"), flag("nms"), arguments.has("top_k")}, true) > 1)
            refuse("Choose only one of argmax, top_k and nms.");
    }

    Results ofScores(ValueId scores) {
        const std::int64_t last = std::ssize(shapeOf(scores)) - 1;
        const std::optional<std::int64_t> classes = shapeOf(scores).back().size;
        const ValueId shares = activated(scores, last);
        if (flag("argmax"))
            return {{"_index", m_builder.add("ArgMax", {shares}, {{"axis", last}, {"keepdims", std::int64_t{0}}})}};
        if (!m_arguments.has("top_k") && shares == scores)
            refuse("Choose what to add: softmax, sigmoid, argmax, top_k or nms.");
        if (!m_arguments.has("top_k"))
            return {{"", shares}};
        const auto count = m_arguments.get<std::int64_t>("top_k");
        if (count < 1 || count > classes.value_or(count))
            refuse("'top_k' must lie between 1 and the number of scores{}.",
                   classes ? text(", which is {}", *classes) : "");
        const std::vector<ValueId> best = m_builder.addWithOutputs("TopK", {shares}, {{"k", count}, {"axis", last}}, 2);
        return {{"_values", best[0]}, {"_indices", best[1]}};
    }

    /// With no `scores`, they follow each box's four numbers.
    Results ofDetector(ValueId boxes, ValueId scores) {
        const Shape shape = shapeOf(boxes);
        const std::optional<std::int64_t> numbers = shape.size() == 3 ? shape[axisOfNumbers(shape)].size : std::nullopt;
        if (!numbers || (scores ? numbers != 4 : numbers <= (flag("objectness") ? 5 : 4)))
            refuse("'{}' is {}. It must be batch × boxes × numbers, with {} for each box.", m_model.value(boxes).name,
                   describe(shape),
                   scores ? "four numbers" : "four numbers and the scores. Name the scores if they are another output");
        const bool isCentred =
            m_arguments.has("boxes_as") ? m_arguments.get<std::string>("boxes_as") == "centre" : !scores;
        boxes = byRow(boxes, axisOfNumbers(shape) == 2);
        scores = scores ? scoresByRow(scores, shape[3 - axisOfNumbers(shape)]) : columns(boxes, 4);
        if (numbers != 4)
            boxes = columns(boxes, 0, 4);
        scores =
            flag("objectness")
                ? m_builder.add("Mul", {activated(columns(scores, 1), 2),
                                        flag("sigmoid") ? activated(columns(scores, 0, 1), 2) : columns(scores, 0, 1)})
                : activated(scores, 2);
        scores = swapped(flag("background") ? columns(scores, 1) : scores);
        const auto setting = [this](const char* name, double usual) {
            const double number = m_arguments.has(name) ? m_arguments.get<double>(name) : usual;
            if (std::string_view(name) == "iou" && !(number >= 0 && number <= 1))
                refuse("'iou' must lie between 0 and 1.");
            return AttributeValue(std::vector{number});
        };
        const std::int64_t most =
            m_arguments.has("max_detections") ? m_arguments.get<std::int64_t>("max_detections") : 100;
        if (most < 1)
            refuse("'max_detections' must be 1 or more.");
        // Each row is a sample, a class and a box.
        const ValueId kept =
            m_builder.add("NonMaxSuppression",
                          {boxes, scores, AttributeValue(List{most}), setting("iou", 0.45), setting("min_score", 0.25)},
                          {{"center_point_box", std::int64_t{isCentred ? 1 : 0}}});
        const auto column = [&](const AttributeValue& which) {
            return m_builder.add("Gather", {kept, which}, {{"axis", std::int64_t{1}}});
        };
        const ValueId classes = column(std::int64_t{1});
        return {{"_boxes", m_builder.add("GatherND", {boxes, column(List{0, 2})})},
                {"_scores", m_builder.add("GatherND", {scores, kept})},
                {"_classes",
                 flag("background") ? m_builder.add("Add", {classes, AttributeValue(std::int64_t{1})}) : classes},
                {"_samples", column(std::int64_t{0})}};
    }

    const Type& typeOf(ValueId value) const { return m_builder.typeOf(value); }

private:
    bool flag(std::string_view name) const { return m_arguments.get<bool>(name); }

    Shape shapeOf(ValueId value) const {
        const Type& type = typeOf(value);
        if (!type.shape || type.shape->empty())
            refuse("'{}' is {}, which has no axis that is known to hold scores.", m_model.value(value).name,
                   describe(type));
        return *type.shape;
    }

    ValueId activated(ValueId scores, std::int64_t axis) {
        return flag("softmax")   ? m_builder.add("Softmax", {scores}, {{"axis", axis}})
               : flag("sigmoid") ? m_builder.add("Sigmoid", {scores})
                                 : scores;
    }

    ValueId swapped(ValueId value) { return m_builder.add("Transpose", {value}, {{"perm", List{0, 2, 1}}}); }

    /// As float32, with a row for each box.
    ValueId byRow(ValueId value, bool isAlready) {
        return m_builder.castTo(isAlready ? value : swapped(value), ElementType::Float32);
    }

    ValueId scoresByRow(ValueId scores, const Dim& boxes) {
        const Shape shape = shapeOf(scores);
        if (shape.size() == 2)
            return byRow(m_builder.add("Unsqueeze", {scores}, {{"axes", List{2}}}), true);
        const auto fits = [&](std::size_t axis) { return shape[axis].size == boxes.size; };
        if (shape.size() != 3 || (!fits(1) && !fits(2)))
            refuse("'{}' is {}, and has no axis for {} boxes.", m_model.value(scores).name, describe(shape),
                   describe(Shape{boxes}));
        return byRow(scores, fits(1));
    }

    ValueId columns(ValueId value, std::int64_t from, std::int64_t to = INT64_MAX) {
        return m_builder.add("Slice", {value}, {{"starts", List{from}}, {"ends", List{to}}, {"axes", List{2}}});
    }

    Arguments& m_arguments;
    const Model& m_model;
    NodeBuilder m_builder;
};

/// If the output holds boxes alone, and there is only one other.
ValueId scoresBeside(const Model& model, ValueId boxes) {
    std::vector<ValueId> others = valuesOf(model.graph(model.root).outputs);
    std::erase(others, boxes);
    return holdsOnlyBoxes(model.value(boxes).declared) && others.size() == 1 ? others.front() : ValueId{};
}

void addPostprocessing(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const ValueId output = arguments.value("output");
    const bool isDetector = arguments.get<bool>("nms");
    const ValueId scores = arguments.has("scores") ? arguments.value("scores")
                           : isDetector            ? scoresBeside(model, output)
                                                   : ValueId{};
    const Value old = model.value(output);
    if (!std::ranges::contains(old.outputOf, model.root) || (scores && model.value(scores).graph != model.root))
        refuse("'{}' is no output of the model.", model.value(old.outputOf.empty() || !scores ? output : scores).name);
    Postprocessing steps(transaction, arguments);
    std::vector<Port> made;
    for (const auto& [ending, value] : isDetector ? steps.ofDetector(output, scores) : steps.ofScores(output)) {
        const bool takesName = ending.empty() && !old.isInput;
        if (takesName)
            model.rename(output, transaction.freshValueName(old.name + "_raw"));
        model.rename(value,
                     takesName ? old.name : transaction.freshValueName((isDetector ? "detection" : old.name) + ending));
        model.retype(value, ending.empty() ? old.declared : steps.typeOf(value));
        made.push_back({value});
    }
    std::vector<Port> outputs;
    for (const Port& port : model.graph(model.root).outputs)
        if (port.value == output)
            outputs.append_range(std::exchange(made, {}));
        else if (port.value != scores || !isDetector)
            outputs.push_back(port);
    model.setOutputs(model.root, std::move(outputs));
}

void suggestOutput(const Model& model, const Selection& selection, Step& step) {
    const std::vector<ValueId> outputs = valuesOf(model.graph(model.root).outputs);
    if (outputs.empty())
        return;
    const auto boxes =
        std::ranges::find_if(outputs, [&](ValueId output) { return holdsOnlyBoxes(model.value(output).declared); });
    const ValueId chosen = std::ranges::contains(outputs, selection.value) ? selection.value
                           : boxes == outputs.end()                        ? outputs.front()
                                                                           : *boxes;
    step.arguments["output"] = model.value(chosen).name;
    step.arguments["nms"] = true;
    if (const ValueId scores = scoresBeside(model, chosen))
        step.arguments["scores"] = model.value(scores).name;
}

} // namespace

std::vector<Edit> postprocessingEdits() {
    const auto flag = [](const char* name, const char* label, const char* help) {
        return Parameter{name, ParameterType::Flag, label, help, false};
    };
    const auto optional = [](const char* name, ParameterType type, const char* label, const char* help,
                             const char* example) {
        return Parameter{name, type, label, help, false, {}, true, example};
    };
    return {
        {"add_postprocessing",
         Promise::OtherResults,
         {need<HasOnnxOperators>},
         "Turns an output's scores into probabilities, the best classes or, by non-maximum suppression, detections.",
         {{"output", ParameterType::Value, "Output", "The output; with nms, the one that holds the boxes"},
          flag("softmax", "Softmax over the classes", "Apply a softmax to the scores first"),
          flag("sigmoid", "Sigmoid of each score", "Apply a sigmoid to the scores first"),
          flag("argmax", "Only the index of the best", "Give the index of the largest score"),
          optional("top_k", ParameterType::Integer, "Keep the best",
                   "Give this many of the largest scores, and then their indices", "Optional: 5"),
          flag("nms", "Non-maximum suppression",
               "Give the boxes, scores, classes and samples of the detections that remain"),
          optional("scores", ParameterType::Value, "Scores",
                   "The output that holds the scores, if they do not follow each box's four numbers", ""),
          {"boxes_as",
           ParameterType::Choice,
           "Boxes are",
           "How a box is given; by default as corners if it is alone in its output, and else by its centre and size",
           false,
           {"corners", "centre"},
           true,
           "as usual for this layout"},
          flag("objectness", "Each box's first score multiplies its others, as in YOLOv5",
               "The first score of a box multiplies its others"),
          flag("background", "The first class is the background", "Leave out the first class"),
          optional("min_score", ParameterType::Real, "Lowest score",
                   "The score that a detection must exceed; by default 0.25", "0.25"),
          optional("iou", ParameterType::Real, "Largest overlap (IoU)",
                   "The intersection over union above which the weaker box goes; by default 0.45", "0.45"),
          optional("max_detections", ParameterType::Integer, "Most for each class",
                   "The most detections of one class in one sample; by default 100", "100")},
         {{.menu = "Join",
           .title = "Add P&ost-processing…",
           .fields = {"output", "softmax", "sigmoid", "argmax", "top_k"},
           .summary = "Turns an output's scores, along its last axis, into probabilities or the best classes."},
          {.menu = "Join",
           .title = "Add Non-ma&ximum Suppression…",
           .fields = {"output", "scores", "nms", "boxes_as", "objectness", "background", "softmax", "sigmoid",
                      "min_score", "iou", "max_detections"},
           .summary = "Replaces a detector's boxes and scores with the detections that remain: their boxes, scores, "
                      "classes and samples."}},
         addPostprocessing,
         nullptr,
         suggestOutput}};
}

} // namespace netwright
