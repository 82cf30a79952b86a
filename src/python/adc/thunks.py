"""Writes a *thunk* for each generated function: C that calls it under the guard of guard.c.

A thunk takes and gives only wide numbers and `void *`, so cffi need not parse the user's types.
Any other value goes by address, and such a result through a last parameter.
"""

from __future__ import annotations

from typing import Any

Json = Any  # A part of the signature; docs/signature.md gives the format.

PROLOGUE = """\
_Noreturn void adc_guard_fail(const char *message);
void *adc_guard_malloc(__SIZE_TYPE__ size);
void adc_guard_free(void *block);
void adc_guard(void (*body)(void *), void (*clean_up)(void *), void *frame);
#define ADC_FAIL(message) adc_guard_fail(message)
#define ADC_MALLOC adc_guard_malloc
#define ADC_FREE adc_guard_free
#include "output.c"
"""

THUNK = """
struct adc_frame_{name} {{ {members} }};
static void adc_body_{name}(void *adc_memory) {{
    struct adc_frame_{name} *adc_frame = adc_memory;
    {statement};
}}
{clean_up}__attribute__((visibility("default"))) {result} adc_thunk_{name}({parameters}) {{
    struct adc_frame_{name} adc_frame = {{{values}}};
    adc_guard(adc_body_{name}, {clean_up_name}, &adc_frame);
    return adc_frame.adc_result;
}}
"""

# The values call of a sparse matrix may add blocks to its pattern. A failure frees those, and so it
# has to free the whole pattern.
CLEAN_UP = """\
static void adc_drop_pattern(void *adc_memory) {{
    {release}(((struct adc_frame_{name} *)adc_memory)->adc_{number});
}}
"""

# The bounds of the library in memory, and then the address of each variable of the state.
ADDRESSES = """
extern char __ehdr_start[] __attribute__((visibility("hidden")));
extern char _end[] __attribute__((visibility("hidden")));
{declarations}__attribute__((visibility("default"))) void *adc_state_address(int adc_number) {{
    void *const adc_addresses[] = {{__ehdr_start, _end, {addresses}}};
    return adc_addresses[adc_number];
}}
"""

NUMBERS = {"int": "long long", "uint": "unsigned long long", "bool": "long long", "float": "double"}


def is_direct(type_: Json) -> bool:
    """Whether it is a number that a Python int or float stands for."""
    return type_["kind"] in NUMBERS and type_["bytes"] in (
        (4, 8) if type_["kind"] == "float" else (1, 2, 4, 8)
    )


def has_result_buffer(function: Json) -> bool:
    return function["result"]["kind"] not in ("void", "pointer") and not is_direct(
        function["result"]
    )


def _carrier(type_: Json) -> str:
    return NUMBERS[type_["kind"]] if is_direct(type_) else "void *"


def prototype(function: Json) -> tuple[str, list[str]]:
    """The types of the thunk's result and of its parameters."""
    parameters = [_carrier(parameter["type"]) for parameter in function["parameters"]]
    return _carrier(function["result"]), parameters + ["void *"] * has_result_buffer(function)


def _statement(function: Json) -> str:
    arguments = []
    for number, parameter in enumerate(function["parameters"]):
        type_, member = parameter["type"], f"adc_frame->adc_{number}"
        is_itself = is_direct(type_) or type_["kind"] == "pointer"
        arguments.append(member if is_itself else f"*({type_['c']} *){member}")
    call = f"{function['name']}({', '.join(arguments)})"
    if has_result_buffer(function):
        return (
            f"__auto_type adc_value = {call}; "
            f"__builtin_memcpy(adc_frame->adc_{len(arguments)}, &adc_value, sizeof adc_value)"
        )
    if function["result"]["kind"] == "void":
        return f"(void)adc_frame; {call}"
    return f"adc_frame->adc_result = ({_carrier(function['result'])}){call}"


def _clean_up(function: Json, release: Json) -> str:
    roles = [parameter["role"] for parameter in function["parameters"]]
    if not {"pattern", "matrix"} <= set(roles):
        return ""
    return CLEAN_UP.format(
        release=release["name"], name=function["name"], number=roles.index("pattern")
    )


def _thunk(function: Json, clean_up: str) -> str:
    result, types = prototype(function)
    parameters = [f"{type_} adc_{number}" for number, type_ in enumerate(types)]
    return THUNK.format(
        name=function["name"],
        result=result,
        clean_up=clean_up,
        clean_up_name="adc_drop_pattern" if clean_up else "0",
        statement=_statement(function),
        members=" ".join(f"{member};" for member in [*parameters, f"{result} adc_result"]),
        parameters=", ".join(parameters) or "void",
        values=", ".join([*(f"adc_{number}" for number in range(len(types))), "0"]),
    )


def _addresses(state: Json) -> str:
    declarations, addresses = "", ""
    for number, variable in enumerate(state):
        name = variable["embedded_name"]
        if variable["thread_local"]:
            name = None
        elif not name and variable["symbol"]:
            name = f"adc_state_{number}"
            declarations += f'extern char {name}[] __asm__("{variable["symbol"]}");\n'
        addresses += f"(void *)&{name}, " if name else "0, "
    return ADDRESSES.format(declarations=declarations, addresses=addresses)


def source(signature: Json) -> str:
    functions = signature["functions"]
    thunks = "".join(_thunk(one, _clean_up(one, functions[-1])) for one in functions)
    return PROLOGUE + thunks + _addresses(signature["state"])
