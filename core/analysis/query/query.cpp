#include "core/analysis/query/query.h"

#include "core/base/error.h"
#include "core/graph/abilities.h"

#include <algorithm>

namespace netwright {
namespace {

/// "[1, 3]" and "1,3" are one list.
std::string bareList(std::string list) {
    std::erase_if(list, [](char letter) { return letter == ' ' || letter == '[' || letter == ']'; });
    return list;
}

/// "1×3", "1x3" and "[1, 3]" are one shape.
std::string bareShape(const std::string& shape) {
    return replaced(replaced(bareList(shape), "×", "x"), ",", "x");
}

/// Spaces inside quotes or brackets do not end a word.
std::vector<std::string> wordsOf(std::string_view source) {
    std::vector<std::string> words(1);
    bool quoted = false;
    bool bracketed = false;
    for (const char letter : source) {
        bracketed = letter == '[' || (bracketed && letter != ']');
        if (letter == '"')
            quoted = !quoted;
        else if (quoted || bracketed || !trimmed({&letter, 1}).empty())
            words.back() += letter;
        else
            words.emplace_back();
    }
    std::erase(words, "");
    return words;
}

} // namespace

Query::Query(std::string_view source) {
    for (const std::string& word : wordsOf(lowercase(source)))
        // A word that is still being typed, such as "op:", narrows nothing yet.
        if (Term term = parseTerm(word); !term.patterns.empty())
            m_terms.push_back(std::move(term));
}

Query::Term Query::parseTerm(std::string word) {
    constexpr auto prefixes = std::to_array<std::pair<std::string_view, Field>>({{"op:", Field::Operator},
                                                                                 {"name:", Field::Name},
                                                                                 {"value:", Field::Value},
                                                                                 {"scope:", Field::Scope},
                                                                                 {"type:", Field::Element},
                                                                                 {"shape:", Field::Sizes},
                                                                                 {"role:", Field::Role},
                                                                                 {"attr:", Field::Attribute}});
    Term term{.negated = word.starts_with('-')};
    word.erase(0, term.negated ? 1 : 0);
    if (const auto* found =
            std::ranges::find_if(prefixes, [&](const auto& entry) { return word.starts_with(entry.first); });
        found != prefixes.end()) {
        term.field = found->second;
        word.erase(0, found->first.size());
    }
    if (const std::size_t sign = word.find('=');
        term.field == Field::Attribute || (term.field == Field::Anything && sign != std::string::npos)) {
        term.field = Field::Attribute;
        term.attribute = word.substr(0, sign);
        word = sign == std::string::npos || sign + 1 == word.size() ? "*" : bareList(word.substr(sign + 1));
    }
    for (const std::string& choice : split(word, '|'))
        term.patterns.push_back(term.field == Field::Anything ? "*" + choice + "*"
                                : term.field == Field::Scope  ? "*/" + joined(split(choice, '/'), "/") + "/*"
                                : term.field == Field::Sizes  ? bareShape(choice)
                                                              : choice);
    return term;
}

bool Query::Term::accepts(std::string_view subject) const {
    const std::string lower = lowercase(subject);
    return std::ranges::any_of(patterns, [&](const std::string& pattern) { return fitsWildcard(pattern, lower); });
}

bool Query::Term::acceptsValue(const Version& version, ValueId value) const {
    if (!value)
        return false;
    const Type& type = version.analysis.typeOf(value);
    switch (field) {
    case Field::Anything:
    case Field::Name:
    case Field::Value: return accepts(version.model.value(value).name);
    case Field::Element: return accepts(describe(withoutShape(type)));
    case Field::Sizes: return type.shape && accepts(bareShape(describe(*type.shape)));
    default: return false;
    }
}

bool Query::Term::acceptsNode(const Version& version, const Node& node) const {
    const auto anyOf = [&](std::span<const ValueId> values) {
        return std::ranges::any_of(values, [&](ValueId value) { return acceptsValue(version, value); });
    };
    switch (field) {
    case Field::Anything:
        return accepts(node.name) || accepts(node.op.type) || anyOf(node.outputs) ||
               std::ranges::any_of(node.inputs, [&](ValueId value) {
                   return value && version.model.value(value).weight && acceptsValue(version, value);
               });
    case Field::Operator: return accepts(node.op.type) || (!node.op.domain.empty() && accepts(node.op.qualified()));
    case Field::Name: return accepts(node.name);
    case Field::Value: return anyOf(node.inputs) || anyOf(node.outputs);
    case Field::Scope: return accepts("/" + joined(version.model.dialect->scopeOf(node), "/") + "/");
    case Field::Role: {
        const Role role = roleIn(version.model, node);
        return accepts(nameOf(role)) || (role == Role::Optimizer && accepts("optimiser"));
    }
    case Field::Attribute:
        return std::ranges::any_of(node.attributes, [&](const Attribute& set) {
            return fitsWildcard(attribute, lowercase(set.name)) && accepts(bareList(describe(set.value, SIZE_MAX)));
        });
    default: return anyOf(node.outputs);
    }
}

bool Query::matches(const Version& version, NodeId node) const {
    return !empty() && std::ranges::all_of(m_terms, [&](const Term& term) {
        return term.acceptsNode(version, version.model.node(node)) != term.negated;
    });
}

bool Query::matches(const Version& version, ValueId value) const {
    return !std::ranges::all_of(m_terms, &Term::negated) && std::ranges::all_of(m_terms, [&](const Term& term) {
        return term.acceptsValue(version, value) != term.negated;
    });
}

std::vector<Match> search(const Version& version, const Query& query, const std::stop_token& stop) {
    const Model& model = version.model;
    std::vector<GraphId> graphs = model.allGraphs();
    std::ranges::stable_partition(graphs, [&](GraphId graph) { return graph == model.root; });
    std::vector<Match> matches;
    for (const GraphId graph : graphs) {
        for (const ValueId input : fedInputs(model, graph))
            if (query.matches(version, input))
                matches.push_back({graph, {}, input});
        for (const NodeId node : model.graph(graph).nodes) {
            stopIfAsked(stop);
            if (query.matches(version, node))
                matches.push_back({graph, node});
        }
    }
    return matches;
}

} // namespace netwright
