"""Joins the files of `web/` into one script and one style sheet, since neither a report nor a component can import."""

import re
from functools import cache
from pathlib import Path

WEB = Path(__file__).with_name("web")

# The only two forms that the modules use, apart from an entry's default export.
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./([\w-]+)\.js";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async function|function|const|class) (\w+))", re.MULTILINE)


@cache
def script(entry: str) -> str:
    """The named module, after all that it imports, each in a scope of its own."""
    linked: dict[str, str] = {}

    def source(name: str) -> str:
        text = (WEB / f"{name}.js").read_text(encoding="utf-8")
        for _, needed in _IMPORT.findall(text):
            if needed not in linked:
                body = source(needed)
                names = ", ".join(_EXPORT.findall(body))
                linked[needed] = (
                    f'modules["{needed}"] = (() => {{\n{_EXPORT.sub("", body)}return {{ {names} }};\n}})();'
                )
        return _IMPORT.sub(r'const \1 = modules["\2"];', text)

    main = source(entry)
    return "\n".join(["const modules = {};", *linked.values(), main])


@cache
def styles() -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(WEB.glob("*.css")))
