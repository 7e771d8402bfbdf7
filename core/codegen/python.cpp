#include "core/codegen/python.h"

#include "core/base/error.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <set>
#include <utility>

namespace netwright::codegen {
namespace {

bool isLower(char letter) {
    return letter >= 'a' && letter <= 'z';
}
bool isUpper(char letter) {
    return letter >= 'A' && letter <= 'Z';
}
bool isDigit(char letter) {
    return letter >= '0' && letter <= '9';
}

/// The code with what is inside brackets and strings blanked out.
std::string outerPartOf(std::string code) {
    int depth = 0;
    bool quoted = false;
    bool escaped = false;
    for (char& letter : code) {
        const char own = letter;
        depth -= !quoted && std::string_view(")]}").contains(own) ? 1 : 0;
        letter = depth > 0 || quoted ? '_' : own;
        depth += !quoted && std::string_view("([{").contains(own) ? 1 : 0;
        quoted = own == '"' && !escaped ? !quoted : quoted;
        escaped = own == '\\' && !escaped;
    }
    return code;
}

enum Tightness { Loose, Sum, Product, Sign, Power, Atom };

Tightness tightnessOf(std::string_view op) {
    return op == "**"                                                       ? Power
           : op == "+" || op == "-"                                         ? Sum
           : op == "*" || op == "/" || op == "//" || op == "%" || op == "@" ? Product
                                                                            : Loose;
}

Tightness tightnessIn(const std::string& code) {
    const std::vector<std::string> words = split(outerPartOf(code), ' ');
    Tightness loosest = code.starts_with('-') || code.starts_with('~') ? Sign : Atom;
    for (std::size_t at = 1; at < words.size(); at += 2)
        loosest = std::min(loosest, tightnessOf(words[at]));
    return loosest;
}

} // namespace

std::string identifierFrom(std::string_view name) {
    constexpr std::size_t longest = 48;
    std::string identifier;
    for (const char letter : name.substr(name.size() - std::min(name.size(), 4 * longest)))
        if (isLower(letter) || isUpper(letter) || isDigit(letter))
            identifier += letter;
        else if (!identifier.empty() && identifier.back() != '_')
            identifier += '_';
    if (identifier.ends_with('_'))
        identifier.pop_back();
    // The end of a long name says most.
    while (identifier.size() > longest)
        identifier.erase(0, identifier.contains('_') ? identifier.find('_') + 1 : identifier.size() - longest);
    return !identifier.empty() && isDigit(identifier.front()) ? "v" + identifier : identifier;
}

std::string camelCase(std::string_view name) {
    std::string words;
    for (std::string word : split(identifierFrom(name), '_'))
        words +=
            word.replace(0, 1, 1, isLower(word.front()) ? static_cast<char>(word.front() - 'a' + 'A') : word.front());
    return words;
}

std::string snakeCase(std::string_view name) {
    std::string words;
    for (std::size_t at = 0; at < name.size(); ++at)
        words +=
            at > 0 && isUpper(name[at]) && isLower(name[at - 1]) ? std::string{'_', name[at]} : std::string{name[at]};
    return replaced(replaced(identifierFrom(lowercase(words)), "mat_mul", "matmul"), "re_lu", "relu");
}

bool isReserved(const std::string& name, bool asAttribute) {
    const auto setOf = [](std::string_view words) { return std::set(std::from_range, split(words, ' ')); };
    static const auto keywords =
        setOf("False None True and as assert async await break class continue def del elif else except "
              "finally for from global if import in is lambda nonlocal not or pass raise return try while with yield");
    static const auto globals =
        setOf("F Literal Model Path Sequence Tensor abs bool float int itertools len list load load_file load_model "
              "math max min next nn range reversed self sum super torch tuple zip");
    static const auto members = setOf(
        "T_destination add_module apply bfloat16 buffers call_super_init children compile cpu cuda double "
        "dump_patches eval extra_repr float forward get_buffer get_extra_state get_parameter get_submodule half ipu "
        "load_state_dict modules mtia named_buffers named_children named_modules named_parameters parameters "
        "set_extra_state "
        "set_submodule share_memory state_dict to to_empty train training type xpu zero_grad");
    return keywords.contains(name) || (asAttribute ? members.contains(name) || name.starts_with("register_")
                                                   : globals.contains(name) || name.starts_with("onnx_"));
}

std::string stringLiteral(std::string_view content) {
    std::string literal = "\"";
    for (const char letter : content)
        if (const auto byte = static_cast<unsigned char>(letter); byte < ' ' || byte == 0x7f)
            literal += text("\\x{:02x}", byte);
        else
            literal += letter == '"' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
    return literal + '"';
}

std::string numberLiteral(double number, ElementType element) {
    if (element == ElementType::Bool)
        return boolLiteral(number != 0);
    if (!std::isfinite(number))
        return std::isnan(number) ? "math.nan" : number > 0 ? "math.inf" : "-math.inf";
    if (!isFloating(element))
        return text("{:.0f}", number);
    // Its shortest spelling is a little beyond it, which PyTorch refuses.
    if (std::abs(number) == FLT_MAX)
        return number > 0 ? "torch.finfo(torch.float32).max" : "torch.finfo(torch.float32).min";
    const std::string digits = element == ElementType::Float64 || std::abs(number) > FLT_MAX
                                   ? text("{}", number)
                                   : text("{}", static_cast<float>(number));
    return digits.contains('.') || digits.contains('e') ? digits : digits + ".0";
}

std::string boolLiteral(bool value) {
    return value ? "True" : "False";
}

std::string dtypeLiteral(ElementType element) {
    using enum ElementType;
    if (!std::ranges::contains(std::array{Float32, Float64, Float16, BFloat16, Int64, Int32, Int16, Int8, UInt8, Bool},
                               element))
        element == Unknown ? refuse("The type of its data is not known.")
                           : refuse("PyTorch cannot compute with {}.", nameOf(element));
    return "torch." + nameOf(element);
}

std::string listOf(const Codes& items) {
    return "[" + joined(items, ", ") + "]";
}

std::string listOf(const Integers& items) {
    Codes codes;
    for (const std::int64_t item : items)
        codes.push_back(std::to_string(item));
    return listOf(codes);
}

std::string perAxis(const Integers& items) {
    const std::string list = listOf(items);
    return std::ranges::count(items, items.at(0)) == std::ssize(items) ? std::to_string(items[0])
                                                                       : "(" + list.substr(1, list.size() - 2) + ")";
}

std::string call(std::string_view function, const Codes& arguments) {
    Codes given = arguments;
    std::erase(given, "");
    return text("{}({})", function, joined(given, ", "));
}

std::string keyword(std::string_view name, const std::string& value, std::string_view fallback) {
    return value == fallback ? "" : text("{}={}", name, value);
}

std::string atom(const std::string& code) {
    return tightnessIn(code) == Atom && !isDigit(code.front()) ? code : "(" + code + ")";
}

std::string binary(const std::string& left, std::string_view op, const std::string& right) {
    const Tightness own = tightnessOf(op);
    const auto operand = [&](const std::string& code, bool mayEqual) {
        const Tightness inner = tightnessIn(code);
        return inner > own || (inner == own && mayEqual) ? code : "(" + code + ")";
    };
    return text("{} {} {}", operand(left, own == Sum || own == Product), op, operand(right, false));
}

Codes wrapped(const std::string& line, std::size_t indent) {
    constexpr std::size_t width = 120;
    const std::string margin(indent, ' ');
    const std::string outer = outerPartOf(line);
    // The bracket with most in it.
    std::size_t open = 0;
    std::size_t close = 0;
    for (std::size_t at = 0; (at = outer.find_first_of("([", at)) != std::string::npos; ++at)
        if (const std::size_t end = outer.find_first_of(")]", at); end != std::string::npos && end - at > close - open)
            std::tie(open, close) = std::pair(at, end);
    if (indent + line.size() <= width || close - open < 12)
        return {line.empty() ? "" : margin + line};
    const std::string inside = line.substr(open + 1, close - open - 1);
    const std::string commas = outerPartOf(inside);
    Codes lines{margin + line.substr(0, open + 1)};
    std::string pending;
    for (std::size_t from = 0; from < inside.size();) {
        const std::size_t end = std::min(commas.find(", ", from), inside.size() - 1) + 1;
        if (!pending.empty() && indent + 4 + pending.size() + 1 + end - from > width)
            lines.append_range(wrapped(std::exchange(pending, ""), indent + 4));
        pending += (pending.empty() ? "" : " ") + inside.substr(from, end - from);
        from = end + 1;
    }
    lines.append_range(wrapped(pending, indent + 4));
    lines.push_back(margin + line.substr(close));
    return lines;
}

} // namespace netwright::codegen
