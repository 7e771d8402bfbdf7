#include "core/analysis/idioms/idiom.h"

#include <numbers>

namespace netwright {
namespace formulas {
namespace {

using Name = Expression::Name;

Expression apply(Operation operation, std::vector<Expression> operands) {
    return {.kind = Expression::Kind::Applied, .operation = operation, .operands = std::move(operands)};
}

Expression either(std::vector<Expression> choices) {
    return {.kind = Expression::Kind::Either, .operands = std::move(choices)};
}

Expression named(Name name, Expression expression = {}) {
    expression.name = name;
    return expression;
}

Expression scalar(std::optional<double> number = std::nullopt) {
    return {.kind = Expression::Kind::Scalar, .number = number};
}

Expression stored(Name name) {
    return {.kind = Expression::Kind::Stored, .name = name};
}

Expression operator+(const Expression& a, const Expression& b) {
    return apply(Operation::Add, {a, b});
}

Expression operator-(const Expression& a, const Expression& b) {
    return apply(Operation::Subtract, {a, b});
}

Expression operator*(const Expression& a, const Expression& b) {
    return apply(Operation::Multiply, {a, b});
}

Expression operator/(const Expression& a, const Expression& b) {
    return apply(Operation::Divide, {a, b});
}

Expression perhapsCast(const Expression& inner) {
    return either({apply(Operation::PassOn, {inner}), inner});
}

Expression rootMeanSquare(const Expression& of) {
    const Expression square = either({apply(Operation::Power, {perhapsCast(of), scalar(2)}), of * of});
    return apply(Operation::Root,
                 {named(Name::Variance, apply(Operation::Mean, {square})) + named(Name::Epsilon, scalar())});
}

Expression reciprocal(const Expression& of) {
    return either({apply(Operation::Reciprocal, {of}), scalar(1) / of});
}

Expression normalized(const Expression& of) {
    return either({of / rootMeanSquare(of), of * reciprocal(rootMeanSquare(of))});
}

Expression layerNorm() {
    const Expression x = named(Name::Input);
    const Expression mean = named(Name::Mean, apply(Operation::Mean, {x}));
    const Expression centred = named(Name::Centred, x - perhapsCast(mean));
    const Expression plain = either({normalized(centred), (x - mean) / rootMeanSquare(centred)});
    const Expression scaled = perhapsCast(plain) * stored(Name::Scale);
    // TensorFlow folds the scale into the divisor, and the mean into the bias.
    const Expression factor = named(Name::Inverse, reciprocal(rootMeanSquare(centred)) * stored(Name::Scale));
    return either({scaled + stored(Name::Bias), (stored(Name::Bias) - mean * factor) + x * factor, scaled, plain});
}

Expression rmsNorm() {
    const Expression plain = normalized(named(Name::Input));
    return either({perhapsCast(plain) * stored(Name::Scale), plain});
}

/// x × (1 + gate) / 2, in each order that exporters write it.
Expression halfGated(const Expression& gate) {
    const Expression x = named(Name::Input);
    const Expression opened = gate + scalar(1);
    return either({(x * opened) * scalar(0.5), (x * scalar(0.5)) * opened, x * (opened * scalar(0.5))});
}

Expression gelu() {
    const Expression x = named(Name::Input);
    return halfGated(
        apply(Operation::Erf, {either({x / scalar(std::numbers::sqrt2), x * scalar(1 / std::numbers::sqrt2)})}));
}

Expression tanhGelu() {
    const Expression x = named(Name::Input);
    const Expression cube = either({apply(Operation::Power, {x, scalar(3)}), x * (x * x)});
    const Expression rootOfTwoOverPi = scalar(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
    return halfGated(apply(Operation::Tanh, {(x + cube * scalar(0.044715)) * rootOfTwoOverPi}));
}

Expression hardSwish() {
    const Expression x = named(Name::Input);
    const Expression ramp = apply(Operation::Clip, {x + scalar(3)});
    return either({x * apply(Operation::HardSigmoid, {x}), (x * ramp) / scalar(6), x * (ramp / scalar(6))});
}

/// softmax(query × key × scale + mask) × value
Expression attention() {
    const Expression operand = either({{}, stored(Name::None)});
    const Expression product = apply(Operation::Product, {{}, {}});
    const Expression scaled = either({product / operand, product * operand, product});
    const Expression hidden = either({apply(Operation::Select, {operand, scaled, operand}), scaled});
    const Expression weights = apply(Operation::Softmax, {perhapsCast(either({hidden + operand, hidden}))});
    return apply(Operation::Product, {perhapsCast(perhapsCast(weights)), {}});
}

std::vector<std::pair<Idiom::Kind, Expression>> all() {
    const Expression x = named(Name::Input);
    return {{Idiom::Kind::Silu, x * apply(Operation::Sigmoid, {x})},
            {Idiom::Kind::LayerNorm, layerNorm()},
            {Idiom::Kind::RmsNorm, rmsNorm()},
            {Idiom::Kind::Gelu, gelu()},
            {Idiom::Kind::TanhGelu, tanhGelu()},
            {Idiom::Kind::HardSwish, hardSwish()},
            {Idiom::Kind::Attention, attention()},
            {Idiom::Kind::QuantizePair, apply(Operation::Dequantize, {apply(Operation::Quantize, {x})})}};
}

} // namespace
} // namespace formulas

std::optional<Idiom> idiomEndingAt(const Model& model, NodeId last) {
    static const std::vector<std::pair<Idiom::Kind, Expression>> idioms = formulas::all();
    const std::vector<ValueId>& outputs = model.node(last).outputs;
    if (outputs.size() != 1 || !outputs[0])
        return std::nullopt;
    for (const auto& [kind, expression] : idioms)
        if (std::optional<ExpressionMatch> match = matchExpression(model, expression, outputs[0]))
            return Idiom{kind, std::move(*match)};
    return std::nullopt;
}

std::string_view nameOf(Idiom::Kind kind) {
    constexpr std::array names{"LayerNorm", "RMSNorm", "GELU", "GELU", "SiLU", "HardSwish", "Attention", "Q/DQ"};
    return names.at(static_cast<std::size_t>(kind));
}

Operation operationOf(Idiom::Kind kind) {
    switch (kind) {
    case Idiom::Kind::LayerNorm:
    case Idiom::Kind::RmsNorm: return Operation::Normalization;
    case Idiom::Kind::Attention: return Operation::Attention;
    case Idiom::Kind::QuantizePair: return Operation::Dequantize;
    default: return Operation::Activation;
    }
}

} // namespace netwright
