#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/codegen/node_context.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace netwright::codegen {
namespace {

enum Input : std::size_t { X, Weights, Recurrence, Biases, Lengths, Hidden, Cell, Peepholes };

/// Where each of PyTorch's gates is in ONNX.
Integers gateOrderOf(const std::string& op) {
    return op == "LSTM" ? Integers{0, 2, 3, 1} : op == "GRU" ? Integers{1, 0, 2} : Integers{0};
}

/// The next of the numbers that the activations take in turn, or else the default.
class Coefficients {
public:
    Coefficients(NodeContext& context, std::string_view attribute) {
        if (const AttributeValue* given = context.attribute(attribute))
            m_rest = itemsOf<double>(*given);
    }

    std::string next(double otherwise) {
        const double number = m_rest.empty() ? otherwise : m_rest.front();
        m_rest = m_rest.subspan(m_rest.empty() ? 0 : 1);
        return numberLiteral(number);
    }

private:
    std::span<const double> m_rest;
};

std::string functionFor(const std::string& name, Coefficients& alphas, Coefficients& betas) {
    if (name == "sigmoid" || name == "tanh" || name == "relu")
        return "torch." + name;
    if (name == "softsign" || name == "softplus")
        return "F." + name;
    if (name == "hardsigmoid")
        return text("lambda v: ({} * v + {}).clamp(0, 1)", alphas.next(0.2), betas.next(0.5));
    if (name == "leakyrelu")
        return text("lambda v: F.leaky_relu(v, {})", alphas.next(0.01));
    refuse("Its activation '{}' has no counterpart.", name);
}

/// A list of functions for each direction, or nothing if they are the usual ones.
std::string activationsOf(NodeContext& context, std::int64_t directions) {
    const Codes usual = split(context.op() == "LSTM"  ? "sigmoid tanh tanh"
                              : context.op() == "GRU" ? "sigmoid tanh"
                                                      : "tanh",
                              ' ');
    const AttributeValue* given = context.attribute("activations");
    Coefficients alphas(context, "activation_alpha");
    Coefficients betas(context, "activation_beta");
    Codes chosen;
    bool areUsual = true;
    for (const std::string& name : given ? itemsOf<std::string>(*given) : std::span<const std::string>()) {
        areUsual = areUsual && lowercase(name) == usual[chosen.size() % usual.size()];
        chosen.push_back(functionFor(lowercase(name), alphas, betas));
    }
    if (areUsual)
        return "";
    if (std::ssize(chosen) < directions * std::ssize(usual))
        refuse("It has too few activations.");
    Codes lists;
    for (const auto part : chosen | std::views::chunk(std::ssize(usual)))
        lists.push_back(listOf(Codes(std::from_range, part)));
    return "activations=" + listOf(lists);
}

/// One direction's rows of a tensor, from `offset` on, with the gates in PyTorch's order.
Holding gatesOf(const NodeContext& context, std::size_t slot, std::string name, std::int64_t direction,
                std::int64_t hidden, std::int64_t offset = 0) {
    const TensorPtr whole = context.stored(slot);
    Integers rows;
    for (const std::int64_t gate : gateOrderOf(context.op()))
        rows.append_range(std::views::iota(offset + gate * hidden, offset + (gate + 1) * hidden));
    Integers sizes(whole->sizes.begin() + 1, whole->sizes.end());
    sizes.at(0) = std::ssize(rows);
    return {std::move(name), {}, Type::tensor(whole->element, sizes), [=] {
                Tensor part = *takeAlong(takeAlong(whole, 0, std::array{direction}), 1, rows);
                part.sizes = sizes;
                return std::make_shared<const Tensor>(std::move(part));
            }};
}

/// It must own its weights, as it stores them in another order.
bool fitsModule(NodeContext& context, std::int64_t directions, std::int64_t hidden) {
    const std::int64_t rows = cappedProduct(std::ssize(gateOrderOf(context.op())), hidden);
    const auto isOwn = [&](std::size_t slot, const Integers& sizes) {
        return context.stored(slot) && context.stored(slot)->sizes == sizes &&
               context.model().value(context.node().inputs[slot]).uses.size() == 1;
    };
    return hidden > 0 && isOwn(Recurrence, {directions, rows, hidden}) &&
           isOwn(Weights, {directions, rows, context.size(Weights, 2).value_or(0)}) &&
           (!context.has(Biases) || isOwn(Biases, {directions, 2 * rows})) && !context.has(Lengths) &&
           !context.has(Peepholes) && !context.hasAttribute("clip") &&
           (context.op() != "LSTM" || context.has(Hidden) == context.has(Cell)) &&
           (context.op() != "GRU" || context.flag("linear_before_reset"));
}

void writeModule(NodeContext& context, std::int64_t directions, std::int64_t hidden) {
    std::vector<Holding> holdings;
    for (std::int64_t direction = 0; direction < directions; ++direction) {
        const std::string suffix = direction == 0 ? "_l0" : "_l0_reverse";
        holdings.push_back(gatesOf(context, Weights, "weight_ih" + suffix, direction, hidden));
        holdings.push_back(gatesOf(context, Recurrence, "weight_hh" + suffix, direction, hidden));
        if (context.has(Biases)) {
            holdings.push_back(gatesOf(context, Biases, "bias_ih" + suffix, direction, hidden));
            holdings.push_back(
                gatesOf(context, Biases, "bias_hh" + suffix, direction, hidden, *context.size(Biases, 1) / 2));
        }
    }
    const std::string module =
        context.addModule(context.op(),
                          {text("{}, {}", *context.size(Weights, 2), hidden), context.has(Biases) ? "" : "bias=False",
                           directions == 2 ? "bidirectional=True" : ""},
                          holdings);
    const bool hasCell = context.op() == "LSTM";
    const std::string both = context.assign(
        "results",
        call(module, {context.x(), !context.has(Hidden) ? "" : context.fill(hasCell ? "({5}, {6})" : "{5}")}));
    // ONNX has an axis for the directions, before the batch.
    context.give(directions == 1 ? both + "[0].unsqueeze(1)" : both + "[0].unflatten(2, (2, -1)).transpose(1, 2)");
    context.give(both + (hasCell ? "[1][0]" : "[1]"), 1);
    context.give(both + "[1][1]", 2);
}

void recur(NodeContext& context) {
    context.attribute("output_sequence");
    if (context.flag("input_forget"))
        refuse("Coupled gates have no counterpart.");
    const std::string direction = context.choice("direction", "forward|reverse|bidirectional");
    const std::int64_t directions = direction == "bidirectional" ? 2 : 1;
    const std::int64_t hidden =
        std::max<std::int64_t>(context.integer("hidden_size", context.size(Recurrence, 2).value_or(0)), 0);
    const bool isBatchFirst = context.flag("layout");
    const std::string activations = activationsOf(context, directions);
    if (direction != "reverse" && !isBatchFirst && activations.empty() && fitsModule(context, directions, hidden))
        return writeModule(context, directions, hidden);
    const Codes arguments{stringLiteral(context.op()),
                          context.fill("{0}, {1}, {2}"),
                          context.optional("biases", Biases),
                          context.optional("lengths", Lengths),
                          context.optional("hidden", Hidden),
                          context.optional("cell", Cell),
                          context.optional("peepholes", Peepholes),
                          direction == "reverse" ? "reverse=True" : "",
                          isBatchFirst ? "batch_first=True" : "",
                          context.flag("linear_before_reset") ? "linear_before_reset=True" : "",
                          context.hasAttribute("clip") ? context.fill("clip={clip=0.0}") : "",
                          activations};
    context.giveAll(call("onnx_recurrent", arguments), 3);
}

} // namespace

bool writeRecurrent(NodeContext& context) {
    return applyRule(context, {{"LSTM", recur}, {"GRU", recur}, {"RNN", recur}});
}

} // namespace netwright::codegen
