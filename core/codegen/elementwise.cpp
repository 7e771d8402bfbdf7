#include "core/base/error.h"
#include "core/codegen/site.h"
#include "core/graph/tensor_data.h"

#include <algorithm>

namespace netwright::codegen {
namespace {

/// Two inputs, of which one may be a Python number.
std::pair<std::string, std::string> operandsOf(Site& site, std::size_t a = 0, std::size_t b = 1) {
    if (site.flag("broadcast") && site.hasAttribute("axis"))
        refuse("Broadcasting along an axis, from before opset 7, has no counterpart.");
    if (const std::optional<std::string> right = site.literal(b, site.rank(a)))
        return {site.x(a), *right};
    const std::optional<std::string> left =
        site.element(a) == site.element(b) ? site.literal(a, site.rank(b)) : std::nullopt;
    const std::string first = left ? *left : site.x(a);
    return {first, site.x(b)};
}

void handOn(Site& site) {
    site.giveTerm(site.term(0));
}

void divide(Site& site) {
    const auto [a, b] = operandsOf(site);
    dtypeLiteral(site.element());
    site.give(isFloating(site.element()) ? binary(a, "/", b) : call("torch.div", {a, b, R"(rounding_mode="trunc")"}));
}

void remainder(Site& site) {
    const std::string a = site.x(0);
    const std::string b = site.literal(1, site.rank(0)).or_else([&] { return std::optional(site.x(1)); }).value();
    site.give(site.flag("fmod") ? call("torch.fmod", {a, b}) : binary(a, "%", b));
}

void power(Site& site) {
    const auto [a, b] = operandsOf(site);
    const std::string result = binary(a, "**", b == "2.0" ? "2" : b);
    const bool keepsType =
        site.element(0) == site.element(1) || (isFloating(site.element(0)) && site.literal(1, site.rank(0)));
    site.give(keepsType ? result : text("{}.to({})", atom(result), dtypeLiteral(site.element(0))));
}

void combineAll(Site& site) {
    const bool isExtreme = site.op() == "Max" || site.op() == "Min";
    if (site.count() == 1)
        return handOn(site);
    std::string result = site.x(0);
    for (std::size_t slot = 1; slot < site.count(); ++slot) {
        const std::optional<std::string> number = site.literal(slot, site.rank(0));
        result = !isExtreme ? binary(result, "+", number ? *number : site.x(slot))
                 : number   ? text("{}.clamp({}={})", result, site.op() == "Max" ? "min" : "max", *number)
                            : call(site.op() == "Max" ? "torch.maximum" : "torch.minimum", {result, site.x(slot)});
    }
    site.give(site.op() == "Mean" ? binary(result, "/", std::to_string(site.count())) : result);
}

void clip(Site& site) {
    const std::string x = site.x();
    Codes bounds;
    int tensors = 0;
    for (const auto& [slot, name] : {std::pair<std::size_t, const char*>{1, "min"}, {2, "max"}}) {
        const std::optional<std::string> number = site.hasAttribute(name) ? numberLiteral(site.real(name))
                                                  : site.has(slot)        ? site.literal(slot, INT64_MAX)
                                                                          : std::nullopt;
        tensors += site.has(slot) && !number ? 1 : 0;
        if (number || site.has(slot))
            bounds.push_back(keyword(name, number ? *number : site.x(slot)));
    }
    // PyTorch takes two numbers or two tensors.
    if (bounds.size() == 2 && tensors == 1)
        return site.give(text("{}.clamp({}).clamp({})", x, bounds[0], bounds[1]));
    bounds.empty() ? handOn(site) : site.give(x + call(".clamp", bounds));
}

void choose(Site& site) {
    const std::string condition = site.x(0);
    const auto [a, b] = operandsOf(site, 1, 2);
    site.give(call("torch.where", {condition, a, b}));
}

void cast(Site& site) {
    for (const char* name : {"to", "saturate", "round_mode"})
        site.attribute(name);
    const ElementType to = site.op() == "Cast" ? site.resultType().element : site.element(1);
    if (site.op() == "CastLike" && to == ElementType::Unknown)
        return site.give(site.fill("{0}.to({1}.dtype)"));
    const std::string dtype = dtypeLiteral(to);
    if (to == site.element())
        return handOn(site);
    if (const std::optional<std::string> number = site.literal(0); number && isFloating(to))
        return site.give(call("torch.tensor", {*number, "dtype=" + dtype, site.deviceArgument()}));
    site.give(site.x() + (to == ElementType::Float32 ? ".float()"
                          : to == ElementType::Int64 ? ".long()"
                          : to == ElementType::Bool  ? ".bool()"
                                                     : ".to(" + dtype + ")"));
}

/// Before opset 13, all axes from the given one count as one.
void softmax(Site& site) {
    const std::int64_t axis = site.integer("axis", site.opset() < 13 ? 1 : -1);
    const std::string function = site.op() == "Softmax"      ? "F.softmax"
                                 : site.op() == "LogSoftmax" ? "F.log_softmax"
                                                             : "onnx_hardmax";
    const std::string x = site.x();
    if (site.opset() >= 13 || axis == -1 || site.rank() == axis + 1)
        return site.give(text("{}({}, dim={})", function, x, axis));
    site.give(text("{0}({1}.flatten({2}), dim=-1).reshape({1}.shape)", function, x, axis));
}

void dropOut(Site& site) {
    for (const char* name : {"seed", "is_test"})
        site.attribute(name);
    if (site.has(2) && site.numbers(2) != std::vector{0.0})
        refuse("Its training mode is an input, and its random numbers would be others.");
    const std::string x = site.x();
    const std::string rate = site.has(1) ? site.scalar(1) : numberLiteral(site.real("ratio", 0.5));
    site.give(call("F.dropout", {x, rate, "self.training"}));
    if (site.wants(1) && site.opset() < 12)
        refuse("Its mask has no defined value before opset 12.");
    site.give(text("torch.ones_like({}, dtype=torch.bool)", x), 1);
}

void findInfinite(Site& site) {
    const bool negative = site.flag("detect_negative", true);
    const bool positive = site.flag("detect_positive", true);
    site.give(site.fill(negative && positive ? "{0}.isinf()"
                        : negative           ? "{0}.isneginf()"
                        : positive           ? "{0}.isposinf()"
                                             : "torch.zeros_like({0}, dtype=torch.bool)"));
}

void shift(Site& site) {
    const auto [a, b] = operandsOf(site);
    site.give(binary(a, site.choice("direction", "LEFT|RIGHT") == "LEFT" ? "<<" : ">>", b));
}

void gelu(Site& site) {
    site.give(site.fill(site.choice("approximate", "none|tanh") == "none" ? "F.gelu({0})"
                                                                          : R"(F.gelu({0}, approximate="tanh"))"));
}

void quantize(Site& site) {
    for (const char* name : {"saturate", "output_dtype"})
        site.attribute(name);
    if (site.integer("block_size") != 0)
        refuse("Quantising in blocks has no counterpart.");
    const Codes arguments{site.x(0), site.x(1), site.optional("zero_point", 2),
                          keyword("axis", std::to_string(site.integer("axis", 1)), "1"),
                          keyword("dtype", dtypeLiteral(site.resultType().element), "torch.float32")};
    site.give(call(site.op() == "QuantizeLinear" ? "onnx_quantize" : "onnx_dequantize", arguments));
}

} // namespace

bool writeElementwise(Site& site) {
    static const std::map<std::string, std::string_view> symbols{
        {"Add", "+"},       {"Sub", "-"},          {"Mul", "*"},     {"Equal", "=="},
        {"Less", "<"},      {"LessOrEqual", "<="}, {"Greater", ">"}, {"GreaterOrEqual", ">="},
        {"And", "&"},       {"Or", "|"},           {"Xor", "^"},     {"BitwiseAnd", "&"},
        {"BitwiseOr", "|"}, {"BitwiseXor", "^"}};
    static const Codes methods = split("Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor IsNaN Log "
                                       "Reciprocal Round Sigmoid Sign Sin Sinh Sqrt Tan Tanh",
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
        {"PRelu", "torch.where({0} < 0, {1} * {0}, {0})"},
        {"Shrink", "torch.where({0}.abs() > {lambd=0.5}, {0} - {0}.sign() * {bias=0.0}, 0).to({0}.dtype)"}};
    static const Rules rules{{"Identity", handOn},
                             {"Div", divide},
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
    if (const auto symbol = symbols.find(site.op()); symbol != symbols.end()) {
        const auto [a, b] = operandsOf(site);
        site.give(binary(a, symbol->second, b));
    } else if (std::ranges::contains(methods, site.op())) {
        site.give(call("torch." + lowercase(site.op()), {site.x()}));
    } else {
        return applyRule(site, rules, patterns);
    }
    return true;
}

} // namespace netwright::codegen
