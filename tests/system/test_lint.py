"""Every shell script, Python file and Java file in the repository passes its linter."""

import re

import pytest

from harness import HADOOP, ROOT, run


def sources(suffix, interpreter):
    """The files that git does not ignore, recognised by their suffix or their first line."""
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    shebang = re.compile(rf"#!.*\b{interpreter}\b".encode())
    found = []
    for path in (ROOT / name for name in names.split("\0")):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                if path.suffix == suffix or shebang.match(file.readline(200)):
                    found.append(path)
    return found


def test_shell_scripts_pass_shellcheck():
    scripts = sources(".sh", "(ba)?sh")
    assert ROOT / ".ci/run" in scripts
    run("shellcheck", "--external-sources", "--source-path=SCRIPTDIR", *scripts)


@pytest.mark.parametrize("command", ["check", "format --check"])
def test_python_passes_ruff(command):
    files = sources(".py", "python3?")
    assert ROOT / "tests/system/harness.py" in files
    run("ruff", *command.split(), "--no-cache", "--config", ROOT / "tests/system/ruff.toml", *files, cwd=ROOT)


def test_java_compiles_without_warnings():
    run(HADOOP, "lint")
