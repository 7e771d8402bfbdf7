#include "core/codegen/program.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/graph/names.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace netwright::codegen {
namespace {

// No literal holds a control character, so these cannot come from a model.
constexpr char symbolMark = '\x01';
constexpr char classMark = '\x02';
constexpr char endMark = '\x03';

std::string withoutDigits(std::string name) {
    std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
    return name;
}

std::string spelt(std::string_view code, const Codes& symbols, const Codes& classes) {
    std::string plain;
    for (std::size_t at = 0; at < code.size(); ++at)
        if (code[at] == symbolMark || code[at] == classMark) {
            const std::size_t end = code.find(endMark, at);
            plain += (code[at] == symbolMark ? symbols : classes)
                         .at(parseNumber<std::size_t>(code.substr(at + 1, end - at - 1)).value());
            at = end;
        } else {
            plain += code[at];
        }
    return plain;
}

std::string keyOf(const Class& described) {
    std::string key = joined(described.parameters, ",") + described.returns;
    for (const Class::Symbol& symbol : described.symbols)
        key += symbol.isAttribute ? withoutDigits(symbol.wanted) + ' ' : " ";
    for (const std::vector<Statement>* statements : {&described.setup, &described.forward})
        for (const Statement& statement : *statements)
            key += text("\n{} {}", statement.depth, statement.code);
    return key;
}

std::string freeName(Names& names, const std::string& wanted, const char* fallback, bool asAttribute) {
    std::string name = identifierFrom(wanted);
    while (!asAttribute && name.starts_with("onnx_"))
        name = identifierFrom(name.substr(5));
    name = name.empty() ? fallback : name;
    name = name.starts_with("register_") || name == "onnx" ? "the_" + name : name;
    return names.fresh(isReserved(name, asAttribute) ? name + "_" : name);
}

/// The parameters choose first, and a variable that the code no longer has takes no name.
Codes namesIn(const Class& described) {
    const std::string code = keyOf(described);
    std::vector<bool> occurs(described.symbols.size());
    for (std::size_t at = 0; (at = code.find(symbolMark, at)) != std::string::npos; ++at)
        occurs.at(
            parseNumber<std::size_t>(std::string_view(code).substr(at + 1, code.find(endMark, at) - at - 1)).value()) =
            true;
    std::array<Names, 2> taken;
    Codes names(described.symbols.size());
    for (const bool isParameter : {true, false})
        for (const auto& [symbol, name, isUsed] : std::views::zip(described.symbols, names, occurs))
            if (isUsed && symbol.isParameter == isParameter)
                name = freeName(taken.at(symbol.isAttribute ? 1 : 0), symbol.wanted, symbol.isAttribute ? "layer" : "x",
                                symbol.isAttribute);
    return names;
}

} // namespace

std::string Class::add(Symbol symbol) {
    symbols.push_back(std::move(symbol));
    return text("{}{}{}", symbolMark, symbols.size() - 1, endMark);
}

std::string Class::wantedBy(std::string_view code) const {
    code.remove_prefix(code.starts_with("self.") ? 5 : 0);
    const auto index =
        code.starts_with(symbolMark) ? parseNumber<std::size_t>(code.substr(1, code.size() - 2)) : std::nullopt;
    return index ? symbols.at(*index).wanted : "";
}

int Program::addInstance(Member place) {
    m_instances.push_back({std::move(place)});
    return static_cast<int>(m_instances.size()) - 1;
}

std::string Program::finish(int instance, Class finished) {
    const auto [found, isNew] = m_classByText.try_emplace(instance == 0 ? "" : keyOf(finished), m_classes.size());
    if (isNew) {
        for (std::vector<Statement>* statements : {&finished.setup, &finished.forward})
            for (Statement& statement : *statements)
                statement.ownCount = statement.nodes.size();
        m_classes.push_back(std::move(finished));
    } else {
        Class& shared = m_classes[found->second];
        for (const auto statements : {&Class::setup, &Class::forward})
            for (const auto& [own, other] : std::views::zip(shared.*statements, finished.*statements))
                own.nodes.append_range(other.nodes);
        // No name speaks of only one of the groups.
        for (const auto& [own, other] : std::views::zip(shared.symbols, finished.symbols))
            if (own.isParameter && withoutDigits(own.wanted) != withoutDigits(other.wanted))
                own.wanted = "x";
            else if (!own.isAttribute && own.wanted != other.wanted)
                own.wanted = withoutDigits(own.wanted);
    }
    return text("{}{}{}", classMark, m_instances.at(instance).type = found->second, endMark);
}

