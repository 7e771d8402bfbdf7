#include "core/edits/onnx/decompose/downgrade.h"

#include "core/formats/onnx/operators.h"

#include <cmath>
#include <ranges>

namespace netwright::decomposition {
namespace {

const Schema* schemaIn(std::int64_t opset, const std::string& op) {
    return onnx_format::findSchema({op}, {{"", opset}});
}

const Schema::Slot* formalFor(std::span<const Schema::Slot> slots, std::size_t slot) {
    if (slot < slots.size())
        return &slots[slot];
    return !slots.empty() && slots.back().variadic ? &slots.back() : nullptr;
}

/// First undoes what changed the meaning of single operators, and then fits the node to the older schema.
class Downgrade {
public:
    Downgrade(const TranslationRequest& request, std::int64_t from, std::int64_t to)
        : m_request(request), m_from(from), m_to(to), m_node(request, from, to), m_op(m_node.op()),
          m_attributes(m_node.attributesBut({})) {
        for (const Fact* input : request.inputs)
            m_inputs.emplace_back(input ? Input(Kept{m_inputs.size()}) : Input());
    }

    std::optional<Model> run() {
        const Literals attributesBefore = m_attributes;
        const std::vector<Input> inputsBefore = m_inputs;
        keepMeaning();
        const Schema* old = schemaIn(m_to, m_op);
        if (!old)
            m_node.fail(text("opset {} has no {}", m_to, m_op));
        moveInputsToAttributes(*old);
        dropLaterAttributes(*old);
        if (crosses(11))
            countAxesFromFront();
        checkTypes(*old);
        if (m_op == m_node.op() && m_attributes == attributesBefore && m_inputs == inputsBefore)
            return std::nullopt;
        if (!bodiesOf(m_node.node()).empty())
            lacks("these attributes");
        Inputs inputs;
        for (const Input& input : m_inputs)
            if (const auto* kept = std::get_if<Kept>(&input))
                inputs.emplace_back(m_node.x(kept->slot));
            else if (const auto* constant = std::get_if<AttributeValue>(&input))
                inputs.emplace_back(*constant);
            else
                inputs.emplace_back(ValueId{});
        const auto outputs = m_node.addWithOutputs(m_op, inputs, m_attributes, m_request.outputs.size());
        for (std::size_t slot = 0; slot < outputs.size(); ++slot)
            m_node.give(outputs[slot], slot);
        return m_node.finish();
    }

private:
    struct Kept {
        std::size_t slot = 0;
        bool operator==(const Kept&) const = default;
    };
    /// Left out, one of the node's own, or a new constant.
    using Input = std::variant<std::monostate, Kept, AttributeValue>;

    bool crosses(std::int64_t version) const { return m_to < version && version <= m_from; }
    [[noreturn]] void lacks(const std::string& what) const {
        m_node.fail(text("{} of opset {} does not take {}", m_op, m_to, what));
    }

    void refuseWord(const std::string& attribute, std::initializer_list<std::string_view> words) const {
        if (std::ranges::contains(words, m_node.word(attribute)))
            lacks(text("{} = {}", attribute, m_node.word(attribute)));
    }

    bool isFromCaller(std::string_view name) const {
        const Attribute* attribute = m_node.operands().attribute(name);
        return attribute && !attribute->reference.empty();
    }

    bool inputHoldsOnly(std::size_t slot, double number) const {
        return m_node.has(slot) && m_node.operands().fact(slot).data &&
               std::ranges::all_of(m_node.operands().numbers(slot), [number](double one) { return one == number; });
    }

