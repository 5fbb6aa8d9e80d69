import os
import signal

import pytest

from tests.shell.launching import (
    AWKWARD,
    UTILS,
    environment,
    finish,
    output_of,
    start,
    text_of,
    wait_for,
)

CORES = len(os.sched_getaffinity(0))
RUN = UTILS / "run.py"


@pytest.fixture
def run(tmp_path):
    return lambda *args, **variables: finish(
        start([RUN, *args], tmp_path, environment(**variables))
    )


def test_a_log_has_the_command_both_streams_and_the_status(run, tmp_path):
    done = run("--mem", "4G", "--gpu=1", "new/a.log", "sh", "-c", "echo out; echo err >&2")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    command, started, *output, ended = (tmp_path / "new/a.log").read_text().splitlines()
    assert command == "# sh -c 'echo out; echo err >&2'" and output == ["out", "err"]
    assert started.startswith("# Started at ") and ended.startswith("# Ended (code 0) at ")


def test_a_forgotten_log_does_not_empty_the_script(run, tmp_path):
    (tmp_path / "mine.sh").write_text("echo mine\n")
    done = run("./mine.sh", "data", "exp")
    assert done.returncode == 1 and "name the log before the command" in done.stderr
    assert (tmp_path / "mine.sh").read_text() == "echo mine\n"
    assert [run("output", "true").returncode for _ in range(2)] == [0, 0]


def test_arguments_stay_text(run, tmp_path):
    assert run("JOB=1:1", "$(my) log's/JOB", "printf", "[%s]\n", *AWKWARD).returncode == 0
    assert output_of(tmp_path / "$(my) log's/1") == "".join(f"[{text}]\n" for text in AWKWARD)
    assert not (tmp_path / "made").exists()


def test_only_the_placeholder_is_replaced(run, tmp_path):
    (tmp_path / "JOB_2024/JOB").mkdir(parents=True)
    expected = {
        "JOB": "7",
        "--part=JOB/8": "--part=7/8",
        "raw_JOB.JOB.ark": "raw_7.7.ark",
        "JOBS MYJOB JOB2": "JOBS MYJOB JOB2",
        "JOB_2024/JOB": "JOB_2024/JOB",
        "JOB_2024/split8/JOB/wav.scp": "JOB_2024/split8/7/wav.scp",
        f"--out={tmp_path}/JOB_2024/JOB.ark": f"--out={tmp_path}/JOB_2024/7.ark",
    }
    assert run("JOB=7:8", "JOB_2024/JOB.log", "printf", "%s\n", *expected).returncode == 0
    assert output_of(tmp_path / "JOB_2024/7.log").splitlines() == list(expected.values())
    run("n=3", "n.log", "echo", "n", "JOB")
    run("JOB.log", "echo", "JOB")
    assert [output_of(tmp_path / name) for name in ("3.log", "JOB.log")] == ["3 JOB\n", "JOB\n"]


def test_failures_are_counted_and_shown_while_the_rest_finish(run, tmp_path):
    script = 'echo said $0; case $0 in 2) exit 3;; 3) kill -9 $$;; esac; touch "done$0"'
    done = run("JOB=1:4", "a.JOB.log", "sh", "-c", script, "JOB")
    assert done.returncode == 1 and "  said 2\n" in done.stderr
    assert done.stderr.splitlines()[-3:] == [
        "run.py: job 2 exited with status 3: a.2.log",
        "run.py: job 3 was killed by SIGKILL: a.3.log",
        "run.py: 2 / 4 failed, log is in a.*.log",
    ]
    assert (tmp_path / "done1").exists() and (tmp_path / "done4").exists()


@pytest.mark.parametrize(
    ("options", "most"),
    [([], CORES), (["--max-jobs-run=1"], 1), (["-tc", "1"], 1), ([f"--num-threads={CORES}"], 1)],
)
def test_no_more_run_at_once_than_the_cores_allow(run, tmp_path, options, most):
    script = "echo 1 >>events; sleep 0.05; echo -1 >>events"
    assert run(*options, f"JOB=0:{CORES + 1}", "JOB.log", "sh", "-c", script).returncode == 0
    events = list(map(int, (tmp_path / "events").read_text().split()))
    assert len(events) == 2 * (CORES + 2)
    assert max(sum(events[:count]) for count in range(len(events))) <= most


@pytest.mark.parametrize(
    ("options", "variables", "expected"),
    [
        (["JOB=1"], {}, ""),
        (["--num-threads=1", "JOB=1"], {"OMP_NUM_THREADS": "9"}, "1 1"),
        ([f"JOB=1:{CORES}"], {}, "1 1" if CORES > 1 else ""),
        ([f"JOB=1:{CORES}"], {"OMP_NUM_THREADS": "9"}, "1 1" if CORES > 1 else "9"),
        (["JOB=1"], {"OMP_NUM_THREADS": "9"}, "9"),
    ],
)
def test_threads(run, tmp_path, options, variables, expected):
    run(*options, "JOB.log", "sh", "-c", "echo $OMP_NUM_THREADS $MKL_NUM_THREADS", **variables)
    assert output_of(tmp_path / "1.log").strip() == expected


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_the_running_and_starts_no_more(tmp_path, number):
    script = "trap 'echo stopped; exit 75' TERM; echo ready; while sleep 0.05; do :; done"
    command = [RUN, "--max-jobs-run=1", "JOB=1:2", "JOB.log", "sh", "-c", script]
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # ignored in the background
    process = start(command, tmp_path)
    signal.signal(signal.SIGINT, handler)
    wait_for(lambda: "\nready\n" in text_of(tmp_path / "1.log"))
    process.send_signal(number)
    assert finish(process).returncode == -number
    assert output_of(tmp_path / "1.log") == "ready\nstopped\n" and not text_of(tmp_path / "2.log")


def test_a_warning_waits_until_the_command_handles_it(tmp_path):
    script = (
        "kill -USR1 $PPID; sleep 0.3; trap 'echo saved; exit' USR1; while sleep 0.05; do :; done"
    )
    assert finish(start([RUN, "a.log", "sh", "-c", script], tmp_path), 60).returncode == 0
    assert output_of(tmp_path / "a.log") == "saved\n"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("a.log", "a log file and a command"),
        ("JOB=1:2 a.log true", "a log of its own"),
        ("JOB=2:1 JOB.log true", "not a range"),
        ("JOB=1: JOB.log true", "not a range"),
        ("JOB=1:99999999 JOB.log true", "not a range"),
        ("--gpu two a.log true", "whole number"),
        ("--num-thread 2 a.log true", "unknown option --num-thread"),
        ("-q all.q a.log true", "unknown option -q"),
        ("-tc 0 a.log true", "-tc takes a whole number"),
        ("--nodes 2 a.log true", "needs a cluster"),
        ("--mem", "needs a value"),
        (". true", "Is a directory"),
        ("a.log no-such-program", "cannot run no-such-program"),
    ],
)
def test_mistakes(run, args, message):
    done = run(*args.split())
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr
