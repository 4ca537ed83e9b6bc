"""Print pip constraints that hold each dependency at the minimum that pyproject.toml gives it."""

import sys
import tomllib
from itertools import chain
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in chain(project["dependencies"], *project["optional-dependencies"].values()):
    if ">=" not in requirement:
        sys.exit(f"{requirement} has no minimum version in pyproject.toml.")
    print(requirement.replace(">=", "==", 1))
