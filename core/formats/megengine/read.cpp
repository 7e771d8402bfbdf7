#include "core/base/error.h"
#include "core/formats/megengine/layouts.h"
#include "core/formats/megengine/megengine.h"
#include "core/formats/megengine/operators.h"
#include "core/formats/megengine/save.h"
#include "core/formats/megengine/tensors.h"
#include "core/graph/names.h"

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>
#include <set>

namespace netwright::megengine_format {
namespace {

bool isVersion2(std::string_view start) {
    return start.size() >= 12 && (start.substr(8, 4) == "mgv2" || start.substr(8, 4) == "mge2");
}

/// Its refusals say only what is wrong.
class Reader {
public:
    Reader(SourceFilePtr file, const std::stop_token& stop) : m_file(std::move(file)), m_stop(stop) {
        m_model.dialect = &dialect();
        m_model.root = m_model.addGraph({});
    }

    Model read() {
        unwrap();

        findOutputs();
        for (std::size_t place = 0; Json& op : m_graph["operators"]) {
            stopIfAsked(m_stop);
            addOperator(op, place++);
        }
        m_model.setInputs(m_model.root, m_inputs);
        setOutputs();
        if (m_container != Container::Mgv2 && m_nextTensor != m_tensorsEnd)
            refuse("is damaged: its tensors do not fill the space for them");
        for (const char* modelled : {"operators", "outputs", "variables", "aliases"})
            if (m_graph.contains(modelled))
                m_graph[modelled] = Json::array();
        m_record["graph"] = std::move(m_graph);
        m_model.record = recordOf(m_record);
        return std::move(m_model);
    }

private:
    std::string take(std::uint64_t length) {
        const std::int64_t start = skip(length);
        return m_file->read(start, m_offset - start);
    }

    std::int64_t skip(std::uint64_t length) {
        if (std::cmp_greater(length, m_file->size() - m_offset))
            refuse("is truncated: it ends after {}", humanBytes(m_file->size()));
        return std::exchange(m_offset, m_offset + static_cast<std::int64_t>(length));
    }

    std::string peek(std::int64_t length) const {
        return m_file->read(m_offset, std::min(length, m_file->size() - m_offset));
    }

    template <class Number>
    Number takeNumber() {
        std::array<char, sizeof(Number)> bytes{};
        std::ranges::copy(take(bytes.size()), bytes.begin());
        return std::bit_cast<Number>(bytes);
    }

    void unwrap() {
        m_record["wrapper"] = binaryOf(peek(8) == "mgbtest0" ? take(12) : "");
        m_container = peek(4) == "MGBS" ? Container::Mgbs : peek(4) == "MGBC" ? Container::Mgbc : Container::Mgv2;
        if (m_container != Container::Mgv2) {
            m_record["header"] = binaryOf(take(m_container == Container::Mgbs ? 8 : 16));
            m_nextTensor = skip(takeNumber<std::uint64_t>());
            m_tensorsEnd = m_offset;
        }
        m_bufferStart = m_offset;
        const auto size = takeNumber<std::uint32_t>();
        skip(size);
        // A copy is aligned, which the buffer in the file need not be.
        const std::string buffer =
            size < 8 || size > INT32_MAX - 8 ? "" : m_file->read(m_bufferStart, m_offset - m_bufferStart);
        if (m_container == Container::Mgv2 ? !isVersion2(buffer) : buffer.empty() || buffer.substr(8, 4) != "mgb1")
            refuse("is damaged: its graph is not where the header says");
        try {
            m_graph = flat::decode(Blob(buffer), layouts(), m_container == Container::Mgv2 ? "Graph2" : "Graph1",
                                   flat::Prefix::Size);
        } catch (const Refusal& refusal) {
            refuse("is damaged: {}", refusal.what());
        }
        m_record["container"] = m_container;
        m_record["identifier"] = buffer.substr(8, 4);
        m_record["tail"] = binaryOf(take(m_file->size() - m_offset));
    }

