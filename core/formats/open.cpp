#include "core/formats/open.h"

#include "core/base/error.h"
#include "core/formats/caffe2/caffe2.h"
#include "core/formats/onnx/onnx.h"

#include <array>

namespace netwright {

std::optional<std::string> mistakenIdentity(std::string_view start) {
    using namespace std::string_view_literals;
    struct Signature {
        std::size_t offset;
        std::string_view bytes;
        std::string_view identity;
    };
    constexpr auto signatures = std::to_array<Signature>({
        {0, "version https://git-lfs", "a Git LFS pointer. Run 'git lfs pull' to fetch the file that it stands for"},
        {0, "PK\x03\x04", "a zip archive, such as a PyTorch checkpoint. Unpack it, or export the model to ONNX"},
        {0, "\x1f\x8b", "a gzip archive. Unpack it first"},
        {0, "\x89HDF", "an HDF5 file, such as a Keras model. Export the model to ONNX"},
        {0, "GGUF", "a GGUF file, which holds weights but no graph"},
        {0, "\x93NUMPY", "a NumPy array"},
        {0, "\x89PNG", "a PNG image"},
        {0, "\xff\xd8\xff", "a JPEG image"},
        {0, "%PDF", "a PDF document"},
        {0, "\xff\xfe", "UTF-16 text. Save it as UTF-8"},
        {0, "\xfe\xff", "UTF-16 text. Save it as UTF-8"},
        {4, "TFL3", "a TensorFlow Lite model. Convert it to ONNX"},
        {4, "ORTM", "in ONNX Runtime's own format. Open the .onnx file that it was made from"},
    });
    for (const Signature& signature : signatures)
        if (start.size() > signature.offset && start.substr(signature.offset).starts_with(signature.bytes))
            return std::string(signature.identity);
    const std::string lower = lowercase(trimmed(withoutByteOrderMark(start)));
    if (lower.starts_with('<') &&
        (lower.contains("<!doctype html") || lower.contains("<html") || lower.contains("<body")))
        return "an HTML page. The download probably saved a web page in place of the file";
    return std::nullopt;
}

Model openModel(const Path& path, const std::stop_token& stop) {
    const auto file = std::make_shared<const SourceFile>(path);
    const std::string start = file->read(0, std::min<std::int64_t>(file->size(), 4096));
    if (file->size() == std::ssize(start) && trimmed(withoutByteOrderMark(start)).empty())
        refuse("'{}' is empty.", path.string());
    if (const auto identity = mistakenIdentity(start))
        refuse("'{}' cannot be opened: it is {}.", path.string(), *identity);
    if (caffe2_format::recognises(start))
        return caffe2_format::read(*file, stop);
    return onnx_format::read(file, start, stop);
}

Model openModelAs(const Dialect& dialect, const Path& path, const std::stop_token& stop) {
    Model model = openModel(path, stop);
    if (model.dialect == &dialect)
        return model;
    if (&dialect != &onnx_format::dialect())
        refuse("'{}' is {}, and the open model is {}. Convert the open model to ONNX first.", path.string(),
               model.dialect->name(), dialect.name());
    return model.dialect->toOnnx(model, stop);
}

} // namespace netwright
