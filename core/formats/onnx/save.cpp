#include "core/formats/onnx/save.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/formats/onnx/encode.h"
#include "core/formats/onnx/external_data.h"
#include "core/formats/onnx/text_forms.h"
#include "core/formats/onnx/wire.h"
#include "core/graph/tensors.h"

namespace netwright::onnx_format {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t smallestMovedOut = 1024;

/// Whether two paths are one entry of one folder. A link is not its target: a save replaces the link.
bool sameEntry(const Path& a, const Path& b) {
    std::error_code ignored;
    return a.filename() == b.filename() && fs::equivalent(a.parent_path(), b.parent_path(), ignored);
}

bool isTaken(const Path& path) {
    std::error_code ignored;
    return fs::exists(fs::symlink_status(path, ignored));
}

class Saver {
public:
    Saver(const Model& model, const Path& target, const std::stop_token& stop, std::int64_t largestFile)
        : m_model(model), m_target(fs::absolute(target)), m_stop(stop), m_tensors(allTensors(model)) {
        const bool keepReferences = mayKeepReferences();
        for (const Tensor* tensor : m_tensors) {
            // A reference that leads nowhere is as good in the same folder, so such a model can still be edited.
            if (!tensor->fault.empty() &&
                !sameEntry(tensor->external->model.parent_path() / m_target.filename(), m_target))
                refuse("{} The model can only be saved in its own folder.", tensor->fault);
            if (tensor->external && tensor->fault.empty() && !keepReferences)
                moveOut(*tensor);
        }
        if (sizeOf(pieces("")) > largestFile - smallestMovedOut)
            for (const Tensor* tensor : m_tensors)
                if (!tensor->external && tensor->data.size() >= smallestMovedOut)
                    moveOut(*tensor);
    }

    /// At no moment does a model on disk refer to weights that are not its own: new weights are written under a free
    /// name, and only take the usual one once the old model is gone.
    void run() {
        if (m_movedOut.empty())
            return writeModel("");
        const Path usual = m_target.string() + ".data";
        const bool replacesUsual = isTaken(usual) && isTaken(m_target) && !isReadForAnotherModel(usual);
        Path free = usual;
        for (int number = 1; isTaken(free); ++number)
            free = text("{}.{}.data", m_target.string(), number);
        std::error_code error;
        writeWeights(free);
        try {
            writeModel(free.filename().string());
        } catch (...) {
            fs::remove(free, error);
            throw;
        }
        if (!replacesUsual || !fs::remove(usual, error))
            return;
        // The save is complete here. A file system without hard links just keeps the numbered name.
        m_stop = {};
        fs::create_hard_link(free, usual, error);
        try {
            if (!error) {
                writeModel(usual.filename().string());
                fs::remove(free, error);
            }
        } catch (const Refusal&) {
            fs::remove(usual, error);
        }
    }

private:
    /// Saving a model over itself need not copy its weights, unless most of them are no longer used.
    bool mayKeepReferences() const {
        std::map<const SourceFile*, std::int64_t> used;
        for (const Tensor* tensor : m_tensors) {
            if (!tensor->external || !tensor->fault.empty())
                continue;
            if (!sameEntry(tensor->external->model, m_target))
                return false;
            used[tensor->data.file().get()] += tensor->data.size();
        }
        std::error_code ignored;
        return !fs::is_symlink(m_target, ignored) && std::ranges::all_of(used, [](const auto& entry) {
            const auto& [file, bytes] = entry;
            return bytes >= file->size() / 2 && file->isAt(file->path()) && !file->wasRewritten();
        });
    }

    bool isReadForAnotherModel(const Path& weights) const {
        return std::ranges::any_of(m_tensors, [&](const Tensor* tensor) {
            return tensor->external && !sameEntry(tensor->external->model, m_target) &&
                   sameEntry(tensor->external->model.parent_path() / tensor->external->location, weights);
        });
    }

    static std::int64_t lengthOf(const Tensor& tensor) {
        return tensor.encoding == Tensor::Encoding::Packed ? tensor.data.size()
                                                           : packedBytes(tensor.element, tensor.elementCount());
    }