    /// If there are aliases, they give the outputs their order and their names.
    void findOutputs() {
        const Json listed = m_graph.value("outputs", Json::array());
        std::vector<Json> plain;
        for (std::size_t index = 0; index < listed.size(); index += m_container == Container::Mgv2 ? 1 : 2)
            plain.push_back(m_container == Container::Mgv2
                                ? listed[index]
                                : Json{{"variable", listed[index]}, {"original", listed.at(index + 1)}});
        std::map<std::uint32_t, std::size_t> byOriginal;
        for (std::size_t index = 0; index < plain.size(); ++index) {
            plain[index]["place"] = index;
            byOriginal.emplace(plain[index].value("original", 0U), index);
        }
        std::set<std::size_t> aliased;
        for (const Json& alias : m_graph.value("aliases", Json::array())) {
            const auto found = byOriginal.find(alias.value("original", 0U));
            if (found == byOriginal.end())
                refuse("is damaged: the alias '{}' stands for no output", alias.value("name", ""));
            m_outputs.emplace_back(plain[*aliased.insert(found->second).first])["alias"] = alias.value("name", "");
            m_aliases.emplace(m_outputs.back().value("variable", 0U), alias.value("name", ""));
        }
        for (std::size_t index = 0; index < plain.size(); ++index)
            if (!aliased.contains(index))
                m_outputs.push_back(plain[index]);
    }

    void setOutputs() {
        std::vector<Port> ports;
        bool endsWell = m_container == Container::Mgv2 || m_outputs.empty() || m_graph["operators"].empty() ||
                        m_graph["operators"].back().contains("output_names");
        for (const Json& output : m_outputs) {
            ports.push_back({variable(output.value("variable", 0U)), recordOf(output)});
            endsWell |= output.value("variable", 0U) >= m_firstOfLast;
        }
        if (!endsWell)
            refuseWiring();
        m_model.setOutputs(m_model.root, std::move(ports));
    }

    [[noreturn]] void refuseWiring() const {
        if (m_container == Container::Mgv2)
            refuse("is damaged: its variables are not numbered in the order of their operators");
        refuse("has wiring that cannot be recovered: this container does not say how many outputs an operator has, and "
               "one has an unusual number. Dump it again with all variable names kept");
    }

    ValueId variable(std::uint32_t id) const {
        if (id >= m_variables.size())
            refuseWiring();
        return m_variables[id];
    }

    Tensor tensorFrom(Json described) {
        const Type type = typeIn(described);
        Tensor tensor{type.element, described.value("shape", std::vector<std::int64_t>())};
        if (m_container == Container::Mgv2) {
            const Json range = described.value("data", Json::array({0, 0}));
            tensor.data = Blob(m_file, m_bufferStart + range[0].get<std::int64_t>(), range[1]);
        } else {
            const std::int64_t size = described.value("size", std::int64_t{0});
            const std::int64_t skipped = described.value("skipped", std::int64_t{0});
            if (skipped > size || size > m_tensorsEnd - m_nextTensor)
                refuse("is damaged: its tensors overrun the space for them");
            described["prefix"] = binaryOf(m_file->read(m_nextTensor, skipped));
            tensor.data = Blob(m_file, std::exchange(m_nextTensor, m_nextTensor + size) + skipped, size - skipped);
        }
        if (!m_record.contains("device") && described.contains("device"))
            m_record["device"] = described["device"];
        tensor.record = recordOf(described);
        return tensor;
    }

    /// Names are scarce and may repeat, so the record holds the one that is shown beside the file's own.
    ValueId addVariable(const Json& op, std::size_t slot, const std::string& tensorName, Json record) {
        const auto id = static_cast<std::uint32_t>(m_variables.size());
        const Json names = op.value("output_names", Json::array());
        record["variable"] = m_graph.contains("variables") && id < m_graph["variables"].size()
                                 ? m_graph["variables"][id]
                                 : Json::object();
        if (slot < names.size())
            record["variable"]["name"] = names[slot];
        const std::string name = !tensorName.empty()      ? tensorName
                                 : m_aliases.contains(id) ? m_aliases.at(id)
                                                          : record["variable"].value("name", "");
        const ValueId value = m_model.addValue(m_model.root, m_names.fresh(name.empty() ? text("var{}", id) : name));
        record["shown"] = m_model.value(value).name;
        m_model.setRecord(value, recordOf(record));
        return m_variables.emplace_back(value);
    }

