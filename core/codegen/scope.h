#pragma once

#include "core/codegen/program.h"
#include "core/codegen/source.h"

namespace netwright::codegen {

/// A whole number in Python.
struct Int {
    std::string code;
    std::optional<std::int64_t> number;
    /// Python rounds a quotient down and ONNX toward zero, so this matters.
    bool isNonNegative = false;

    static Int of(std::int64_t value) { return {std::to_string(value), value, value >= 0}; }
};
using Ints = std::vector<Int>;

/// What stands for a value in the code.
struct Term {
    enum class Kind {
        Tensor,
        /// A sequence of tensors.
        List,
        /// A small tensor of integers, of rank 0 or 1, that is held as Python's own. Arithmetic on sizes stays in
        /// these.
        Sizes,
    };
    Kind kind = Kind::Tensor;
    /// Of sizes, it may be empty: the items are then written out.
    std::string code;
    Ints items;
    bool isScalar = false;
    /// Empty if it is where the caller put it.
    std::string device;
    /// Nodes that went into it and have no line of their own.
    std::vector<NodeId> folded;

    bool isConstant() const;
    /// A list of sizes as a whole.
    std::string listCode() const;
};

/// A parameter or a buffer of a module.
struct Holding {
    /// Its name in the module. Empty for a tensor that is an attribute itself.
    std::string name;
    /// Empty if the data is made of several values, or of none.
    ValueId value;
    Type type;
    std::function<TensorPtr()> read;
    bool isLearnt = true;
};

/// What all classes of one export share.
struct Export {
    Source source;
    std::stop_token stop;
    Program program;
    Obstacles obstacles;
    /// The first holder of each parameter, and its device.
    std::map<ValueId, std::pair<Member, std::string>> holders;
};

/// One instance of a class while it is written. What it reads from outside becomes a parameter when it is first needed.
class Scope {
public:
    /// If all that it holds runs on one device, `device` is that, and its code need not say so.
    Scope(Export& shared, Scope* outer, int instance, std::optional<std::string> device);

    Export& shared() const { return m_shared; }
    Class& written() { return m_class; }
    int instance() const { return m_instance; }
    /// Of indentation, for the next statement.
    int depth() const { return m_depth; }
    /// The values that it takes, in order.
    std::span<const ValueId> arguments() const { return m_arguments; }
    /// What the code must say for a node: nothing in a class that is all on one device.
    std::string deviceFor(const std::string& device) const { return m_device ? "" : device; }

    Term termOf(ValueId value, const std::string& device = {});
    void bind(ValueId value, Term term) { m_terms[value] = std::move(term); }
    /// A term like another, that a variable holds. Items that are numbers stay so.
    static Term heldBy(const std::string& variable, Term like);
    static std::string annotationOf(const Term& term);

    /// The value as a tensor, or a list of them, on a device.
    std::string tensorOf(ValueId value, const std::string& device);
    /// The argument `device=…` for a new tensor, or nothing if there is no tensor to go by.
    std::string deviceArgument(const std::string& device);

    std::string variable(const std::string& wanted) { return m_class.add({wanted}); }
    /// The variable for a value: one that was promised to it, else a new one.
    std::string variableFor(ValueId value, const std::string& wanted);
    void promise(ValueId value, const std::string& token) { m_promised[value] = token; }

    void write(std::string code, std::vector<NodeId> nodes = {}, bool computes = true);
    /// For the statements of a loop or a branch.
    void indented(const std::function<void()>& writeBlock);
    /// Adds an attribute that is a module, and returns the code for it.
    std::string addModule(const std::string& wanted, const std::string& constructor, std::span<const Holding> holdings,
                          const Source::Note& note, const std::string& device);

private:
    Term storedTerm(ValueId value, const TensorPtr& tensor, const std::string& device);
    Term parameterFor(ValueId value);
    void hold(const std::string& attribute, const Holding& holding, const std::string& device);

    Export& m_shared;
    Scope* m_outer;
    int m_instance;
    std::optional<std::string> m_device;
    Class m_class;
    int m_depth = 0;
    std::unordered_map<ValueId, Term> m_terms;
    std::unordered_map<ValueId, std::string> m_promised;
    std::vector<ValueId> m_arguments;
};

/// Whether a stored tensor is written as a number, or as Python's integers.
bool isLiteral(const Model& model, ValueId value);
Holding holdingOf(const Model& model, std::string name, ValueId value, bool isLearnt = true);

} // namespace netwright::codegen
