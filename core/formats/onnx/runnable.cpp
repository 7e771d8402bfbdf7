#include "core/analysis/inference/expansion.h"
#include "core/base/error.h"
#include "core/formats/onnx/encode.h"
#include "core/formats/onnx/external_data.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/onnx/save.h"

#include "core/formats/onnx/runtime_quirks.h"
#include <fstream>
#include <map>
#include <unordered_set>

namespace netwright::onnx_format {
namespace {

/// The runtime's shape inference cannot read external data, so what might steer a shape stays inline.
constexpr std::int64_t smallestReferredTo = 4096;
constexpr std::int64_t mostInline = 64 << 20;

/// Weights and the tensors of Constant nodes. Other operators' attributes cannot be external.
void collectWeights(const Model& model, GraphId graph, std::unordered_set<const Tensor*>& weights) {
    for (const ValueId value : model.graph(graph).weights)
        weights.insert(model.value(value).weight.get());
    for (const NodeId id : model.graph(graph).nodes) {
        const Node& node = model.node(id);
        if (model.dialect->isConstant(node) && !node.attributes.empty())
            for (const TensorPtr& tensor : itemsOf<TensorPtr>(node.attributes.front().value))
                weights.insert(tensor.get());
        for (const GraphId body : bodiesOf(node))
            collectWeights(model, body, weights);
    }
}

class Placer {
public:
    Placer(const Model& model, const Path& root, ScratchFolder& scratch, const std::stop_token& stop)
        : m_root(root), m_scratch(scratch), m_stop(stop) {
        collectWeights(model, model.root, m_weights);
    }

    void place(const Tensor& tensor, onnx::TensorProto& proto) {
        stopIfAsked(m_stop);
        if (!tensor.fault.empty())
            throw Refusal(tensor.fault);
        proto.clear_external_data();
        proto.clear_data_location();
        proto.clear_raw_data();
        const bool mayBeSizes =
            tensor.sizes.size() <= 1 && (tensor.element == ElementType::Int64 || tensor.element == ElementType::Int32);
        const bool large =
            tensor.data.size() >= (mayBeSizes ? mostInline : smallestReferredTo) && m_weights.contains(&tensor);
        const bool packed = tensor.encoding == Tensor::Encoding::Packed;
        if (large && packed && tensor.data.file() && !locationOf(*tensor.data.file()).empty()) {
            pointAt(proto, locationOf(*tensor.data.file()), tensor.data.offset(), tensor.data.size());
        } else if (large && m_inline + tensor.data.size() > mostInline) {
            packed ? spill(tensor.data, proto) : spill(Blob(tensor.packed()), proto);
        } else if (tensor.data.size() > 0) {
            proto.set_raw_data(tensor.packed());
            m_inline += tensor.data.size();
        }
    }

    void finish() {
        if (m_spilled.is_open() && !m_spilled.flush())
            refuse("The weights do not fit in the temporary folder '{}'. TMPDIR can name another.",
                   m_scratch.path().parent_path().string());
    }

private:
    std::string under(const Path& file) const {
        return std::filesystem::weakly_canonical(file).lexically_relative(m_root).string();
    }

    /// Empty if its path now leads to another file, or to other bytes.
    const std::string& locationOf(const SourceFile& file) {
        const auto [found, isNew] = m_locations.try_emplace(&file);
        if (isNew && file.isAt(file.path()) && !file.wasRewritten())
            found->second = under(std::filesystem::absolute(file.path()));
        return found->second;
    }

    void spill(const Blob& data, onnx::TensorProto& proto) {
        constexpr std::int64_t alignment = 64;
        const Path path = m_scratch.path() / "weights";
        if (!m_spilled.is_open())
            m_spilled.open(path, std::ios::binary);
        pointAt(proto, under(path), m_spilledSize, data.size());
        data.stream([&](std::string_view block) {
            stopIfAsked(m_stop);
            m_spilled << block;
        });
        const std::int64_t padding = alignment - data.size() % alignment;
        m_spilled << std::string(padding, '\0');
        m_spilledSize += data.size() + padding;
    }

    const Path& m_root;
    ScratchFolder& m_scratch;
    const std::stop_token& m_stop;
    std::unordered_set<const Tensor*> m_weights;
    std::map<const SourceFile*, std::string> m_locations;
    std::int64_t m_inline = 0;
    std::ofstream m_spilled;
    std::int64_t m_spilledSize = 0;
};

} // namespace

std::string encodeForRuntime(const Model& model, const Path& root, ScratchFolder& scratch, std::uint64_t seed,
                             const std::stop_token& stop) {
    // The runtime expands all functions when it loads a model.
    checkExpansion(model);
    Placer placer(model, root, scratch, stop);
    google::protobuf::Arena arena;
    auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
    // A run has no use for the graphs that train the model.
    Model forInference = model;
    forInference.recordTensors.clear();
    encode(forInference, std::bind_front(&Placer::place, &placer), proto);
    proto.clear_training_info();
    adaptToRuntime(proto, seed);
    placer.finish();
    if (proto.ByteSizeLong() > largestMessage)
        refuse("The model holds over 2 GB apart from its weights, which ONNX Runtime cannot load.");
    return proto.SerializeAsString();
}

} // namespace netwright::onnx_format
