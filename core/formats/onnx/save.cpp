#include "core/formats/onnx/save.h"

#include "core/base/numbers.h"
#include "core/files/access.h"
#include "core/formats/neighbours.h"
#include "core/formats/onnx/encode.h"
#include "core/formats/onnx/external_data.h"
#include "core/formats/onnx/protos.h"
#include "core/formats/onnx/read.h"
#include "core/formats/onnx/text_forms.h"
#include "core/formats/onnx/weights_file.h"
#include "core/formats/onnx/wire.h"
#include "core/graph/tensors.h"

#include <ranges>

namespace netwright::onnx_format {
namespace {

constexpr std::int64_t smallestMovedOut = 1024;

/// A model with the layout of its new weights file, which the content of both files holds on to.
struct Encoding {
    Model model;
    WeightsFile weights;
    Path target;
    std::stop_token stop;
    bool takesWeightsIn = false;

    std::vector<Blob> pieces(const std::string& location) const {
        Payloads payloads;
        const auto place = [&](const Tensor& tensor, onnx::TensorProto& proto) {
            stopIfAsked(stop);
            if (takesWeightsIn && tensor.external) {
                proto.clear_external_data();
                proto.clear_data_location();
                return proto.set_raw_data(payloads.add({onnx::TensorProto::kRawDataFieldNumber, tensor.data}));
            }
            if (const WeightsFile::Range* range = weights.find(tensor))
                pointAt(proto, location, range->offset, range->length);
            else if (!tensor.external && (tensor.sourceField != 0 || tensor.data.size() > 0))
                proto.set_raw_data(
                    payloads.add({tensor.sourceField != 0 ? tensor.sourceField : onnx::TensorProto::kRawDataFieldNumber,
                                  tensor.data}));
        };
        google::protobuf::Arena arena;
        auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
        encode(model, place, proto);
        if (proto.ByteSizeLong() > largestMessage)
            refuse("The model holds over 2 GB apart from its weights, which ONNX cannot store.");
        return splice(proto.SerializeAsString(), payloads);
    }
};

Content contentFor(const Path& target, std::vector<Blob> pieces) {
    if (sizeOf(pieces) > largestMessage)
        refuse("The model holds over 2 GB in tensors too small to move out, which ONNX cannot store.");
    const auto form = textFormOfName(target);
    if (!form)
        return contentFrom(std::move(pieces));
    std::string bytes;
    for (const Blob& piece : pieces)
        bytes += piece.read();
    onnx::ModelProto proto;
    if (!proto.ParseFromString(bytes))
        refuse("The model's data is damaged, so it cannot be written as text.");
    return contentFrom(printText(*form, std::move(proto)));
}

class Planner {
public:
    explicit Planner(const SaveRequest& request)
        : m_request(request), m_target(entryOf(request.target)), m_tensors(allTensors(request.model)) {
        for (const Tensor* tensor : m_tensors) {
            if (tensor->fault.empty())
                continue;
            if (request.storage != WeightStorage::AsBefore)
                throw Refusal(tensor->fault);
            // A reference that leads nowhere is as good in the same folder, so such a model can still be edited.
            if (entryOf(tensor->external->model).parent_path() != m_target.parent_path())
                refuse("{} The model can only be saved in its own folder.", tensor->fault);
            m_referredTo.insert(entryOf(m_target.parent_path() / tensor->external->location));
        }
    }

    FilePlan plan(std::int64_t largestFile) {
        FilePlan plan{{m_request.target}};
        const bool takesWeightsIn = m_request.storage == WeightStorage::Inline;
        const bool keepsReferences = m_request.storage == WeightStorage::AsBefore && mayKeepReferences();
        std::vector<const Tensor*> movedOut;
        if (keepsReferences) {
            m_referredTo.insert_range(m_request.neighbours.earlierCompanions());
            plan.cacheLinks = linksOutOfFolder();
        } else if (!takesWeightsIn) {
            movedOut.append_range(m_tensors | std::views::filter(isReadExternal));
        }

        auto encoding = std::make_shared<Encoding>(m_request.model, WeightsFile(movedOut), m_target, m_request.stop,
                                                   takesWeightsIn);
        Path weights = movedOut.empty() ? Path() : chooseWeightsPath();
        std::vector<Blob> pieces = encoding->pieces(locationOf(m_target, weights));
        const bool isTooLarge = sizeOf(pieces) > largestFile - smallestMovedOut;
        if (isTooLarge && takesWeightsIn)
            refuse("With its weights, the model takes {}, and one ONNX file holds at most 2 GB.",
                   humanBytes(sizeOf(pieces)));
        if (isTooLarge || m_request.storage == WeightStorage::External) {
            for (const Tensor* tensor : m_tensors)
                if (!tensor->external && tensor->data.size() >= smallestMovedOut)
                    movedOut.push_back(tensor);
            encoding->weights = WeightsFile(movedOut);
            weights = movedOut.empty() ? Path() : chooseWeightsPath();
            pieces = encoding->pieces(locationOf(m_target, weights));
        }

        plan.named.content = contentFor(m_target, std::move(pieces));
        plan.namedWithCompanionAt = [encoding](const Path& path) {
            return contentFor(encoding->target, encoding->pieces(locationOf(encoding->target, entryOf(path))));
        };
        if (!weights.empty())
            plan.companions.push_back({m_request.target.parent_path() / locationOf(m_target, weights),
                                       [encoding](const Sink& sink) { encoding->weights.write(sink); }});
        for (const Path& path : m_request.neighbours.earlierCompanions())
            if (path != weights && (m_request.isOverItself || isNamedAfterTarget(path)) && mayReplace(path))
                plan.obsolete.push_back(path);
        return plan;
    }

private:
    static bool isReadExternal(const Tensor* tensor) { return tensor->external && tensor->fault.empty(); }

