"""slurm.py against a mock of Slurm. test_real_slurm.py has what only the real one can show."""

import json
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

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

SAVES_ONCE = "if [ -e saved$0 ]; then echo resumed; else touch saved$0; echo saved; exit 75; fi"


class Mock:
    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "bin"
        self.bin.mkdir()
        source = Path(__file__).with_name("mock_slurm.py").read_text()
        for name in "sbatch", "squeue", "scontrol", "scancel", "srun":
            (self.bin / name).write_text(f"#!{sys.executable} -S\n{source}")
            (self.bin / name).chmod(0o755)

    def start(self, *args, fates=None, **variables):
        env = environment(self.bin, MOCK_FATES=json.dumps(fates or {}), **variables)
        return start([UTILS / "slurm.py", *args], self.folder, env)

    def run(self, *args, **options):
        return finish(self.start(*args, **options), 60)

    def calls(self, name):
        calls = map(json.loads, text_of(self.bin / "calls").splitlines())
        return [args for called, *args in calls if called == name]


@pytest.fixture
def mock(tmp_path):
    return Mock(tmp_path)


def test_options_become_flags_and_arguments_stay_text(mock, tmp_path):
    options = ["--gpu=2", "--mem", "4G", "--time=1:00:00", "--num-threads=8", "--max-jobs-run=5"]
    done = mock.run(*options, "JOB=3:4", "5% log/a.JOB.log", "printf", "[%s]\n", "JOB", *AWKWARD)
    assert (done.returncode, done.stderr) == (0, "")
    [flags] = mock.calls("sbatch")
    expected = "--gres=gpu:2 --mem=4G --time=1:00:00 --cpus-per-task=8 --array=3-4%5 --requeue"
    assert {*expected.split(), f"--output={tmp_path}/5%% log/a.%a.log"} <= set(flags)
    assert output_of(tmp_path / "5% log/a.4.log") == "".join(f"[{x}]\n" for x in ["4", *AWKWARD])
    assert not (tmp_path / "made").exists()


def test_the_recipe_gives_the_configuration_and_the_environment(mock, tmp_path):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/slurm.conf").write_bytes(
        b"\xef\xbb\xbfcommand sbatch --comment='a b' # ours\r\n\r\ndefault qos=low\r\n"
        b"option qos=* --qos=$0\r\noption gpu=* --gpus=$0\r\noption gpu=0 --partition=cpu\r\n"
    )
    (tmp_path / "path.sh").write_text("export FROM_PATH=yes$#\n")
    mock.run("--gpu=0", "a.log", "sh", "-c", "echo $FROM_PATH $OMP_NUM_THREADS")
    mock.run("--gpu=1", "--qos", "$(x) y", "b.log", "true")
    first, second = map(set, mock.calls("sbatch"))
    assert {"--comment=a b", "--qos=low", "--partition=cpu"} <= first and "--gpus=0" not in first
    assert {"--qos=$(x) y", "--gpus=1"} <= second and "--qos=low" not in second
    assert output_of(tmp_path / "a.log") == "yes0 3\n"


def test_every_kind_of_failure_is_named_with_its_log(mock, tmp_path):
    (tmp_path / "3.log").write_text("# Ended (code 0) at an earlier time\n")
    script = "case $0 in 1) echo broke; exit 3;; 2) kill -9 $PPID;; esac"
    fates = {"42_3": None, "42_4": "CANCELLED"}
    done = mock.run("JOB=1:5", "JOB.log", "sh", "-c", script, "JOB", fates=fates)
    assert done.returncode == 1 and "  broke\n" in done.stderr
    assert done.stderr.splitlines()[-5:] == [
        "slurm.py: job 1 exited with status 3: 1.log",
        "slurm.py: job 2 was killed: 2.log",
        "slurm.py: job 3 never ran: 3.log",
        "slurm.py: job 4 was cancelled and never ran: 4.log",
        "slurm.py: 4 / 5 failed, log is in *.log",
    ]


@pytest.mark.parametrize(("command", "status"), [("true", 0), ("false", 1)])
def test_an_outage_is_waited_out_and_a_forgotten_job_is_judged_by_its_log(mock, command, status):
    (mock.bin / "outage").touch()
    done = mock.run("a.log", command, MOCK_FORGETS="1")
    assert done.returncode == status and "still waiting" in done.stderr


def test_status_75_requeues_that_task_alone_and_keeps_its_log(mock, tmp_path):
    (tmp_path / "saved1").touch()
    assert mock.run("JOB=1:2", "JOB.log", "sh", "-c", SAVES_ONCE, "JOB").returncode == 0
    assert mock.calls("scontrol") == [["requeue", "42_2"]]
    assert output_of(tmp_path / "2.log") == "saved\nresumed\n"


