#include "core/edits/families.h"
#include "core/edits/onnx/batch/mends.h"
#include "core/edits/onnx/batch/trace.h"
#include "core/graph/abilities.h"
#include "core/transform/size_names.h"
#include "core/transform/typed.h"

#include "core/transform/stored.h"
#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

Shape declaredShapeOf(const Model& model, ValueId id) {
    return model.value(id).declared.shape.value_or(Shape());
}

/// `inputs` have the one that sets the old size first. If they were not named, they are all of the model's.
std::vector<batch::InputChoice> choicesFor(const Model& model, std::span<const ValueId> inputs, std::int64_t old,
                                           bool areNamed) {
    std::vector<batch::InputChoice> choices;
    for (const ValueId input : inputs) {
        const Shape shape = declaredShapeOf(model, input);
        batch::InputChoice choice{.input = input, .mayBeShared = !areNamed && shape.front().size != old};
        for (const auto& [axis, dim] : std::views::enumerate(shape))
            if (dim.size == old)
                choice.axes.push_back(static_cast<int>(axis));
        if (choices.empty() || (!areNamed && !choice.mayBeShared))
            choice.axes = {0};
        if (!choice.axes.empty())
            choices.push_back(std::move(choice));
        else if (areNamed)
            refuse("'{}' is {}, with no axis for a batch of {}.", model.value(input).name, describe(shape), old);
    }
    return choices;
}

Type withBatch(Type type, const batch::Place& place, const Dim& size) {
    const Formula length = place.lengthPerSample();
    const Dim dim = length == 1 ? size : (length * Formula(size)).dim();
    if (type.kind == Type::Kind::Sequence || type.kind == Type::Kind::Optional)
        for (Type& item : type.contents)
            item = withBatch(item, place, size);
    else if (type.shape && place.axis == batch::Place::extraAxis)
        type.shape->insert(type.shape->begin(), dim);
    else if (type.shape && place.axis < std::ssize(*type.shape))
        (*type.shape)[place.axis] = dim;
    return type;
}

void declareBatch(Transaction& transaction, const batch::Plan& plan, const Dim& size) {
    const auto& [before, analysis] = transaction.base();
    for (const ValueId id : before.allValues()) {
        const Value& value = before.value(id);
        const batch::Flow& flow = plan.flows[id.index];
        Type type = value.declared;
        // What a function declares would have to hold for each call.
        if (before.outermost(value.graph) != before.root)
            type = withoutSizes(type);
        else if (flow.hasSamples())
            type = withBatch(conflicts(type, analysis.typeOf(id)) ? analysis.typeOf(id) : type, flow.place, size);
        else if (flow.kind == batch::Flow::Kind::Findings || (flow.sizes && !hasAllSizes(flow.sizes->type)))
            type = withoutSizes(type);
        if (type != value.declared)
            transaction.model().retype(id, std::move(type));
    }
}

void changeFixedBatch(Transaction& transaction, std::span<const ValueId> inputs, const Dim& size, bool areNamed) {
    const Model& before = transaction.base().model;
    const std::int64_t old = *declaredShapeOf(before, inputs.front()).front().size;
    const std::vector<batch::InputChoice> choices = choicesFor(before, inputs, old, areNamed);
    batch::Plan plan;
    try {
        plan = batch::traceBatch(transaction.base(), old, choices, transaction.stop());
    } catch (const Refusal& refusal) {
        if (areNamed || std::ranges::count(choices, false, &batch::InputChoice::mayBeShared) == 1)
            throw;
        refuse("{} If an input has no batch, or has it on another axis, name those that have one in 'inputs'.",
               refusal.what());
    }
    declareBatch(transaction, plan, size);
    batch::applyMends(transaction, plan.mends, old);
    const std::set<NodeId> mended(std::from_range, plan.mends | std::views::transform(&batch::Mend::node));
    if (!mended.empty())
        transaction.note(text("Updates {} that had the old size baked in.", countOf(mended, "node")));
    for (const batch::InputChoice& choice : choices)
        if (const batch::Flow& flow = plan.flows[choice.input.index]; flow.hasSamples() && flow.place.axis != 0)
            transaction.note(text("'{}' has the batch on axis {}.", before.value(choice.input).name, flow.place.axis));
    transaction.settle();
}

