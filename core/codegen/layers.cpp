#include "core/base/error.h"
#include "core/codegen/site.h"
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

void linear(Site& site) {
    std::vector<Holding> holdings{site.holding("weight", 1)};
    Integers sizes = site.stored(1)->sizes;
    if (site.flag("transposed")) {
        std::swap(sizes[0], sizes[1]);
        holdings[0].type = Type::tensor(site.element(1), sizes);
        holdings[0].read = std::bind_front(transposedMatrix, site.stored(1));
    }
    if (site.has(2))
        holdings.push_back(site.holding("bias", 2));
    const std::string module =
        site.addModule("Linear", {text("{}, {}", sizes[1], sizes[0]), site.has(2) ? "" : "bias=False"}, holdings);
    site.give(call(module, {site.x()}));
}

void gemm(Site& site) {
    const auto scaled = [&](const char* factor, const std::string& code) {
        return site.real(factor, 1) == 1 ? code : binary(numberLiteral(site.real(factor)), "*", code);
    };
    site.attribute("broadcast");
    const std::string a = site.x(0) + (site.flag("transA") ? ".T" : "");
    const std::string product = scaled("alpha", binary(a, "@", site.x(1) + (site.flag("transB") ? ".T" : "")));
    const std::string result =
        site.real("beta", 1) != 0 && site.has(2) ? binary(product, "+", scaled("beta", site.x(2))) : product;
    site.give(isFloating(site.element()) ? result : text("{}.to({})", atom(result), dtypeLiteral(site.element())));
}

/// Whether these inputs are stored with this shape, or left out.
bool areStored(const Site& site, std::initializer_list<std::size_t> slots, const Integers& sizes) {
    return std::ranges::all_of(slots, [&](std::size_t slot) {
        return !site.has(slot) ||
               (site.stored(slot) && site.stored(slot)->sizes == sizes && site.element(slot) == site.element(0));
    });
}

std::string epsilonOf(Site& site) {
    return keyword("eps", numberLiteral(site.real("epsilon", 1e-5)), "1e-05");
}

void normalizeBatch(Site& site) {
    if (site.flag("training_mode") || !site.flag("spatial", true))
        refuse("Its training mode, and statistics for each position, have no counterpart.");
    site.attribute("is_test");
    // ONNX weighs the old statistics, and PyTorch the new.
    const std::string momentum = keyword("momentum", text("{:.4g}", 1 - site.real("momentum", 0.9)), "0.1");
    const std::int64_t channels = site.size(1, 0).value_or(0);
    if (!site.has(4) || !areStored(site, {1, 2, 3, 4}, {channels}) || site.rank() < 2 || site.rank() > 5)
        return site.give(
            call("F.batch_norm", {site.fill("{0}, {3}.detach(), {4}.detach(), {1}, {2}"), epsilonOf(site)}));
    const std::string module =
        site.addModule(text("BatchNorm{}d", std::max<std::int64_t>(*site.rank() - 2, 1)),
                       {std::to_string(channels), epsilonOf(site), momentum},
                       {site.holding("weight", 1), site.holding("bias", 2), site.holding("running_mean", 3, false),
                        site.holding("running_var", 4, false)});
    site.give(call(module, {site.x()}));
}

void normalizeGroups(Site& site) {
    site.attribute("stash_type");
    const bool isInstance = site.op() == "InstanceNormalization";
    if (!isInstance && site.opset() < 21)
        refuse("Before opset 21 its scale is for each group, which has no counterpart.");
    const std::int64_t channels = site.size(1, 0).value_or(0);
    const std::string groups = isInstance ? "" : std::to_string(site.integer("num_groups"));
    if (!site.has(2) || !areStored(site, {1, 2}, {channels}) || site.rank() < 3 || site.rank() > 5)
        return site.give(call(isInstance ? "F.instance_norm" : "F.group_norm",
                              {site.x(), groups, site.fill("weight={1}, bias={2}"), epsilonOf(site)}));
    const std::string module =
        site.addModule(isInstance ? text("InstanceNorm{}d", *site.rank() - 2) : "GroupNorm",
                       {groups, std::to_string(channels), epsilonOf(site), isInstance ? "affine=True" : ""},
                       {site.holding("weight", 1), site.holding("bias", 2)});
    site.give(call(module, {site.x()}));
}