    void keepMeaning() {
        if ((m_op.ends_with("Softmax") || m_op == "Hardmax") && crosses(13)) {
            const std::int64_t axis = m_node.integer("axis");
            if (isFromCaller("axis") || (axis != -1 && axis != m_node.rank() - 1))
                lacks("any axis but the last");
            m_attributes["axis"] = axis;
        } else if (m_op == "Resize") {
            keepResizing();
        } else if (m_op == "Reshape" && crosses(14) && m_node.integer("allowzero") != 0 && copiesNoOtherSize()) {
            m_attributes.erase("allowzero");
        } else if (m_op == "Split" && crosses(18) && m_attributes.contains("num_outputs")) {
            keepSplitting();
        } else if (m_op.starts_with("Reduce") && m_node.has(1) && productOf(m_node.operands().shape(1)).isAtLeast(1)) {
            m_attributes.erase("noop_with_empty_axes");
        } else if (m_op == "Slice" && crosses(10) && inputHoldsOnly(4, 1)) {
            m_inputs.resize(4);
        } else if (m_op == "Slice" && m_to == 10 && m_node.has(3)) {
            m_inputs[3] = AttributeValue(fromFront(m_node.list("axes", 3), 0));
        } else if (m_op == "Dropout" && crosses(12) && (!m_node.has(2) || inputHoldsOnly(2, 0))) {
            m_inputs.resize(1);
            m_attributes.erase("seed");
        } else if (m_op == "Gemm" && crosses(11) && !m_node.has(2)) {
            m_inputs.resize(2);
            m_inputs.emplace_back(AttributeValue(std::vector{0.0}));
        } else if (m_op.ends_with("uantizeLinear") && crosses(13) && m_node.has(1)) {
            if (productOf(m_node.operands().shape(1)) != 1)
                lacks("a scale for each channel");
            m_attributes.erase("axis");
        } else if (m_op == "DFT" && crosses(20) && !m_node.has(2)) {
            m_attributes["axis"] = m_node.rank() - 2;
        } else if (m_op == "RoiAlign" && crosses(16)) {
            refuseWord("coordinate_transformation_mode", {"half_pixel"});
            m_attributes.erase("coordinate_transformation_mode");
        } else if (m_op == "GridSample" && crosses(20)) {
            if (m_node.rank() != 4 || isFromCaller("mode"))
                lacks("volumes, or this name for its mode");
            m_attributes["mode"] = m_node.word("mode") == "nearest" ? "nearest" : "bi" + m_node.word("mode");
        } else if (m_op == "ScatterElements" && crosses(11)) {
            m_op = "Scatter";
        }
        refuseLaterMeanings();
    }

    void refuseLaterMeanings() const {
        if (crosses(19) && m_op == "Pad")
            refuseWord("mode", {"wrap"});
        if (crosses(18) && m_op.starts_with("Scatter"))
            refuseWord("reduction", {"max", "min"});
        if (crosses(21) && m_op == "GroupNormalization")
            lacks("a scale for each channel");
        // The runtime counts what a last window overhangs differently before and after.
        if (crosses(19) && m_op == "AveragePool" && m_node.integer("count_include_pad") != 0 &&
            m_node.integer("ceil_mode") != 0)
            lacks("ceil_mode together with count_include_pad in the same sense");
        if (crosses(9) && m_op == "Scan")
            lacks("inputs without a batch axis");
        if (crosses(8) && (m_op == "Sum" || m_op == "Mean" || m_op == "Max" || m_op == "Min"))
            for (std::size_t slot = 1; m_node.has(slot); ++slot)
                if (m_node.operands().shape(slot) != m_node.operands().shape(0))
                    lacks("inputs of different shapes");
    }

    /// Whether each 0 that the target may hold would copy a 0.
    bool copiesNoOtherSize() const {
        const Formulas target = m_node.operands().wholes(1);
        const Formulas shape = sizesOf(m_node.operands().fact(0).type.shape.value_or(Shape()));
        for (std::size_t axis = 0; axis < target.size(); ++axis)
            if (target[axis].number().value_or(0) == 0 && (axis >= shape.size() || target[axis] != shape[axis]))
                return false;
        return true;
    }

    void keepSplitting() {
        const std::int64_t parts = std::ssize(m_request.outputs);
        const std::int64_t size = m_node.size(0, m_node.integer("axis")).value();
        m_attributes.erase("num_outputs");
        if (size % parts == 0)
            return;
        Integers sizes(parts, size / parts + 1);
        sizes.back() = size - (parts - 1) * sizes.front();
        m_inputs.resize(1);
        m_attributes["split"] = sizes;
    }

