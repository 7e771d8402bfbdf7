#include "core/base/text.h"
#include "core/codegen/program.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace netwright {
namespace {

constexpr std::string_view helperSource =
#include <python_helpers.inc>
    ;

/// The names in some code that stand alone: not attributes, and not in strings.
std::set<std::string> namesUsedIn(std::string_view code) {
    std::set<std::string> names;
    std::string word;
    bool quoted = false;
    bool escaped = false;
    for (const char letter : code) {
        const bool belongs = letter == '_' || letter == '.' || std::isalnum(static_cast<unsigned char>(letter)) != 0;
        if (belongs && !quoted)
            word += letter;
        else if (const std::string whole = std::exchange(word, ""); !whole.empty())
            names.insert(whole.substr(0, whole.find('.')));
        quoted = letter == '"' && !escaped ? !quoted : quoted;
        escaped = letter == '\\' && !escaped;
    }
    return names;
}

} // namespace

codegen::Codes codegen::preambleFor(const std::string& code) {
    std::set<std::string> used = namesUsedIn(code);
    // A helper calls only those before it.
    std::vector<std::string_view> helpers;
    for (std::string_view rest = helperSource; rest.contains("\ndef ");) {
        const std::string_view helper = trimmed(rest.substr(rest.rfind("\ndef ")));
        rest = rest.substr(0, rest.rfind("\ndef "));
        if (used.contains(std::string(helper.substr(4, helper.find('(') - 4))))
            used.merge(namesUsedIn(*helpers.insert(helpers.begin(), helper)));
    }
    const auto ifUsed = [&](const char* name, const std::string& line) {
        return used.contains(name) ? line + "\n" : "";
    };
    const std::string standard =
        ifUsed("itertools", "import itertools") + ifUsed("math", "import math") +
        (used.contains("Callable") ? "from collections.abc import Callable, Sequence\n"
                                   : ifUsed("Sequence", "from collections.abc import Sequence")) +
        ifUsed("Path", "from pathlib import Path");
    std::string whole = R"("""Written by Netwright. load() returns the model in eval mode)";
    whole += used.contains("Path") ? ", with the weights that lie beside this file." : ".";
    whole += "\"\"\"\n\n" + standard + (standard.empty() ? "" : "\n") + ifUsed("torch", "import torch") +
             ifUsed("F", "import torch.nn.functional as F") +
             ifUsed("load_file", "from safetensors.torch import load_file") +
             ifUsed("load_model", "from safetensors.torch import load_model") +
             (used.contains("Tensor") ? "from torch import Tensor, nn" : "from torch import nn");
    for (const std::string_view helper : helpers)
        whole += text("\n\n\n{}", helper);
    return std::views::split(whole, '\n') | std::ranges::to<Codes>();
}

std::string Script::text() const {
    std::string whole;
    for (const Line& line : lines)
        whole += line.text + "\n";
    return whole;
}

std::optional<std::size_t> Script::lineOf(NodeId node) const {
    std::optional<std::size_t> best;
    for (std::size_t index = 0; index < lines.size() && !(best && lines[*best].computes); ++index)
        if ((!best || lines[index].computes) && std::ranges::contains(lines[index].nodes, node))
            best = index;
    return best;
}

} // namespace netwright
