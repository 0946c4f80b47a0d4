import os
import socket
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from factory import PROGRAM, example_records, fillers, ids, require, ticket, wait_until

from bd_related.embed.loading import load_encoder, prepare_model
from bd_related.embed.models import DEFAULT_MODEL, MODEL_TOKENS, MULTILINGUAL_MODEL
from bd_related.sync.writer import most_useful_first

TEXTS = ["Retry", "Uploads back off exponentially; 缓存不落盘.", "A note that is longer than the model reads. " * 80]


@pytest.fixture
def extra():
    require(find_spec("sentence_transformers"), "the models extra")


@pytest.mark.parametrize(("name", "least_cosine"), [(DEFAULT_MODEL, 0.97), (MULTILINGUAL_MODEL, 0.99999)])
def test_onnx_vectors_match_sentence_transformers(extra, name, least_cosine):
    """The default model is quantized."""
    from sentence_transformers import SentenceTransformer

    reference = SentenceTransformer(name, device="cpu", model_kwargs={"dtype": "float32"})
    reference.max_seq_length = MODEL_TOKENS
    files = prepare_model(name)
    assert files.onnx
    expected = reference.encode(TEXTS, normalize_embeddings=True)
    assert np.sum(load_encoder(files, 1).encode(TEXTS) * expected, axis=1).min() > least_cosine


def test_another_model_is_remembered_and_never_mixed_with_the_old_one(extra, project):
    project.write(*fillers(), ticket("t-1", "付款失败后重试三次"))
    total = project.json("index")["vectors_total"]
    assert project.json("index", "--model", MULTILINGUAL_MODEL)["embedded"] == total  # though both are 384 wide
    assert project.json("status")["model"] == MULTILINGUAL_MODEL
    done = project.run("search", "what happens when a payment fails", PYTHONPROFILEIMPORTTIME="1")
    assert done.stdout.split("○ ")[1].startswith("t-1")
    assert "torch" not in done.stderr
    assert project.json("index", "--model", "default")["embedded"] == 0


def test_a_model_that_cannot_be_had_is_not_remembered(project):
    done = project.write(*fillers()).run("index", "--model", "./no/such/folder")
    assert (done.returncode, done.stderr) == (1, "Error: the model folder ./no/such/folder does not exist\n")
    assert project.json("status")["model"] == DEFAULT_MODEL


def test_a_cached_model_needs_no_connection(example, monkeypatch):
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: attempts.append(address))
    example.write(*example_records(), ticket("velo-new", "Heron"))
    assert example.open(vectors=True).index().embedded == 1
    assert ids(example.open(vectors=True).search("wading bird"))[0] == "velo-new"
    assert attempts == []


def test_without_a_network_the_answer_comes_with_one_warning(project, tmp_path):
    offline = {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1", "BD_RELATED_BACKGROUND": "1"}
    project.write(*fillers()).json("search", "linter", **offline)
    wait_until((project.cache / "failure.json").exists)
    answer = project.json("search", "linter", **offline)
    assert answer["results"][0]["id"] == "t-f4"
    assert ["is not available" in warning for warning in answer["warnings"]] == [True]


def test_open_and_recent_tickets_are_embedded_first(project):
    project.write(
        ticket("t-1", "Old", reason="", on=1), ticket("t-2", "Open", on=0), ticket("t-3", "New", reason="", on=5)
    )
    snapshot = project.open().view()[0].snapshot
    assert list(most_useful_first(snapshot, snapshot.text_keys)) == ["Open", "New", "Old"]


def test_status_recommends_the_multilingual_model_only_for_other_languages(project, example):
    project.write(
        ticket("t-1", "缩略图缓存"), ticket("t-2", "Die Liste ist nicht sortiert"), ticket("t-3", "Fix the list")
    )
    assert MULTILINGUAL_MODEL in project.json("status")["recommendation"]
    assert example.json("status")["recommendation"] is None


def test_loading_the_model_leaves_no_device_id_and_turns_usage_reports_off(example, tmp_path):
    script = (
        "import bd_related; print(bd_related.open().search('wading bird').warnings)\n"
        "from huggingface_hub import constants; print(constants.HF_HUB_DISABLE_TELEMETRY)"
    )
    (home := tmp_path / "home").mkdir()
    # onnxruntime also stays quiet where it sees a CI's variables, so none of ours are passed on.
    environment = {"HOME": str(home), "HF_HOME": os.environ["HF_HOME"], "BD_RELATED_BACKGROUND": "0"}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=example.root, env=environment, text=True)
    assert output.split() == ["[]", "True"]
    assert [path for path in home.rglob("*") if "microsoft" in path.name.lower()] == []


def test_the_model_is_fetched_through_a_socks_proxy(project, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.settimeout(60)
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        environment |= {"ALL_PROXY": f"socks5://127.0.0.1:{proxy.getsockname()[1]}", "HF_HOME": str(tmp_path / "empty")}
        with subprocess.Popen([PROGRAM, "index"], cwd=project.write(*fillers()).root, env=environment) as indexing:
            try:
                with proxy.accept()[0] as connection:
                    assert connection.recv(1) == b"\x05"  # the version of the protocol
            finally:
                indexing.kill()
