#include "core/edits/onnx/precision/quantize.h"

#include "core/analysis/query/summary.h"
#include "core/base/numbers.h"
#include "core/edits/catalogue.h"
#include "core/edits/families.h"
#include "core/edits/onnx/precision/quantizer.h"

#include <ranges>

namespace netwright {
namespace {

constexpr std::int64_t usualBlockSize = 32;
/// Enough to tell the accuracy, where no goal asks for all.
constexpr std::int64_t samplesForReport = 8;

/// Brings a model into the form in which its layers can be quantised, and knows what the samples say of that.
class Preparation {
public:
    Preparation(Transaction& transaction, Arguments& arguments)
        : m_transaction(transaction), m_arguments(arguments), m_source(transaction.basePointer()),
          m_codes(elementTypeNamed(arguments.get<std::string>("to")).value()),
          m_isStatic(m_codes == ElementType::Int8 && (arguments.has("samples") || arguments.has("ranges"))) {
        const std::int64_t blockSize =
            arguments.has("block_size") ? arguments.get<std::int64_t>("block_size") : usualBlockSize;
        if (blockSize < 2)
            refuse("'block_size' must be 2 or more.");
        if (arguments.has("block_size") && m_codes == ElementType::Int8)
            refuse("'block_size' is for int4. int8 has a scale for each channel.");
        prepare();
        m_prepared = transaction.basePointer();
        m_quantizer.emplace(m_prepared, m_codes, blockSize, m_isStatic, transaction.stop());
        if (m_quantizer->layers().empty())
            refuse("The model has no Conv, Gemm, MatMul, embedding or recurrent layer with float weights to quantise.");
        findOrigins();
        if (m_isStatic)
            m_quantizer->setRanges(arguments.has("ranges") ? givenRanges() : calibrate());
    }

    const Model& model() const { return m_prepared->model; }
    Quantizer& quantizer() { return m_quantizer.value(); }
    bool isStatic() const { return m_isStatic; }
    const NameMap& ranges() const { return m_ranges; }

    Calibration& calibration() {
        return m_calibration ? *m_calibration
                             : m_calibration.emplace(m_transaction.runtime(), m_prepared,
                                                     m_arguments.get<std::string>("samples"));
    }

    /// The node of the source that a layer stands for. One that was inlined has none.
    NodeId originOf(NodeId layer) const { return m_origins.contains(layer) ? m_origins.at(layer) : NodeId{}; }

    /// The layers that a step can name.
    std::vector<NodeId> choosableLayers(const NodeSet& kept) {
        std::vector<NodeId> layers = quantizer().layers();
        std::erase_if(layers, [&](NodeId layer) { return kept.contains(layer) || !originOf(layer); });
        return layers;
    }

    Quality qualityWith(const NodeSet& kept) {
        return [this, kept](NodeSet more, std::int64_t mostSamples) {
            more.insert_range(kept);
            Transaction draft(m_prepared, m_transaction.stop());
            quantizer().apply(draft, more);
            return calibration().sqnrOf(draft.basePointer(), mostSamples);
        };
    }

private:
    void prepare() {
        const Model& source = m_source->model;
        const auto isLayerInFunction = [&](NodeId node) {
            return isQuantizable(source.node(node).op) && source.outermost(source.node(node).graph) != source.root;
        };
        if (std::ranges::any_of(source.allNodes(), isLayerInFunction)) {
            applyInside(m_transaction, {"inline"});
            m_transaction.note("Inlines the functions, since each call has weights and ranges of its own.");
        }
        // A scale for each channel came with opset 13, and int4 and blocks with 21.
        if (const std::int64_t opset = m_codes == ElementType::Int4 ? 21 : 13; versionOf(source.opsets, "") < opset)
            applyInside(m_transaction, {"convert_opset", {{"to", opset}}});
        Model& draft = m_transaction.model();
        std::vector<Port> inputs = draft.graph(draft.root).inputs;
        if (std::erase_if(inputs, [&](const Port& port) { return parametersIn(draft, port.value) > 1; }) > 0) {
            draft.setInputs(draft.root, std::move(inputs));
            m_transaction.settle();
        }
        // A runtime would fold BatchNormalization into the float weights, and cannot into their codes.
        const auto passes = m_isStatic ? std::vector<std::string>{"constants", "identities", "layers"}
                                       : std::vector<std::string>{"constants", "identities"};
        applyInside(m_transaction, {"simplify", {{"only", passes}}});
    }

