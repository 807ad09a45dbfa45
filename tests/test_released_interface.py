"""A program that follows a release's manual keeps working: the names, arguments and flags that it shows are pinned.

`python tests/test_released_interface.py COMMIT` prints the pin of a new release. Never change one that is there.
"""

import inspect
import json
import sys
from pathlib import Path

import pytest

import mentalrot
from mentalrot.cli import make_parser

PINS = [json.loads(path.read_text()) for path in sorted((Path(__file__).parent / "released").glob("*.json"))]

# What was broken on purpose, as "callable", "callable argument" or "command flag". CHANGELOG.md gives each upgrade.
BREAKS = {
    *(f"{name} --learn-from" for name in ("enrol", "enroll")),
    *(f"{kind}.{name} learn_from" for kind in ("Recogniser", "Recognizer") for name in ("enrol", "enroll")),
    *(f"GatedRBM {name}" for name in ("max_steps", "learning_rate")),
    *(f"ApertureFeatures {name}" for name in ("n_mappings", "learning_rate", "weight_decay")),
}


def arguments(function):
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
        if not each.name.startswith("_")
    ]


def resolved(name):
    thing = mentalrot
    for step in name.split("."):
        thing = getattr(thing, step)
    return thing


def documented_callables():
    "The functions, classes and methods that the stored page on Python shows."
    page = json.loads((Path(mentalrot.__file__).parents[1] / "nbs/manual/api.ipynb").read_text())
    owner = None
    for line in "".join(page["cells"][-1]["outputs"][0]["data"]["text/markdown"]).splitlines():
        if "{#api-" in line:
            yield (owner := line.split()[1])
            yield from [f"{owner}.fit"] * hasattr(resolved(owner), "fit")  # the page describes it once for all
        elif owner and line.startswith("- `") and "(" in line.split("`")[1]:
            yield f"{owner}.{line[3:].partition('(')[0]}"


def flags(documented=False):
    found = {}
    for command, parser in make_parser()._subparsers._group_actions[0].choices.items():
        positions = iter(range(99))
        for each in parser._actions[1:]:
            for flag in each.option_strings or [f"argument {next(positions)}"]:
                if each.help or not each.option_strings or not documented:
                    found[f"{command} {flag}"] = {
                        "takes": [each.nargs, each.const, each.default, each.required],
                        "choices": list(each.choices or []),
                    }
    return found


def broken_calls(name, released, now):
    "How a call with the `released` arguments may no longer bind as it did."
    kept, present = ([each for each in some if f"{name} {each[0]}" not in BREAKS] for some in (released, now))
    moved = [each for place, each in enumerate(released) if "POSITIONAL" in each[1] and now[place:][:1] != [each]]
    changed = [each for each in kept if each in moved or each not in present]
    demanded = [each for each in present if each not in kept and each[2] is None and "VAR" not in each[1]]
    return {f"{name} {each[0]}" for each in changed + demanded}


@pytest.mark.parametrize(
    "now, broken",
    [
        (lambda a, b=1, c=2, *, d=3, e=4: 0, ""),
        (lambda a, c=2, b=1, *, d=3: 0, "b"),
        (lambda a, b=1, *, d=4: 0, "d"),
        (lambda a, b=1, *, e: 0, "de"),
    ],
)
def test_a_moved_changed_lost_or_demanded_argument_is_a_break(now, broken):
    assert broken_calls("f", arguments(lambda a, b=1, *, d=3: 0), arguments(now)) == {f"f {each}" for each in broken}


@pytest.mark.parametrize("pin", PINS, ids=lambda pin: pin["commit"])
def test_every_released_call_still_binds_as_it_did(pin):
    calls = {name: released for name, released in pin["callables"].items() if name not in BREAKS}
    assert not {each for name in calls for each in broken_calls(name, calls[name], arguments(resolved(name)))}


@pytest.mark.parametrize("pin", PINS, ids=lambda pin: pin["commit"])
def test_every_released_command_line_still_parses_as_it_did(pin):
    def holds(released, now):
        chosen = now and (not now["choices"] or set() < set(released["choices"]) <= set(now["choices"]))
        return chosen and now["takes"] == released["takes"]

    now, commands = flags(), {flag.split()[0] for flag in pin["flags"]}
    changed = {flag for flag, released in pin["flags"].items() if not holds(released, now.get(flag))}
    demanded = {flag for flag in now.keys() - pin["flags"] if flag.split()[0] in commands and now[flag]["takes"][-1]}
    assert not (changed | demanded) - BREAKS


if __name__ == "__main__":
    pins = {"callables": {name: arguments(resolved(name)) for name in documented_callables()}, "flags": flags(True)}
    lines = {
        kind: ",\n".join(f"{json.dumps(key)}: {json.dumps(pin[key])}" for key in pin) for kind, pin in pins.items()
    }
    print(f'{{"commit": "{sys.argv[1]}",\n"callables": {{\n{lines["callables"]}}},\n"flags": {{\n{lines["flags"]}}}}}')
