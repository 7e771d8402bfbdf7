#include "core/edits/onnx/batch/mends.h"

#include "core/graph/dialect.h"
#include "core/graph/tensor_data.h"
#include "core/transform/new_nodes.h"
#include "core/transform/stored.h"
#include "core/transform/surgery.h"

namespace netwright::batch {
namespace {

class Mender {
public:
    Mender(Transaction& transaction, std::int64_t oldSize)
        : m_transaction(transaction), m_model(transaction.model()), m_oldSize(oldSize) {}

    void apply(const Mend& mend) {
        m_reader = mend.node;
        switch (mend.kind) {
        case Mend::Kind::SetAttribute:
            return setAttribute(m_model, mend.node, mend.attribute.name, mend.attribute.value);
        case Mend::Kind::PassOn: return m_model.setOperator(mend.node, m_model.dialect->identity(), {});
        case Mend::Kind::SetInput: return setList(mend);
        case Mend::Kind::ScaleEntry: return replaceInput(mend, scaledList(mend));
        case Mend::Kind::Repeat: return replaceInput(mend, repeated(mend));
        }
    }

    void finish() {
        for (const auto& [change, uses] : m_newLists) {
            const auto& [value, numbers] = change;
            storeFor(m_transaction, value, uses, converted(tensorOf(numbers), constantOf(m_model, value)->element));
        }
        dropUnread(m_model, m_replaced);
    }

private:
    using Integers = std::vector<std::int64_t>;

    static TensorPtr tensorOf(const Integers& numbers) { return makeTensor({std::ssize(numbers)}, numbers); }

    ValueId inputOf(const Mend& mend) const {
        const std::vector<ValueId>& inputs = m_model.node(mend.node).inputs;
        return mend.slot < inputs.size() ? inputs[mend.slot] : ValueId{};
    }

    ValueId list(const Integers& numbers) { return addStored(m_transaction, m_reader, "sizes", tensorOf(numbers)); }

    ValueId add(const std::string& op, std::vector<ValueId> inputs, std::vector<Attribute> attributes = {}) {
        return addHelper(m_transaction, m_reader, op, std::move(inputs), std::move(attributes));
    }

    void replaceInput(const Mend& mend, ValueId value) {
        std::vector<ValueId> inputs = m_model.node(mend.node).inputs;
        inputs.resize(std::max(inputs.size(), mend.slot + 1));
        m_replaced.push_back(std::exchange(inputs[mend.slot], value));
        m_model.setInputs(mend.node, std::move(inputs));
    }

    /// The readers of one constant that need the same list go on sharing it.
    void setList(const Mend& mend) {
        if (const ValueId old = inputOf(mend); old && constantOf(m_model, old))
            m_newLists[{old, mend.numbers}].push_back({mend.node, static_cast<int>(mend.slot)});
        else
            replaceInput(mend,
                         addStored(m_transaction, m_reader, "sizes", converted(tensorOf(mend.numbers), mend.element)));
    }

    /// `numbers`, with the one at the mend's position multiplied by the batch size.
    ValueId timesBatch(const Mend& mend, const Integers& numbers) {
        const SizeSource& source = mend.source;
        ValueId size = add("Gather", {add("Shape", {source.value}), list({source.axis})});
        const auto entry = numbers.begin() + static_cast<std::ptrdiff_t>(mend.position);
        if (*entry != source.lengthPerSample && source.lengthPerSample != 1)
            size = add("Div", {size, list({source.lengthPerSample})});
        if (*entry != source.lengthPerSample && *entry != 1)
            size = add("Mul", {size, list({*entry})});
        std::vector<ValueId> parts{size};
        if (entry != numbers.begin())
            parts.insert(parts.begin(), list({numbers.begin(), entry}));
        if (entry + 1 != numbers.end())
            parts.push_back(list({entry + 1, numbers.end()}));
        if (parts.size() == 1)
            return size;
        return add("Concat", parts, {{"axis", std::int64_t{0}}});
    }

    ValueId scaledList(const Mend& mend) {
        if (Integers numbers = mend.numbers; !numbers.empty()) {
            numbers[mend.position] /= m_oldSize;
            return timesBatch(mend, numbers);
        }
        Integers factors(mend.count, 1);
        const ValueId scaled = add("Mul", {inputOf(mend), timesBatch(mend, factors)});
        factors[mend.position] = m_oldSize;
        return m_oldSize == 1 ? scaled : add("Div", {scaled, list(factors)});
    }

    ValueId repeated(const Mend& mend) {
        constexpr std::int64_t firstWithExpand = 8;
        ValueId one = inputOf(mend);
        if (const TensorPtr tensor = constantOf(m_model, one); tensor && !mend.numbers.empty())
            one = addStored(m_transaction, m_reader, "for_one", takeAlong(tensor, mend.position, mend.numbers));
        else if (!mend.numbers.empty())
            one = add("Gather", {one, list(mend.numbers)}, {{"axis", static_cast<std::int64_t>(mend.position)}});
        const bool expands =
            mend.isOneRow && versionOf(m_model.opsetsFor(m_model.node(m_reader).graph), "") >= firstWithExpand;
        return add(expands ? "Expand" : "Tile", {one, timesBatch(mend, Integers(mend.count, 1))});
    }

    Transaction& m_transaction;
    Model& m_model;
    std::int64_t m_oldSize;
    NodeId m_reader;
    std::map<std::pair<ValueId, Integers>, std::vector<Use>> m_newLists;
    std::vector<ValueId> m_replaced;
};

} // namespace

void applyMends(Transaction& transaction, std::span<const Mend> mends, std::int64_t oldSize) {
    Mender mender(transaction, oldSize);
    for (const Mend& mend : mends)
        mender.apply(mend);
    mender.finish();
}

} // namespace netwright::batch