void bindSize(Model& model, const std::string& name, std::int64_t size) {
    for (const ValueId id : model.allValues())
        if (Type type = withSizes(model.value(id).declared, {{name, size}}); type != model.value(id).declared)
            model.retype(id, std::move(type));
}

/// With a number in place of the dynamic batch that the inputs start with.
Model withFixedBatch(Model model, std::span<const ValueId> inputs, const Dim& old, std::int64_t size) {
    for (const ValueId input : inputs)
        if (Type type = model.value(input).declared; type.shape->front() == old) {
            type.shape->front() = {size};
            model.retype(input, std::move(type));
        }
    if (Formula::isPlainName(old.name))
        bindSize(model, old.name, size);
    return model;
}

/// People often open the batch of the inputs by hand, and leave the 1 in the graph.
bool onlyTakesOneSample(const Transaction& transaction, std::span<const ValueId> inputs, const Dim& old) {
    constexpr std::int64_t unlikelySize = 7;
    const auto errorsAt = [&](std::int64_t size) {
        const Model fixed = withoutStatedShapes(withFixedBatch(transaction.base().model, inputs, old, size));
        return std::ranges::count(analyze(fixed, transaction.stop()).problems, Severity::Error, &Problem::severity);
    };
    const std::ptrdiff_t errors = errorsAt(unlikelySize);
    return errors > 0 && errorsAt(1) < errors;
}

void setBatch(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const Dim size = parseSize(arguments.get<std::string>("size"));
    if (!size.known() || size.size == 0)
        refuse("The batch size must be a name, or a number from 1 up.");
    const bool areNamed = arguments.has("inputs");
    std::vector<ValueId> inputs = areNamed ? arguments.values("inputs") : fedInputs(model, model.root);
    std::erase_if(inputs, [&](ValueId id) {
        return declaredShapeOf(model, id).empty() || !model.value(id).isInput || model.value(id).graph != model.root;
    });
    if (inputs.empty())
        refuse("No input has a first axis to be the batch.");
    if (const auto leader =
            std::ranges::find_if(inputs, [&](ValueId id) { return declaredShapeOf(model, id).size() > 1; });
        leader != inputs.end())
        std::rotate(inputs.begin(), leader, leader + 1);
    const Dim old = declaredShapeOf(model, inputs.front()).front();
    if (!old.size && size.size != 1 && onlyTakesOneSample(transaction, inputs, old)) {
        model = withFixedBatch(model, inputs, old, 1);
        transaction.settle();
        return changeFixedBatch(transaction, inputs, size, areNamed);
    }
    if (old == size)
        return;
    if (old.size > 0)
        return changeFixedBatch(transaction, inputs, size, areNamed);
    // The graph already takes any size.
    if (!old.name.empty() && Formula(old).known() && !areNamed)
        return size.size ? bindSize(model, old.name, *size.size) : renameSizes(model, {{old.name, size}});
    for (const ValueId input : inputs)
        if (Type type = model.value(input).declared; areNamed || type.shape->front() == old) {
            type.shape->front() = size;
            model.retype(input, std::move(type));
        }
}

} // namespace

std::vector<Edit> batchEdits() {
    return {
        {"set_batch",
         Promise::SameResults,
         {need<HasOnnxOperators>},
         "Changes the batch size of the inputs, and updates the nodes that had the old one baked in. Refuses if "
         "samples would mix.",
         {{"size", ParameterType::Size, "Batch size", "A number, or a name such as batch to leave it open"},
          listOrAll("inputs", ParameterType::Values, "Only these inputs",
                    "The inputs that hold a batch; by default, all that start with the same size as the first, and the "
                    "states that go with them")},
         {{.menu = "Model", .title = "Set &Batch Size…", .fields = {"size", "inputs"}}},
         setBatch,
         nullptr,
         [](const Model&, const Selection&, Step& step) { step.arguments["size"] = std::string("batch"); }}};
}

} // namespace netwright