void normalizeLayer(Site& site) {
    site.attribute("stash_type");
    const bool isRms = site.op() == "RMSNormalization";
    const std::int64_t given = site.integer("axis", -1);
    const std::int64_t axis = given < 0 ? given : given - site.knownRank();
    const std::string x = site.x();
    const std::string epsilon = isRms ? site.fill("eps={epsilon=1e-5}") : epsilonOf(site);
    const Integers sizes = site.stored(1) ? site.stored(1)->sizes : Integers();
    bool isModule = std::ssize(sizes) == -axis && areStored(site, {1, 2}, sizes);
    for (std::int64_t own = axis; isModule && own < 0; ++own)
        isModule = site.size(0, own).value_or(sizes[own - axis] == 1 ? 0 : sizes[own - axis]) == sizes[own - axis];
    if (isModule) {
        std::vector<Holding> holdings{site.holding("weight", 1)};
        if (site.has(2))
            holdings.push_back(site.holding("bias", 2));
        site.give(call(site.addModule(isRms ? "RMSNorm" : "LayerNorm",
                                      {sizes.size() == 1 ? std::to_string(sizes[0]) : listOf(sizes), epsilon,
                                       isRms || site.has(2) ? "" : "bias=False"},
                                      holdings),
                       {x}));
    } else {
        const std::string scaled = binary(
            call(isRms ? "F.rms_norm" : "F.layer_norm", {x, text("{}.shape[{}:]", x, axis), epsilon}), "*", site.x(1));
        site.give(site.has(2) ? binary(scaled, "+", site.x(2)) : scaled);
    }
    const std::string axes = text("tuple(range({}, 0))", axis);
    site.give(text("{}.float().mean({}, keepdim=True)", x, axes), 1);
    site.give(
        text("torch.rsqrt({}.float().var({}, correction=0, keepdim=True) + {})", x, axes, site.fill("{epsilon=1e-5}")),
        2);
}

void normalizeLocally(Site& site) {
    if (site.integer("size") % 2 == 0)
        refuse("With an even size, PyTorch's window lies differently.");
    site.give(site.fill("F.local_response_norm({0}, {size=1}, alpha={alpha=0.0001}, beta={beta=0.75}, k={bias=1.0})"));
}

void attend(Site& site) {
    site.attribute("softmax_precision");
    const std::int64_t stage = site.integer("qk_matmul_output_mode");
    // Releases of ONNX disagree on whether the cap comes before the mask.
    if (site.real("softcap") != 0 &&
        (site.has(3) || site.has(6) || site.flag("is_causal") || (site.wants(3) && stage != 0 && stage != 3)))
        refuse("A soft cap together with a mask has no one meaning.");
    const auto setting = [&](const char* name, std::string_view pattern) {
        return site.hasAttribute(name) ? site.fill(pattern) : "";
    };
    const Codes arguments{site.fill("{0}, {1}, {2}"),
                          site.optional("mask", 3),
                          site.optional("past_key", 4),
                          site.optional("past_value", 5),
                          site.optional("lengths", 6),
                          setting("q_num_heads", "heads={q_num_heads=0}"),
                          setting("kv_num_heads", "key_heads={kv_num_heads=0}"),
                          setting("scale", "scale={scale=1.0}"),
                          setting("is_causal", "is_causal={is_causal=False}"),
                          setting("softcap", "cap={softcap=0.0}"),
                          keyword("stage", std::to_string(stage), "0")};
    site.giveAll(call("onnx_attention", arguments), 4);
}

void rotate(Site& site) {
    site.give(
        call("onnx_rotary_embedding",
             {site.fill("{0}, {1}, {2}"), site.optional("positions", 3),
              site.fill("interleaved={interleaved=False}, heads={num_heads=0}, width={rotary_embedding_dim=0}")}));
}

} // namespace

bool writeLayer(Site& site) {
    static const Rules rules{{"Gemm", gemm},
                             {"BatchNormalization", normalizeBatch},
                             {"InstanceNormalization", normalizeGroups},
                             {"GroupNormalization", normalizeGroups},
                             {"LayerNormalization", normalizeLayer},
                             {"RMSNormalization", normalizeLayer},
                             {"LRN", normalizeLocally},
                             {"Attention", attend},
                             {"RotaryEmbedding", rotate}};
    if (site.node().op != linearOperator())
        return applyRule(site, rules, {{"MatMul", "{0} @ {1}"}});
    linear(site);
    return true;
}

} // namespace netwright::codegen
