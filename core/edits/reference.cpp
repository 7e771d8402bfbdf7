#include "core/edits/reference.h"

#include "core/base/text.h"
#include "core/edits/catalogue.h"
#include "core/edits/parameters/kinds.h"

#include <algorithm>
#include <ranges>

namespace netwright {
namespace {

std::string escaped(std::string_view plain, std::string_view special) {
    std::string safe;
    for (const char letter : plain)
        safe += std::string(special.contains(letter) ? 1 : 0, '\\') + letter;
    return safe;
}

std::string_view sentenceFor(Promise promise) {
    switch (promise) {
    case Promise::SameResults: return " It promises the same results.";
    case Promise::SameValues: return " It promises that the outputs hold the values that the source computes.";
    case Promise::ApproximatelySame: return " It promises approximately the same results.";
    case Promise::OtherResults: return "";
    }
    std::unreachable();
}

} // namespace

std::string summaryWithPromise(const Edit& edit) {
    return edit.summary + std::string(sentenceFor(edit.promise));
}

std::string referencePage() {
    std::string page =
        "# Reference of edits\n\n"
        "`./dev docs` makes this page from the catalogue. [Edits](edits.md) explains recipes, and gives "
        "the finer points. [Verification](verification.md) holds each edit to its promise, if it makes one.\n";
    std::vector<const Edit*> edits;
    for (const Edit& edit : catalogue())
        edits.push_back(&edit);
    std::ranges::sort(edits, {}, &Edit::id);
    for (const Edit* edit : edits) {
        std::vector<std::string> places;
        for (const Entry& entry : edit->entries)
            places.push_back(entry.menu + " › " + plainTitleOf(entry) +
                             (entry.shortcut.empty() ? "" : " (" + entry.shortcut + ")"));
        page += text("\n## `{}`\n\n{}\n\nIn the window: {}.\n", edit->id, escaped(summaryWithPromise(*edit), "*_"),
                     joined(places, "; "));
        if (!edit->parameters.empty())
            page += "\n| Parameter | Takes | Meaning |\n|---|---|---|\n";
        for (const Parameter& parameter : edit->parameters)
            page += text("| `{}`{} | `{}` | {} |\n", parameter.name, parameter.required ? "" : " (optional)",
                         parameter.type == ParameterType::Flag ? "true" : escaped(placeholderFor(parameter), "|"),
                         escaped(parameter.help, "|*"));
    }
    return page;
}

} // namespace netwright
