"""Every text for a farmer, and the Chinese catalogue.

python -m tests.support.catalogue

adds new texts to the .po file, drops those that are gone, compiles it, and lists what is left to translate.
"""

import ast
import tomllib
from pathlib import Path

import jinja2
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "fishguard/locale/zh/LC_MESSAGES/fishguard.po"


def texts():
    """Each text, with a file that uses it."""
    finders = {"fishguard/**/*.py": _in_code, "fishguard/**/*.html": _in_template, "rules/*.toml": _in_rules}
    found = {}
    for pattern, find in finders.items():
        for path in sorted(ROOT.glob(pattern)):
            for text in filter(None, find(path.read_text("utf-8"))):
                found.setdefault(text, path.relative_to(ROOT).as_posix())
    return found


def _in_code(source):
    """A bare `say` is some other function: a Voice's is a method."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(ast.Attribute(attr="say") | ast.Name("later"), [text, *_]):
                yield from _choices(text)


def _choices(node):
    match node:
        case ast.Constant(str(text)):
            yield text
        case ast.IfExp(_, first, second):
            yield from (*_choices(first), *_choices(second))
        case ast.JoinedStr():
            raise ValueError(f"{ast.unparse(node)} cannot be translated; pass its fields to say()")


def _in_template(source):
    for call in jinja2.Environment().parse(source).find_all(jinja2.nodes.Call):
        if getattr(call.node, "name", None) == "say" and isinstance(call.args[0], jinja2.nodes.Const):
            yield call.args[0].value


def _in_rules(source):
    def advice(table, is_advice):
        for key, value in table.items():
            if isinstance(value, dict):
                yield from advice(value, is_advice or key == "advice")
            elif is_advice or key == "advice":
                yield value

    return advice(tomllib.loads(source), False)


def read_catalogue():
    with SOURCE.open("rb") as file:
        return read_po(file)


def update():
    catalogue, used = read_catalogue(), texts()
    known = {message.id: message.string for message in catalogue if message.id}
    for text in known:
        del catalogue[text]
    for text, path in used.items():
        catalogue.add(text, known.get(text, ""), locations=[(path, None)])
    with SOURCE.open("wb") as source, SOURCE.with_suffix(".mo").open("wb") as compiled:
        write_po(source, catalogue, width=0)
        write_mo(compiled, catalogue)
    return [text for text in used if not known.get(text)]


if __name__ == "__main__":
    print("\n".join(update()) or "Every text is translated.")
