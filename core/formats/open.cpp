#include "core/formats/open.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/files/read_log.h"
#include "core/formats/onnx/onnx.h"
#include "core/formats/paddle/paddle.h"
#include "core/graph/abilities.h"

#include <array>

namespace netwright {
namespace {

Model readByContent(const Path& path, const std::stop_token& stop) {
    const auto file = std::make_shared<const SourceFile>(path);
    const std::string start = startOf(*file);
    if (file->size() == std::ssize(start) && trimmed(withoutByteOrderMark(start)).empty())
        refuse("'{}' is empty.", path.string());
    if (const Format* format = formatOfContent(start))
        return format->read(file, stop);
    if (paddle_format::isWeightsFile(start))
        refuse("'{}' holds only the weights of a Paddle model. Open the program beside it: the .pdmodel, .json or "
               "__model__ file.",
               path.string());
    if (const auto identity = mistakenIdentity(start))
        refuse("'{}' cannot be opened: it is {}.", path.string(), *identity);
    // ONNX's text needs no header, and its reader says best what is wrong with the rest.
    return onnx_format::format().read(file, stop);
}

} // namespace

std::optional<std::string> mistakenIdentity(std::string_view start) {
    using namespace std::string_view_literals;
    struct Signature {
        std::size_t offset;
        std::string_view bytes;
        std::string_view identity;
    };
    constexpr auto signatures = std::to_array<Signature>({
        {0, "version https://git-lfs", "a Git LFS pointer. Run 'git lfs pull' to fetch the file that it stands for"},
        {0, "PK\x03\x04", "a zip archive of no kind that Netwright reads. Unpack it first"},
        {0, "\x1f\x8b", "a gzip archive. Unpack it first"},
        {0, "\x89HDF", "an HDF5 file, such as a Keras model. Export the model to ONNX"},
        {0, "mgb000",
         "in MegEngine's old format from before FlatBuffers. Dump the model again with MegEngine 1.0 or later"},
        {0, "packed_model", "a MegEngine Lite package. Open the .mge file that it was packed from"},
        {0, "\x93NUMPY", "a NumPy array"},
        {0, "\x89PNG", "a PNG image"},
        {0, "\xff\xd8\xff", "a JPEG image"},
        {0, "%PDF", "a PDF document"},
        {0, "\xff\xfe", "UTF-16 text. Save it as UTF-8"},
        {0, "\xfe\xff", "UTF-16 text. Save it as UTF-8"},
    });
    for (const Signature& signature : signatures)
        if (start.size() > signature.offset && start.substr(signature.offset).starts_with(signature.bytes))
            return std::string(signature.identity);
    if (start.size() > 2 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5 &&
        std::string_view("\x95}c(]\x8a").contains(start[2]))
        return "a Python pickle, such as a checkpoint or a traced module. Only running its code could read it, so "
               "export the model first";
    const std::string lower = lowercase(trimmed(withoutByteOrderMark(start)));
    if (lower.starts_with('<') &&
        (lower.contains("<!doctype html") || lower.contains("<html") || lower.contains("<body")))
        return "an HTML page. The download probably saved a web page in place of the file";
    return std::nullopt;
}

Model openModel(const Path& path, const std::stop_token& stop) {
    const ReadLog log;
    Model model = readByContent(path, stop);
    checkNodeCount(static_cast<std::int64_t>(model.nodeCapacity()), path.string());
    model.origin = std::make_shared<const Origin>(log.files());
    return model;
}

void checkNodeCount(std::int64_t nodes, std::string_view name) {
    if (nodes > limits::nodes)
        refuse("'{}' has more than {} nodes, which is the limit.", name, grouped(limits::nodes));
}

Model openWeightsFor(const Model& model, const Path& path, const std::stop_token& stop) {
    const auto file = std::make_shared<const SourceFile>(path);
    return paddle_format::isWeightsFile(startOf(*file)) ? paddle_format::withWeightsFrom(model, file)
                                                        : openModel(path, stop);
}

Model openModelAs(const Dialect& dialect, const Path& path, const std::stop_token& stop) {
    Model model = openModel(path, stop);
    if (model.dialect == &dialect)
        return model;
    if (model.dialect->name() == dialect.name())
        refuse("'{}' and the open model are different kinds of {} program. Convert the open model to ONNX first.",
               path.string(), dialect.name());
    if (&dialect != &onnx_format::dialect())
        refuse("'{}' is {}, and the open model is {}. Convert the open model to ONNX first.", path.string(),
               model.dialect->name(), dialect.name());
    return convertToOnnx(model, stop);
}

} // namespace netwright
