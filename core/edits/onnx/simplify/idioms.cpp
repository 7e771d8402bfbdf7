#include "core/analysis/idioms/idiom.h"
#include "core/edits/onnx/simplify/passes.h"
#include "core/graph/onnx/operands.h"
#include <numbers>
#include <ranges>

namespace netwright::simplification {
namespace {

using Name = Expression::Name;

/// A match says what kind of formula some nodes spell out. This checks their types, axes and numbers, and replaces
/// them.
class Fusion {
public:
    Fusion(Sweep& sweep, const Idiom& idiom)
        : m_sweep(sweep), m_model(sweep.model()), m_kind(idiom.kind), m_match(idiom.match),
          m_last(m_match.nodes.front()), m_input(m_match[Name::Input]), m_opset(sweep.opsetOf(m_model.node(m_last))) {}

    bool apply() {
        constexpr std::int64_t firstOpsetWithPlainBroadcasting = 7;
        // Runtimes have the fused operators for float32, and seldom for more.
        if (!m_input || m_opset < firstOpsetWithPlainBroadcasting ||
            m_sweep.typeOf(m_input).element != ElementType::Float32 ||
            !std::ranges::all_of(m_match.nodes, [this](NodeId node) { return isExact(node); }))
            return false;
        const std::vector<Attribute> approximation{{"approximate", std::string("tanh")}};
        switch (m_kind) {
        case Idiom::Kind::LayerNorm: return m_opset >= 17 && fuseNormalization("LayerNormalization");
        case Idiom::Kind::RmsNorm: return m_opset >= 23 && fuseNormalization("RMSNormalization");
        case Idiom::Kind::Gelu: return m_opset >= 20 && replaceBy("Gelu", {m_input});
        case Idiom::Kind::TanhGelu: return m_opset >= 20 && replaceBy("Gelu", {m_input}, approximation);
        case Idiom::Kind::HardSwish: return fuseHardSwish();
        default: return false;
        }
    }

private:
    /// The matcher takes numbers that were rounded to 16 bits too, and operators of other formats and domains.
    bool isExact(NodeId id) const {
        using namespace std::numbers;
        constexpr std::array usual{0.0, 0.5, 1.0, 2.0, 3.0, 6.0, sqrt2, 1 / sqrt2, sqrt2 * inv_sqrtpi, 0.044715};
        const Node& node = m_model.node(id);
        if (!m_sweep.mayChange(id) || !isOneOf(node, {"Add", "Sub", "Mul", "Div", "Pow", "Sqrt", "Reciprocal",
                                                      "ReduceMean", "Erf", "Tanh", "Clip", "HardSigmoid"}))
            return false;
        return node.op.type == "ReduceMean" || std::ranges::all_of(node.inputs, [&](ValueId input) {
                   if (!input || !isStored(m_model, input) || input == m_match[Name::Scale] ||
                       input == m_match[Name::Bias])
                       return true;
                   const double number = m_sweep.numbersOf(input).at(0);
                   const auto isNear = [number](double wanted) { return std::abs(number - wanted) <= 1e-6 * wanted; };
                   return (input == m_match[Name::Epsilon] || std::ranges::any_of(usual, isNear)) &&
                          (m_sweep.shapeOf(input).empty() || !m_sweep.shapeOf(m_input).empty());
               });
    }

    bool replaceBy(const std::string& type, std::vector<ValueId> inputs, std::vector<Attribute> attributes = {}) {
        m_sweep.rewrite(m_last, type, std::move(inputs), std::move(attributes));
        return true;
    }

    /// How many of the last axes a mean is taken over, or 0 if it is over others.
    std::int64_t lastAxesOf(ValueId mean) const {
        const Node& node = m_model.node(m_model.value(mean).producer);
        const std::size_t rank = m_sweep.shapeOf(m_input).size();
        std::set<std::size_t> axes;
        for (const std::int64_t axis : m_sweep.listOf(node, "axes", 1))
            axes.insert(onnx_format::axisIn(rank, axis));
        return integerOf(node, "keepdims", 1) == 1 && !axes.empty() && *axes.begin() + axes.size() == rank
                   ? std::ssize(axes)
                   : 0;
    }

    bool fuseNormalization(const std::string& type) {
        const std::int64_t count = lastAxesOf(m_match[Name::Variance]);
        if (count == 0 || (m_match[Name::Mean] && lastAxesOf(m_match[Name::Mean]) != count))
            return false;
        const Formulas shape = m_sweep.shapeOf(m_input);
        const Formulas normalized(shape.end() - count, shape.end());
        std::vector inputs{m_input, m_match[Name::Scale]};
        if (m_match[Name::Bias])
            inputs.push_back(m_match[Name::Bias]);
        if (std::ranges::any_of(inputs | std::views::drop(1),
                                [&](ValueId value) { return value && m_sweep.shapeOf(value) != normalized; }))
            return false;
        const double epsilon = m_sweep.numbersOf(m_match[Name::Epsilon]).at(0);
        if (!inputs[1]) {
            constexpr std::int64_t mostOnes = 1 << 14;
            const Tensor outline{.sizes = onnx_format::numbersOf(normalized)};
            if (outline.elementCount() > mostOnes)
                return false;
            inputs[1] = m_sweep.addConstant(
                m_model.node(m_last), "scale",
                makeTensor(ElementType::Float32, outline.sizes, std::vector(outline.elementCount(), 1.0)));
        }
        return replaceBy(type, inputs, {{"axis", -count}, {"epsilon", epsilon}});
    }

    bool fuseHardSwish() {
        constexpr std::int64_t firstOpsetWithHardSwish = 14;
        const auto isGate = [this](NodeId id) { return isOneOf(m_model.node(id), {"Clip", "HardSigmoid"}); };
        const NodeId id = *std::ranges::find_if(m_match.nodes, isGate);
        const Node gate = m_model.node(id);
        const auto boundOf = [&](const char* name, std::size_t slot) {
            return gate.inputs.size() > 1 ? m_sweep.numbersOf(gate.inputs.at(slot)).at(0) : realOf(gate, name, -1);
        };
        if (gate.op.type == "Clip"
                ? boundOf("min", 1) != 0 || boundOf("max", 2) != 6
                : std::abs(realOf(gate, "alpha", 0.2) * 6 - 1) > 1e-6 || realOf(gate, "beta", 0.5) != 0.5)
            return false;
        if (m_opset >= firstOpsetWithHardSwish)
            return replaceBy("HardSwish", {m_input});
        if (gate.op.type != "Clip")
            return false;
        m_sweep.rewrite(id, "HardSigmoid", {m_input}, {{"alpha", 1.0 / 6}, {"beta", 0.5}});
        return replaceBy("Mul", {m_input, m_sweep.renewOutput(id)});
    }

    Sweep& m_sweep;
    const Model& m_model;
    Idiom::Kind m_kind;
    const ExpressionMatch& m_match;
    NodeId m_last;
    ValueId m_input;
    std::int64_t m_opset;
};

} // namespace

void fuseIdioms(Sweep& sweep) {
    std::unordered_set<NodeId> fused;
    // From the end, so that each idiom is met at its largest.
    for (const NodeId id : sweep.nodes() | std::views::reverse) {
        if (fused.contains(id) || !isOneOf(sweep.model().node(id), {"Add", "Mul", "Div"}))
            continue;
        if (const std::optional<Idiom> idiom = idiomEndingAt(sweep.model(), id))
            onnx_format::attempt([&] {
                if (Fusion(sweep, *idiom).apply())
                    fused.insert_range(idiom->match.nodes);
            });
    }
}

} // namespace netwright::simplification