    void addSources(const Json& op, std::size_t place, std::vector<Tensor> tensors) {
        for (std::size_t slot = 0; Tensor& tensor : tensors) {
            Json described = jsonIn(tensor.record);
            const bool isInput = op.at("read_as") == "Host2DeviceCopy";
            Json source{{"op", op}, {"place", place}};
            const ValueId value =
                addVariable(op, slot++, described.value("name", ""), isInput ? Json::object() : source);
            if (!isInput) {
                m_model.addWeight(value, std::make_shared<const Tensor>(std::move(tensor)));
                continue;
            }
            m_model.declare(value, typeIn(described));
            source["tensor"] = described;
            source["default"] = binaryOf(tensor.data.read());
            m_inputs.push_back({value, recordOf(source)});
        }
    }

    void addOperator(Json& op, std::size_t place) {
        const std::uint64_t id = op.value("id", std::uint64_t{0});
        const std::string spelt = op.value("type", "");
        const std::string type = typeWithId(id).value_or(spelt.empty() ? text("Operator_{:016x}", id) : spelt);
        op["read_as"] = type;
        op["container"] = m_container;
        Node node{.name = op.value("name", ""),
                  .op = {type},
                  .attributes = attributesIn(op.value("parameters", Json())),
                  .priority = op.value("priority", 0),
                  .graph = m_model.root};
        for (const std::uint32_t input : op.value("inputs", std::vector<std::uint32_t>()))
            node.inputs.push_back(variable(input));
        std::vector<Tensor> tensors;
        for (const Json& described : op.value("tensors", Json::array()))
            tensors.push_back(tensorFrom(described));
        if (op.contains("tensors"))
            op["tensors"] = Json::array();

        const auto stated = op.value("outputs", std::vector<std::uint32_t>());
        m_firstOfLast = m_variables.size();
        if (!std::ranges::equal(stated, std::views::iota(m_firstOfLast, m_firstOfLast + stated.size())))
            refuseWiring();
        const std::size_t named = op.value("output_names", Json::array()).size();
        const std::size_t count =
            m_container == Container::Mgv2 ? stated.size()
            : named > 0                    ? named
                        : impliedOutputsOf(node, tensors.size(), isRelease17OrLater(m_container, m_graph));
        if (isSourceType(type) && node.inputs.empty() && count == tensors.size() && count > 0)
            return addSources(op, place, std::move(tensors));

        for (std::size_t slot = 0; slot < count; ++slot) {
            const ValueId value = node.outputs.emplace_back(addVariable(op, slot, "", Json::object()));
            if (const Type stating = typeIn(jsonIn(m_model.value(value).record).at("variable")); stating.shape)
                m_model.declare(value, stating);
        }
        if (hasResultLast(node.op) && count > 0)
            std::ranges::rotate(node.outputs, node.outputs.end() - 1);
        std::vector<TensorPtr> held;
        for (Tensor& tensor : tensors)
            held.push_back(std::make_shared<const Tensor>(std::move(tensor)));
        if (!held.empty())
            node.attributes.push_back({"value", held.size() == 1 ? AttributeValue(held.front()) : held});
        node.record = recordOf(op);
        m_model.addNode(std::move(node));
    }

    SourceFilePtr m_file;
    const std::stop_token& m_stop;
    Model m_model;
    Container m_container = Container::Mgbs;
    Json m_graph;
    Json m_record;
    std::int64_t m_offset = 0;
    std::int64_t m_bufferStart = 0;
    std::int64_t m_nextTensor = 0;
    std::int64_t m_tensorsEnd = 0;
    std::vector<ValueId> m_variables;
    /// The id of the last operator's first output.
    std::size_t m_firstOfLast = 0;
    std::vector<Port> m_inputs;
    std::vector<Json> m_outputs;
    std::map<std::uint32_t, std::string> m_aliases;
    Names m_names;
};

bool recognises(std::string_view start) {
    return start.starts_with("MGBS") || start.starts_with("MGBC") || start.starts_with("mgbtest0") ||
           (isVersion2(start) && start[7] == '\0');
}

Model read(const SourceFilePtr& file, const std::stop_token& stop) try {
    return Reader(file, stop).read();
} catch (const Refusal& refusal) {
    refuse("'{}' {}.", file->path().string(), refusal.what());
}

} // namespace

Format format() {
    return {.id = "megengine",
            .dialect = dialect,
            .kinds = {{"MegEngine", {"*.mge"}}},
            .recognises = recognises,
            .read = read,
            .planSave = planFiles};
}

} // namespace netwright::megengine_format
