"""Numba turns an entry point into an object file that stands alone."""

import re
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.extending import register_jitable

from revlite.jit.kinds import Kernel
from revlite.jit.loader import ObjectCode, target_machine

REFERENCE_COUNT = re.compile(r"^.*\bcall void @NRT_(?:incref|decref)\(.*\n", re.MULTILINE)


def compile_entry(source: str, names: dict[str, Any], functions: list[Kernel], symbol: str) -> ObjectCode:
    for function in functions:
        _teach(function)
    namespace = names | {"carray": numba.carray}
    exec(source, namespace)
    entry = numba.cfunc("int64(int64, int64)", error_model="numpy")(namespace["entry"])
    text = entry.inspect_llvm()
    if not re.search(r"call .*@NRT_(?!incref|decref|MemInfo_call_dtor)", text):
        text = REFERENCE_COUNT.sub("", text)  # nothing is allocated, so nothing needs counting
    module = llvm.parse_assembly(text)
    for value in [*module.functions, *module.global_variables]:
        if value.name == entry.native_name:
            value.name = symbol
        elif not value.is_declaration:
            value.linkage = "internal"
    machine = target_machine()
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(module, passes)
    needs = [value.name for value in [*module.functions, *module.global_variables] if value.is_declaration]
    return ObjectCode(machine.emit_object(module), [name for name in needs if not name.startswith("llvm.")])


def _teach(function: Kernel) -> None:
    """Make `function` callable from compiled code, once."""
    marks = vars(function)
    if marks.get("taught"):
        return
    marks["taught"] = True
    if "install" in marks:
        marks["install"](function)
    else:
        register_jitable(error_model="numpy", **marks.get("jit_options", {}))(function)
