#pragma once

#include "core/formats/weights/cursor.h"

#include <stop_token>

namespace netwright::weights_format {

/// What a Python pickle would build, as data. Nothing is imported or called.
class Pickle {
public:
    struct Object {
        enum class Kind { Atom, Integer, Text, Bytes, Name, List, Dictionary, Call, Reference };

        Kind kind = Kind::Atom;
        /// An atom's spelling, a text, bytes, or a name with its module.
        std::string text;
        std::int64_t integer = 0;
        /// Of a list, a tuple or a set. A call has what it calls and its arguments, and a reference its id.
        std::vector<const Object*> items;
        /// Of a dictionary, or set on the result of a call.
        std::vector<std::pair<const Object*, const Object*>> entries;
        const Object* state = nullptr;
    };

    /// Reads one, and leaves the cursor after it.
    Pickle(Cursor& cursor, const std::stop_token& stop);

    const Object& root() const { return *m_root; }
    /// The ids of what lies outside the pickle.
    std::vector<const Object*> references() const;

private:
    class Machine;

    /// Objects may hold each other in a ring, or a million deep.
    std::vector<std::unique_ptr<Object>> m_objects;
    const Object* m_root = nullptr;
};

/// As Python would write it, cut short: "posix.mkdir('x')".
std::string spell(const Pickle::Object& object, int depth = 0);

} // namespace netwright::weights_format