    static std::string locationOf(const Path& target, const Path& weights) {
        return weights.lexically_relative(target.parent_path()).string();
    }

    /// A model that is saved over itself leaves its weights where they are, unless that would leave a removed one too.
    bool mayKeepReferences() const {
        if (!m_request.isOverItself)
            return false;
        std::set<Path> models;
        std::set<const SourceFile*> files;
        std::set<ExternalReference> kept;
        for (const Tensor* tensor : m_tensors) {
            if (!tensor->external)
                continue;
            kept.insert(referenceIn(restored<onnx::TensorProto>(tensor->record)));
            models.insert(tensor->external->model);
            if (tensor->fault.empty())
                files.insert(tensor->data.file().get());
        }
        const auto isAsRead = [](const SourceFile* file) { return file->isAt(file->path()) && !file->wasRewritten(); };
        return !files.empty() && std::ranges::all_of(files, isAsRead) &&
               std::ranges::all_of(models, [&](const Path& model) { return entryOf(model) == m_target; }) &&
               std::ranges::includes(kept, earlierReferences());
    }

    std::set<ExternalReference> earlierReferences() const try {
        return referencesIn(std::make_shared<const SourceFile>(m_target));
    } catch (const Refusal&) {
        return {};
    }

    std::vector<Path> linksOutOfFolder() const {
        std::vector<Path> links;
        for (const Path& path : m_request.neighbours.earlierCompanions())
            if (const Path end = entriesBehind(path).back();
                end != path && !liesUnder(end, m_target.parent_path()) && wasRead(path))
                links.push_back(path);
        return links;
    }

    bool wasRead(const Path& path) const {
        return std::ranges::contains(m_request.model.origin->own, path, &FileStamp::path);
    }

    /// OUT.data, OUT.1.data and so on.
    Path usualWeightsPath(std::int64_t number) const {
        return m_target.string() + (number > 0 ? text(".{}", number) : "") + ".data";
    }

    bool isNamedAfterTarget(const Path& path) const {
        const std::string last = path.stem().extension().string();
        return path == usualWeightsPath(0) ||
               (!last.empty() && path == usualWeightsPath(parseInteger(last.substr(1)).value_or(0)));
    }

    bool isSource(const Path& path) const {
        const Origin& origin = *m_request.model.origin;
        return std::ranges::any_of(m_request.isOverItself ? origin.others : origin.all(), [&](const FileStamp& file) {
            return std::ranges::contains(entriesBehind(file.path), path);
        });
    }

    bool mayReplace(const Path& path) const {
        std::error_code ignored;
        return std::filesystem::is_regular_file(path, ignored) && liesUnder(path, m_target.parent_path()) &&
               path != m_target && !m_referredTo.contains(path) && !isReadOnly(path) && !isSource(path) &&
               m_request.neighbours.isOwned(path);
    }

    Path chooseWeightsPath() const {
        // Whatever ships the model knows its weights by their name.
        if (const std::set<Path>& earlier = m_request.neighbours.earlierCompanions();
            m_request.isOverItself && earlier.size() == 1 && mayReplace(*earlier.begin()))
            return *earlier.begin();
        for (int number = 0;; ++number)
            if (Path path = usualWeightsPath(number);
                isTaken(path) ? mayReplace(path)
                              : !m_referredTo.contains(path) && m_request.neighbours.otherReaderOf(path).empty())
                return path;
    }

    const SaveRequest& m_request;
    Path m_target;
    std::vector<const Tensor*> m_tensors;
    /// The files that the saved model goes on referring to as they are.
    std::set<Path> m_referredTo;
};

} // namespace

FilePlan planFiles(const SaveRequest& request, std::int64_t largestFile) {
    return Planner(request).plan(largestFile);
}

} // namespace netwright::onnx_format
