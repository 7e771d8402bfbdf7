#include "python/engine/casters.h"

#include "core/base/error.h"

namespace nb = nanobind;

namespace netwright::python {

nb::str textToPython(std::string_view bytes) {
    PyObject* const made = PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "surrogateescape");
    if (!made)
        throw nb::python_error();
    return nb::steal<nb::str>(made);
}

std::string textFromPython(nb::handle text) {
    const auto bytes = nb::steal<nb::bytes>(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
    if (!bytes.is_valid())
        throw nb::python_error();
    return {bytes.c_str(), bytes.size()};
}

nb::object jsonToPython(const Json& json) {
    if (json.is_boolean())
        return nb::bool_(json.get<bool>());
    if (json.is_number_integer())
        return json.is_number_unsigned() ? nb::int_(json.get<std::uint64_t>()) : nb::int_(json.get<std::int64_t>());
    if (json.is_number())
        return nb::float_(json.get<double>());
    if (json.is_string())
        return textToPython(json.get_ref<const std::string&>());
    if (json.is_array()) {
        nb::list list;
        for (const Json& item : json)
            list.append(jsonToPython(item));
        return list;
    }
    if (json.is_null())
        return nb::none();
    nb::dict dict;
    for (const auto& [key, item] : json.items())
        dict[textToPython(key)] = jsonToPython(item);
    return dict;
}

Json jsonFromPython(nb::handle object) {
    if (object.is_none())
        return nullptr;
    if (nb::isinstance<nb::bool_>(object))
        return nb::cast<bool>(object);
    if (std::int64_t integer = 0; nb::isinstance<nb::int_>(object) && nb::try_cast(object, integer))
        return integer;
    if (nb::isinstance<nb::int_>(object) || nb::isinstance<nb::float_>(object))
        return nb::cast<double>(object);
    if (nb::isinstance<nb::str>(object))
        return textFromPython(object);
    if (nb::isinstance<nb::dict>(object)) {
        Json members = Json::object();
        for (const auto [key, item] : nb::borrow<nb::dict>(object))
            members[textFromPython(key)] = jsonFromPython(item);
        return members;
    }
    Json items = Json::array();
    for (const nb::handle item : nb::cast<nb::list>(object))
        items.push_back(jsonFromPython(item));
    return items;
}

} // namespace netwright::python