    void findOrigins() {
        const Model& source = m_source->model;
        std::map<std::string, NodeId> replaced;
        for (const NodeId node : source.allNodes())
            if (!model().find(node) && !source.node(node).name.empty())
                replaced[source.node(node).name] = node;
        for (const NodeId layer : quantizer().layers())
            if (source.find(layer))
                m_origins[layer] = layer;
            else if (const auto namesake = replaced.find(model().node(layer).name); namesake != replaced.end())
                m_origins[layer] = namesake->second;
    }

    std::map<ValueId, Range> givenRanges() {
        m_ranges = m_arguments.get<NameMap>("ranges");
        Addresses addresses(model());
        std::map<ValueId, Range> ranges;
        for (const auto& [address, typed] : m_ranges) {
            const std::vector<std::string> ends = split(typed, ' ');
            const std::optional<double> lowest = ends.size() == 2 ? parseNumber(ends[0]) : std::nullopt;
            const std::optional<double> highest = ends.size() == 2 ? parseNumber(ends[1]) : std::nullopt;
            if (!lowest || !highest || *lowest > *highest || !std::isfinite(*highest - *lowest))
                refuse("The range of '{}' must be its lowest and its highest number, such as \"0 6\", and not '{}'.",
                       address, typed);
            ranges[addresses.value(address)] = {*lowest, *highest};
        }
        return ranges;
    }

    std::map<ValueId, Range> calibrate() {
        // Beside a mask, no step would be left for the other numbers.
        constexpr double largestQuantized = 1e9;
        const std::set<ValueId> activations = quantizer().activations();
        const Summaries summaries = calibration().summarize(activations);
        std::map<ValueId, Range> ranges;
        for (const ValueId value : activations)
            if (const auto found = summaries.find(value); found != summaries.end())
                if (const Summary& seen = found->second;
                    seen.hasRange() && seen.nonFinite() == 0 && seen.magnitude() < largestQuantized)
                    ranges[value] = {seen.lowest, seen.highest};
        if (ranges.size() < activations.size())
            m_transaction.note(text("Leaves {} in float, for which the samples give no finite range.",
                                    counted(std::ssize(activations) - std::ssize(ranges), "value")));
        const auto* method = std::ranges::find(clippingNames, m_arguments.get<std::string>("method"));
        calibration().clip(ranges, method == clippingNames.end()
                                       ? Clipping::None
                                       : static_cast<Clipping>(method - clippingNames.begin()));
        Addresses addresses(model());
        for (const auto& [value, range] : ranges)
            m_ranges[addresses.of(value)] = text("{} {}", range.lowest, range.highest);
        return ranges;
    }

