#pragma once

#include "core/codegen/python.h"
#include "core/codegen/pytorch.h"

#include <set>

/// A script before its names are chosen. Code refers to variables, attributes and classes by tokens, so that groups
/// which differ only in their names give the same text, and can share a class.
namespace netwright::codegen {

struct Statement {
    std::string code;
    int depth = 0;
    std::vector<NodeId> nodes;
    bool computes = false;
    std::size_t ownCount = 0;
};

struct Class {
    struct Symbol {
        std::string wanted;
        bool isAttribute = false;
        bool isParameter = false;
    };

    std::string wanted;
    std::vector<Symbol> symbols;
    std::vector<Statement> setup;
    /// Of forward, each with its type.
    Codes parameters;
    std::string returns;
    std::string doc;
    std::vector<Statement> forward;
    /// Of the lists that variables hold, by token.
    std::map<std::string, std::int64_t> lengths;

    /// Returns its token.
    std::string add(Symbol symbol);
    /// The name that a token wants, or nothing for other code.
    std::string wantedBy(std::string_view code) const;
};

/// A module or a tensor in the tree of modules: an attribute of an instance, and what follows it.
struct Member {
    int instance = 0;
    std::string attribute;
    /// Such as "weight", or a position in a list.
    std::string inner;
};

class Program {
public:
    /// The root is instance 0, and is there from the start.
    int addInstance(Member place);
    /// Returns the token of the class, which is an earlier one's if that is the same.
    std::string finish(int instance, Class finished);

    void addWeight(Member member, Type type, std::function<TensorPtr()> read);
    /// `member` is the same parameter as `original`.
    void tie(Member member, Member original);

    Script print() const;

private:
    struct Instance {
        Member place;
        std::size_t type = 0;
    };
    /// As a key of the state dict, or as code.
    std::string pathOf(const Member& member, std::span<const Codes> names, bool asCode) const;

    std::vector<Class> m_classes;
    std::map<std::string, std::size_t> m_classByText;
    std::vector<Instance> m_instances{{}};
    std::vector<std::pair<Member, Script::Weight>> m_weights;
    std::vector<std::pair<Member, Member>> m_ties;
};

/// The lines that go before the classes: the imports and helper functions that this code needs.
Codes preambleFor(const std::string& code);

/// What stops an export: for each reason, the operators or values that it concerns.
class Obstacles {
public:
    void add(const std::string& subject, const std::string& reason) { m_subjects[reason].insert(subject); }
    void refuseIfAny() const;

private:
    std::map<std::string, std::set<std::string>> m_subjects;
};

} // namespace netwright::codegen