@pytest.mark.parametrize(
    ("state", "status", "message"),
    [
        ("PREEMPTED", 75, ""),
        ("TIMEOUT", 75, ""),
        ("TIMEOUT", 143, "raise --time"),
        ("CANCELLED", 75, "was cancelled"),
        ("OUT_OF_MEMORY", 137, "raise --mem"),
    ],
)
def test_a_job_that_slurm_stops(mock, state, status, message):
    script = f"[ -e once ] && exit; touch once; printf {state} >bin/state.42; exit {status}"
    done = mock.run("a.log", "sh", "-c", script)
    assert done.returncode == bool(message) and message in done.stderr
    assert len(mock.calls("scontrol")) == (not message)


def test_requeuing_has_an_end(mock):
    done = mock.run("a.log", "sh", "-c", "exit 75", SLURM_RESTART_COUNT="200")
    assert done.returncode == 1 and "Not requeued" in done.stderr


def test_several_nodes_each_run_the_command(mock, tmp_path):
    script = "echo $NODE_RANK $MASTER_ADDR:$MASTER_PORT"
    assert mock.run("--nodes=2", "a.log", "sh", "-c", script).returncode == 0
    assert "--nodes=2" in mock.calls("sbatch")[0]
    assert output_of(tmp_path / "a.log") == "0 node1:20042\n1 node1:20042\n"


@pytest.mark.skipif(sys.platform != "linux", reason="the launcher reads /proc")
@pytest.mark.parametrize("manner", ["blocking", "catching"])
def test_old_and_new_srun_are_warned_of_the_time_limit(mock, manner):
    done = mock.run("--nodes=2", "a.log", "true", MOCK_SRUN_AWAITS_USR1=manner)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "variables", [{"MOCK_CLUSTER": "far"}, {"SQUEUE_PARTITION": "x", "SQUEUE_ACCOUNT": "y"}]
)
def test_a_job_on_another_cluster_or_behind_a_filter_is_followed(mock, variables):
    done = mock.run("a.log", "true", fates={"42": "PREEMPTED"}, **variables)
    assert (done.returncode, done.stderr) == (0, "")
    flags = ["--clusters=far"] if "MOCK_CLUSTER" in variables else []
    assert mock.calls("scontrol") == [[*flags, "requeue", "42"]]


def test_squeue_is_called_seldom_but_the_end_is_seen_soon(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(UTILS)
    from launcher import request, submit

    clock, calls_s = SimpleNamespace(now_s=0.0, stop=0), []
    task = request.Task(1, str(tmp_path / "a.log"), [])

    def sleep(seconds):
        clock.now_s += seconds
        if clock.now_s >= 100:
            Path(task.log).write_text("# Ended (code 0) at last\n")

    def job_states(job):
        calls_s.append(clock.now_s)
        return {job: "RUNNING" if clock.now_s < 100 else "COMPLETED"}

    clock.sleep = sleep
    monkeypatch.setattr(submit, "time", SimpleNamespace(monotonic=lambda: clock.now_s))
    assert submit._follow(SimpleNamespace(job_states=job_states), "42", {"42": task}, clock) == []
    assert sum(time_s < 60 for time_s in calls_s) <= 6 and calls_s[-1] <= 103


def test_an_interrupt_cancels(mock):
    process = mock.start("a.log", "true", fates={"42": "PENDING"}, MOCK_CLUSTER="far")
    wait_for(lambda: mock.calls("squeue"))
    process.terminate()
    assert finish(process).returncode == -signal.SIGTERM
    assert mock.calls("scancel") == [["--clusters=far", "42"]]


@pytest.mark.parametrize(
    ("options", "config", "message"),
    [
        ("--time=never", "", "refused: sbatch: error: Invalid --time"),
        ("JOB=1001", "", "below MaxArraySize"),
        ("--qos=low", "", "add a line 'option qos=* FLAGS'"),
        ("--config=absent", "", "absent"),
        ("--config=mine", "command sbatch\noption gpu\n", "mine:2: expected"),
        ("--config=mine", "command sbatch 'x\n", "mine:1: No closing quotation"),
        ("--config=mine", "# nothing\n", "'command sbatch' is missing"),
        ("--config=mine", "command no-sbatch\n", "choose utils/run.py"),
    ],
)
def test_mistakes_get_one_line(mock, tmp_path, options, config, message):
    (tmp_path / "mine").write_text(config)
    done = mock.run(options, "a.log", "true")
    assert done.returncode == 1 and message in done.stderr and done.stderr.count("\n") == 1
