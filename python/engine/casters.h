#pragma once

#include "core/formats/json_file.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

namespace netwright::python {

/// Names in files may be any bytes. Those that are not UTF-8 pass as Python passes them in file names.
nanobind::str textToPython(std::string_view bytes);
std::string textFromPython(nanobind::handle text);

nanobind::object jsonToPython(const Json& json);
/// Refuses what JSON has no kind for.
Json jsonFromPython(nanobind::handle object);

} // namespace netwright::python

namespace nanobind::detail {

/// Converts with two functions that may throw, which nanobind's own must not.
template <class Held, auto fromPython, auto toPython>
struct converting_caster {
    static bool convert(handle source, Held& value) noexcept try {
        value = fromPython(source);
        return true;
    } catch (const std::exception&) {
        return false;
    }

    static handle from_cpp(const Held& value, rv_policy, cleanup_list*) noexcept try {
        return toPython(value).release();
    } catch (const std::exception&) {
        return {};
    }
};

template <>
struct type_caster<std::string>
    : converting_caster<std::string, netwright::python::textFromPython, netwright::python::textToPython> {
    using converting_caster::from_cpp;
    NB_TYPE_CASTER(std::string, const_name("str"))
    bool from_python(handle source, std::uint8_t, cleanup_list*) noexcept { return convert(source, value); }
};

template <>
struct type_caster<netwright::Json>
    : converting_caster<netwright::Json, netwright::python::jsonFromPython, netwright::python::jsonToPython> {
    using converting_caster::from_cpp;
    NB_TYPE_CASTER(netwright::Json, const_name("typing.Any"))
    bool from_python(handle source, std::uint8_t, cleanup_list*) noexcept { return convert(source, value); }
};

/// An element's id is a number.
template <class Tag>
struct type_caster<netwright::Id<Tag>> {
    NB_TYPE_CASTER(netwright::Id<Tag>, const_name("int"))
    bool from_python(handle source, std::uint8_t, cleanup_list*) noexcept { return try_cast(source, value.index); }
    static handle from_cpp(netwright::Id<Tag> id, rv_policy, cleanup_list*) noexcept {
        return PyLong_FromUnsignedLong(id.index);
    }
};

} // namespace nanobind::detail
