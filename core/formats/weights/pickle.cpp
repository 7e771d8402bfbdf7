#include "core/formats/weights/pickle.h"

#include "core/base/limits.h"

#include <bit>
#include <ranges>
#include <unordered_map>

namespace netwright::weights_format {

using PickleKind = Pickle::Object::Kind;

/// The opcodes of protocols 2 to 5.
class Pickle::Machine {
public:
    Machine(Pickle& pickle, Cursor& cursor) : m_pickle(pickle), m_cursor(cursor) {}

    const Object* run(const std::stop_token& stop) {
        for (std::int64_t steps = 0; steps < limits::recordsInFile; ++steps) {
            if (steps % 4096 == 0)
                stopIfAsked(stop);
            const auto code = m_cursor.number<std::uint8_t>();
            if (code == '.')
                return pop();
            if (!pushesValue(code) && !buildsContainer(code) && !movesObjects(code) && !callsNothing(code))
                refuse("Its pickle has the opcode 0x{:02x}, which protocols 2 to 5 do not write.", code);
        }
        refuse("Its pickle has more than {} steps, which is the limit.", grouped(limits::recordsInFile));
    }

private:
    bool push(Object object) {
        m_stack.push_back(m_pickle.m_objects.emplace_back(std::make_unique<Object>(std::move(object))).get());
        return true;
    }

    Object* top() const {
        if (m_stack.empty())
            refuse("Its pickle is damaged.");
        return m_stack.back();
    }

    Object* pop() {
        Object* last = top();
        m_stack.pop_back();
        return last;
    }

    std::vector<const Object*> popLast(std::size_t count) {
        if (count > m_stack.size())
            refuse("Its pickle is damaged.");
        std::vector<const Object*> items(m_stack.end() - static_cast<std::ptrdiff_t>(count), m_stack.end());
        m_stack.resize(m_stack.size() - count);
        return items;
    }

    std::vector<const Object*> popToMark() {
        if (m_marks.empty())
            refuse("Its pickle is damaged.");
        const std::size_t mark = m_marks.back();
        m_marks.pop_back();
        return popLast(m_stack.size() - mark);
    }

    template <class Length>
    std::string counted() {
        return std::string(m_cursor.take(static_cast<std::int64_t>(m_cursor.number<Length>())));
    }

    std::string line() {
        std::string letters;
        for (auto letter = m_cursor.number<char>(); letter != '\n'; letter = m_cursor.number<char>())
            letters += letter;
        return letters;
    }

    bool pushInteger(std::int64_t number) { return push({PickleKind::Integer, std::to_string(number), number}); }

    bool pushLong(const std::string& bytes) {
        if (bytes.size() > sizeof(std::int64_t))
            return push({PickleKind::Atom, "a very large integer"});
        std::int64_t number = !bytes.empty() && static_cast<signed char>(bytes.back()) < 0 ? -1 : 0;
        std::ranges::copy(bytes, reinterpret_cast<char*>(&number));
        return pushInteger(number);
    }

    bool pushesValue(std::uint8_t code) {
        switch (code) {
        case 'N': return push({PickleKind::Atom, "None"});
        case 0x88: return push({PickleKind::Atom, "True", 1});
        case 0x89: return push({PickleKind::Atom, "False"});
        case 'K': return pushInteger(m_cursor.number<std::uint8_t>());
        case 'M': return pushInteger(m_cursor.number<std::uint16_t>());
        case 'J': return pushInteger(m_cursor.number<std::int32_t>());
        case 0x8a: return pushLong(counted<std::uint8_t>());
        case 0x8b: return pushLong(counted<std::uint32_t>());
        case 'G':
            return push(
                {PickleKind::Atom, text("{}", std::bit_cast<double>(std::byteswap(m_cursor.number<std::uint64_t>())))});
        case 'U':
        case 0x8c: return push({PickleKind::Text, counted<std::uint8_t>()});
        case 'T':
        case 'X': return push({PickleKind::Text, counted<std::uint32_t>()});
        case 0x8d: return push({PickleKind::Text, counted<std::uint64_t>()});
        case 'C': return push({PickleKind::Bytes, counted<std::uint8_t>()});
        case 'B': return push({PickleKind::Bytes, counted<std::uint32_t>()});
        case 0x8e:
        case 0x96: return push({PickleKind::Bytes, counted<std::uint64_t>()});
        default: return false;
        }
    }

    bool append(const std::vector<const Object*>& items) {
        top()->items.append_range(items);
        return true;
    }

    bool setItems(const std::vector<const Object*>& items) {
        for (std::size_t at = 0; at + 1 < items.size(); at += 2)
            top()->entries.emplace_back(items[at], items[at + 1]);
        return true;
    }

