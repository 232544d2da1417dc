"""Usage: tidy.py BUILD_FOLDER FILE...

Runs clang-tidy on all cores over the given source files, with the build's compile commands.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The flags were chosen for gcc.
LENIENT = ["-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"]

Job = tuple[Path, list[str]]


def flags_of(command: str) -> list[str]:
    """A compile command without its compiler, input and output."""
    words = shlex.split(command)[1:]
    for flag in ("-o", "-c"):
        del words[words.index(flag) : words.index(flag) + 2]
    # clang refuses this flag of gcc's.
    return [word for word in words if word != "-fno-tree-loop-distribute-patterns"]


def variant_of(flags: list[str]) -> set[str]:
    """The instruction set, and each definition but the one that only names the kernels."""
    instruction_set = " ".join(flag for flag in flags if flag.startswith("-m"))
    return {instruction_set, *(flag for flag in flags if re.match("-D(?!EMFIT_KERNELS=)", flag))}


def files_of(unit: Path) -> set[Path]:
    """The test files that cmake/merge_tests.cmake has put into a unit; or else the unit itself."""
    merged = re.findall(r'^#include "(.+\.cpp)"', unit.read_text(), re.MULTILINE)
    return {Path(file).resolve() for file in merged} or {unit}


def distinct_jobs(database: Path, sources: set[Path]) -> list[Job]:
    """Kernel entry files are compiled for every combination of model, precision and instruction
    set. A command is kept only if it has one of those that the file has not been checked with."""
    seen: dict[Path, set[str]] = {}
    jobs = []
    for entry in json.loads(database.read_text()):
        unit = Path(entry["file"]).resolve()
        if unit.suffix == ".f90":
            continue
        flags = flags_of(entry["command"])
        variant = variant_of(flags)
        files = files_of(unit) & sources
        if any(not (file in seen and variant <= seen[file]) for file in files):
            for file in files:
                seen.setdefault(file, set()).update(variant)
            jobs.append((unit, flags))
    if unbuilt := sources - seen.keys():
        sys.exit(f"no target compiles {', '.join(map(str, sorted(unbuilt)))}")
    return jobs


def tidy(job: Job) -> bool:
    unit, flags = job
    # A merged unit lies in the build folder, from which clang-tidy may not find its settings.
    settings = [] if files_of(unit) == {unit} else [f"--config-file={ROOT / '.clang-tidy'}"]
    command = ["clang-tidy", "--quiet", *settings, str(unit), "--", *flags, *LENIENT]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def main() -> None:
    build, *files = map(Path, sys.argv[1:])
    sources = {file.resolve() for file in files if file.suffix not in (".h", ".hpp", ".cuh")}
    jobs = distinct_jobs(build / "compile_commands.json", sources)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(tidy, jobs))
    print(f"clang-tidy: {sum(passed)} of {len(jobs)} compile commands are clean")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
