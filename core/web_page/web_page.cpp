#include "core/web_page/web_page.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/web_page/details.h"
#include "core/web_page/json_table.h"
#include "core/web_page/markup.h"
#include "core/web_page/views.h"

namespace netwright {
namespace {

constexpr std::string_view pageTemplate =
#include "web_page_html.inc"
    ;
constexpr std::string_view pageStyle =
#include "web_page_css.inc"
    ;
constexpr std::string_view pageScript =
#include "web_page_js.inc"
    ;

/// In one pass, so that what fills one blank is never taken for another.
std::string filledIn(std::string_view form, const std::map<std::string_view, std::string_view>& blanks) {
    std::string whole;
    for (std::size_t start = form.find("{{"); start != std::string_view::npos; start = form.find("{{")) {
        const std::size_t end = form.find("}}", start);
        whole += form.substr(0, start);
        whole += blanks.at(form.substr(start + 2, end - start - 2));
        form.remove_prefix(end + 2);
    }
    whole += form;
    return whole;
}

} // namespace

WebPage makeWebPage(const VersionPtr& version, const WebPageRequest& request, Layouter& layouter,
                    const std::stop_token& stop) {
    const Model& model = version->model;
    if (const std::int64_t nodes = std::ssize(model.allNodes()); nodes > limits::webPageNodes)
        refuse("The model has {}, and a web page may hold {}.", counted(nodes, "node"), grouped(limits::webPageNodes));
    ViewOptions options = request.view;
    options.focus.clear();
    options.open.clear();
    options.shownInRun.clear();
    options.groupedLike = nullptr;
    options.hidesWeights = !request.holdsWeights;

    Json data = detailsOf(*version, options, stop);
    PageViews views = drawViews(version, request.graph ? request.graph : model.root, options, layouter, stop);
    for (auto& [name, part] : views.data.items())
        data[name] = std::move(part);
    data["title"] = request.title;
    data["holdsWeights"] = request.holdsWeights;
    // These are all that can end a script element early.
    const std::string json = replaced(replaced(dumpedLeniently(data), "</", "<\\/"), "<!", "\\u003c!");
    return {filledIn(pageTemplate, {{"title", escapedForMarkup(request.title)},
                                    {"theme", request.isDark ? "dark" : "light dark"},
                                    {"style", pageStyle},
                                    {"picture", views.firstSvg},
                                    {"data", json},
                                    {"script", pageScript}}),
            views.firstHeight};
}

FilePlan planWebPage(const VersionPtr& version, const WebPageRequest& request, Layouter& layouter, const Path& target,
                     const std::stop_token& stop) {
    return planFile(target, contentFrom(makeWebPage(version, request, layouter, stop).html),
                    version->model.origin->all());
}

bool isNameOfWebPage(const Path& path) {
    const std::string extension = lowercase(path.extension().string());
    return extension == ".html" || extension == ".htm";
}

std::string framed(const WebPage& page) {
    constexpr double roomAround = 100;
    // Only these two signs mean something inside the attribute.
    const std::string quoted = replaced(replaced(page.html, "&", "&amp;"), "\"", "&quot;");
    return text(R"(<iframe title="Netwright" sandbox="allow-scripts allow-downloads" )"
                R"(style="width: 100%; height: {:.0f}px; box-sizing: border-box; border: 1px solid #8886; )"
                R"(border-radius: 6px; resize: vertical" srcdoc="{}"></iframe>)",
                std::clamp(page.height + roomAround, 360.0, 720.0), quoted);
}

} // namespace netwright
