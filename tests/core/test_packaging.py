"""What a wheel would hold. `.ci/wheel` builds and uses one."""

import tomllib

from tests.paths import ROOT


def test_every_package_is_shipped():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    listed = {name for name in project["tool"]["setuptools"]["packages"] if name[0] != "_"}
    folders = {file.parent.relative_to(ROOT) for file in ROOT.glob("ufldl_[cg]*/**/*.py")}
    assert listed == {".".join(folder.parts) for folder in folders}
