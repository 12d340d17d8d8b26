"""``scripts/project.py``, with a stand-in for pip."""

import runpy
import sys

import pytest
from support import ROOT


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The script's ``main``, for a checkout in the test's folder; the commands that it ran; and pip's next statuses."""
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/project.py").write_bytes((ROOT / "scripts/project.py").read_bytes())
    (tmp_path / "pyproject.toml").write_text("first")
    commands, statuses = [], []

    def call(command, stdout):
        assert stdout is sys.stderr
        commands.append(command)
        return statuses.pop() if statuses else 0

    monkeypatch.setattr("subprocess.call", call)
    monkeypatch.setattr("venv.create", lambda folder, **options: folder.mkdir(exist_ok=True))
    return runpy.run_path(str(tmp_path / "scripts/project.py"))["main"], commands, statuses


def test_set_up_shows_progress_and_runs_again_only_for_new_requirements(project, tmp_path):
    main, commands, _ = project
    assert main(["setup", "--cpu"]) == main(["setup"]) == 0
    torch, rest = commands
    assert torch[-1].endswith("/cpu") and "--index-url" not in rest and "--quiet" not in torch + rest
    (tmp_path / "pyproject.toml").write_text("second")
    assert main(["setup"]) == 0 and len(commands) == 4


def test_a_failed_set_up_is_not_taken_for_done(project):
    main, commands, statuses = project
    statuses.append(1)
    with pytest.raises(SystemExit, match="2"):
        main(["setup"])
    assert main(["setup"]) == 0 and len(commands) == 3