void Program::addWeight(Member member, Type type, std::function<TensorPtr()> read) {
    m_weights.push_back({std::move(member), {"", std::move(type), std::move(read)}});
}

void Program::tie(Member member, Member original) {
    m_ties.emplace_back(std::move(member), std::move(original));
}

std::string Program::pathOf(const Member& member, std::span<const Codes> names, bool asCode) const {
    const Instance& instance = m_instances.at(member.instance);
    const std::string outer = member.instance != 0 ? pathOf(instance.place, names, asCode) + "."
                              : asCode             ? "self."
                                                   : "";
    const std::string path = outer + spelt(member.attribute, names[instance.type], {});
    return member.inner.empty()                   ? path
           : asCode && parseInteger(member.inner) ? text("{}[{}]", path, member.inner)
                                                  : path + "." + member.inner;
}

Script Program::print() const {
    const std::size_t root = m_instances.front().type;
    Names taken;
    Codes classNames;
    std::vector<Codes> names;
    for (const Class& each : m_classes) {
        const std::string stem = each.wanted.empty()              ? "Block"
                                 : isReserved(each.wanted, false) ? each.wanted + "Block"
                                                                  : each.wanted;
        std::string name = classNames.size() == root ? "Model" : stem;
        for (int number = 2; !taken.reserve(name); ++number)
            name = text("{}{}{}", stem, withoutDigits(stem.substr(stem.size() - 1)).empty() ? "V" : "", number);
        classNames.push_back(name);
        names.push_back(namesIn(each));
    }

    std::vector<Script::Line> lines;
    const auto add = [&](const std::string& code, int depth = 0, const Statement& source = {}) {
        for (std::string& part : wrapped(code, 4 * static_cast<std::size_t>(depth)))
            lines.push_back({std::move(part), source.nodes, source.ownCount, source.computes});
    };
    const auto startDefinition = [&](const std::string& head) {
        lines.resize(lines.size() + 2);
        add(head);
    };
    for (std::size_t index = 0; index < m_classes.size(); ++index) {
        const Class& each = m_classes[index];
        const auto addAll = [&](std::span<const Statement> statements) {
            for (const Statement& statement : statements)
                add(spelt(statement.code, names[index], classNames), statement.depth + 2, statement);
        };
        startDefinition(text("class {}(nn.Module):", classNames[index]));
        if (!each.setup.empty()) {
            add("def __init__(self) -> None:", 1);
            add("super().__init__()", 2);
            addAll(each.setup);
            for (const auto& [member, original] : index == root ? std::span(m_ties) : std::span(m_ties).first(0))
                add(pathOf(member, names, true) + " = " + pathOf(original, names, true), 2);
            add("");
        }
        Codes parameters{"self"};
        parameters.append_range(each.parameters);
        add(spelt(call("def forward", parameters), names[index], {}) +
                (each.returns.empty() ? ":" : " -> " + each.returns + ":"),
            1);
        if (!each.doc.empty())
            add(text(R"("""{}""")", spelt(each.doc, names[index], {})), 2);
        addAll(each.forward);
    }
    startDefinition("def load() -> Model:");
    const std::string file = R"(Path(__file__).with_suffix(".safetensors"))";
    if (!m_weights.empty()) {
        add("model = Model()", 1);
        add(m_ties.empty() ? text("model.load_state_dict(load_file({}))", file) : text("load_model(model, {})", file),
            1);
    }
    add(m_weights.empty() ? "return Model().eval()" : "return model.eval()", 1);

    Script script{std::move(lines)};
    Codes preamble = preambleFor(script.text());
    script.lines.insert_range(script.lines.begin(), preamble | std::views::transform([](const std::string& line) {
                                                        return Script::Line{line};
                                                    }));
    for (const auto& [member, weight] : m_weights)
        script.weights.push_back({pathOf(member, names, false), weight.type, weight.read});
    return script;
}

void Obstacles::refuseIfAny() const {
    constexpr std::size_t mostNamed = 200;
    std::string reasons;
    for (const auto& [reason, subjects] : m_subjects)
        reasons += text("\n  {}: {}", listed(Codes(subjects.begin(), subjects.end()), mostNamed), reason);
    if (!reasons.empty())
        refuse("The model cannot be written as PyTorch.{}", reasons);
}

} // namespace netwright::codegen
