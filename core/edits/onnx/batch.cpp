// Changes the batch size, also where an exporter has baked the old one into the graph.

#include "core/base/error.h"
#include "core/edits/families.h"
#include "core/graph/dialect.h"
#include "core/graph/formula.h"
#include "core/graph/tensor_data.h"
#include "core/transform/size_names.h"
#include "core/transform/stored.h"
#include "core/transform/surgery.h"
#include "core/transform/typed.h"

#include <algorithm>
#include <set>

namespace netwright {
namespace {

using Numbers = std::vector<std::int64_t>;

TensorPtr listOf(const Numbers& numbers) {
    return makeTensor({std::ssize(numbers)}, numbers);
}

Formulas sizesIn(const Analysis& analysis, ValueId value) {
    return sizesOf(analysis.typeOf(value).shape.value_or(Shape()));
}

std::int64_t integerOf(const Node& node, std::string_view name) {
    const Attribute* attribute = findAttribute(node.attributes, name);
    return attribute && kindOf(attribute->value) == AttributeKind::Integer ? std::get<std::int64_t>(attribute->value)
                                                                           : 0;
}

/// The axis of a Reshape's result that the batch lands on. `now` is its input with the batch as a name, and `was` and
/// `result` are its input and output with the old number.
std::size_t landingOf(const Formulas& now, std::size_t axis, bool alone, const Formulas& was, const Formulas& result) {
    const Formula ahead = productOf(std::span(was).first(axis));
    const auto startsAlike = [&](std::size_t at) { return productOf(std::span(result).first(at)) == ahead; };
    std::size_t at = 0;
    while (at + 1 < result.size() && (ahead - productOf(std::span(result).first(at + 1))).isAtLeast(0) &&
           !startsAlike(at))
        ++at;
    // A batch of 1 leaves no trace in the sizes, so the usual patterns decide between neighbouring axes.
    if (alone && axis < result.size() && startsAlike(axis) && result[axis] == was[axis])
        return axis;
    if (alone && was[axis] == 1 && at > 0 && at + 1 == result.size() && result[at] != 1 && axis + 1 < now.size())
        return at - 1;
    if (!alone && result[at] == was[axis] && at + 2 < result.size() && result[at + 1] == 1)
        return at + 1;
    return at;
}

class Mender {
public:
    Mender(Transaction& transaction, std::string batch)
        : m_transaction(transaction), m_old(transaction.base()), m_batch(std::move(batch)) {}

    /// Mends the nodes whose inputs are already right. Returns whether there were any.
    bool mendSome() {
        m_transaction.advance();
        const Model& model = m_transaction.base().model;
        std::vector<bool> unsure(model.valueCapacity());
        bool any = false;
        for (const GraphId graph : model.allGraphs())
            for (const NodeId id : model.graph(graph).nodes) {
                const Node& node = model.node(id);
                bool waits = false;
                forEachRead(model, node, [&](ValueId read) { waits |= unsure[read.index]; });
                if (!waits && m_old.model.find(id) && node.op.domain.empty() && !m_mended.contains(id) &&
                    mend(id, node))
                    any = waits = m_mended.insert(id).second;
                for (const ValueId output : node.outputs)
                    if (output)
                        unsure[output.index] = waits;
            }
        return any;
    }

    std::size_t mendedCount() const { return m_mended.size(); }

private:
    const Analysis& analysis() const { return m_transaction.base().analysis; }
    bool hasBatch(const Formula& size) const { return size.names().contains(m_batch); }

    bool mend(NodeId id, const Node& node) {
        if (node.inputs.size() < 2 || node.outputs.empty())
            return false;
        return node.op.type == "Reshape"  ? mendReshape(id, node)
               : node.op.type == "Resize" ? mendResize(id, node)
                                          : node.op.type == "Concat" && mendConcat(id, node);
    }

    bool mendReshape(NodeId id, const Node& node) {
        const Formulas now = sizesIn(analysis(), node.inputs[0]);
        const Formulas was = sizesIn(m_old.analysis, m_old.model.node(id).inputs[0]);
        const Formulas result = sizesIn(m_old.analysis, node.outputs[0]);
        const std::optional<std::string>& data = analysis().factOf(node.inputs[1]).data;
        const auto axis =
            static_cast<std::size_t>(std::ranges::find_if(now, std::bind_front(&Mender::hasBatch, this)) - now.begin());
        Numbers target = unpackIntegers(data.value_or(""));
        if (axis == now.size() || target.empty() || target.size() != result.size() || was.size() != now.size())
            return false;
        const std::size_t landing = landingOf(now, axis, now[axis] == Formula::named(m_batch), was, result);
        if (target[landing] <= 0)
            return false;
        const auto open = static_cast<std::size_t>(std::ranges::find(target, -1) - target.begin());
        if (landing == axis && result[axis] == was[axis] && integerOf(node, "allowzero") == 0) {
            target[landing] = 0;
        } else if (open == target.size() || result[open].number()) {
            std::ranges::replace(target, -1, open == target.size() ? -1 : *result[open].number());
            target[landing] = -1;
        } else {
            refuse("The target of {} has the old batch size baked in, and already leaves another size open.",
                   Addresses(m_old.model).mention(id));
        }
        setStoredInput(m_transaction, id, 1, listOf(target));
        return true;
    }

    /// A value's first size, followed by `rest`, computed before `reader`.
    ValueId batchThen(NodeId reader, ValueId value, const Numbers& rest) {
        const ValueId shape = addHelper(m_transaction, reader, "Shape", {value});
        const ValueId first =
            addHelper(m_transaction, reader, "Gather", {shape, addStored(m_transaction, reader, "first", listOf({0}))});
        return addHelper(m_transaction, reader, "Concat",
                         {first, addStored(m_transaction, reader, "rest", listOf(rest))}, {{"axis", std::int64_t{0}}});
    }