    void keepResizing() {
        if (crosses(19))
            refuseWord("coordinate_transformation_mode", {"half_pixel_symmetric"});
        if (crosses(11))
            return keepOldResizing();
        if (crosses(10))
            return keepUpsampling(m_node.operands().numbers(1));
        m_inputs.resize(std::max<std::size_t>(m_inputs.size(), 3));
        for (const std::size_t slot : {1, 2})
            if (crosses(13) && !m_node.has(slot))
                m_inputs[slot] = AttributeValue(std::vector<double>());
    }

    /// Opset 10 takes only scales, places pixels asymmetrically, and rounds down as it enlarges.
    void keepOldResizing() {
        std::vector<double> scales;
        if (!m_node.has(3))
            scales = m_node.operands().numbers(2);
        for (const auto& [now, before] :
             std::views::zip(m_node.has(3) ? m_node.operands().wholes(3) : Formulas(), m_node.operands().shape(0))) {
            const Formula factor = now == before ? 1 : now / before;
            if (!factor.number() || factor * before != now)
                lacks("sizes that are no whole multiples of the input's");
            scales.push_back(static_cast<double>(factor.number().value()));
        }
        const std::string mode = m_node.word("mode");
        const std::string places = m_node.word("coordinate_transformation_mode");
        const std::string rounding = m_node.word("nearest_mode");
        const bool areWhole = std::ranges::all_of(scales, [](double scale) { return scale == std::floor(scale); });
        const bool grows = std::ranges::all_of(scales, [](double scale) { return scale >= 1; });
        const bool repeatsPixels = (places == "asymmetric" && rounding == "floor" && grows) ||
                                   (places == "half_pixel" && rounding.starts_with("round") && areWhole);
        if (m_attributes.contains("axes") || m_node.integer("antialias") != 0 ||
            (mode == "nearest" ? !repeatsPixels : mode != "linear" || places != "asymmetric"))
            lacks(text("{} resizing with {} coordinates", mode, places));
        m_attributes = {{"mode", mode}};
        m_inputs = {Kept{0}, AttributeValue(scales)};
        if (crosses(10))
            keepUpsampling(scales);
    }

    void keepUpsampling(const std::vector<double>& scales) {
        m_op = "Upsample";
        if (std::ranges::any_of(scales, [](double scale) { return scale < 1; }))
            lacks("scales below 1");
        m_inputs.resize(1);
        m_attributes["scales"] = scales;
    }

    void moveInputsToAttributes(const Schema& old) {
        const Schema& now = *schemaIn(m_from, m_node.op());
        for (std::size_t slot = 0; slot < m_inputs.size(); ++slot) {
            if (formalFor(old.inputs, slot) || !std::holds_alternative<Kept>(m_inputs[slot]))
                continue;
            const std::string input = slotName(now.inputs, slot);
            const std::string name = input == "constant_value" ? "value" : lowercase(input);
            const Schema::Setting* setting = old.attribute(name);
            if (!setting)
                lacks(text("the input '{}'", input));
            try {
                takeAsAttribute(*setting, slot);
            } catch (const std::bad_optional_access&) {
                m_node.fail(text("'{}' of {} is computed, and in opset {} it is an attribute", input, m_op, m_to));
            }
        }
        while (!m_inputs.empty() && !formalFor(old.inputs, m_inputs.size() - 1))
            m_inputs.pop_back();
    }

    void takeAsAttribute(const Schema::Setting& setting, std::size_t slot) {
        if (setting.kind == AttributeKind::Real)
            m_attributes[setting.name] = m_node.operands().numbers(slot).at(0);
        else if (setting.kind == AttributeKind::Reals)
            m_attributes[setting.name] = m_node.operands().numbers(slot);
        else if (const Integers numbers = m_node.list("", slot); setting.kind == AttributeKind::Integer)
            m_attributes[setting.name] = numbers.at(0);
        else if (!numbers.empty() || setting.required)
            m_attributes[setting.name] = numbers;
    }

