#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/codegen/site.h"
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

void checkActivations(Site& site) {
    const Codes usual = split(site.op() == "LSTM"  ? "sigmoid tanh tanh"
                              : site.op() == "GRU" ? "sigmoid tanh"
                                                   : "tanh",
                              ' ');
    const AttributeValue* given = site.attribute("activations");
    for (std::size_t at = 0;
         const std::string& name : given ? itemsOf<std::string>(*given) : std::span<const std::string>())
        if (lowercase(name) != usual[at++ % usual.size()])
            refuse("Other activations than the usual ones have no counterpart.");
    for (const char* name : {"activation_alpha", "activation_beta", "output_sequence"})
        site.attribute(name);
    if (site.flag("input_forget"))
        refuse("Coupled gates have no counterpart.");
}

/// One direction's rows of a tensor, from `offset` on, with the gates in PyTorch's order.
Holding gatesOf(const Site& site, std::size_t slot, std::string name, std::int64_t direction, std::int64_t hidden,
                std::int64_t offset = 0) {
    const TensorPtr whole = site.stored(slot);
    Integers rows;
    for (const std::int64_t gate : gateOrderOf(site.op()))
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
bool fitsModule(Site& site, std::int64_t directions, std::int64_t hidden) {
    const std::int64_t rows = cappedProduct(std::ssize(gateOrderOf(site.op())), hidden);
    const auto isOwn = [&](std::size_t slot, const Integers& sizes) {
        return site.stored(slot) && site.stored(slot)->sizes == sizes &&
               site.model().value(site.node().inputs[slot]).uses.size() == 1;
    };
    return hidden > 0 && isOwn(Recurrence, {directions, rows, hidden}) &&
           isOwn(Weights, {directions, rows, site.size(Weights, 2).value_or(0)}) &&
           (!site.has(Biases) || isOwn(Biases, {directions, 2 * rows})) && !site.has(Lengths) && !site.has(Peepholes) &&
           !site.hasAttribute("clip") && (site.op() != "LSTM" || site.has(Hidden) == site.has(Cell)) &&
           (site.op() != "GRU" || site.flag("linear_before_reset"));
}

void writeModule(Site& site, std::int64_t directions, std::int64_t hidden) {
    std::vector<Holding> holdings;
    for (std::int64_t direction = 0; direction < directions; ++direction) {
        const std::string suffix = direction == 0 ? "_l0" : "_l0_reverse";
        holdings.push_back(gatesOf(site, Weights, "weight_ih" + suffix, direction, hidden));
        holdings.push_back(gatesOf(site, Recurrence, "weight_hh" + suffix, direction, hidden));
        if (site.has(Biases)) {
            holdings.push_back(gatesOf(site, Biases, "bias_ih" + suffix, direction, hidden));
            holdings.push_back(gatesOf(site, Biases, "bias_hh" + suffix, direction, hidden, *site.size(Biases, 1) / 2));
        }
    }
    const std::string module =
        site.addModule(site.op(),
                       {text("{}, {}", *site.size(Weights, 2), hidden), site.has(Biases) ? "" : "bias=False",
                        directions == 2 ? "bidirectional=True" : ""},
                       holdings);
    const bool hasCell = site.op() == "LSTM";
    const std::string both = site.assign(
        "results", call(module, {site.x(), !site.has(Hidden) ? "" : site.fill(hasCell ? "({5}, {6})" : "{5}")}));
    // ONNX has an axis for the directions, before the batch.
    site.give(directions == 1 ? both + "[0].unsqueeze(1)" : both + "[0].unflatten(2, (2, -1)).transpose(1, 2)");
    site.give(both + (hasCell ? "[1][0]" : "[1]"), 1);
    site.give(both + "[1][1]", 2);
}

void recur(Site& site) {
    checkActivations(site);
    const std::string direction = site.choice("direction", "forward|reverse|bidirectional");
    const std::int64_t directions = direction == "bidirectional" ? 2 : 1;
    const std::int64_t hidden =
        std::max<std::int64_t>(site.integer("hidden_size", site.size(Recurrence, 2).value_or(0)), 0);
    const bool isBatchFirst = site.flag("layout");
    if (direction != "reverse" && !isBatchFirst && fitsModule(site, directions, hidden))
        return writeModule(site, directions, hidden);
    const Codes arguments{stringLiteral(site.op()),
                          site.fill("{0}, {1}, {2}"),
                          site.optional("biases", Biases),
                          site.optional("lengths", Lengths),
                          site.optional("hidden", Hidden),
                          site.optional("cell", Cell),
                          site.optional("peepholes", Peepholes),
                          direction == "reverse" ? "reverse=True" : "",
                          isBatchFirst ? "batch_first=True" : "",
                          site.flag("linear_before_reset") ? "linear_before_reset=True" : "",
                          site.hasAttribute("clip") ? site.fill("clip={clip=0.0}") : ""};
    site.giveAll(call("onnx_recurrent", arguments), 3);
}

} // namespace

bool writeRecurrent(Site& site) {
    return applyRule(site, {{"LSTM", recur}, {"GRU", recur}, {"RNN", recur}});
}

} // namespace netwright::codegen
