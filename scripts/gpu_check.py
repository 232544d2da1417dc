"""Builds, tests and times emfit on a GPU node without a network, and ends with one table.

Without a GPU it tries the same steps on the CPU, and marks the GPU's as not run.
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STAGED = ROOT / ".offline"
SANITIZERS = ("memcheck", "racecheck", "initcheck", "synccheck")
WORKLOADS = ("tiny", "small", "medium", "wide", "large")
SECONDS_IN_ALL = 465
# The limits suit a node of 16 cores. A machine with no GPU is often much smaller.
PATIENCE_WITHOUT_GPU = 5
# In the build's records of headers and libraries, these show that a staged package went unused.
STAGED_NAMES = "gtest|gmock|jansson|xxhash|blis|cblas|blas\\.|lapack|tmglib|gfortran"
SYSTEM_COPY = rf"(/usr/(include|lib)|=> /lib)[[:alnum:]_./-]*/(lib)?({STAGED_NAMES})"

# Reads a step's log, and tells whether it shows success and what the table should say.
Judge = Callable[[str], tuple[bool, str]]


def last_line(log: str) -> tuple[bool, str]:
    return True, log.strip().rpartition("\n")[2]


def tests_ran(log: str) -> tuple[bool, str]:
    """GoogleTest exits with 0 when its filter matches nothing, or when every test skips."""
    totals = re.findall(r"^\[ +(PASSED|SKIPPED|FAILED) +\] (\d+) test", log, re.MULTILINE)
    counts = {kind.lower(): int(count) for kind, count in totals}
    words = [f"{count} {kind}" for kind, count in counts.items()]
    words += re.findall(r"^=+ (\w+ SUMMARY: .*)", log, re.MULTILINE)[-1:]  # compute-sanitizer's
    return counts.get("passed", 0) > 0, ", ".join(words) or last_line(log)[1]


@dataclass
class Step:
    name: str
    command: Sequence[object]
    limit: float
    judge: Judge = last_line
    result: str = "not run"
    seconds: float = 0
    detail: str = ""


def stop(process: subprocess.Popen[bytes]) -> None:
    """Ends a step's process group, and gives it a moment to release the card."""
    for request in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, request)
            process.wait(2)


