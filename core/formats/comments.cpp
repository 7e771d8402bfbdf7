#include "core/formats/comments.h"

#include "core/formats/format.h"

#include <array>

namespace netwright {
namespace {

/// The lines of comments and blanks that a text starts with.
std::string_view headOf(std::string_view content) {
    std::string_view rest = content;
    while (trimmed(rest).starts_with('#') && rest.find('\n', rest.find('#')) != std::string_view::npos)
        rest.remove_prefix(rest.find('\n', rest.find('#')) + 1);
    return content.substr(0, content.size() - rest.size());
}

/// Protobuf's text and ONNX's syntax start a comment with #, and JSON as people write it with // or /*.
std::optional<std::size_t> findComment(std::string_view content, std::size_t from) {
    char quote = '\0';
    for (std::size_t at = from; at < content.size(); ++at) {
        const char letter = content[at];
        if (quote != '\0' && letter == '\\')
            ++at;
        else if (quote != '\0')
            quote = letter == quote ? '\0' : quote;
        else if (letter == '"' || letter == '\'')
            quote = letter;
        else if (letter == '#' || content.substr(at).starts_with("//") || content.substr(at).starts_with("/*"))
            return at;
    }
    return std::nullopt;
}

bool takesHashComments(const Path& path) {
    return std::ranges::contains(std::array{".pbtxt", ".prototxt", ".textproto", ".txtpb", ".onnxtxt", ".onnxtext"},
                                 lowercase(path.extension().string()));
}

/// Nothing if it is not there, cannot be read or is binary.
std::string textIn(const Path& path) try {
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
        return "";
    const SourceFile file(path);
    return looksLikeText(startOf(file)) ? std::string(withoutByteOrderMark(file.read(0, file.size()))) : "";
} catch (const Refusal&) {
    return "";
}

} // namespace

void guardComments(PlannedFile& file, bool keepsHead) {
    const std::string earlier = textIn(file.path);
    const std::string head(keepsHead && takesHashComments(file.path) ? headOf(earlier) : "");
    if (!head.empty())
        file.content = [head, rest = std::move(file.content)](const Sink& sink) {
            sink(head);
            rest(sink);
        };
    if (const auto comment = findComment(earlier, head.size()); comment && file.objection.empty())
        file.objection =
            text("'{}' has a comment on line {}, which saving over it would drop.", file.path.filename().string(),
                 1 + std::ranges::count(std::string_view(earlier).substr(0, *comment), '\n'));
}

} // namespace netwright
