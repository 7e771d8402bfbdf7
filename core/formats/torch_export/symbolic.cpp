#include "core/base/numbers.h"
#include "core/formats/torch_export/torch_export.h"

namespace netwright::torch_export_format {
namespace {

Formula combined(std::string_view function, const Formulas& terms) {
    if (function == "Pow" && terms.size() == 2 && terms[1].number() >= 1 && terms[1].number() <= 4)
        return productOf(Formulas(terms[1].number().value_or(1), terms[0]));
    Formula result = terms.empty() ? Formula() : terms.front();
    for (const Formula& term : std::span(terms).subspan(std::min(terms.size(), 1UZ))) {
        if (function == "Add")
            result = result + term;
        else if (function == "Mul")
            result = result * term;
        else if (function == "FloorDiv" || function == "CleanDiv")
            result = result / term;
        else if (function == "Mod" || function == "PythonMod")
            result = result - result / term * term;
        else if (function == "Max" || function == "Min")
            result = function == "Max" ? maximum(result, term) : minimum(result, term);
        else
            return {};
    }
    return terms.size() > 1 ? result : Formula();
}

/// Takes one call off the front.
Formula takeCall(std::string_view& rest, int depth) {
    constexpr int deepest = 20;
    const std::size_t open = rest.find('(');
    if (open == std::string_view::npos || depth > deepest || !rest.contains(')')) {
        rest = {};
        return {};
    }
    const std::string_view function = trimmed(rest.substr(0, open));
    rest.remove_prefix(open + 1);
    if (function == "Integer" || function == "Symbol") {
        const std::string_view inside = rest.substr(0, rest.find(')'));
        rest.remove_prefix(std::min(inside.size() + 1, rest.size()));
        if (const std::optional<std::int64_t> number = parseInteger(inside))
            return *number;
        const std::string name = replaced(std::string(inside.substr(0, inside.find(','))), "'", "");
        return Formula::isPlainName(name) ? Formula::named(name) : Formula();
    }
    Formulas terms;
    while (!rest.empty() && !rest.starts_with(')')) {
        rest.remove_prefix(rest.starts_with(',') ? 1 : 0);
        terms.push_back(takeCall(rest, depth + 1));
    }
    rest.remove_prefix(std::min(rest.size(), 1UZ));
    return combined(function, terms);
}

} // namespace

Formula parseSymbolic(std::string_view spelling) {
    constexpr std::size_t longest = 4000;
    return spelling.size() > longest ? Formula() : takeCall(spelling, 0);
}

} // namespace netwright::torch_export_format
