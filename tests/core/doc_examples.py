"""Runs the sh and python blocks of a page, top to bottom, in an empty folder."""

import re
import shlex

from ufldl_core.cli import main

EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_examples(page, folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = {}
    for language, example in EXAMPLE.findall(page):
        if language == "python":
            exec(example, names)
            continue
        for line in example.replace("\\\n", " ").splitlines():
            program, *words = shlex.split(line, comments=True)
            assert program == "ufldl", "An sh block holds only ufldl commands."
            assert main(words) == 0, line