    bool leadsWithBatch(ValueId value) const {
        const Formulas sizes = sizesIn(analysis(), value);
        return sizes.size() > 1 && hasBatch(sizes.front());
    }

    bool mendResize(NodeId id, const Node& node) {
        const Numbers sizes =
            unpackIntegers(node.inputs.size() < 4 ? "" : analysis().factOf(node.inputs[3]).data.value_or(""));
        if (!leadsWithBatch(node.inputs[0]) || sizes.size() != sizesIn(analysis(), node.inputs[0]).size())
            return false;
        std::vector<ValueId> inputs = node.inputs;
        inputs[3] = batchThen(id, inputs[0], {sizes.begin() + 1, sizes.end()});
        m_transaction.model().setInputs(id, std::move(inputs));
        dropUnread(m_transaction.model(), {&node.inputs[3], 1});
        return true;
    }

    /// What is joined to each sample, such as a class token, is repeated for the batch.
    bool mendConcat(NodeId id, const Node& node) {
        const auto batched = std::ranges::find_if(node.inputs, std::bind_front(&Mender::leadsWithBatch, this));
        const std::size_t rank = batched == node.inputs.end() ? 0 : sizesIn(analysis(), *batched).size();
        if (rank == 0 || integerOf(node, "axis") % static_cast<std::int64_t>(rank) == 0)
            return false;
        std::vector<ValueId> inputs = node.inputs;
        for (ValueId& input : inputs)
            if (const Formulas sizes = sizesIn(analysis(), input); sizes.size() == rank && sizes.front() == 1)
                input = addHelper(m_transaction, id, "Expand", {input, batchThen(id, *batched, Numbers(rank - 1, 1))});
        m_transaction.model().setInputs(id, inputs);
        return inputs != node.inputs;
    }

    Transaction& m_transaction;
    Version m_old;
    std::string m_batch;
    std::set<NodeId> m_mended;
};

void bindSize(Model& model, const std::string& name, std::int64_t size) {
    for (const ValueId id : model.allValues())
        if (Type type = withSizes(model.value(id).declared, {{name, size}}); type != model.value(id).declared)
            model.retype(id, std::move(type));
}

/// A size that is still baked in shows as a conflict at any other batch.
void refuseIfStillBaked(const Transaction& transaction, const std::vector<Problem>& before, const std::string& batch,
                        std::int64_t other) {
    Model trial = withoutStatedShapes(transaction.base().model);
    bindSize(trial, batch, other);
    if (const auto problems = newProblems(before, analyze(trial, transaction.stop()).problems); !problems.empty())
        refuse("The old batch size is built into the graph in a way that cannot be mended. With a batch of {}: {}",
               other, problems.front().message);
}

void setBatch(Transaction& transaction, Arguments& arguments) {
    Model& model = transaction.model();
    const Dim size = parseSize(arguments.get<std::string>("size"));
    if (!size.known() || size.size == 0)
        refuse("The batch size must be a name, or a number from 1 up.");
    const auto shapeOfInput = [&](ValueId id) { return model.value(id).declared.shape.value_or(Shape()); };
    std::vector<ValueId> inputs = arguments.has("inputs") ? arguments.values("inputs") : fedInputs(model, model.root);
    std::erase_if(inputs, [&](ValueId id) { return shapeOfInput(id).empty() || !model.value(id).isInput; });
    if (inputs.empty())
        refuse("No input has a first axis to be the batch.");
    const auto leader = std::ranges::find_if(inputs, [&](ValueId id) { return shapeOfInput(id).size() > 1; });
    const Dim old = shapeOfInput(leader == inputs.end() ? inputs.front() : *leader).front();
    if (old == size)
        return;
    if (!old.name.empty() && Formula(old).known() && !arguments.has("inputs"))
        return size.size ? bindSize(model, old.name, *size.size) : renameSizes(model, {{old.name, size}});

    // With the batch as a name, inference shows where it goes.
    const std::string batch = size.size ? "netwright_batch" : size.name;
    const std::vector<Problem> problems = transaction.base().analysis.problems;
    Mender mender(transaction, batch);
    for (const ValueId input : inputs)
        if (Type type = model.value(input).declared; arguments.has("inputs") || type.shape->front() == old) {
            type.shape->front() = {.name = batch};
            model.retype(input, std::move(type));
        }
    while (old.size && mender.mendSome()) {
    }
    if (old.size)
        refuseIfStillBaked(transaction, problems, batch, size.size.value_or(old.size == 7 ? 11 : 7));
    if (mender.mendedCount() > 0)
        transaction.note(text("Mends {} that had the old size baked in.",
                              counted(static_cast<std::int64_t>(mender.mendedCount()), "node")));
    if (size.size)
        bindSize(model, batch, *size.size);
}

} // namespace

std::vector<Edit> batchEdits() {
    return {{"set_batch",
             Promise::SameResults,
             {need<HasOnnxOperators>},
             "Changes the first size of the inputs, and mends the nodes that had the old one baked in.",
             {{"size", ParameterType::Size, "Batch size", "A number, or a name such as batch to leave it open"},
              {"inputs", ParameterType::Values, "Only these inputs",
               "The inputs to change; by default, all that start with the same size as the first", false}},
             {{.menu = "Model", .title = "Set &Batch Size…", .fields = {"size", "inputs"}}},
             setBatch,
             nullptr,
             [](const Model&, const Selection&, Step& step) { step.arguments["size"] = std::string("batch"); }}};
}

} // namespace netwright
