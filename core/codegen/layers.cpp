#include "core/base/error.h"
#include "core/codegen/node_context.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <ranges>

namespace netwright::codegen {
namespace {

TensorPtr transposedMatrix(const TensorPtr& matrix) {
    const std::string source = plainForm(matrix)->packed();
    const auto rows = static_cast<std::size_t>(matrix->sizes[0]);
    const auto columns = static_cast<std::size_t>(matrix->sizes[1]);
    const auto width = static_cast<std::size_t>(bitsOf(matrix->element) / 8);
    std::string turned(source.size(), '\0');
    // In bands of rows, which stay in the cache.
    constexpr std::size_t band = 64;
    for (std::size_t first = 0; first < rows; first += band)
        for (std::size_t column = 0; column < columns; ++column)
            for (std::size_t row = first; row < std::min(rows, first + band); ++row)
                std::copy_n(&source[(row * columns + column) * width], width, &turned[(column * rows + row) * width]);
    return std::make_shared<const Tensor>(
        Tensor{matrix->element, {matrix->sizes[1], matrix->sizes[0]}, Blob(std::move(turned))});
}

void linear(NodeContext& context) {
    std::vector<Holding> holdings{context.holding("weight", 1)};
    Integers sizes = context.stored(1)->sizes;
    if (context.flag("transposed")) {
        std::swap(sizes[0], sizes[1]);
        holdings[0].type = Type::tensor(context.element(1), sizes);
        holdings[0].read = std::bind_front(transposedMatrix, context.stored(1));
    }
    if (context.has(2))
        holdings.push_back(context.holding("bias", 2));
    const std::string module =
        context.addModule("Linear", {text("{}, {}", sizes[1], sizes[0]), context.has(2) ? "" : "bias=False"}, holdings);
    context.give(call(module, {context.x()}));
}

void gemm(NodeContext& context) {
    const auto scaled = [&](const char* factor, const std::string& code) {
        return context.real(factor, 1) == 1 ? code : binary(numberLiteral(context.real(factor)), "*", code);
    };
    context.attribute("broadcast");
    const std::string a = context.x(0) + (context.flag("transA") ? ".T" : "");
    const std::string product = scaled("alpha", binary(a, "@", context.x(1) + (context.flag("transB") ? ".T" : "")));
    const std::string result =
        context.real("beta", 1) != 0 && context.has(2) ? binary(product, "+", scaled("beta", context.x(2))) : product;
    context.give(isFloating(context.element()) ? result
                                               : text("{}.to({})", atom(result), dtypeLiteral(context.element())));
}

/// Whether these inputs are stored with this shape, or left out.
bool areStored(const NodeContext& context, std::initializer_list<std::size_t> slots, const Integers& sizes) {
    return std::ranges::all_of(slots, [&](std::size_t slot) {
        return !context.has(slot) || (context.stored(slot) && context.stored(slot)->sizes == sizes &&
                                      context.element(slot) == context.element(0));
    });
}

std::string epsilonOf(NodeContext& context) {
    return keyword("eps", numberLiteral(context.real("epsilon", 1e-5)), "1e-05");
}

void normalizeBatch(NodeContext& context) {
    if (context.flag("training_mode") || !context.flag("spatial", true))
        refuse("Its training mode, and statistics for each position, have no counterpart.");
    context.attribute("is_test");
    // ONNX weighs the old statistics, and PyTorch the new.
    const std::string momentum = keyword("momentum", text("{:.4g}", 1 - context.real("momentum", 0.9)), "0.1");
    const std::int64_t channels = context.size(1, 0).value_or(0);
    if (!context.has(4) || !areStored(context, {1, 2, 3, 4}, {channels}) || context.rank() < 2 || context.rank() > 5)
        return context.give(
            call("F.batch_norm", {context.fill("{0}, {3}.detach(), {4}.detach(), {1}, {2}"), epsilonOf(context)}));
    const std::string module =
        context.addModule(text("BatchNorm{}d", std::max<std::int64_t>(*context.rank() - 2, 1)),
                          {std::to_string(channels), epsilonOf(context), momentum},
                          {context.holding("weight", 1), context.holding("bias", 2),
                           context.holding("running_mean", 3, false), context.holding("running_var", 4, false)});
    context.give(call(module, {context.x()}));
}

void normalizeGroups(NodeContext& context) {
    context.attribute("stash_type");
    const bool isInstance = context.op() == "InstanceNormalization";
    if (!isInstance && context.opset() < 21)
        refuse("Before opset 21 its scale is for each group, which has no counterpart.");
    const std::int64_t channels = context.size(1, 0).value_or(0);
    const std::string groups = isInstance ? "" : std::to_string(context.integer("num_groups"));
    if (!context.has(2) || !areStored(context, {1, 2}, {channels}) || context.rank() < 3 || context.rank() > 5)
        return context.give(call(isInstance ? "F.instance_norm" : "F.group_norm",
                                 {context.x(), groups, context.fill("weight={1}, bias={2}"), epsilonOf(context)}));
    const std::string module =
        context.addModule(isInstance ? text("InstanceNorm{}d", *context.rank() - 2) : "GroupNorm",
                          {groups, std::to_string(channels), epsilonOf(context), isInstance ? "affine=True" : ""},
                          {context.holding("weight", 1), context.holding("bias", 2)});
    context.give(call(module, {context.x()}));
}

void normalizeLayer(NodeContext& context) {
    context.attribute("stash_type");
    const bool isRms = context.op() != "LayerNormalization";
    const std::int64_t given = context.integer("axis", -1);
    const std::int64_t axis = given < 0 ? given : given - context.knownRank();
    const std::string x = context.x();
    const std::string epsilon = isRms ? context.fill("eps={epsilon=1e-5}") : epsilonOf(context);
    const Integers sizes = context.stored(1) ? context.stored(1)->sizes : Integers();
    bool isModule = std::ssize(sizes) == -axis && areStored(context, {1, 2}, sizes);
    for (std::int64_t own = axis; isModule && own < 0; ++own)
        isModule = context.size(0, own).value_or(sizes[own - axis] == 1 ? 0 : sizes[own - axis]) == sizes[own - axis];
    if (isModule) {
        std::vector<Holding> holdings{context.holding("weight", 1)};
        if (context.has(2))
            holdings.push_back(context.holding("bias", 2));
        context.give(call(context.addModule(isRms ? "RMSNorm" : "LayerNorm",
                                            {sizes.size() == 1 ? std::to_string(sizes[0]) : listOf(sizes), epsilon,
                                             isRms || context.has(2) ? "" : "bias=False"},
                                            holdings),
                          {x}));
    } else {
        const std::string scaled =
            binary(call(isRms ? "F.rms_norm" : "F.layer_norm", {x, text("{}.shape[{}:]", x, axis), epsilon}), "*",
                   context.x(1));
        context.give(context.has(2) ? binary(scaled, "+", context.x(2)) : scaled);
    }
    if (isRms)
        return;
    const std::string axes = text("tuple(range({}, 0))", axis);
    context.give(text("{}.float().mean({}, keepdim=True)", x, axes), 1);
    context.give(text("torch.rsqrt({}.float().var({}, correction=0, keepdim=True) + {})", x, axes,
                      context.fill("{epsilon=1e-5}")),
                 2);
}

void normalizeLocally(NodeContext& context) {
    if (context.integer("size") % 2 == 0)
        refuse("With an even size, PyTorch's window lies differently.");
    context.give(
        context.fill("F.local_response_norm({0}, {size=1}, alpha={alpha=0.0001}, beta={beta=0.75}, k={bias=1.0})"));
}

void attend(NodeContext& context) {
    context.attribute("softmax_precision");
    const std::int64_t stage = context.integer("qk_matmul_output_mode");
    // Releases of ONNX disagree on whether the cap comes before the mask.
    if (context.real("softcap") != 0 && (context.has(3) || context.has(6) || context.flag("is_causal") ||
                                         (context.wants(3) && stage != 0 && stage != 3)))
        refuse("A soft cap together with a mask has no one meaning.");
    const auto setting = [&](const char* name, std::string_view pattern) {
        return context.hasAttribute(name) ? context.fill(pattern) : "";
    };
    const Codes arguments{context.fill("{0}, {1}, {2}"),
                          context.optional("mask", 3),
                          context.optional("past_key", 4),
                          context.optional("past_value", 5),
                          context.optional("lengths", 6),
                          setting("q_num_heads", "heads={q_num_heads=0}"),
                          setting("kv_num_heads", "key_heads={kv_num_heads=0}"),
                          setting("scale", "scale={scale=1.0}"),
                          setting("is_causal", "is_causal={is_causal=False}"),
                          setting("softcap", "cap={softcap=0.0}"),
                          keyword("stage", std::to_string(stage), "0")};
    context.giveAll(call("onnx_attention", arguments), 4);
}

void multiplyIntegers(NodeContext& context) {
    context.give(call("onnx_matmul_integer",
                      {context.fill("{0}, {1}"), context.optional("a_zero", 2), context.optional("b_zero", 3)}));
}

void quantizeDynamically(NodeContext& context) {
    context.giveAll(context.fill("onnx_dynamic_quantize({0})"), 3);
}

void rotate(NodeContext& context) {
    context.give(
        call("onnx_rotary_embedding",
             {context.fill("{0}, {1}, {2}"), context.optional("positions", 3),
              context.fill("interleaved={interleaved=False}, heads={num_heads=0}, width={rotary_embedding_dim=0}")}));
}

} // namespace

bool writeLayer(NodeContext& context) {
    static const Rules rules{{"Gemm", gemm},
                             {"BatchNormalization", normalizeBatch},
                             {"InstanceNormalization", normalizeGroups},
                             {"GroupNormalization", normalizeGroups},
                             {"LayerNormalization", normalizeLayer},
                             {"RMSNormalization", normalizeLayer},
                             {"SimplifiedLayerNormalization", normalizeLayer},
                             {"MatMulInteger", multiplyIntegers},
                             {"DynamicQuantizeLinear", quantizeDynamically},
                             {"LRN", normalizeLocally},
                             {"Attention", attend},
                             {"RotaryEmbedding", rotate}};
    if (context.node().op != linearOperator())
        return applyRule(context, rules, {{"MatMul", "{0} @ {1}"}});
    linear(context);
    return true;
}

} // namespace netwright::codegen
