"""What ships, and what is said to."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from support import ROOT

import recbole_lcdr


def normalised(name):
    return name.lower().replace("_", "-")


def test_the_api_page_has_every_public_name():
    listed = re.findall(r"^::: recbole_lcdr\.(\w+)", (ROOT / "docs/api.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert sorted(listed) == sorted(recbole_lcdr.__all__)


def test_every_library_that_is_imported_is_declared():
    requirements = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    declared = {normalised(re.match(r"[\w.-]+", requirement)[0]) for requirement in requirements}
    imported = set()
    for file in (ROOT / "recbole_lcdr").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    libraries = imported - sys.stdlib_module_names - {"recbole_lcdr"}
    assert {name for name in libraries if declared.isdisjoint(map(normalised, providers.get(name, [name])))} == set()
