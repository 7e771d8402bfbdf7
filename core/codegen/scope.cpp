#include "core/codegen/scope.h"

#include "core/base/error.h"
#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"

#include <algorithm>
#include <ranges>

namespace netwright::codegen {
namespace {

bool holdsSizes(const Tensor& tensor) {
    constexpr std::int64_t most = 32;
    return (tensor.element == ElementType::Int64 || tensor.element == ElementType::Int32) && tensor.sizes.size() <= 1 &&
           tensor.elementCount() <= most;
}

/// "weight" from "layers.0.norm.weight".
std::string nameOfStored(const std::string& name) {
    const std::vector<std::string> steps = split(replaced(name.substr(name.rfind('/') + 1), "_output_0", ""), '.');
    const bool isMadeUp = steps.empty() || name.contains("::") || splitNumber(steps.back()).first.empty();
    return isMadeUp ? "weight" : snakeCase(steps.back());
}

} // namespace

bool Term::isConstant() const {
    return kind == Kind::Sizes && std::ranges::all_of(items, [](const Int& item) { return item.number.has_value(); });
}

std::string Term::listCode() const {
    return code.empty() || isScalar ? listOf(Codes(std::from_range, items | std::views::transform(&Int::code))) : code;
}

bool isLiteral(const Model& model, ValueId value) {
    const TensorPtr tensor = constantOf(model, value);
    return tensor && tensor->fault.empty() && isNumeric(tensor->element) &&
           (holdsSizes(*tensor) || (tensor->elementCount() == 1 && !isTrainable(model, value)));
}

Holding holdingOf(const Model& model, std::string name, ValueId value, bool isLearnt) {
    const TensorPtr tensor = constantOf(model, value);
    return {std::move(name), value, tensor->type(), [tensor] { return TensorPtr(tensor); }, isLearnt};
}

Scope::Scope(Export& shared, Scope* outer, int instance, std::optional<std::string> device)
    : m_shared(shared), m_outer(outer), m_instance(instance), m_device(std::move(device)) {}

Term Scope::termOf(ValueId value, const std::string& device) {
    const Model& model = m_shared.source.model();
    if (const auto found = m_terms.find(value); found != m_terms.end())
        return found->second;
    const TensorPtr tensor = constantOf(model, value);
    if (tensor && isLiteral(model, value) && !holdsSizes(*tensor)) {
        const std::string number = numberLiteral(plainForm(tensor)->numbers(1).value().at(0), tensor->element);
        const std::string dtype = keyword("dtype", dtypeLiteral(tensor->element), "torch.float32");
        return {.code = tensor->sizes.empty()
                            ? call("torch.tensor", {number, dtype, deviceArgument(device)})
                            : call("torch.full", {listOf(tensor->sizes), number, dtype, deviceArgument(device)}),
                .device = device};
    }
    if (tensor && isLiteral(model, value)) {
        const Integers numbers = unpackIntegers(converted(tensor, ElementType::Int64)->packed());
        return {.kind = Term::Kind::Sizes,
                .items = {std::from_range, numbers | std::views::transform(Int::of)},
                .isScalar = tensor->sizes.empty()};
    }
    // A constant that several parts read belongs to the model, which hands it to them.
    const auto pathOf = [this](Use use) -> const std::vector<int>& { return m_shared.source.noteOf(use.node).path; };
    const std::vector<Use>& uses = model.value(value).uses;
    if (tensor && (!m_outer || isTrainable(model, value) ||
                   std::ranges::adjacent_find(uses, std::not_equal_to(), pathOf) == uses.end()))
        return m_terms[value] = storedTerm(value, tensor, device);
    if (!m_outer)
        refuse("It reads '{}', which cannot be written.", model.value(value).name);
    return m_terms[value] = parameterFor(value);
}

Term Scope::storedTerm(ValueId value, const TensorPtr& tensor, const std::string& device) {
    const Model& model = m_shared.source.model();
    const bool isLearnt = isTrainable(model, value);
    const std::string zeros =
        call("torch.zeros", {listOf(tensor->sizes), keyword("dtype", dtypeLiteral(tensor->element), "torch.float32"),
                             device.empty() ? "" : "device=" + stringLiteral(device)});
    const std::string wanted = nameOfStored(model.value(value).name);
    const std::string attribute = m_class.add({!isLearnt && wanted == "weight" ? "constant" : wanted, true});
    m_class.setup.push_back({isLearnt ? text("self.{} = nn.Parameter({})", attribute, zeros)
                                      : text(R"(self.register_buffer("{}", {}))", attribute, zeros)});
    hold(attribute, holdingOf(model, "", value, isLearnt), device);
    return {.code = "self." + attribute, .device = device};
}

Term Scope::parameterFor(ValueId value) {
    Term term = m_outer->termOf(value);
    if (term.isConstant())
        return term;
    const Value& own = m_shared.source.model().value(value);
    std::string wanted = m_outer->m_class.wantedBy(term.code);
    if (wanted.empty()) {
        // Of a port such as "past_key_values.3.key", the number is the caller's business.
        wanted = own.producer ? m_shared.source.noteOf(own.producer).name : own.name;
        if (const std::vector<std::string> steps = split(wanted, '.'); !own.producer && steps.size() > 2)
            wanted = steps.front().substr(0, steps.front().find('_')) + "_" + steps.back();
    }
    // What a part works on is not named after whatever made it.
    const bool isMain = own.producer && term.kind == Term::Kind::Tensor && m_arguments.empty();
    const std::string token = m_class.add({.wanted = isMain ? "x" : wanted, .isParameter = true});
    m_class.parameters.push_back(token + ": " + annotationOf(term));
    m_arguments.push_back(value);
    term.device = m_device ? "" : term.device;
    return heldBy(token, std::move(term));
}

Term Scope::heldBy(const std::string& variable, Term like) {
    like.code = variable;
    like.folded.clear();
    for (auto&& [index, item] : std::views::enumerate(like.items))
        item.code = item.number ? item.code : like.isScalar ? variable : text("{}[{}]", variable, index);
    return like;
}

std::string Scope::annotationOf(const Term& term) {
    return term.kind == Term::Kind::Tensor ? "Tensor"
           : term.kind == Term::Kind::List ? "list[Tensor]"
           : term.isScalar                 ? "int"
                                           : "Sequence[int]";
}

std::string Scope::tensorOf(ValueId value, const std::string& device) {
    const Term term = termOf(value, device);
    if (term.kind == Term::Kind::Sizes) {
        const ElementType element = m_shared.source.typeOf(value).element;
        const bool isImplied =
            !term.items.empty() && (element == ElementType::Int64 || element == ElementType::Unknown);
        return call("torch.tensor", {term.isScalar ? term.items[0].code : term.listCode(),
                                     isImplied ? "" : "dtype=" + dtypeLiteral(element), deviceArgument(device)});
    }
    if (device.empty() || device == term.device)
        return term.code;
    const std::string moved = text(".to({})", stringLiteral(device));
    if (term.kind == Term::Kind::Tensor)
        return atom(term.code) + moved;
    const std::string item = variable("item");
    return text("[{0}{1} for {0} in {2}]", item, moved, term.code);
}

std::string Scope::deviceArgument(const std::string& device) {
    if (!device.empty())
        return "device=" + stringLiteral(device);
    const Model& model = m_shared.source.model();
    std::vector<ValueId> candidates = m_arguments;
    for (const Port& port : model.graph(model.root).inputs)
        if (!model.value(port.value).weight && model.value(port.value).declared.kind == Type::Kind::Tensor)
            candidates.push_back(port.value);
    for (const ValueId candidate : candidates)
        if (const Term term = termOf(candidate); term.kind == Term::Kind::Tensor && term.device.empty())
            return text("device={}.device", term.code);
    return "";
}

std::string Scope::variableFor(ValueId value, const std::string& wanted) {
    const Model& model = m_shared.source.model();
    if (const auto promised = m_promised.find(value); promised != m_promised.end())
        return promised->second;
    const std::string& name = model.value(value).name;
    const bool isPort = !m_outer && std::ranges::contains(model.value(value).outputOf, model.root) &&
                        !name.contains('/') && !splitNumber(name).first.empty();
    return variable(isPort ? name : wanted);
}

void Scope::write(std::string code, std::vector<NodeId> nodes, bool computes) {
    m_class.forward.push_back({std::move(code), m_depth, std::move(nodes), computes});
}

void Scope::indented(const std::function<void()>& writeBlock) {
    const std::size_t before = m_class.forward.size();
    ++m_depth;
    writeBlock();
    if (m_class.forward.size() == before)
        write("pass");
    --m_depth;
}

std::string Scope::addModule(const std::string& wanted, const std::string& constructor,
                             std::span<const Holding> holdings, const Source::Note& note, const std::string& device) {
    const std::string attribute = m_class.add({wanted, true});
    m_class.setup.push_back(
        {text("self.{} = {}{}", attribute, constructor, device.empty() ? "" : text(".to({})", stringLiteral(device))),
         0, note.origins});
    for (const Holding& holding : holdings)
        hold(attribute, holding, device);
    return "self." + attribute;
}

void Scope::hold(const std::string& attribute, const Holding& holding, const std::string& device) {
    const Member member{m_instance, attribute, holding.name};
    const std::string place = m_device.value_or(device);
    if (holding.value && holding.isLearnt)
        if (const auto [first, isNew] = m_shared.holders.try_emplace(holding.value, member, place); !isNew) {
            if (first->second.second != place)
                refuse("The weight '{}' is tied, so all that read it must be on one device.",
                       m_shared.source.model().value(holding.value).name);
            return m_shared.program.tie(member, first->second.first);
        }
    m_shared.program.addWeight(member, holding.type, holding.read);
}

} // namespace netwright::codegen
