"""Does an answer lean on the course's own code? We look at what it can reach, and what it calls."""

import dis
import gc
import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any


def borrowed(answer: object, namespace: dict[str, Any], allowed: Iterable[object]) -> str:
    """The name of something from this package that the answer is, or leads to, if there is one."""
    seen, waiting = {id(thing): thing for thing in allowed}, [answer]
    while waiting:
        if id(thing := waiting.pop()) in seen:
            continue
        seen[id(thing)] = thing
        if _is_ours(home := _home(thing)):
            return f"{home}.{thing.__name__}" if isinstance(thing, FunctionType | type) else home
        if isinstance(thing, CodeType):
            for step in dis.get_instructions(thing):
                if step.opname == "IMPORT_NAME" and _is_ours(step.argval):
                    return str(step.argval)
                if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                    waiting.append(namespace.get(step.argval))
            waiting += thing.co_consts
        elif isinstance(thing, FunctionType):  # a library's function may wrap one of ours
            waiting += [thing.__closure__, thing.__defaults__, thing.__kwdefaults__, vars(thing)]
            waiting += [thing.__code__] * (thing.__globals__ is namespace)
        elif isinstance(thing, type):
            waiting += [*thing.__bases__, *vars(thing).values()] * (home == namespace["__name__"])
        elif not isinstance(thing, ModuleType) and not inspect.isbuiltin(thing):
            waiting += gc.get_referents(thing)
    return ""


@contextmanager
def calls_to(solution: object, namespace: dict[str, Any]) -> Iterator[list[str]]:
    """Collects the calls to a function, or a class's methods, that code in `namespace` makes."""
    members = vars(solution).values() if isinstance(solution, type) else [solution]
    watched = {id(inspect.unwrap(m).__code__) for m in members if isinstance(m, FunctionType)}
    calls: list[str] = []

    def on_call(frame: FrameType, *_: Any) -> None:
        caller = frame.f_back if id(frame.f_code) in watched else None
        while caller and not _is_ours(caller.f_globals.get("__name__")):  # a check may call it
            if caller.f_globals is namespace:
                return calls.append(frame.f_code.co_name)
            caller = caller.f_back

    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield calls
    finally:
        sys.settrace(before)


def _home(thing: object) -> str:
    if isinstance(thing, ModuleType):
        return thing.__name__
    if isinstance(thing, FunctionType):
        return str(thing.__globals__.get("__name__"))
    return (thing if isinstance(thing, type) else type(thing)).__module__


def _is_ours(module: object) -> bool:
    return str(module).partition(".")[0] == "wordbyword"
