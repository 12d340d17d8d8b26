"""Against real Ray."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import ray
from support import COMMAND, ROOT, SMALL, flags, quick, read_example, run_command, wait_for

from recbole_lcdr import convert, make_trainable, train, tune
from recbole_lcdr.errors import ConfigError, UnfinishedError
from recbole_lcdr.experiments.cluster import ray_session

pytestmark = pytest.mark.ray
GRID = "learning_rate choice [0.02, 0.01, 0.005, 0.001, 0.0001]\nweight_decay choice [1e-5, 1e-6]\n"
PROBE = """
import os, time
from recbole_lcdr import MF

class Probe(MF):
    defaults = {"fault": "none", "notes": "", "pause": 0.0, "gpu": ""}

    def end_epoch(self, epoch, rows):
        import ray

        time.sleep(self.config["pause"])
        if self.config["notes"]:
            open(os.path.join(self.config["notes"], ray.get_runtime_context().get_node_id()), "w").close()
            while not os.path.exists(self.config["notes"] + "-seen"):
                time.sleep(0.1)
        if self.config["gpu"]:
            assert self.config["gpu_id"] == 0 and os.environ["CUDA_VISIBLE_DEVICES"] == self.config["gpu"][-1]
        if self.config["fault"] == "raise":
            raise RuntimeError("broken")
        if self.config["fault"] == "die":
            os._exit(1)
