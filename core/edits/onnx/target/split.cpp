#include "core/edits/onnx/target/split.h"

#include "core/edits/catalogue.h"
#include "core/formats/saving.h"
#include "core/graph/onnx/operands.h"
#include "core/runtime/tensor_error.h"
#include "core/runtime/trace.h"

#include <ranges>

namespace netwright {
namespace {

using PartNumbers = std::unordered_map<NodeId, std::int64_t>;

/// The nodes that the outputs need, but for those that are copied into each part.
class Splitter {
public:
    /// `isCopied` is asked about the nodes that depend on no input.
    Splitter(const Version& version, const std::function<bool(NodeId)>& isCopied)
        : m_version(version), m_model(version.model) {
        abilityOf<HasOnnxOperators>(m_model);
        Feed feed;
        for (const ValueId input : fedInputs(m_model, m_model.root))
            feed[input] = {};
        const std::vector<ValueId> outputs = resultsOfRun(m_model, {});
        for (const NodeId node : nodesToRun(m_model, feed, outputs)) {
            const auto isFixed = [this](ValueId read) {
                return m_model.value(read).weight || m_copied.contains(m_model.value(read).producer);
            };
            const bool isRandom = onnx_format::isRandom(m_model.node(node).op.type, m_model.node(node).inputs.size());
            if (std::ranges::all_of(readsOf(m_model, node), isFixed) && !isRandom &&
                innerGraphsOf(m_model, m_model.node(node)).empty() && isCopied(node))
                m_copied.insert(node);
            else
                order.push_back(node);
        }
        if (order.empty())
            refuse("The model computes nothing from its inputs, so there is nothing to split.");
    }

    /// Of the weights behind a node that are not in `seen` yet.
    std::int64_t weightBytesOf(NodeId start, std::unordered_set<ValueId>& seen) const {
        std::int64_t bytes = 0;
        for (std::vector<NodeId> pending{start}; !pending.empty();) {
            const Node& node = m_model.node(pending.back());
            pending.pop_back();
            for (const GraphId body : bodiesOf(node))
                pending.append_range(m_model.graph(body).nodes);
            for (const ValueId input : node.inputs) {
                if (!input || !seen.insert(input).second)
                    continue;
                if (const TensorPtr tensor = constantOf(m_model, input))
                    bytes += tensor->storedBytes();
                else if (m_copied.contains(m_model.value(input).producer))
                    pending.push_back(m_model.value(input).producer);
            }
        }
        return bytes;
    }

    std::vector<ModelPart> partsFor(const PartNumbers& numbers) const {
        std::vector<ModelPart> parts(std::ranges::max(numbers | std::views::values) + 1);
        std::vector<std::unordered_set<ValueId>> weights(parts.size());
        std::set<std::pair<std::int64_t, ValueId>> taken;
        std::set<ValueId> given;
        const auto give = [&](ValueId value) {
            const auto maker = numbers.find(m_model.value(value).producer);
            if (given.insert(value).second)
                (maker == numbers.end() ? parts.back() : parts[maker->second]).outputs.push_back(value);
        };
        for (const Port& port : m_model.graph(m_model.root).outputs)
            give(port.value);
        for (const NodeId node : order) {
            const std::int64_t number = numbers.at(node);
            ModelPart& part = parts[number];
            part.nodes.push_back(node);
            part.weightBytes += weightBytesOf(node, weights[number]);
            for (const ValueId read : readsOf(m_model, node))
                if (const auto maker = numbers.find(m_model.value(read).producer);
                    maker != numbers.end() && maker->second != number && taken.emplace(number, read).second) {
                    part.inputs.push_back(read);
                    part.inputBytes += estimatedBytes(m_version.analysis.typeOf(read));
                    give(read);
                }
        }
        return parts;
    }

