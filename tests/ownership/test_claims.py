"""The rule itself, on small files. ``test_commands.py`` holds each command to it."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from recbole_lcdr.files import replacing, write_text
from recbole_lcdr.ownership import OutputError, Work, claim, is_ours, remove

OUT = Path("out")
RESULTS = ("table.tex", "rows.inter", "figures/plot.png", "more/extra.csv")


def write(*names, subject="A", kind="study", results=RESULTS, **options):
    with claim(OUT, Work(kind, results, ("log.txt",), subject), **options):
        for name in names:
            write_text(OUT / name, f"{kind} of {subject}")


def visible():
    return sorted(path.relative_to(OUT).as_posix() for path in OUT.rglob("[!.]*"))


def put(name, text="mine"):
    (OUT / name).parent.mkdir(parents=True, exist_ok=True)
    (OUT / name).write_text(text)
    return OUT / name


@pytest.mark.parametrize("name", ["table.tex", "log.txt", "figures/plot.png", "figures", "rows.inter/inside"])
def test_a_users_file_is_refused_before_any_work_even_with_overwrite(name):
    file = put(name)
    before = sorted(OUT.rglob("*"))
    with (
        pytest.raises(OutputError, match="not written by"),
        claim(OUT, Work("study", RESULTS, ("log.txt",)), overwrite=True),
    ):
        pytest.fail("work began")
    assert file.read_text() == "mine" and sorted(OUT.rglob("*")) == before


def test_a_users_file_that_appears_during_the_work_is_kept():
    with pytest.raises(OutputError, match="not written by"), claim(OUT, Work("study", RESULTS)):
        write_text(put("table.tex"), "ours")
    assert (OUT / "table.tex").read_text() == "mine" and os.listdir(OUT) == ["table.tex"]


def test_stale_results_go_while_progress_and_a_users_files_stay():
    write(*RESULTS, "log.txt")
    put("notes.txt"), put("figures/mine.png")
    write("table.tex")
    assert visible() == ["figures", "figures/mine.png", "log.txt", "notes.txt", "table.tex"]


def test_other_work_needs_overwrite_and_outlives_a_failed_replacement():
    write("table.tex", "rows.inter")
    with pytest.raises(OutputError, match=r"earlier study of A, which this study of B would replace.*--overwrite"):
        write("table.tex", subject="B")
    with pytest.raises(ZeroDivisionError), claim(OUT, Work("study", RESULTS, subject="B"), overwrite=True):
        raise ZeroDivisionError
    assert visible() == ["rows.inter", "table.tex"]
    write("table.tex", subject="B", overwrite=True)
    write("table.tex", subject="B")
    assert visible() == ["table.tex"]


def test_another_kind_of_work_shares_the_folder_unless_the_names_collide():
    write("table.tex", "rows.inter", "log.txt")
    with claim(OUT, Work("run", ("result.json",))):
        write_text(OUT / "result.json", "{}")
    with pytest.raises(OutputError, match="earlier study"), claim(OUT, Work("evaluation", ("table.tex",))):
        pass
    with claim(OUT, Work("evaluation", ("table.tex",)), overwrite=True):
        write_text(OUT / "table.tex", "new")
    assert visible() == ["result.json", "table.tex"]


def test_an_edited_document_is_the_users_and_altered_data_needs_overwrite():
    write("table.tex", "rows.inter")
    put("rows.inter", "cut")
    with pytest.raises(OutputError, match=r"changed since.*--overwrite"):
        write("rows.inter")
    write("table.tex", "rows.inter", overwrite=True)
    edited = put("table.tex", "polished")
    with pytest.raises(OutputError, match=r"changed since.*Move that away"):
        write("table.tex", overwrite=True)
    remove(edited)
    edited.rename(OUT / "polished.tex")
    write("table.tex")
    assert is_ours(OUT / "table.tex") and not is_ours(OUT / "polished.tex")


def test_what_a_kill_leaves_is_taken_up_again():
    write_text(OUT / "table.tex", "written, but the claim never ended")
    put(".rows.inter.0123abcd.tmp"), put(".recbole-lcdr.lock", "")
    with (OUT / ".recbole-lcdr.jsonl").open("a") as ledger:
        ledger.write('\n{"file": "rows.in')
    write("table.tex", "rows.inter")
    assert sorted(os.listdir(OUT)) == [".recbole-lcdr.jsonl", "rows.inter", "table.tex"]


def test_a_second_run_is_refused_and_an_unused_folder_leaves_no_trace():
    work, folder = Work("study", RESULTS), Path("saved/deep/out")
    with claim(folder, work), ThreadPoolExecutor() as other:
        with claim(folder, Work("data set", ("rows.inter",)), wait=True):  # The run itself may.
            pass
        with pytest.raises(OutputError, match="another run is writing"):
            other.submit(claim(folder, work).__enter__).result()
    assert not os.listdir()


def test_a_lock_that_cannot_be_deleted_while_held_as_on_windows_is_no_error(monkeypatch):
    unlink = Path.unlink

    def refuse_locks(path, **options):
        if path.suffix == ".lock":
            raise PermissionError(errno.EACCES, "used by another process")
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", refuse_locks)
    write("table.tex")
    write("table.tex")
    assert visible() == ["table.tex"]


def test_a_full_disk_is_named_and_the_old_file_stands():
    write("table.tex")
    with pytest.raises(OutputError, match=r"table\.tex.*disk is full"), replacing(OUT / "table.tex") as scratch:
        scratch.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert (OUT / "table.tex").read_text() == "study of A" and len(os.listdir(OUT)) == 2