class Runner:
    def __init__(self, logs: Path, patience: int) -> None:
        self.logs = logs
        self.patience = patience
        self.deadline = time.monotonic() + SECONDS_IN_ALL * patience

    def log(self, step: Step) -> Path:
        return self.logs / (re.sub(r"\W+", "-", step.name).lower() + ".log")

    def run(self, *steps: Step) -> bool:
        """Runs steps side by side, each within its limit, and tells whether all passed."""
        start = time.monotonic()
        running: list[tuple[Step, subprocess.Popen[bytes]]] = []
        try:
            for step in steps:
                step.result, step.detail = "FAILED", "out of time before it began"
                if start < self.deadline:
                    running.append((step, self.launch(step)))
            for step, process in running:
                end = min(start + step.limit * self.patience, self.deadline)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(max(end - time.monotonic(), 0))
                step.seconds = time.monotonic() - start
                self.conclude(step, process.returncode)
        finally:
            for _, process in running:
                if process.returncode is None:
                    stop(process)
        return all(step.result == "passed" for step in steps)

    def launch(self, step: Step) -> subprocess.Popen[bytes]:
        print(f"{step.name} ...", flush=True)
        with self.log(step).open("wb") as log:
            # Through env, a missing program is a failed step like any other.
            return subprocess.Popen(
                ["env", "PYTHONUNBUFFERED=1", *map(str, step.command)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def conclude(self, step: Step, code: int | None) -> None:
        log = self.log(step).read_text(errors="replace")
        sound, step.detail = step.judge(log)
        if code == 0 and sound:
            step.result = "passed"
            shown = [line for line in log.splitlines() if line.startswith("|")]  # its tables
        else:
            cause = {None: "stopped at its time limit", 0: "ran no test"}.get(code, f"exit {code}")
            step.detail = f"{cause}: {step.detail}"
            shown = log.splitlines()[-15:]
        for line in shown:
            print(f"    {line}", flush=True)


def gpu_architectures() -> list[str]:
    """The compute capabilities of this node's cards, such as ["90"]."""
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, timeout=30, check=True)
    except (OSError, subprocess.SubprocessError):
        return []
    return sorted({"".join(parts) for parts in re.findall(r"(\d+)\.(\d)", answer.stdout)})


def build_steps(build: Path, jobs: int, architectures: list[str]) -> list[Step]:
    configure = ["cmake", "-S", ROOT, "-B", build, "-DEMFIT_TESTS=ON", "-DEMFIT_CUDA_SIM=OFF"]
    targets = ";".join(f"{number}-real" for number in architectures or ["90"])
    configure += ["-DEMFIT_FORTRAN=OFF", "-DEMFIT_HDF5=OFF", "-DEMFIT_MPI=OFF"]
    configure += ["-DEMFIT_INSTRUCTION_SETS=runnable"]
    configure += [f"-DCMAKE_CUDA_ARCHITECTURES={targets}"]
    if architectures:
        configure += ["-DEMFIT_CUDA=ON"]
    if shutil.which("ninja"):
        configure += ["-GNinja"]
    if STAGED.exists():
        configure += [f"-DCMAKE_PREFIX_PATH={STAGED}", f"-DEMFIT_GTEST_SOURCE={STAGED}/googletest"]
    source = "from .offline" if STAGED.exists() else "from the system (there is no .offline)"
    compile_all = ["cmake", "--build", build, "--parallel", jobs]
    compile_all += ["--target", "emfit", "emfit_shared", "library_tests"]
    return [
        Step("Configure", configure, 45, lambda _: (True, f"packages {source}")),
        Step("Build", compile_all, 240, lambda _: (True, f"CUDA architecture {targets}")),
    ]


def staging_step(build: Path) -> Step:
    records = [f"--include={name}" for name in ("*.d", "link.txt", "build.ninja", ".ninja_deps")]
    search = ["grep", "-rlaE", SYSTEM_COPY, "--include=loaded.txt", *records, build]
    script = 'ldd "$0/libemfit.so" >"$0/loaded.txt" && { "$@"; test $? = 1; }'
    return Step("System packages unused", ["sh", "-c", script, build, *search], 10)


def test_step(name: str, build: Path, pattern: str, wrapper: Sequence[str] = ()) -> Step:
    command = [*wrapper, build / "library_tests", f"--gtest_filter={pattern}", "--gtest_color=no"]
    return Step(name, command, 120, tests_ran)


def bench_steps(build: Path, device: str) -> list[Step]:
    """A step for each workload, so that one too large for the card spoils no other."""
    venv = ROOT / ".venv/bin/python"  # where `make bench` puts JAX
    in_venv = not find_spec("jax") and venv.exists()
    bench = [venv if in_venv else sys.executable, ROOT / "tests/bench/bench.py", "--build", build]
    bench += ["--device", device, "--rounds", "3"]
    return [
        Step(f"Command on {device} beside cpu", [*bench, "agreement"], 40),
        *(Step(f"{name} on {device} beside JAX", [*bench, "gpu", name], 70) for name in WORKLOADS),
        Step(f"Crossover of {device}", [*bench, "crossover"], 60),
    ]


def gpu_groups(build: Path) -> list[list[Step]]:
    """Steps of a group share the card; a timed step has it alone."""
    sanitize = ["compute-sanitizer", "--error-exitcode", "1", "--tool"]
    sanitizers = [test_step(tool, build, "*Smoke*cuda*", [*sanitize, tool]) for tool in SANITIZERS]
    timed = [[step] for step in bench_steps(build, "cuda")]
    return [[test_step("GPU tests", build, "*cuda*")], sanitizers, *timed]


def print_table(steps: list[Step]) -> None:
    rows = [("Step", "Result", "Seconds", "Detail"), ("---",) * 4]
    for step in steps:
        seconds = "" if step.result == "not run" else f"{step.seconds:.0f}"
        rows.append((step.name, step.result, seconds, step.detail.replace("|", "/")[:160]))
    width = max(len(row[0]) for row in rows)
    for name, result, seconds, detail in rows:
        print(f"| {name:{width}} | {result:7} | {seconds:>7} | {detail} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="is emptied first")
    parser.add_argument("--logs", type=Path, required=True)
    parser.add_argument("--jobs", type=int, required=True)
    options = parser.parse_args()
    build = options.build.resolve()
    shutil.rmtree(build, ignore_errors=True)  # it may have come from another machine
    options.logs.mkdir(parents=True, exist_ok=True)
    os.environ["PATH"] += ":/usr/local/cuda/bin"
    if STAGED.exists():  # for the linker too; a program's own search path does not serve LAPACKE
        folders = [str(STAGED / "lib"), os.environ.get("LD_LIBRARY_PATH")]
        os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that running steps are ended too

    architectures = gpu_architectures()
    runner = Runner(options.logs, 1 if architectures else PATIENCE_WITHOUT_GPU)
    building = build_steps(build, options.jobs, architectures)
    here = [[staging_step(build)]] if STAGED.exists() else []
    here += [[test_step("CPU smoke tests", build, "*Smoke*-*cuda*")]]
    on_gpu = gpu_groups(build)
    if architectures:
        here += on_gpu
    else:
        here += [[step] for step in bench_steps(build, "cpu")]

    built = all(runner.run(step) for step in building)
    for group in here if built else []:
        runner.run(*group)

    groups = [building, *here, *([] if architectures else on_gpu)]
    steps = [step for group in groups for step in group]
    for step in steps:
        if step.result == "not run":
            step.detail = "nvidia-smi shows no GPU" if built else "the build failed"
    print(f"\nLogs are in {options.logs}\n")
    print_table(steps)
    sys.exit(any(step.result == "FAILED" for step in steps))


if __name__ == "__main__":
    main()