    void moveOut(const Tensor& tensor) {
        // Runtimes map large weights into memory, which needs offsets on a page or, on Windows, 64 KiB.
        const std::int64_t length = lengthOf(tensor);
        const std::int64_t alignment = length >= 1 << 20 ? 1 << 16 : 64;
        const std::int64_t offset = (m_weightsSize + alignment - 1) / alignment * alignment;
        m_offsets[&tensor] = offset;
        m_movedOut.push_back(&tensor);
        m_weightsSize = offset + length;
    }

    static std::int64_t sizeOf(const std::vector<Blob>& pieces) {
        std::int64_t size = 0;
        for (const Blob& piece : pieces)
            size += piece.size();
        return size;
    }

    const std::vector<Blob>& pieces(const std::string& location) {
        if (const std::pair key(location, m_movedOut.size()); key != m_piecesKey) {
            m_pieces = encodePieces(location);
            m_piecesKey = key;
        }
        return m_pieces;
    }

    std::vector<Blob> encodePieces(const std::string& location) const {
        Payloads payloads;
        const auto place = [&](const Tensor& tensor, onnx::TensorProto& proto) {
            stopIfAsked(m_stop);
            if (const auto moved = m_offsets.find(&tensor); moved != m_offsets.end())
                pointAt(proto, location, moved->second, lengthOf(tensor));
            else if (!tensor.external && (tensor.sourceField != 0 || tensor.data.size() > 0))
                proto.set_raw_data(
                    payloads.add({tensor.sourceField != 0 ? tensor.sourceField : onnx::TensorProto::kRawDataFieldNumber,
                                  tensor.data}));
        };
        google::protobuf::Arena arena;
        auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
        encode(m_model, place, proto);
        if (proto.ByteSizeLong() > largestMessage)
            refuse("The model holds over 2 GB apart from its weights, which ONNX cannot store.");
        return splice(proto.SerializeAsString(), payloads);
    }

    void copy(const Blob& blob, AtomicFile& file) const {
        blob.stream([&](std::string_view block) {
            stopIfAsked(m_stop);
            file.write(block);
        });
    }

    void writeWeights(const Path& path) const {
        AtomicFile file(path);
        std::int64_t written = 0;
        for (const Tensor* tensor : m_movedOut) {
            const std::int64_t offset = m_offsets.at(tensor);
            file.write(std::string(static_cast<std::size_t>(offset - written), '\0'));
            const Blob data = tensor->encoding == Tensor::Encoding::Packed ? tensor->data : Blob(tensor->packed());
            if (data.size() != lengthOf(*tensor))
                refuse("A weight of shape {} has the wrong amount of data.", describe(*tensor->type().shape));
            copy(data, file);
            written = offset + data.size();
        }
        file.commit();
    }

    void writeModel(const std::string& location) {
        const std::vector<Blob>& all = pieces(location);
        if (sizeOf(all) > largestMessage)
            refuse("The model holds over 2 GB in tensors too small to move out, which ONNX cannot store.");
        AtomicFile file(m_target);
        if (const auto form = textFormOfName(m_target)) {
            std::string bytes;
            for (const Blob& piece : all)
                bytes += piece.read();
            onnx::ModelProto proto;
            if (!proto.ParseFromString(bytes))
                refuse("The model's data is damaged, so it cannot be written as text.");
            file.write(printText(*form, std::move(proto)));
        } else {
            for (const Blob& piece : all)
                copy(piece, file);
        }
        file.commit();
    }

    const Model& m_model;
    Path m_target;
    std::stop_token m_stop;
    std::vector<const Tensor*> m_tensors;

    /// The tensors of the new weights file, in its order.
    std::vector<const Tensor*> m_movedOut;
    std::unordered_map<const Tensor*, std::int64_t> m_offsets;
    std::int64_t m_weightsSize = 0;

    /// The last encoding, which is usually the one to write.
    std::vector<Blob> m_pieces;
    std::optional<std::pair<std::string, std::size_t>> m_piecesKey;
};

} // namespace

void save(const Model& model, const Path& target, const std::stop_token& stop, std::int64_t largestFile) {
    Saver(model, target, stop, largestFile).run();
}

} // namespace netwright::onnx_format