    bool buildsContainer(std::uint8_t code) {
        switch (code) {
        case ')':
        case ']':
        case 0x8f: return push({PickleKind::List});
        case '}': return push({PickleKind::Dictionary});
        case 0x85:
        case 0x86:
        case 0x87: return push({.kind = PickleKind::List, .items = popLast(code - 0x84)});
        case 't':
        case 'l':
        case 0x91: return push({.kind = PickleKind::List, .items = popToMark()});
        case 'a': return append(popLast(1));
        case 'e':
        case 0x90: return append(popToMark());
        case 's': return setItems(popLast(2));
        case 'u': return setItems(popToMark());
        default: return false;
        }
    }

    void recall(std::size_t key) {
        if (!m_memo.contains(key))
            refuse("Its pickle is damaged.");
        m_stack.push_back(m_memo.at(key));
    }

    bool movesObjects(std::uint8_t code) {
        switch (code) {
        case 0x80: m_cursor.skip(1); break;
        case 0x95: m_cursor.skip(sizeof(std::uint64_t)); break;
        case '(': m_marks.push_back(m_stack.size()); break;
        case '0': pop(); break;
        case '1': popToMark(); break;
        case '2': m_stack.push_back(top()); break;
        case 'q': m_memo[m_cursor.number<std::uint8_t>()] = top(); break;
        case 'r': m_memo[m_cursor.number<std::uint32_t>()] = top(); break;
        case 0x94: m_memo.emplace(m_memo.size(), top()); break;
        case 'h': recall(m_cursor.number<std::uint8_t>()); break;
        case 'j': recall(m_cursor.number<std::uint32_t>()); break;
        default: return false;
        }
        return true;
    }

    /// The opcodes that would import or call are only written down.
    bool callsNothing(std::uint8_t code) {
        switch (code) {
        case 'c': {
            const std::string module = line();
            return push({PickleKind::Name, module + "." + line()});
        }
        case 0x93: {
            constexpr std::size_t longestName = 500;
            const std::vector<const Object*> parts = popLast(2);
            return push({PickleKind::Name,
                         parts[0]->text.substr(0, longestName) + "." + parts[1]->text.substr(0, longestName)});
        }
        case 'R':
        case 0x81: return push({.kind = PickleKind::Call, .items = popLast(2)});
        case 0x92: return push({.kind = PickleKind::Call, .items = popLast(3)});
        case 'Q': return push({.kind = PickleKind::Reference, .items = popLast(1)});
        case 'b': {
            const Object* state = pop();
            top()->state = state;
            return true;
        }
        default: return false;
        }
    }

    Pickle& m_pickle;
    Cursor& m_cursor;
    std::vector<Object*> m_stack;
    std::vector<std::size_t> m_marks;
    std::unordered_map<std::size_t, Object*> m_memo;
};

Pickle::Pickle(Cursor& cursor, const std::stop_token& stop) : m_root(Machine(*this, cursor).run(stop)) {}

std::vector<const Pickle::Object*> Pickle::references() const {
    std::vector<const Object*> ids;
    for (const auto& object : m_objects)
        if (object->kind == PickleKind::Reference && object->items.front()->items.size() > 2 &&
            object->items.front()->items.front()->text == "storage")
            ids.push_back(object->items.front());
    return ids;
}

std::string spell(const Pickle::Object& object, int depth) {
    constexpr std::size_t mostItems = 8;
    constexpr std::size_t mostLetters = 200;
    constexpr int deepest = 3;
    const auto spellAll = [depth](std::span<const Pickle::Object* const> items) {
        std::vector<std::string> parts;
        for (const Pickle::Object* item : items | std::views::take(depth < deepest ? mostItems : 0))
            parts.push_back(spell(*item, depth + 1));
        if (parts.size() < items.size())
            parts.emplace_back("…");
        return joined(parts, ", ");
    };
    switch (object.kind) {
    case PickleKind::Text:
        return "'" + object.text.substr(0, mostLetters) + (object.text.size() > mostLetters ? "…'" : "'");
    case PickleKind::Bytes: return counted(std::ssize(object.text), "byte");
    case PickleKind::List: return "[" + spellAll(object.items) + "]";
    case PickleKind::Dictionary: return object.entries.empty() ? "{}" : "{…}";
    case PickleKind::Reference: return "a storage";
    case PickleKind::Call:
        return spellAll(std::span(object.items).first(1)) + "(" + spellAll(object.items[1]->items) + ")";
    default: return object.text.substr(0, mostLetters);
    }
}

} // namespace netwright::weights_format
