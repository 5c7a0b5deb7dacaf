import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import textbayes as tb
from tests.tickets import CORPORA
from tests.tiny_bert import write_model
from textbayes.encoders import hub, pretrained
from textbayes.encoders.opening import in_place_of, open_encoder
from textbayes.encoders.pretrained import ENGLISH

LIBRARIES = ("onnx", "onnxruntime", "tokenizers", "huggingface_hub", "safetensors")


@pytest.fixture
def fake_hub(tmp_path, monkeypatch):
    """A hub with one model, `some/model`. The fixture is the list of the files that were asked for."""
    asked, remote, local = [], write_model(tmp_path / "remote"), tmp_path / ("c" * 40)
    local.mkdir()

    def download(name, file, revision):
        asked.append(file)
        (local / file).write_bytes((remote / file).read_bytes())
        return str(local / file)

    def cached(name, file, revision):
        return str(local / file) if (local / file).exists() else None

    files = [{"rfilename": path.name} for path in remote.glob("*.*")] + [{"rfilename": "modeling.py"}]
    library = hub.huggingface_hub
    monkeypatch.setattr(library, "hf_hub_download", download)
    monkeypatch.setattr(library, "try_to_load_from_cache", cached)
    monkeypatch.setattr(library, "model_info", lambda name, revision: library.ModelInfo(id=name, siblings=files))
    return asked


def python(code, **environment):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment)


def train_command(tmp_path, *options):
    arguments = ["train", str(CORPORA / "tickets_train.csv"), "-o", str(tmp_path / "m.tbm"), *options]
    return f"from textbayes.cli.main import main; main({arguments!r})"


def test_a_download_is_announced_and_pinned_and_takes_no_code(fake_hub, caplog):
    encoder = open_encoder("some/model")
    assert (encoder.source, encoder.revision) == ("some/model", "c" * 40)
    assert "Downloading the encoder some/model (revision ccccccc)" in caplog.text
    assert set(fake_hub) == {"config.json", "tokenizer.json", "model.safetensors"}


def test_an_earlier_download_serves_when_the_hub_is_out_of_reach(fake_hub, monkeypatch):
    def unreachable(name, revision):
        raise ConnectionError("no route")

    with monkeypatch.context() as patch:
        patch.setattr(hub.huggingface_hub, "model_info", unreachable)
        with pytest.raises(tb.TextBayesError, match=r"Can't download the encoder some/model .*no route"):
            hub.latest("some/model", None)
    downloaded = hub.latest("some/model", None)
    monkeypatch.setattr(hub.huggingface_hub, "model_info", unreachable)
    assert hub.latest("some/model", None) == downloaded


def test_a_name_from_a_model_file_is_not_downloaded(fake_hub):
    with pytest.raises(tb.TextBayesError, match=f"--encoder stranger/model@{ENGLISH.revision}"):
        replace(ENGLISH, source="stranger/model").prepare()
    assert not fake_hub


def test_a_network_path_from_a_model_file_is_not_looked_at(monkeypatch):
    monkeypatch.setattr(pretrained.PretrainedEncoder, "folder", lambda *_, **__: pytest.fail("it was looked at"))
    with pytest.raises(tb.TextBayesError, match="Give its folder"):
        replace(ENGLISH, source=r"\\host\share", revision=None).prepare()


def test_another_model_in_its_place_is_refused(tmp_path):
    saved = open_encoder(write_model(tmp_path / "first"))
    moved = in_place_of(saved, write_model(tmp_path / "moved"))
    assert np.array_equal(moved.read(["red tea"]), saved.read(["red tea"]))
    with pytest.raises(tb.TextBayesError, match="another model"):
        in_place_of(saved, write_model(tmp_path / "other", seed=1))
    with pytest.raises(tb.TextBayesError, match="checksum differs"):
        replace(saved, source=str(tmp_path / "other")).prepare()


@pytest.mark.parametrize("given", ["englsh", "", "./no/folder", "a/b/c", 3, b"english", str])
def test_what_is_no_encoder_is_refused_without_a_request(given, fake_hub):
    with pytest.raises(tb.TextBayesError, match='must be "english", a model on the Hugging Face Hub'):
        open_encoder(given)
    assert not fake_hub


@pytest.mark.parametrize(
    ("files", "damaged", "message"),
    [
        ({"modules": [{"type": "sentence_transformers.models.Dense"}]}, None, "has a Dense module"),
        ({"pooling": {"pooling_mode_max_tokens": True}}, None, "pools by 'max'"),
        ({"config": {"model_type": "t5"}}, None, "only for plain BERT"),
        ({"modules": [3]}, None, "settings of the encoder .* are damaged"),
        ({}, "config.json", "config.json is damaged"),
        ({}, "model.safetensors", "is damaged, or is not a sentence encoder"),
        ({}, "model.onnx", "is damaged, or is not a sentence encoder"),
        ({}, "tokenizer.json", "is damaged, or is not a sentence encoder"),
    ],
)
def test_a_folder_that_cannot_be_run_says_why(tmp_path, files, damaged, message):
    write_model(tmp_path, **files)
    if damaged:
        (tmp_path / damaged).write_text("version https://git-lfs")
    with pytest.raises(tb.TextBayesError, match=message):
        open_encoder(tmp_path)


def test_without_the_network_there_is_one_message(tmp_path):
    done = python(train_command(tmp_path, "--encoder", "english"), HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("Error: Can't download the encoder Xenova/all-MiniLM-L6-v2")
    assert "Traceback" not in done.stderr


def test_without_the_extra_there_is_one_message(tmp_path):
    hidden = f"import sys; sys.modules.update(dict.fromkeys({LIBRARIES})); "
    done = python(hidden + train_command(tmp_path, "--encoder", "english"))
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1
    assert "pip install 'textbayes[encoder]'" in done.stderr


def test_without_the_option_nothing_is_imported(tmp_path):
    hidden = f"import sys; sys.modules.update(dict.fromkeys({(*LIBRARIES, 'platformdirs', 'textbayes.encoders')})); "
    done = python(hidden + train_command(tmp_path))
    assert done.returncode == 0, done.stderr
