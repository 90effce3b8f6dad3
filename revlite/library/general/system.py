"""Files, folders, the clock and other programs."""

import os
import subprocess
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from revlite.errors import RevError
from revlite.graph.annotations import Bool, Natural, String
from revlite.inference.storage.output import BACKUP_FOLDER
from revlite.language.declare import procedure
from revlite.language.workspace import Workspace


def _folder(workspace: Workspace, name: str) -> Path:
    if not (folder := workspace.path(name)).is_dir():
        raise RevError(f"There is no folder '{folder}'.")
    return folder


@procedure("getwd", example="getwd()")
def working_folder(workspace: Workspace) -> String:
    """The folder that file names are relative to."""
    return str(workspace.folder)


@procedure("setwd", example='setwd(".")')
def set_working_folder(workspace: Workspace, wd: String) -> None:
    """Changes the folder that file names are relative to."""
    workspace.folder = _folder(workspace, wd).resolve()


@procedure("fileExists", example='fileExists("output/run.log")')
def file_exists(workspace: Workspace, file: String) -> Bool:
    """Whether there is a file or folder of this name."""
    return os.path.exists(workspace.path(file))


@procedure("listFiles", example='write("x", filename="notes/a.txt"); listFiles("notes")')
def list_files(
    workspace: Workspace, path: String = ".", allFiles: Bool = False, recursive: Bool = False, includeDirs: Bool = False
) -> list[String]:
    """What a folder holds, in alphabetical order, each with `path` before it. `allFiles` adds what is hidden.

    As in R, a `recursive` listing leaves out the folders themselves unless `includeDirs`.
    """
    folder = _folder(workspace, path)
    found = (entry.relative_to(folder) for entry in folder.glob("**/*" if recursive else "*"))
    return sorted(
        (path / entry).as_posix()
        for entry in found
        if BACKUP_FOLDER not in entry.parts
        and (includeDirs or not recursive or not (folder / entry).is_dir())
        and (allFiles or not any(part.startswith(".") for part in entry.parts))
    )


@procedure("system", example='system("echo hello")')
def system(workspace: Workspace, command: String) -> None:
    """Runs a command of the operating system in the working folder, and shows what it printed."""
    done = subprocess.run(command, shell=True, cwd=workspace.folder, capture_output=True, text=True, errors="replace")
    if done.stdout:
        workspace.sink.out(done.stdout.removesuffix("\n"))
    if done.stderr or done.returncode:
        workspace.sink.note(done.stderr.removesuffix("\n") or f"The command ended with status {done.returncode}.")


@procedure("time", example='start <- time(); time() - start; time("year")')
def time(
    option: Literal["year", "day", "seconds", "milliseconds", "nanoseconds", "fromBeginning"] = "fromBeginning",
) -> Natural:
    """The year, the day of the year, or the time since midnight; by default, milliseconds since the year 1400."""
    now = datetime.now()
    microseconds = (now - datetime(now.year, now.month, now.day)) // timedelta(microseconds=1)
    return {
        "year": now.year,
        "day": now.timetuple().tm_yday,
        "seconds": microseconds // 10**6,
        "milliseconds": microseconds // 1000,
        "nanoseconds": microseconds * 1000,
        "fromBeginning": (now - datetime(1400, 1, 1)) // timedelta(milliseconds=1),
    }[option]
