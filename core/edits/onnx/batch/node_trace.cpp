#include "core/edits/onnx/batch/node_trace.h"

#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <ranges>

namespace netwright::batch {
namespace {

std::vector<const Fact*> factsRead(const CallScope& scope, const Node& node) {
    std::vector<const Fact*> facts;
    for (const ValueId input : node.inputs)
        facts.push_back(scope.isOmitted(input) ? nullptr : &scope.factOf(input));
    return facts;
}

/// The axis of a slot that has a label, if there is one.
std::optional<int> axisLabelled(const AxisTies& ties, std::span<const AxisTies::Labels> side, std::size_t slot,
                                int label) {
    if (slot >= side.size())
        return std::nullopt;
    if (const auto found = std::ranges::find(side[slot], label); found != side[slot].end())
        return static_cast<int>(found - side[slot].begin());
    return ties.alignsAtEnd && label == std::ssize(side[slot]) ? std::optional(Place::extraAxis) : std::nullopt;
}

int labelAt(const AxisTies& ties, std::size_t slot, int axis) {
    if (slot >= ties.inputs.size() || axis >= std::ssize(ties.inputs[slot]))
        return AxisTies::none;
    if (axis == Place::extraAxis)
        return ties.alignsAtEnd && std::ranges::contains(ties.broadcast, slot)
                   ? static_cast<int>(ties.inputs[slot].size())
                   : AxisTies::none;
    return ties.inputs[slot][axis];
}

bool isFreeOfBatch(const std::optional<Shape>& sizes) {
    return sizes &&
           std::ranges::all_of(sizesOf(*sizes), [](const Formula& one) { return one.known() && !hasBatch(one); });
}

} // namespace

const Formula& batchName() {
    static const Formula name = Formula::named("netwright_batch");
    return name;
}

bool hasBatch(const Formula& size) {
    return !size.number() && size.names().contains(batchName().dim().name);
}

NodeTrace::NodeTrace(TraceState& state, NodeId id)
    : m_state(state), m_id(id), m_node(state.model.node(id)), m_attributes(state.scope.attributesOf(m_node)),
      m_facts(factsRead(state.scope, m_node)),
      m_request{m_node, m_attributes, state.model.opsetsFor(m_node.graph), m_facts}, m_operands(m_request) {
    for (std::size_t slot = 0; slot < m_facts.size(); ++slot) {
        m_choice = std::max(m_choice, input(slot).choice);
        m_readsOnlyShared &= input(slot).isShared() && !state.model.dialect->readsOnlyShapes(m_node);
    }
}

const Flow& NodeTrace::input(std::size_t slot) const {
    static const Flow shared;
    return m_operands.has(slot) ? m_state.flows[m_node.inputs[slot].index] : shared;
}

void NodeTrace::setOutput(std::size_t slot, Flow flow) {
    // Sizes that are free of the batch are the same wherever it was placed.
    flow.choice = std::max(flow.choice, flow.isShared() && !m_readsOnlyShared ? -1 : m_choice);
    if (slot < m_node.outputs.size() && m_node.outputs[slot])
        m_state.flows[m_node.outputs[slot].index] = std::move(flow);
}

void NodeTrace::stop(const std::string& why, std::span<const ValueId> also) const {
    std::vector<int> choices;
    for (std::size_t slot = 0; slot < m_facts.size(); ++slot)
        choices.push_back(input(slot).choice);
    for (const ValueId value : also)
        choices.push_back(m_state.flows[value.index].choice);
    throw Obstacle(text("Node {} {}", m_state.addresses.mention(m_id), why), std::move(choices));
}

void NodeTrace::stopAtMixing(std::size_t slot) const {
    stop(text("would mix the samples: it works along axis {} of '{}', which holds the batch.",
              std::max(input(slot).place.axis, 0), nameAt(slot)));
}

void NodeTrace::requireShared(std::size_t slot) const {
    if (input(slot).kind == Flow::Kind::Sizes)
        stop(text("would compute something else for another batch size, on which '{}' depends.", nameAt(slot)));
    if (!input(slot).isShared())
        stop(text("takes one '{}' for all samples, and each sample has its own.", nameAt(slot)));
}

void NodeTrace::follow() {
    for (std::size_t slot = 0; slot < m_node.outputs.size(); ++slot)
        setOutput(slot, {m_node.op == Operator{"SequenceEmpty"} ? Flow::Kind::EmptySequence : Flow::Kind::Shared});
    bool isDone = false;
    onnx_format::attempt([&] {
        followOperator();
        isDone = true;
    });
    if (!isDone)
        stop("hides where the batch goes, since the shapes or axes that it works on are not known before a run.");
}

void NodeTrace::followOperator() {
    Flow::Kind kind = Flow::Kind::Shared;
    for (std::size_t slot = 0; slot < m_facts.size(); ++slot)
        if (kind = std::max(kind, input(slot).kind); kind == Flow::Kind::Findings)
            stop(text("would mix the samples, since '{}' lists what was found in all of them.", nameAt(slot)));
    if (kind <= Flow::Kind::EmptySequence)
        return;
    if (kind == Flow::Kind::Sizes || m_state.model.dialect->readsOnlyShapes(m_node))
        return followSizes();
    const std::string op = m_node.op.domain.empty() ? m_node.op.type : "";
    if (op == "SequenceConstruct" || op == "SequenceInsert")
        return followSequence();
    static const std::unordered_map<std::string, void (NodeTrace::*)()> givenSizes{
        {"AffineGrid", &NodeTrace::followAffineGrid}, {"Expand", &NodeTrace::followExpand},
        {"Flatten", &NodeTrace::followFlatten},       {"Reshape", &NodeTrace::followReshape},
        {"Resize", &NodeTrace::followResize},         {"Slice", &NodeTrace::followSlice},
        {"Upsample", &NodeTrace::followResize}};
    if (const auto rule = givenSizes.find(op); rule != givenSizes.end()) {
        for (std::size_t slot = 1; slot < m_facts.size(); ++slot)
            if (input(slot).hasSamples())
                requireShared(slot);
        if (input(0).place.axis == Place::extraAxis && op != "Reshape")
            stopAtMixing(0);
        return (this->*rule->second)();
    }
    if (op == "Squeeze" && !m_operands.has(1) && !m_operands.attribute("axes"))
        return followSqueezeOfAll();
    const std::optional<AxisTies> ties = tiesOf(m_operands);
    if (!ties)
        stop("hides where the batch goes, since nothing is known of how its operator treats one.");
    followTies(*ties);
    if (op == "NonMaxSuppression")
        setOutput(0, {Flow::Kind::Findings});
}

void NodeTrace::followTies(const AxisTies& ties) {
    std::vector<std::size_t> slots(std::from_range, std::views::iota(0UZ, m_facts.size()));
    std::erase_if(slots, [&](std::size_t slot) { return !m_facts[slot] || std::ranges::contains(ties.ignored, slot); });
    if (ties.isUnary) {
        for (const std::size_t slot : slots | std::views::drop(1))
            requireShared(slot);
        for (std::size_t slot = 0; slot < m_node.outputs.size(); ++slot)
            setOutput(slot, input(0));
        return;
    }
    const auto leader = std::ranges::find_if(slots, [this](std::size_t slot) { return input(slot).hasSamples(); });
    if (leader == slots.end())
        return;
    const Place place = input(*leader).place;
    const int label = labelAt(ties, *leader, place.axis);
    for (const std::size_t slot : slots) {
        const Flow& flow = input(slot);
        if (flow.hasSamples() && labelAt(ties, slot, flow.place.axis) == AxisTies::none)
            stopAtMixing(slot);
        if (flow.hasSamples() && (labelAt(ties, slot, flow.place.axis) != label || !flow.place.interleavesLike(place)))
            stop(text("would mix the samples: '{}' and '{}' hold the batch in different places.", nameAt(*leader),
                      nameAt(slot)));
    }
    for (const std::size_t slot : slots)
        if (!input(slot).hasSamples()) {
            requireShared(slot);
            if (const auto axis = axisLabelled(ties, ties.inputs, slot, label); axis >= 0)
                fitShared(slot, place.movedTo(*axis), std::ranges::contains(ties.broadcast, slot));
        }
    for (std::size_t slot = 0; slot < m_node.outputs.size(); ++slot)
        if (const std::optional<int> axis = axisLabelled(ties, ties.outputs, slot, label))
            setOutput(slot, {Flow::Kind::Samples, place.movedTo(*axis)});
        else if (m_node.outputs[slot] && m_state.model.value(m_node.outputs[slot]).isRead())
            stopAtMixing(*leader);
}

void NodeTrace::fitShared(std::size_t slot, const Place& place, bool isBroadcast) {
    const Formulas shape = m_operands.shape(slot);
    const auto axis = static_cast<std::size_t>(place.axis);
    const Formula length = place.lengthPerSample() * m_state.oldSize;
    if (shape.at(axis) == 1 && isBroadcast)
        return;
    // An input that may hold a batch of its own should, before it is repeated.
    if (shape[axis] != length || place.outer != 1 || input(slot).choice >= 0)
        stop(text("would mix the samples: '{}' runs along the axis that holds the batch.", nameAt(slot)));
    Mend mend{.node = m_id,
              .kind = Mend::Kind::Repeat,
              .slot = slot,
              .position = axis,
              .count = shape.size(),
              .isOneRow = place.inner == 1,
              .source = findSizeSource()};
    if (m_state.oldSize > 1) {
        if (!isAlikeForEachSample(slot, axis))
            stop(text("treats each of the {} samples differently, by '{}'.", m_state.oldSize, nameAt(slot)));
        mend.numbers.assign_range(std::views::iota(std::int64_t{0}, place.inner.number().value()));
    }
    m_state.addMend(std::move(mend));
}

bool NodeTrace::isAlikeForEachSample(std::size_t slot, std::size_t axis) const {
    const Model& model = m_state.model;
    if (const TensorPtr tensor = constantOf(model, m_node.inputs[slot])) {
        if (tensor->element == ElementType::String)
            return false;
        const std::int64_t rows = tensor->sizes.at(axis) / m_state.oldSize;
        const auto partOf = [&](std::int64_t sample) {
            const std::vector<std::int64_t> kept(std::from_range, std::views::iota(sample * rows, (sample + 1) * rows));
            return takeAlong(tensor, axis, kept)->packed();
        };
        return std::ranges::all_of(std::views::iota(std::int64_t{1}, m_state.oldSize),
                                   [&, first = partOf(0)](std::int64_t sample) { return partOf(sample) == first; });
    }
    const Node* maker = model.find(model.value(m_node.inputs[slot]).producer);
    if (!maker || (maker->op != Operator{"Expand"} && maker->op != Operator{"Tile"}))
        return maker && maker->op == Operator{"ConstantOfShape"};
    const Formulas source = sizesOf(m_state.scope.factOf(maker->inputs.at(0)).type.shape.value());
    const std::size_t added = m_operands.shape(slot).size() - source.size();
    return axis < added || source.at(axis - added) == 1;
}

SizeSource NodeTrace::findSizeSource() const {
    for (std::size_t slot = 0; slot < m_facts.size(); ++slot)
        if (const Flow& flow = input(slot); flow.hasSamples() && m_facts[slot]->type.kind == Type::Kind::Tensor)
            if (const std::optional<std::int64_t> length = flow.place.lengthPerSample().number(); length > 0)
                return {m_node.inputs[slot], std::max(flow.place.axis, 0), *length};
    return m_state.anchor.value();
}

Fact NodeTrace::factNow(std::size_t slot) const {
    const Flow& flow = input(slot);
    if (flow.kind == Flow::Kind::Sizes)
        return *flow.sizes;
    if (!flow.hasSamples())
        return *m_facts[slot];
    Type type = m_facts[slot]->type;
    if (flow.place.axis == Place::extraAxis)
        stopAtMixing(slot);
    // With a name, a size that is not known is still known not to be the batch's.
    const auto nameFor = [&](std::ptrdiff_t axis) {
        return Dim{.name = text("?{}_{}", m_node.inputs[slot].index, axis)};
    };
    for (auto&& [axis, dim] : std::views::enumerate(type.shape.value()))
        dim = dim.known() ? dim : nameFor(axis);
    const Formula length = flow.place.lengthPerSample();
    type.shape->at(flow.place.axis) = (batchName() * (length.known() ? length : Formula(nameFor(-1)))).dim();
    return {type};
}

void NodeTrace::followSizes() {
    std::vector<Fact> facts(m_facts.size());
    std::vector<const Fact*> inputs;
    for (std::size_t slot = 0; slot < facts.size(); ++slot)
        inputs.push_back(m_facts[slot] ? &(facts[slot] = factNow(slot)) : nullptr);
    std::vector<Fact> outputs = m_state.model.dialect->infer({m_node, m_attributes, m_request.opsets, inputs}).outputs;
    outputs.resize(m_node.outputs.size());
    const std::string& op = m_node.op.type;
    const bool repeats = op == "ConstantOfShape" || ((op == "Expand" || op == "Tile") && input(0).isShared());
    for (auto&& [slot, fact] : std::views::enumerate(outputs)) {
        const Formulas shape = sizesOf(fact.type.shape.value_or(Shape(1)));
        const auto axis = std::ranges::find_if(shape, hasBatch);
        const Formula inner = axis == shape.end() ? Formula() : *axis / batchName();
        const bool isKnown = std::ranges::all_of(shape, &Formula::known);
        if (repeats && isKnown && std::ranges::count_if(shape, hasBatch) == 1 && inner * batchName() == *axis &&
            !hasBatch(inner))
            setOutput(slot, {Flow::Kind::Samples, {static_cast<int>(axis - shape.begin()), 1, inner}});
        else if (fact.data || isFreeOfBatch(fact.elements) || (repeats && isFreeOfBatch(fact.type.shape)))
            setOutput(slot, {});
        else
            setOutput(slot, {.kind = Flow::Kind::Sizes, .sizes = std::make_shared<const Fact>(std::move(fact))});
    }
}

void NodeTrace::followSequence() {
    const std::size_t items = m_node.op.type == "SequenceInsert" ? 2 : m_facts.size();
    requireShared(items);
    const Flow& last = input(items - 1);
    for (std::size_t slot = 0; slot < items; ++slot)
        if (const Flow& flow = input(slot);
            flow.kind != Flow::Kind::EmptySequence && (!flow.hasSamples() || !flow.place.isLike(last.place)))
            stop("makes a sequence whose items do not all hold the batch in the same place.");
    setSamples(last.place);
}

} // namespace netwright::batch
