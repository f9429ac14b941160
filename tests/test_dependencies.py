"""pyproject.toml against the source. The lock file is for tests alone, so users get only these bounds."""

import ast
import sys
import tomllib
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
BASE = [Requirement(line) for line in PROJECT["dependencies"]]
OPTIONAL = [Requirement(line) for lines in PROJECT["optional-dependencies"].values() for line in lines]
# openpyxl imports the first, and the second is read as data.
USED_WITHOUT_IMPORT = {"defusedxml", "speechmos"}


def imported_packages():
    modules = set()
    for path in (ROOT / "kobench").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module.partition(".")[0])
    owners = metadata.packages_distributions()
    modules -= {*sys.stdlib_module_names, "kobench"}
    return {canonicalize_name(name) for module in modules for name in owners.get(module, ())}


def test_no_dependency_admits_its_next_major_version():
    lines = (ROOT / "constraints.lock").read_text().splitlines()
    locked = dict(line.split()[0].split("==") for line in lines if "==" in line.split()[0])
    unbounded = [
        str(requirement)
        for requirement in BASE + OPTIONAL
        if requirement.name != "kobench"
        and str(Version(locked[canonicalize_name(requirement.name)]).major + 1) in requirement.specifier
    ]
    assert unbounded == []


def test_every_dependency_of_the_base_install_is_imported():
    assert {canonicalize_name(each.name) for each in BASE} - imported_packages() == USED_WITHOUT_IMPORT
