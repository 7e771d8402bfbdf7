#include "core/recipes/python_script.h"

#include "core/edits/catalogue.h"
#include "core/files/scratch_folder.h"
#include "core/formats/saving.h"
#include "core/graph/tensors.h"
#include "core/recipes/recipe.h"
#include "core/recipes/recipe_writer.h"

#include <absl/strings/escaping.h>

#include <ranges>

namespace netwright {
namespace {

constexpr std::int64_t mostBytesInScript = 1'000'000;

std::string pythonLiteralOf(const Json& json) {
    if (json.is_null())
        return "None";
    if (json.is_boolean())
        return json.get<bool>() ? "True" : "False";
    // Python reads JSON's numbers, and every escape that this library writes in a string.
    if (!json.is_structured())
        return json.dump();
    std::vector<std::string> items;
    for (const auto& [key, item] : json.items())
        items.push_back((json.is_object() ? pythonLiteralOf(key) + ": " : "") + pythonLiteralOf(item));
    return json.is_object() ? "{" + joined(items, ", ") + "}" : "[" + joined(items, ", ") + "]";
}

class ScriptWriter {
public:
    explicit ScriptWriter(const std::stop_token& stop) : m_stop(stop) {}

    std::string write(const History& history) {
        const auto made = history.entries().first(history.position() + 1);
        addStart(made.front());
        for (const auto& [before, entry] : std::views::pairwise(made)) {
            const bool addsProblems =
                !newProblems(before.version->analysis.problems, entry.version->analysis.problems).empty();
            addEntry(entry, addsProblems);
        }
        return text("{}import netwright\n\n{}\n", m_needsBase64 ? "import base64\n\n" : "", joined(m_lines, "\n"));
    }

private:
    /// Nothing if it is too large, or cannot be one file.
    std::optional<std::string> loadingOf(const Model& model) {
        std::int64_t size = 0;
        for (const Tensor* tensor : allTensors(model))
            size += tensor->data.size();
        if (!formatOf(model).planSave || size > mostBytesInScript)
            return std::nullopt;
        const FilePlan plan = planSaveUnderFreeName(model, m_scratch.path(), "model", {}, m_stop);
        if (!plan.companions.empty())
            return std::nullopt;
        std::string bytes;
        plan.named.content([&](std::string_view block) { bytes += block; });
        m_needsBase64 = true;
        return text(R"(netwright.load(base64.b64decode("{}")))", absl::Base64Escape(bytes));
    }

    void addStart(const History::Entry& first) {
        if (!first.files.empty()) {
            if (!areCurrent(first.files))
                m_lines.emplace_back("# This file has changed since. The edits start from what it held before.");
            m_lines.push_back(text("model = netwright.load({})", pythonLiteralOf(first.files.front().path.string())));
        } else if (const std::optional<std::string> loading = loadingOf(first.version->model)) {
            m_lines.push_back("model = " + *loading);
        } else {
            m_lines.emplace_back("# The edits start from `model`, which has no file.");
        }
    }

    std::string callOf(Step step) {
        std::vector<std::string> arguments;
        for (auto given = step.arguments.begin(); given != step.arguments.end();) {
            const auto* pasted = std::get_if<ModelPtr>(&given->second);
            if (!pasted) {
                ++given;
                continue;
            }
            const std::optional<std::string> loading = loadingOf(**pasted);
            if (!loading)
                refuse("The pasted nodes are too large to be written into a script. Save the history as a recipe, and "
                       "give that to Model.apply.");
            arguments.push_back(text("{}={}", given->first, *loading));
            given = step.arguments.erase(given);
        }
        const Json json = recipeJson({&step, 1}, {}, [](const Path& entry) { return entry.string(); }).front();
        for (const auto& [name, value] : json.items()) {
            // A method refuses the empty list that stands for all in a recipe.
            const bool meansAll = value == Json::array() && editNamed(step.edit).parameter(name).isAllByDefault;
            if (name != "edit" && name != recipeVersionMember && !meansAll)
                arguments.push_back(text("{}={}", pythonKeywordFor(name), pythonLiteralOf(value)));
        }
        return joined(arguments, ", ");
    }

    void addEntry(const History::Entry& entry, bool addsProblems) {
        const std::vector<Step> steps = stepsOf(entry);
        for (const Step& step : steps) {
            // Only the last version of an entry was looked at. Those before it need not be models that run.
            const bool isUnfinished = addsProblems || entry.isInnerStep || &step != &steps.back();
            std::string arguments = callOf(step);
            if (isUnfinished)
                arguments += arguments.empty() ? "draft=True" : ", draft=True";
            m_lines.push_back(text("model = model.{}({})", step.edit, arguments));
        }
    }

    const std::stop_token& m_stop;
    ScratchFolder m_scratch;
    std::vector<std::string> m_lines;
    bool m_needsBase64 = false;
};

} // namespace

std::string pythonKeywordFor(const std::string& parameter) {
    return parameter == "with" ? "with_" : parameter;
}

std::string pythonScriptOf(const History& history, const std::stop_token& stop) try {
    return ScriptWriter(stop).write(history);
} catch (const Json::type_error&) {
    refuse("The model's path is not UTF-8, which a script cannot hold.");
}

} // namespace netwright
