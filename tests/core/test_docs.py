"""Every sh and python block in docs/ runs: top to bottom, each page in an empty folder."""

import re

import pytest

from tests.core.doc_examples import EXAMPLE, run_examples
from tests.paths import ROOT
from ufldl_core.settings import Settings, described, flag, presets

PAGES = {page.name: page.read_text("utf-8") for page in sorted(ROOT.glob("docs/*.md"))}


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if EXAMPLE.search(text)])
@pytest.mark.slow
def test_the_examples_run(name, tmp_path, monkeypatch):
    run_examples(PAGES[name], tmp_path, monkeypatch)


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_gallery_shows_every_preset():
    assert sorted(re.findall(r"--preset (\S+)", PAGES["gallery.md"])) == sorted(presets())


def settings_table():
    rows = ["| Flag | Default | Values | Meaning |", "|-|-|-|-|"]
    for name, schema in Settings.model_json_schema()["properties"].items():
        about, limits = described()[name], schema.get("anyOf", [schema])[0]
        values = ", ".join(about.choices) or {
            "boolean": "yes, no",
            "string": "text",
            "file": "a file",
        }.get(about.kind)
        if "maximum" in limits:
            values = f"{limits['minimum']:,.15g} to {limits['maximum']:,.15g}"
        default = (
            {None: "empty", False: "no"}.get(schema["default"])
            if about.optional or about.kind == "boolean"
            else schema["default"]
        )
        rows.append(f"| `{flag(name)}` | {default} | {values or 'positive'} | {about.meaning} |")
    return "\n".join(rows)


def presets_table():
    rows = ["| Preset | What it learns | Its values |", "|-|-|-|"]
    for name, preset in presets().items():
        about = preset.pop("about")
        values = ", ".join(f"{setting} {str(value).lower()}" for setting, value in preset.items())
        rows.append(f"| `{name}` | {about['summary']} | {values} |")
    return "\n".join(rows)


@pytest.mark.parametrize("table", [settings_table, presets_table])
def test_the_reference_is_current(table):
    assert table() in PAGES["settings.md"], f"docs/settings.md should hold:\n{table()}"