    Transaction& m_transaction;
    Arguments& m_arguments;
    VersionPtr m_source;
    VersionPtr m_prepared;
    ElementType m_codes;
    bool m_isStatic;
    std::optional<Quantizer> m_quantizer;
    std::optional<Calibration> m_calibration;
    std::map<NodeId, NodeId> m_origins;
    NameMap m_ranges;
};

void quantize(Transaction& transaction, Arguments& arguments) {
    const VersionPtr source = transaction.basePointer();
    const NodeSet named = nodesToKeep(source->model, arguments);
    if (arguments.has("min_sqnr") && !arguments.has("samples"))
        refuse("'min_sqnr' needs samples to measure on.");
    for (const NodeId node : arguments.nodes("keep"))
        if (source->model.outermost(source->model.node(node).graph) != source->model.root ||
            source->model.functionsByOperator().contains(source->model.node(node).op))
            refuse("{} is a call or lies in a function. Inline the functions first, and then name its layers.",
                   arguments.addresses().mention(node));
    Preparation prepared(transaction, arguments);
    const std::vector<NodeId> layers = prepared.quantizer().layers();
    const auto keptOperators = arguments.get<std::vector<std::string>>("keep_ops");
    NodeSet kept;
    for (const NodeId layer : layers)
        if (named.contains(prepared.originOf(layer)) ||
            std::ranges::contains(keptOperators, prepared.model().node(layer).op.type))
            kept.insert(layer);

    NodeSet chosen;
    const auto goal = arguments.get<double>("min_sqnr");
    if (arguments.has("min_sqnr"))
        for (const NodeId layer : fewestToKeep(prepared.model(), prepared.choosableLayers(kept), goal,
                                               prepared.qualityWith(kept), transaction.runtime().progress)) {
            kept.insert(layer);
            chosen.insert(prepared.originOf(layer));
        }
    if (kept.size() == layers.size())
        throw Refusal(chosen.empty() ? "All layers are kept, so nothing is left to quantise."
                                     : text("The outputs reach {:g} dB only if no layer is quantised.", goal));
    prepared.quantizer().apply(transaction, kept);
    transaction.repeatableStep = withoutSamples(arguments.step(), source->model, chosen);
    if (prepared.isStatic())
        transaction.repeatableStep->arguments["ranges"] = prepared.ranges();

    transaction.note(
        text("Quantises {}{} of {} to {}. The weights go from {} to {}.", prepared.isStatic() ? "" : "the weights of ",
             grouped(std::ssize(layers) - std::ssize(kept)), countOf(layers, "layer"), arguments.get<std::string>("to"),
             humanBytes(countTensorBytes(source->model)), humanBytes(countTensorBytes(transaction.model()))));
    if (!kept.empty())
        transaction.note(describeKept(prepared.model(), kept, "float") + ".");
    if (!arguments.has("samples"))
        return;
    Calibration& samples = prepared.calibration();
    const std::int64_t count = arguments.has("min_sqnr") ? samples.size() : std::min(samples.size(), samplesForReport);
    const double sqnr = samples.sqnrOf(transaction.basePointer(), count);
    if (arguments.has("min_sqnr") && sqnr < goal)
        refuse("The outputs reach only {}, since layers inside functions cannot be kept. Inline the functions first.",
               describeSqnr(sqnr));
    transaction.note(text("On {}{}, the worst output has {}.", count < samples.size() ? text("{} of the ", count) : "",
                          samples.title(), explainSqnr(sqnr)));
}

} // namespace

std::vector<LayerError> measureQuantization(const VersionPtr& version, const Step& step, const Runtime& runtime) {
    Transaction draft(version, runtime.stop, &runtime);
    Arguments arguments(step, version->model);
    Preparation prepared(draft, arguments);
    NodeSet inlined(std::from_range, prepared.quantizer().layers());
    std::erase_if(inlined, [&](NodeId layer) { return static_cast<bool>(prepared.originOf(layer)); });
    std::vector<LayerError> errors = measureOwnErrors(prepared.model(), prepared.choosableLayers({}),
                                                      prepared.qualityWith(inlined), runtime.progress);
    for (LayerError& error : errors)
        for (NodeId& node : error.nodes)
            node = prepared.originOf(node);
    return errors;
}

std::vector<Edit> quantizationEdits() {
    std::vector<Parameter> parameters{
        {"to", ParameterType::Choice, "To", "The type of the codes. int4 is for weights alone", true, {"int8", "int4"}},
        {"method",
         ParameterType::Choice,
         "Ranges by",
         "How a value's range is found: from its extremes, which is the default, without its "
         "outliers, or for the least squared error",
         false,
         {std::from_range, clippingNames}},
        {"block_size",
         ParameterType::Integer,
         "Block size",
         "How many int4 weights share a scale; by default 32",
         false,
         {},
         true,
         "32"}};
    parameters.append_range(accuracyParameters("With them, int8 takes the activations too"));
    parameters.push_back({"ranges", ParameterType::Pairs, "Ranges",
                          "The lowest and highest number of each activation, as \"0 6\", in place of calibrating",
                          false});
    return {{"quantize",
             Promise::ApproximatelySame,
             {need<HasOnnxOperators>},
             "Quantises the layers' weights to int8 or int4 and, with samples, their activations to int8, as "
             "QuantizeLinear and "
             "DequantizeLinear nodes.",
             std::move(parameters),
             {{"Deploy", "&Quantise…", {"to", "samples", "method", "block_size", "min_sqnr"}}},
             quantize}};
}

} // namespace netwright
