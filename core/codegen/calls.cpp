#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/codegen/writer.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

namespace netwright::codegen {
namespace {

/// "items" and 3 from "items[3]".
std::pair<std::string, std::optional<std::int64_t>> splitIndex(const std::string& code) {
    const std::size_t open = code.rfind('[');
    if (open == std::string::npos || open == 0 || !code.ends_with(']'))
        return {code, std::nullopt};
    return {code.substr(0, open), parseInteger(std::string_view(code).substr(open + 1, code.size() - open - 2))};
}

/// A slice, if the items are evenly spaced in one list, and else a list of them.
std::string gathered(const Class& written, const Codes& items) {
    const auto [base, first] = splitIndex(items.front());
    const std::int64_t step = splitIndex(items.at(1)).second.value_or(0) - first.value_or(0);
    for (std::int64_t at = 0; at < std::ssize(items); ++at)
        if (!first || step <= 0 || items[at] != text("{}[{}]", base, *first + at * step))
            return listOf(items);
    const std::int64_t end = *first + std::ssize(items) * step;
    const bool reachesEnd = written.lengths.contains(base) && end >= written.lengths.at(base);
    if (reachesEnd && *first == 0 && step == 1)
        return base;
    return text("{}[{}:{}{}]", base, *first == 0 && step == 1 ? "" : std::to_string(*first),
                reachesEnd ? "" : std::to_string(end), step == 1 ? "" : text(":{}", step));
}

std::string argumentFor(Scope& scope, ValueId value, const std::string& device) {
    const Term term = scope.termOf(value);
    return term.kind != Term::Kind::Sizes ? scope.tensorOf(value, device)
           : term.isScalar                ? term.items[0].code
                                          : term.listCode();
}

std::vector<NodeId> originsOf(const Source& source, std::span<const Call> calls) {
    std::vector<NodeId> origins;
    for (const Call& each : calls)
        for (const NodeId node : each.nodes)
            origins.append_range(source.noteOf(node).origins);
    return origins;
}

std::string assigning(const Codes& targets, const std::string& code) {
    return targets.empty() ? code : joined(targets, ", ") + " = " + code;
}

void writeCall(Scope& scope, const Call& single) {
    Codes arguments;
    Codes targets;
    for (const ValueId argument : single.arguments)
        arguments.push_back(argumentFor(scope, argument, single.device));
    for (const ValueId result : single.results)
        targets.push_back(scope.termOf(result).code);
    const std::string module = single.index ? text("{}[{}]", single.holder, *single.index) : single.holder;
    scope.write(assigning(targets, call(module, arguments)), originsOf(scope.shared().source, {&single, 1}), false);
}

/// Calls of consecutive members of a list.
class Loop {
public:
    /// Takes as many of the calls as are wired alike, which may be just one.
    Loop(Scope& scope, std::span<const Call> calls) : m_scope(scope), m_calls(calls.first(1)) {
        std::unordered_set<ValueId> made;
        while (m_calls.size() < calls.size() && continues(m_calls.back(), calls[m_calls.size()], made))
            m_calls = calls.first(m_calls.size() + 1);
    }

    std::size_t length() const { return m_calls.size(); }

    void write() {
        const Call& first = m_calls.front();
        Codes targets(first.results.size());
        Codes variables{
            m_scope.variable(first.name.ends_with('s') ? first.name.substr(0, first.name.size() - 1) : "block")};
        Codes lists{
            length() == first.listLength
                ? first.holder
                : text("{}[{}:{}]", first.holder, *first.index == 0 ? "" : std::to_string(*first.index),
                       *first.index + length() == first.listLength ? "" : std::to_string(*first.index + length()))};
        Codes arguments;
        for (const auto& [position, feed] : std::views::enumerate(m_feeds)) {
            const std::string code = argumentFor(m_scope, first.arguments[position], first.device);
            if (feed == same) {
                arguments.push_back(code);
            } else if (feed == varying) {
                Codes items;
                for (const Call& each : m_calls)
                    items.push_back(m_scope.termOf(each.arguments[position]).code);
                lists.push_back(gathered(m_scope.written(), items));
                variables.push_back(m_scope.variable(lastWordOf(first.arguments[position])));
                arguments.push_back(variables.back() +
                                    (first.device.empty() ? "" : text(".to({})", stringLiteral(first.device))));
            } else {
                arguments.push_back(targets[feed] = m_scope.termOf(m_calls.back().results[feed]).code);
                m_scope.write(targets[feed] + " = " + code);
            }
        }
        const std::vector<std::size_t> kept = resultsToKeep();
        const std::string collected = kept.empty() ? "" : m_scope.variable(firstWordOf(first.results[kept.front()]));
        Codes additions;
        for (std::size_t slot = 0; slot < targets.size(); ++slot) {
            if (targets[slot].empty())
                targets[slot] = m_scope.variable("new_" + lastWordOf(first.results[slot]));
            if (std::ranges::contains(kept, slot))
                additions.push_back(targets[slot]);
        }
        if (!kept.empty())
            m_scope.write(collected + " = []");
        const std::vector<NodeId> origins = originsOf(m_scope.shared().source, m_calls);
        m_scope.write(text("for {} in {}:", joined(variables, ", "), lists.size() == 1 ? lists[0] : call("zip", lists)),
                      origins, false);
        m_scope.indented([&] {
            m_scope.write(assigning(targets, call(variables[0], arguments)), origins, false);
            if (!kept.empty())
                m_scope.write(kept.size() == 1 ? text("{}.append({})", collected, additions[0])
                                               : collected + " += " + listOf(additions));
        });
        m_scope.written().lengths[collected] = std::ssize(m_calls) * std::ssize(kept);
        for (std::size_t index = 0; const Call& each : m_calls)
            for (const std::size_t slot : kept)
                m_scope.bind(each.results[slot],
                             Scope::heldBy(text("{}[{}]", collected, index++), m_scope.termOf(each.results[slot])));
    }

private:
    /// Where an argument comes from, unless it is a result of the call before, which is given by its position.
    static constexpr int same = -1;
    static constexpr int varying = -2;

