import io
import json
from pathlib import Path

import numpy as np
import pytest
from containers import zipped
from helpers import box, cloned, read, save
from PIL import Image
from PIL.ExifTags import Base
from skimage import data

import forensic_cli
from forensic_cli import Analyzer, ImageError, Index
from forensic_cli.imaging.operations import encode


def test_a_pillow_image_is_analysed_upright_as_it_is_now(model, photo):
    exif = Image.Exif()
    exif[Base.Orientation] = 6
    analyzer, image = Analyzer(model), Image.open(io.BytesIO(encode(photo, "PNG", exif=exif)))
    image.paste("red", (0, 0, 50, 50))
    result = analyzer.detect(image)
    assert (result.width, result.height) == (160, 240)
    assert np.array_equal(result.heatmap, analyzer.detect(np.rot90(np.asarray(image), -1)).heatmap)
    assert analyzer.detect(image.convert("P")).judged


def test_a_result_gives_its_record_and_its_overlay(forensic):
    save(Path("a.png"), cloned(data.chelsea(), box((300, 451), 70, 120, 90, 90), (203, 85))[0])
    (record,) = forensic("detect", "a.png", "--json", "--overlay", "o.png").records
    result = Analyzer().detect("a.png")
    assert result.to_dict().items() <= record.items()
    assert result.to_dict()["verdict"] == "forged"
    shown = read(io.BytesIO(result._repr_png_()))
    assert np.array_equal(shown, read(Path("o.png")))
    assert (shown != read(Path("a.png"))).any(2)[result.mask].mean() > 0.99


@pytest.mark.parametrize("workers", [None, 1])
def test_many_inputs_come_in_order_and_a_bad_one_costs_only_itself(model, photo, tmp_path, workers):
    (tmp_path / "a.zip").write_bytes(zipped({"a.png": encode(photo, "PNG")}))
    analyzer = Analyzer(model)
    found = list(analyzer.detect_many(iter([photo[:90], b"junk", tmp_path / "a.zip"]), workers, metadata=True))
    assert [name for name, _ in found] == [0, 1, f"{tmp_path / 'a.zip'}!/a.png"]
    assert isinstance(found[1][1], ImageError)
    assert (found[0][1].height, found[2][1].metadata["File"]["Format"]) == (90, "PNG")
    assert found[2][1].score == pytest.approx(analyzer.detect(photo).score, abs=1e-4)


def test_the_index_takes_what_the_analyzer_takes(forensic):
    with Index("index", write=True) as index:
        assert [index.add(data.coffee(), "cup"), index.add(data.chelsea(), "cat"), index.add(data.coffee(), "cup")] == [
            1,
            1,
            0,
        ]
    with Index("index") as index:
        assert [match["path"] for match in index.search(Image.fromarray(data.coffee()).rotate(180))] == ["cup"]
    save(Path("a.jpg"), data.chelsea())
    assert "matches cat" in forensic("search", "a.jpg", "--index", "index").out


def test_benchmark_gives_what_the_command_prints(forensic, dataset, model):
    printed = forensic("benchmark", dataset, "--model", model, "--network-only", "--json").records[0]
    assert json.loads(json.dumps(forensic_cli.benchmark(dataset, models=[model], network_only=True))) == printed
