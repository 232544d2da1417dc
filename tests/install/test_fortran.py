"""The installed module agrees with emfit.h, and refuses what it cannot do safely."""

import re
from pathlib import Path

import pytest
from tools import CC, FC, FUNCTIONS, HEADER, ROOT, attempt, flags_of, needs, run

pytestmark = [needs("EMFIT_FORTRAN"), pytest.mark.usefixtures("user")]
SOURCES = ROOT / "host/fortran"


def in_c(values):
    lines = [f'printf("%ld\\n", (long)({value}));' for value in values]
    head = "#include <emfit.h>\n#include <stdio.h>\nint main(void) {"
    Path("main.c").write_text("\n".join([head, *lines, "}"]))
    run(CC, "main.c", *flags_of("emfit"))
    return run("./a.out").split()


def compile_fortran(*lines):
    Path("main.f90").write_text("\n".join(["use iso_c_binding", *lines, "end\n"]))
    return attempt(FC, "main.f90", *flags_of("emfit-fortran"), LC_ALL="C")


def in_fortran(head, values):
    done = compile_fortran(*head, *(f"print *, {value}" for value in values))
    assert done.returncode == 0, done.stderr
    return run("./a.out").split()


def test_every_constant_has_the_value_that_c_gives_it():
    macros = {"EMFIT_H", "EMFIT_API", "EMFIT_HELPER", "EMFIT_VERSION"}
    names = sorted(set(re.findall(r"\bEMFIT_\w+", HEADER)) - macros)
    assert "EMFIT_MAX_RANK" in names
    assert in_fortran(["use emfit", "implicit none"], names) == in_c(names)


def test_every_field_lies_where_c_puts_it():
    head, c_values, fortran_values = ["use emfit_interfaces"], [], []
    structs = re.findall(r"typedef struct \{(.*?)\} emfit_(\w+);", HEADER, re.DOTALL)
    assert len(structs) > 5
    for body, name in structs:
        head.append(f"type({'emfit' if name == 'array' else 'c'}_{name}) :: {name}")
        c_values.append(f"sizeof(emfit_{name})")
        fortran_values.append(f"c_sizeof({name})")
        for field in re.findall(r"(\w+)(?:\[\w+\])?[,;]", body):
            c_values += [f"offsetof(emfit_{name}, {field})", f"sizeof ((emfit_{name} *)0)->{field}"]
            fortran_values += [f"loc({name}%{field}) - loc({name})", f"sizeof({name}%{field})"]
    assert in_fortran(head, fortran_values) == in_c(c_values)


def test_every_function_is_declared_with_its_parameters_and_used():
    declarations = (SOURCES / "interfaces.f90").read_text()
    pattern = r'c_\w+\(([^()]*)\)[\s&]+bind\(c, name="(\w+)"\)'
    declared = {
        name: re.findall(r"\w+", names) for names, name in re.findall(pattern, declarations)
    }
    in_header = {name: re.findall(r"[ *](\w+)(?:,|$)", text) for name, text in FUNCTIONS.items()}
    assert declared == in_header

    users = "".join(path.read_text() for path in SOURCES.glob("*.f90")).replace(declarations, "")
    assert [name for name in FUNCTIONS if not re.search(rf"\bc_{name[6:]}\b", users)] == []


@pytest.mark.parametrize(("array", "compiles"), [("x", True), ("2 * x", False), ("plain", False)])
def test_only_a_target_can_be_viewed(array, compiles):
    head = ["use emfit", "real, target :: x(3)", "real :: plain(3)", "type(emfit_array) :: view"]
    done = compile_fortran(*head, f"view = emfit_view({array})")
    assert (done.returncode == 0) == compiles, done.stderr


def test_an_error_without_stat_stops_the_program_with_its_cause():
    compile_fortran(
        "use emfit",
        "type(emfit_context) :: context",
        "call context%create()",
        "call context%set('thraeds', 2)",
    ).check_returncode()
    done = attempt("./a.out")
    assert done.returncode != 0
    assert re.search("emfit: .*thraeds.*threads", done.stderr)


def test_the_module_has_no_static_variables_for_threads_to_share(user):
    assert re.findall(r" b (.*)", run("nm", user.lib / "libemfit_fortran.a")) == []