    bool continues(const Call& last, const Call& next, std::unordered_set<ValueId>& made) {
        if (!last.index || next.holder != last.holder || next.index != *last.index + 1 || next.device != last.device ||
            next.arguments.size() != last.arguments.size() || next.results.size() != last.results.size())
            return false;
        made.insert_range(last.results);
        std::vector<int> feeds;
        for (const auto& [before, now] : std::views::zip(last.arguments, next.arguments)) {
            const auto carried = std::ranges::find(last.results, now);
            const int feed = now == before                   ? same
                             : carried != last.results.end() ? static_cast<int>(carried - last.results.begin())
                                                             : varying;
            const bool isTensor =
                m_scope.termOf(now).kind == Term::Kind::Tensor && m_scope.termOf(before).kind == Term::Kind::Tensor;
            if ((feed == varying && made.contains(now)) || (feed != same && !isTensor) ||
                (feed >= 0 && std::ranges::contains(feeds, feed)))
                return false;
            feeds.push_back(feed);
        }
        if (m_calls.size() > 1 && feeds != m_feeds)
            return false;
        m_feeds = std::move(feeds);
        return true;
    }

    /// Those that are needed after the loop from any round but the last.
    std::vector<std::size_t> resultsToKeep() const {
        const Model& model = m_scope.shared().source.model();
        std::vector<std::size_t> kept;
        for (std::size_t slot = 0; slot < m_calls.front().results.size(); ++slot) {
            bool isNeeded = !std::ranges::contains(m_feeds, static_cast<int>(slot));
            for (const auto& [each, next] : m_calls | std::views::pairwise) {
                const Value& result = model.value(each.results[slot]);
                isNeeded =
                    isNeeded || !result.outputOf.empty() || std::ranges::any_of(result.uses, [&](Use use) {
                        const NodeId reader = holderIn(model, result.graph, use.node);
                        return !std::ranges::contains(each.nodes, reader) && !std::ranges::contains(next.nodes, reader);
                    });
            }
            if (isNeeded)
                kept.push_back(slot);
        }
        return kept;
    }

    /// "present" and "key" from "present.0.key".
    Codes wordsOf(ValueId value) const {
        const Source& source = m_scope.shared().source;
        const Codes words = split(source.model().value(value).name, '.');
        return words.size() > 2 && !source.model().value(value).name.contains('/')
                   ? words
                   : Codes{m_calls.front().name + "_results", source.nameOf(value)};
    }
    std::string firstWordOf(ValueId value) const { return wordsOf(value).front(); }
    std::string lastWordOf(ValueId value) const { return wordsOf(value).back(); }

    Scope& m_scope;
    std::span<const Call> m_calls;
    std::vector<int> m_feeds;
};

} // namespace

void writeCalls(Scope& scope, std::span<const Call> calls) {
    while (!calls.empty()) {
        Loop loop(scope, calls);
        loop.length() > 1 ? loop.write() : writeCall(scope, calls.front());
        calls = calls.subspan(loop.length());
    }
}

void writeReturn(Scope& scope, const Codes& results, const Codes& annotations) {
    constexpr std::size_t mostSpeltOut = 4;
    Class& written = scope.written();
    Codes parts;
    const auto follows = [](const std::string& a, const std::string& b) {
        const auto [base, index] = splitIndex(a);
        return index && b == text("{}[{}]", base, *index + 1);
    };
    for (const auto run : results | std::views::chunk_by(follows))
        run.size() > mostSpeltOut / 2 ? parts.push_back("*" + gathered(written, Codes(run.begin(), run.end())))
                                      : parts.append_range(run);
    const bool areAlike =
        annotations.size() > mostSpeltOut && std::ranges::count(annotations, annotations[0]) == std::ssize(annotations);
    written.returns = results.empty()       ? "None"
                      : results.size() == 1 ? annotations[0]
                                            : "tuple" + listOf(areAlike ? Codes{annotations[0], "..."} : annotations);
    // A result that is made by the last statement is returned by it.
    Statement* last = written.forward.empty() ? nullptr : &written.forward.back();
    const std::string listed = joined(parts, ", ");
    if (last && last->depth == 0 && !results.empty() && last->code.starts_with(listed + " = ") && results.size() == 1)
        last->code.replace(0, listed.size() + 3, "return ");
    else if (results.empty())
        scope.write("return");
    else
        scope.write("return " + (parts.size() > mostSpeltOut || (parts.size() == 1 && results.size() > 1)
                                     ? "(" + listed + (parts.size() == 1 ? ",)" : ")")
                                     : listed));
}

} // namespace netwright::codegen
