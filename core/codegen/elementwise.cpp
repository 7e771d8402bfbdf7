#include "core/base/error.h"
#include "core/codegen/node_context.h"
#include "core/graph/tensor_data.h"

#include <algorithm>

namespace netwright::codegen {
namespace {

/// Two inputs, of which one may be a Python number.
std::pair<std::string, std::string> operandsOf(NodeContext& context, std::size_t a = 0, std::size_t b = 1) {
    if (context.flag("broadcast") && context.hasAttribute("axis"))
        refuse("Broadcasting along an axis, from before opset 7, has no counterpart.");
    if (const std::optional<std::string> right = context.literal(b, context.rank(a)))
        return {context.x(a), *right};
    const std::optional<std::string> left =
        context.element(a) == context.element(b) ? context.literal(a, context.rank(b)) : std::nullopt;
    const std::string first = left ? *left : context.x(a);
    return {first, context.x(b)};
}

void handOn(NodeContext& context) {
    context.giveTerm(context.term(0));
}

void divide(NodeContext& context) {
    const auto [a, b] = operandsOf(context);
    dtypeLiteral(context.element());
    context.give(isFloating(context.element()) ? binary(a, "/", b)
                                               : call("torch.div", {a, b, R"(rounding_mode="trunc")"}));
}

/// PyTorch gives NaN the sign 0.
void sign(NodeContext& context) {
    context.give(
        context.fill(isFloating(context.element()) ? "torch.where({0}.isnan(), {0}, {0}.sign())" : "{0}.sign()"));
}

/// Before opset 7, a list of slopes ran along axis 1.
void leak(NodeContext& context) {
    const bool isByChannel = context.opset() < 7 && context.knownRank(1) == 1;
    context.give(context.fill(isByChannel ? "torch.where({0} < 0, onnx_along({1}, {0}, 1) * {0}, {0})"
                                          : "torch.where({0} < 0, {1} * {0}, {0})"));
}

void remainder(NodeContext& context) {
    const std::string a = context.x(0);
    const std::string b =
        context.literal(1, context.rank(0)).or_else([&] { return std::optional(context.x(1)); }).value();
    context.give(context.flag("fmod") ? call("torch.fmod", {a, b}) : binary(a, "%", b));
}

void power(NodeContext& context) {
    const auto [a, b] = operandsOf(context);
    const std::string result = binary(a, "**", b == "2.0" ? "2" : b);
    const bool keepsType = context.element(0) == context.element(1) ||
                           (isFloating(context.element(0)) && context.literal(1, context.rank(0)));
    context.give(keepsType ? result : text("{}.to({})", atom(result), dtypeLiteral(context.element(0))));
}

/// Python cannot compile an expression that is nested some hundred deep.
constexpr std::size_t mostChained = 16;

void combineMany(NodeContext& context) {
    Codes terms;
    for (std::size_t slot = 0; slot < context.count(); ++slot)
        terms.push_back(context.x(slot));
    const std::string& op = context.op();
    if (op == "Max" || op == "Min")
        return context.give(text("torch.stack({}).a{}(0)", call("torch.broadcast_tensors", terms), lowercase(op)));
    const std::string total = call("sum", {listOf(terms)});
    context.give(op == "Mean" ? binary(total, "/", std::to_string(context.count())) : total);
}

void combineAll(NodeContext& context) {
    const bool isExtreme = context.op() == "Max" || context.op() == "Min";
    if (context.count() == 1)
        return handOn(context);
    if (context.count() > mostChained)
        return combineMany(context);
    std::string result = context.x(0);
    for (std::size_t slot = 1; slot < context.count(); ++slot) {
        const std::optional<std::string> number = context.literal(slot, context.rank(0));
        result = !isExtreme ? binary(result, "+", number ? *number : context.x(slot))
                 : number ? text("{}.clamp({}={})", result, context.op() == "Max" ? "min" : "max", *number)
                          : call(context.op() == "Max" ? "torch.maximum" : "torch.minimum", {result, context.x(slot)});
    }
    context.give(context.op() == "Mean" ? binary(result, "/", std::to_string(context.count())) : result);
}

void clip(NodeContext& context) {
    const std::string x = context.x();
    Codes bounds;
    int tensors = 0;
    for (const auto& [slot, name] : {std::pair<std::size_t, const char*>{1, "min"}, {2, "max"}}) {
        const std::optional<std::string> number = context.hasAttribute(name) ? numberLiteral(context.real(name))
                                                  : context.has(slot)        ? context.literal(slot, INT64_MAX)
                                                                             : std::nullopt;
        tensors += context.has(slot) && !number ? 1 : 0;
        if (number || context.has(slot))
            bounds.push_back(keyword(name, number ? *number : context.x(slot)));
    }
    // PyTorch takes two numbers or two tensors.
    if (bounds.size() == 2 && tensors == 1)
        return context.give(text("{}.clamp({}).clamp({})", x, bounds[0], bounds[1]));
    bounds.empty() ? handOn(context) : context.give(x + call(".clamp", bounds));
}

void choose(NodeContext& context) {
    const std::string condition = context.x(0);
    const auto [a, b] = operandsOf(context, 1, 2);
    context.give(call("torch.where", {condition, a, b}));
}

void cast(NodeContext& context) {
    for (const char* name : {"to", "saturate", "round_mode"})
        context.attribute(name);
    const ElementType to = context.op() == "Cast" ? context.resultType().element : context.element(1);
    if (context.op() == "CastLike" && to == ElementType::Unknown)
        return context.give(context.fill("{0}.to({1}.dtype)"));
    const std::string dtype = dtypeLiteral(to);
    if (to == context.element())
        return handOn(context);
    if (const std::optional<std::string> number = context.literal(0); number && isFloating(to))
        return context.give(call("torch.tensor", {*number, "dtype=" + dtype, context.deviceArgument()}));
    context.give(context.x() + (to == ElementType::Float32 ? ".float()"
                                : to == ElementType::Int64 ? ".long()"
                                : to == ElementType::Bool  ? ".bool()"
                                                           : ".to(" + dtype + ")"));
}

/// Before opset 13, all axes from the given one count as one.
void softmax(NodeContext& context) {
    const std::int64_t axis = context.integer("axis", context.opset() < 13 ? 1 : -1);
    const std::string function = context.op() == "Softmax"      ? "F.softmax"
                                 : context.op() == "LogSoftmax" ? "F.log_softmax"
                                                                : "onnx_hardmax";
    const std::string x = context.x();
    if (context.opset() >= 13 || axis == -1 || context.rank() == axis + 1)
        return context.give(text("{}({}, dim={})", function, x, axis));
    context.give(text("{0}({1}.flatten({2}), dim=-1).reshape({1}.shape)", function, x, axis));
}

void dropOut(NodeContext& context) {
    for (const char* name : {"seed", "is_test"})
        context.attribute(name);
    if (context.has(2) && context.numbers(2) != std::vector{0.0})
        refuse("Its training mode is an input, and its random numbers would be others.");
    const std::string x = context.x();
    const std::string rate = context.has(1) ? context.scalar(1) : numberLiteral(context.real("ratio", 0.5));
    context.give(call("F.dropout", {x, rate, "self.training"}));
    if (context.wants(1) && context.opset() < 12)
        refuse("Its mask has no defined value before opset 12.");
    context.give(text("torch.ones_like({}, dtype=torch.bool)", x), 1);
}

void findInfinite(NodeContext& context) {
    const bool negative = context.flag("detect_negative", true);
    const bool positive = context.flag("detect_positive", true);
    context.give(context.fill(negative && positive ? "{0}.isinf()"
                              : negative           ? "{0}.isneginf()"
                              : positive           ? "{0}.isposinf()"
                                                   : "torch.zeros_like({0}, dtype=torch.bool)"));
}

void shift(NodeContext& context) {
    const auto [a, b] = operandsOf(context);
    context.give(binary(a, context.choice("direction", "LEFT|RIGHT") == "LEFT" ? "<<" : ">>", b));
}

void gelu(NodeContext& context) {
    context.give(context.fill(
        context.choice("approximate", "none|tanh") == "none" ? "F.gelu({0})" : R"(F.gelu({0}, approximate="tanh"))"));
}

void quantize(NodeContext& context) {
    for (const char* name : {"saturate", "output_dtype"})
        context.attribute(name);
    if (context.integer("block_size") != 0)
        refuse("Quantising in blocks has no counterpart.");
    const Codes arguments{context.x(0), context.x(1), context.optional("zero_point", 2),
                          keyword("axis", std::to_string(context.integer("axis", 1)), "1"),
                          keyword("dtype", dtypeLiteral(context.resultType().element), "torch.float32")};
    context.give(call(context.op() == "QuantizeLinear" ? "onnx_quantize" : "onnx_dequantize", arguments));
}

} // namespace

bool writeElementwise(NodeContext& context) {
    static const std::map<std::string, std::string_view> symbols{
        {"Add", "+"},       {"Sub", "-"},          {"Mul", "*"},     {"Equal", "=="},
        {"Less", "<"},      {"LessOrEqual", "<="}, {"Greater", ">"}, {"GreaterOrEqual", ">="},
        {"And", "&"},       {"Or", "|"},           {"Xor", "^"},     {"BitwiseAnd", "&"},
        {"BitwiseOr", "|"}, {"BitwiseXor", "^"}};
    static const Codes methods = split("Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor IsNaN Log "
                                       "Reciprocal Round Sigmoid Sin Sinh Sqrt Tan Tanh",
                                       ' ');
    static const Patterns patterns{
        {"Neg", "-{0}"},
        {"Not", "~{0}"},
        {"BitwiseNot", "~{0}"},
        {"Relu", "F.relu({0})"},
        {"Softplus", "F.softplus({0})"},
        {"Softsign", "F.softsign({0})"},
        {"Mish", "F.mish({0})"},
        {"HardSwish", "F.hardswish({0})"},
        {"LeakyRelu", "F.leaky_relu({0}, {alpha=0.01})"},
        {"Elu", "F.elu({0}, {alpha=1.0})"},
        {"Celu", "F.celu({0}, {alpha=1.0})"},
        {"Selu", "{gamma=1.0507010221481323} * F.elu({0}, {alpha=1.6732631921768188})"},
        {"ThresholdedRelu", "F.threshold({0}, {alpha=1.0}, 0.0)"},
        {"HardSigmoid", "({alpha=0.2} * {0} + {beta=0.5}).clamp(0, 1)"},
        {"Swish", "{0} * torch.sigmoid({alpha=1.0} * {0})"},
        {"Shrink", "torch.where({0}.abs() > {lambd=0.5}, {0} - {0}.sign() * {bias=0.0}, 0).to({0}.dtype)"}};
    static const Rules rules{{"Identity", handOn},
                             {"Div", divide},
                             {"Sign", sign},
                             {"PRelu", leak},
                             {"Mod", remainder},
                             {"Pow", power},
                             {"Sum", combineAll},
                             {"Mean", combineAll},
                             {"Max", combineAll},
                             {"Min", combineAll},
                             {"Clip", clip},
                             {"Where", choose},
                             {"Cast", cast},
                             {"CastLike", cast},
                             {"Softmax", softmax},
                             {"LogSoftmax", softmax},
                             {"Hardmax", softmax},
                             {"Dropout", dropOut},
                             {"IsInf", findInfinite},
                             {"BitShift", shift},
                             {"Gelu", gelu},
                             {"QuantizeLinear", quantize},
                             {"DequantizeLinear", quantize}};
    if (const auto symbol = symbols.find(context.op()); symbol != symbols.end()) {
        const auto [a, b] = operandsOf(context);
        context.give(binary(a, symbol->second, b));
    } else if (std::ranges::contains(methods, context.op())) {
        context.give(call("torch." + lowercase(context.op()), {context.x()}));
    } else {
        return applyRule(context, rules, patterns);
    }
    return true;
}

} // namespace netwright::codegen