"""


@pytest.fixture(autouse=True)
def files(isolated):
    Path("grid.test").write_text(GRID)
    Path("probe.py").write_text(PROBE)


def trial_times(folder="out"):
    return {file: file.stat().st_mtime_ns for file in Path(folder, "trials").glob("*.json")}


def test_a_search_sees_no_test_label_and_its_winner_reruns():
    randomized = read_example("randomized")
    convert("shop", interactions=read_example("ratings"), randomized=randomized, data_path="relative")
    settings = {"dataset": "shop", "data_path": "relative", "epochs": 4, "vae_epochs": 5, "params_file": "grid.test"}
    settings |= {"scheduler": "fifo", "seeds": 1, "workers": 1}
    with ray_session(None):
        first = tune(**settings, output_dir="first")
        rerun = train(config_files="first/best.yaml")
        is_test = randomized["customer"].isin(pd.read_csv(rerun.output_dir / "scores.csv")["user_id"])
        randomized.loc[is_test, "stars"] = randomized.loc[is_test, "stars"].sample(frac=1, random_state=0).to_numpy()
        convert("shop", interactions=read_example("ratings"), randomized=randomized, data_path="relative")
        second = tune(**settings, output_dir="second")
    assert first.trials["status"].tolist() == ["finished"] * 10
    assert (rerun.test, rerun.valid["ndcg@5"]) == (first.test, first.trials["valid_ndcg@5"].max())
    assert first.trials["valid_ndcg@5"].equals(second.trials["valid_ndcg@5"])
    assert first.best == second.best and first.test != second.test
    assert "test" not in Path("first/trials.csv").read_text() and Path("first/search.png").is_file()


@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_an_interrupted_grid_runs_only_the_missing_trials(stop):
    settings = SMALL | {
        "model": "probe.py:Probe",
        "pause": 0.1,
        "epochs": 4,
        "params_file": "grid.test",
        "seeds": 1,
        "output_dir": "out",
    }
    # Tests that a shell runs in the background pass on to their children that Ctrl-C is ignored.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    command = [*COMMAND, "tune", *flags(settings)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c) as process:
        wait_for(lambda: len(trial_times()) >= 2)
        process.send_signal(getattr(signal, stop))
        assert "unfinished" in process.communicate()[1] or stop == "SIGKILL"
    before = trial_times()
    assert process.returncode != 0 and len(before) < 10 and not Path("out/best.yaml").exists()
    with pytest.raises(ConfigError, match="other settings"):
        tune(**settings | {"epochs": 5})
    assert len(tune(**settings, workers=1).trials.drop_duplicates(["learning_rate", "weight_decay"])) == 10
    assert len(trial_times()) == 10 and before.items() <= trial_times().items()


def test_failing_trials_are_recorded_and_the_rest_go_on():
    Path("space.yaml").write_text("fault: [raise, none]\nlearning_rate: [1.0e+30, 0.01]\n")
    Path("dying.yaml").write_text("fault: [die, none]\n")
    settings = SMALL | {"model": "probe.py:Probe", "epochs": 2, "seeds": 1}
    with ray_session(None):
        result, dying = tune(**settings, params_file="space.yaml"), tune(**settings, params_file="dying.yaml")
    assert result.trials["status"].tolist() == ["failed", "failed", "failed", "finished"]
    assert "Lower learning_rate" in result.trials["failure"][2] and result.best == {
        "fault": "none",
        "learning_rate": 0.01,
    }
    assert dying.trials["status"].tolist() == ["failed", "finished"]


def test_optuna_with_asha_and_several_seeds_can_be_extended():
    Path("space.yaml").write_text("learning_rate: {loguniform: [1.0e-5, 0.05]}\nembedding_size: [4, 8]\n")
    settings = SMALL | {
        "model": "MF",
        "epochs": 8,
        "params_file": "space.yaml",
        "search": "optuna",
        "output_dir": "out",
    }
    settings |= {"grace_epochs": 1, "seeds_per_trial": 2, "seeds": 2, "workers": 1}
    with ray_session(None):
        tune(**settings, num_samples=6)
        before = trial_times()
        result = tune(**settings, num_samples=12)
        assert len(result.trials) == 12 and before.items() <= trial_times().items()
        tune(**settings | {"epochs": 2}, num_samples=1, overwrite=True)
        assert len(trial_times()) == len(pd.read_csv("out/trials.csv")) == 1
    assert result.trials.query("status == 'stopped early'")["epochs"].min() == 1
    assert result.valid["ndcg@5"] == pytest.approx(result.trials["valid_ndcg@5"].max())


def test_the_trainable_works_in_a_users_tuner(tmp_path):
    with ray_session(None):
        from ray import tune as ray_tune

        results = ray_tune.Tuner(
            make_trainable(**SMALL, **quick()),
            param_space={"alignment_weight": ray_tune.grid_search([0.0, 0.9])},
            tune_config=ray_tune.TuneConfig(metric="valid_ndcg@5", mode="max", reuse_actors=True),
            run_config=ray_tune.RunConfig(storage_path=str(tmp_path), verbose=0),
        ).fit()
    best = results.get_best_result()
    assert not results.errors
    assert best.metrics["valid_ndcg@5"] == train(**SMALL, **quick(**best.config)).valid["ndcg@5"]


def test_a_private_ray_turns_away_a_process_without_its_token(monkeypatch):
    monkeypatch.setenv("RAY_AUTH_MODE", "disabled")  # Which is the default of older Rays.
    script = "import ray, sys; print(ray._raylet.GcsClient(sys.argv[1]).internal_kv_keys(b'', None, timeout=5))"
    with ray_session(None, 1):
        command = [sys.executable, "-c", script, ray.get_runtime_context().gcs_address]
        assert subprocess.run(command, capture_output=True, timeout=60).returncode == 0
        tokenless = os.environ | {
            "RAY_AUTH_MODE": "disabled",
            "RAY_AUTH_TOKEN": "",
            "RAY_py_gcs_connect_timeout_s": "2",
        }
        stranger = subprocess.run(command, env=tokenless, capture_output=True, text=True, timeout=60)
    assert stranger.returncode != 0 and "token" in stranger.stderr.lower()
    assert os.environ["RAY_AUTH_MODE"] == "disabled" and "RAY_AUTH_TOKEN" not in os.environ


def test_a_trial_uses_the_gpu_that_ray_gave_it_whatever_gpu_id_says(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,7")
    monkeypatch.setattr(ray, "init", partial(ray.init, num_gpus=1))  # Ray hands out a GPU without touching it.
    Path("space.yaml").write_text("gpu: [device 7]\n")
    settings = SMALL | {"model": "probe.py:Probe", "epochs": 1, "params_file": "space.yaml", "output_dir": "out"}
    with pytest.raises(UnfinishedError, match="retraining"):  # The probe fails outside a Ray worker.
        tune(**settings, gpu_id=1, workers=1, seeds=1)
    assert pd.read_csv("out/trials.csv")["status"].tolist() == ["finished"]


def test_a_cluster_without_the_data_survives_the_loss_of_a_node(tmp_path, monkeypatch):
    from ray.cluster_utils import Cluster

    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_worker_niceness", "0")  # Else the other tests would starve its workers.
    convert("shop", interactions=read_example("ratings"), randomized=read_example("randomized"))
    Path("nodes").mkdir()
    cluster = Cluster(
        initialize_head=True, head_node_args={"num_cpus": 1, "include_dashboard": False, "resources": {"TPU": 0}}
    )
    try:
        second = cluster.add_node(num_cpus=1, resources={"TPU": 0})
        shared = ["--dataset=shop", "--epochs=4", "--seeds=2", f"--ray_address={cluster.address}"]
        compared = run_command("compare", *shared, "--models=probe.py:Probe", "--output_dir=compared")
        assert compared.returncode == 0, compared.stderr
        assert len(pd.read_csv("compared/runs.csv")) == 4
        own = [
            "--model=probe.py:Probe",
            f"--notes={tmp_path / 'nodes'}",
            "--params_file=grid.test",
            "--output_dir=out",
        ]
        with subprocess.Popen([*COMMAND, "tune", *shared, *own]) as process, ExitStack() as on_failure:
            on_failure.callback(process.kill)
            wait_for(lambda: os.listdir("nodes"))
            shutil.rmtree("dataset")
            os.remove("probe.py")
            wait_for(lambda: len(os.listdir("nodes")) == 2)
            cluster.remove_node(second, allow_graceful=False)  # A trial is under way on each node.
            Path("nodes-seen").touch()
            assert process.wait(240) == 0
    finally:
        cluster.shutdown()
    assert pd.read_csv("out/trials.csv")["status"].tolist() == ["finished"] * 10
    assert json.loads(Path("out/result.json").read_text())["seeds"] == [1230, 1231]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_local_search_uses_loopback_only_and_runs_under_a_long_tmpdir(tmp_path):
    long_temporary = tmp_path / ("t" * 48)  # As on macOS. Ray's sockets would not fit under it.
    long_temporary.mkdir()
    Path("home").mkdir()
    plain = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    plain |= {"HOME": str(tmp_path / "home"), "TMPDIR": str(long_temporary)}
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=connect,bind,sendto,sendmsg,sendmmsg",
        "-s",
        "0",
        "-o",
        "calls",
    ]
    words = flags(SMALL | {"model": "MF", "epochs": 1, "num_samples": 2, "seeds": 1, "workers": 1})
    subprocess.run([*trace, *COMMAND, "tune", *words], env=plain, check=True, timeout=300)
    calls = [line for line in Path("calls").read_text().splitlines() if "sa_family=AF_INET" in line]
    assert any("bind(" in line for line in calls) and any("connect(" in line for line in calls)
    assert not [line for line in calls if not re.search(r'"((::ffff:)?127\.0\.0\.1|::1)"', line) or "htons(53)" in line]
    assert not list(Path("home").glob("*ray*"))