    std::vector<NodeId> order;

private:
    const Version& m_version;
    const Model& m_model;
    std::unordered_set<NodeId> m_copied;
};

/// For each place in the order, the bytes that nodes before it hand to those from it on.
std::vector<std::int64_t> crossingBytes(const Version& version, std::span<const NodeId> order) {
    std::unordered_map<NodeId, std::size_t> places;
    std::unordered_map<ValueId, std::size_t> lastReads;
    for (const auto [place, node] : std::views::enumerate(order)) {
        places[node] = place;
        for (const ValueId read : readsOf(version.model, node))
            lastReads[read] = place;
    }
    std::vector<std::int64_t> bytes(order.size() + 1);
    for (const auto& [value, last] : lastReads)
        if (const auto made = places.find(version.model.value(value).producer); made != places.end()) {
            const std::int64_t size =
                std::min<std::int64_t>(estimatedBytes(version.analysis.typeOf(value)), 1LL << 40) + 1;
            bytes[made->second + 1] += size;
            bytes[last + 1] -= size;
        }
    for (std::size_t place = 1; place < bytes.size(); ++place)
        bytes[place] += bytes[place - 1];
    return bytes;
}

Verification compareOutputs(const Model& whole, const Feed& wanted, const std::map<std::string, Datum>& made,
                            double tolerance) {
    for (const auto& [output, datum] : wanted)
        if (const TensorError error = errorBetween(datum, made.at(whole.value(output).name));
            !error.isWithin(tolerance))
            return {.status = Verification::Status::Different,
                    .reason = text("'{}' is {}.", whole.value(output).name, describe(error)),
                    .breaksPromise = true};
    return {.status = Verification::Status::Same,
            .reason = "Run in turn on one set of inputs, the parts give what the model gives."};
}

} // namespace

std::vector<ModelPart> splitByTarget(const Version& version, const Target& target) {
    const Model& model = version.model;
    std::unordered_set<NodeId> unsupported;
    for (const NodeId node : findUnsupported(version, target) | std::views::keys)
        unsupported.insert(holderIn(model, model.root, node));
    const Splitter splitter(version, [&](NodeId node) { return model.dialect->isConstant(model.node(node)); });
    // Parts alternate, so each node goes into the first of its kind that comes after all that it reads.
    const auto numbered = [&](bool startsSupported) {
        PartNumbers numbers;
        for (const NodeId node : splitter.order) {
            std::int64_t number = 0;
            for (const ValueId read : readsOf(model, node))
                if (const auto maker = numbers.find(model.value(read).producer); maker != numbers.end())
                    number = std::max(number, maker->second);
            const bool isSupportedPart = (number % 2 == 0) == startsSupported;
            numbers[node] = isSupportedPart == unsupported.contains(node) ? number + 1 : number;
        }
        std::vector<ModelPart> parts = splitter.partsFor(numbers);
        std::erase_if(parts, [](const ModelPart& part) { return part.nodes.empty(); });
        return parts;
    };
    std::vector<ModelPart> parts =
        std::ranges::min({numbered(true), numbered(false)}, {}, &std::vector<ModelPart>::size);
    for (ModelPart& part : parts)
        part.isSupported = !unsupported.contains(part.nodes.front());
    return parts;
}

std::vector<ModelPart> splitEvenly(const Version& version, std::int64_t count) {
    // How far a cut may move from the even one, as a share of a part, to where less crosses.
    constexpr double leeway = 0.1;
    const Splitter splitter(version, [](NodeId) { return true; });
    const std::vector<NodeId>& order = splitter.order;
    if (count < 1 || count > std::ssize(order))
        refuse("The model can be split into 1 to {}, and not into {}.", countOf(order, "part"), count);
    // Each node counts a little, so that a model without weights is split too.
    std::vector<double> before{0};
    for (std::unordered_set<ValueId> seen; const NodeId node : order)
        before.push_back(before.back() + static_cast<double>(splitter.weightBytesOf(node, seen)) + 1e-3);
    const std::vector<std::int64_t> crossing = crossingBytes(version, order);
    const double share = before.back() / static_cast<double>(count);
    PartNumbers numbers;
    for (std::int64_t part = 0, start = 0; part < count; ++part) {
        const auto distance = [&](std::int64_t place) {
            return std::abs(before[place] - share * static_cast<double>(part + 1));
        };
        const auto places = std::views::iota(start + 1, std::ssize(order) - (count - 1 - part) + 1);
        const double near =
            std::max(leeway * share, std::ranges::min(places | std::views::transform(distance)) + share / 1000);
        const std::int64_t end =
            part + 1 == count ? std::ssize(order) : std::ranges::min(places, {}, [&](std::int64_t place) {
                return std::tuple(distance(place) > near, crossing[place], distance(place));
            });
        for (; start < end; ++start)
            numbers[order[start]] = part;
    }
    return splitter.partsFor(numbers);
}

std::string describe(const ModelPart& part) {
    return text("{}, {} of weights{}", countOf(part.nodes, "node"), humanBytes(part.weightBytes),
                !part.isSupported   ? ""
                : *part.isSupported ? ", on the target"
                                    : ", not on the target");
}

std::string describeCrossing(const ModelPart& part, const Model& model) {
    std::vector<std::string> names;
    for (const ValueId input : part.inputs)
        names.push_back("'" + model.value(input).name + "'");
    return names.empty() ? "takes nothing from other parts"
                         : text("takes {} in {}", humanBytes(part.inputBytes), listed(names, 3));
}

std::vector<VersionPtr> cutOut(const VersionPtr& version, std::span<const ModelPart> parts,
                               std::optional<std::int64_t> opset, const Runtime& runtime) {
    Addresses addresses(version->model);
    const auto addressesOf = [&](const std::vector<ValueId>& values) {
        return std::vector(std::from_range,
                           values | std::views::transform([&](ValueId value) { return addresses.of(value); }));
    };
    std::vector<VersionPtr> models;
    for (const ModelPart& part : parts) {
        const Step step{"extract", {{"inputs", addressesOf(part.inputs)}, {"outputs", addressesOf(part.outputs)}}};
        VersionPtr& cut = models.emplace_back(applyStep(version, step, runtime.stop, &runtime).version);
        if (part.isSupported == true && opset && versionOf(cut->model.opsets, "") > opset)
            cut = applyStep(cut, {"convert_opset", {{"to", *opset}}}, runtime.stop, &runtime).version;
        runtime.progress(static_cast<double>(models.size()) / static_cast<double>(parts.size()));
    }
    return models;
}

Verification verifyParts(const VersionPtr& whole, std::span<const VersionPtr> parts, const Runtime& runtime,
                         const InputPlan& inputs) {
    const Model& model = whole->model;
    std::map<std::string, Datum> made;
    Feed wanted;
    try {
        const Feed feed = makeFeed(model, inputs);
        wanted = runModel(runtime, model, feed);
        for (const auto& [input, datum] : feed)
            made[model.value(input).name] = datum;
    } catch (const Refusal& refusal) {
        return {.reason = text("The source does not run. {}", refusal.what())};
    }
    for (const auto& [number, part] : std::views::enumerate(parts)) {
        Feed feed;
        for (const ValueId input : fedInputs(part->model, part->model.root))
            feed[input] = made.at(part->model.value(input).name);
        try {
            for (auto& [output, datum] : runModel(runtime, part->model, feed))
                made[part->model.value(output).name] = std::move(datum);
        } catch (const RunFailure& failure) {
            const bool fails = failure.cause == RunFailure::Cause::Fault;
            return {.status = fails ? Verification::Status::Different : Verification::Status::Unverified,
                    .reason = text("Part {} does not run. {}", number + 1, failure.what()),
                    .fails = fails};
        }
    }
    const auto isHalf = [&](ValueId value) { return bitsOf(whole->analysis.typeOf(value).element) == 16; };
    const auto isRandom = [&](NodeId node) {
        return onnx_format::isRandom(model.node(node).op.type, model.node(node).inputs.size());
    };
    Verification found =
        compareOutputs(model, wanted, made, std::ranges::any_of(model.allValues(), isHalf) ? 1e-2 : usualTolerance);
    if (found.isBad() && std::ranges::any_of(model.allNodes(), isRandom))
        return {.reason = "The parts run, but their random operators draw other numbers than the model's."};
    return found;
}

std::vector<FilePlan> planParts(std::span<const VersionPtr> parts, const Path& folder, const std::stop_token& stop) {
    const auto pathOf = [&](std::size_t number) { return folder / text("part-{}.onnx", number); };
    if (isTaken(pathOf(parts.size() + 1)))
        refuse("'{}' is left from another split, and would be taken for a part of this one. Remove it, or choose "
               "another folder.",
               pathOf(parts.size() + 1).string());
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error)
        refuse("The folder '{}' cannot be made: {}.", folder.string(), error.message());
    std::vector<FilePlan> plans;
    for (const VersionPtr& part : parts) {
        // No part is the model, so none may replace its files.
        Model model = part->model;
        model.origin = std::make_shared<const Origin>(FileStamps(), model.origin->all());
        plans.push_back(planSave(model, pathOf(plans.size() + 1), stop));
    }
    return plans;
}

} // namespace netwright