    void dropLaterAttributes(const Schema& old) {
        const Schema& now = *schemaIn(m_from, m_node.op());
        for (const Attribute& attribute : m_node.node().attributes) {
            const std::string& name = attribute.name;
            if (old.attribute(name) || (attribute.reference.empty() && !m_attributes.contains(name)))
                continue;
            const Schema::Setting* setting = now.attribute(name);
            const auto numbers = itemsOf<std::int64_t>(attribute.value);
            // The first two matter only for types that came with them.
            const bool isIdle = name == "saturate" || name == "round_mode" || name == "sorted" ||
                                (name == "dilations" && std::ranges::count(numbers, 1) == std::ssize(numbers)) ||
                                (setting && setting->fallback == attribute.value);
            if (!attribute.reference.empty())
                lacks(text("'{}', which comes from a function's caller", name));
            if (!isIdle)
                lacks(text("{} = {}", name, describe(attribute.value)));
            m_attributes.erase(name);
        }
    }

    Integers fromFront(Integers axes, std::size_t added) const {
        for (std::int64_t& axis : axes)
            if (axis < 0)
                axis += m_node.rank() + static_cast<std::int64_t>(added);
        return axes;
    }

    /// Negative axes came with opset 11.
    void countAxesFromFront() {
        if (const auto axis = m_attributes.find("axis");
            axis != m_attributes.end() && m_op != "Gather" && kindOf(axis->second) == AttributeKind::Integer)
            axis->second = fromFront({std::get<std::int64_t>(axis->second)}, m_op == "OneHot" ? 1 : 0).front();
        if (const auto axes = m_attributes.find("axes"); axes != m_attributes.end()) {
            const Integers given(std::from_range, itemsOf<std::int64_t>(axes->second));
            axes->second = fromFront(given, m_op == "Unsqueeze" ? given.size() : 0);
        }
    }

    void checkType(const Schema::Slot* formal, const Fact* fact) const {
        if (!fact)
            return;
        if (!formal)
            lacks("so many outputs");
        const Type& type = fact->type;
        const bool handsOn = m_op == "If" || m_op == "Loop" || m_op == "Identity";
        const std::int64_t firstWithSequences = m_op == "Identity" ? 14 : 13;
        if ((handsOn && type.kind == Type::Kind::Sequence && crosses(firstWithSequences)) ||
            (handsOn && type.kind == Type::Kind::Optional && crosses(16)) ||
            (type.kind == Type::Kind::Tensor && m_op.starts_with("Optional") && formal->elements.empty()) ||
            (type.kind == Type::Kind::Tensor && type.element != ElementType::Unknown && !formal->elements.empty() &&
             !std::ranges::contains(formal->elements, type.element)))
            lacks(describe(withoutShape(type)));
    }

    void checkTypes(const Schema& old) const {
        for (std::size_t slot = 0; slot < m_inputs.size(); ++slot)
            if (const auto* kept = std::get_if<Kept>(&m_inputs[slot]))
                checkType(formalFor(old.inputs, slot), m_request.inputs[kept->slot]);
        for (std::size_t slot = 0; slot < m_request.outputs.size(); ++slot)
            checkType(formalFor(old.outputs, slot), m_request.outputs[slot]);
        // Later schemas gave these inputs type parameters of their own.
        for (std::size_t slot = 1; slot < std::min(m_inputs.size(), old.inputs.size()); ++slot)
            if (const auto* kept = std::get_if<Kept>(&m_inputs[slot]);
                kept && bodiesOf(m_node.node()).empty() &&
                old.inputs[slot].typeParameter == old.inputs[0].typeParameter &&
                conflicts(withoutShape(m_request.inputs[kept->slot]->type),
                          withoutShape(m_node.operands().fact(0).type)))
                lacks("inputs of two types");
    }

    const TranslationRequest& m_request;
    std::int64_t m_from;
    std::int64_t m_to;
    Rewriter m_node;
    std::string m_op;
    Literals m_attributes;
    std::vector<Input> m_inputs;
};

} // namespace

std::optional<Model> downgraded(const TranslationRequest& request, std::int64_t from, std::int64_t to) {
    const std::string& op = request.node->op.type;
    const Schema* now = schemaIn(from, op);
    // The form of GroupNormalization before opset 21 was withdrawn, but runtimes still take it.
    if (!now && op == "GroupNormalization" && from >= 18 && to < 18)
        throw Unfit(text("opset {} has no {}", to, op));
    if (!now || now == schemaIn(to, op))
        return std::nullopt;
    return Downgrade(request, from, to).run();
}

} // namespace netwright::decomposition
