import json

import numpy as np
import pytest
from helpers import box, save
from PIL import Image

from forensic_cli.datasets.examples import Example
from forensic_cli.datasets.layouts import open_dataset
from forensic_cli.datasets.masks import load_example
from forensic_cli.errors import DatasetError
from forensic_cli.evaluation.predictions import SavedPredictions
from forensic_cli.imaging.operations import as_stored

SHAPE = 40, 60
MASK = box(SHAPE, 4, 6, 16, 20)
PICTURE = np.dstack([MASK * np.uint8(150) + np.uint8(50)] * 3)


def build(root, *names):
    for name in names:
        save(root / name, PICTURE)
    return open_dataset(root)


def labels(dataset):
    return {e.image.name: (e.kind, e.mask and e.mask.name) for e in dataset.examples}


def test_casia_v1(tmp_path):
    dataset = build(
        tmp_path,
        "CASIA1/Au/Au_ani_0001.jpg",
        "CASIA1/Sp/Sp_D_CND_A_pla0005_pla0023_0281.jpg",
        "CASIA1/Sp/Sp_D_NNN_A_art0001_art0001_0002.jpg",
        "CASIA1/Sp/Sp_S_NNN_A_sec0003_sec0003_0003.jpg",
        "groundtruth/Sp/Sp_D_CND_A_pla0005_pla0023_0281_gt.png",
        "groundtruth/CM/Sp_S_CNN_A_art0001_art0001_0002_gt.png",
    )
    assert dataset.layout == "CASIA v1"
    assert list(labels(dataset).values()) == [
        ("authentic", None),
        ("splice", "Sp_D_CND_A_pla0005_pla0023_0281_gt.png"),
        ("copy-move", "Sp_S_CNN_A_art0001_art0001_0002_gt.png"),
        ("copy-move", None),
    ]
    assert dataset.notes == {"mask_matched_by_id": 1}


def test_casia_v2(tmp_path):
    names = "Au/Au_ani_1.jpg", "Tp/Tp_D_a_00010.tif", "Tp/Tp_S_b_00011.jpg", "Gt/Tp_D_a_00010_gt.png", "Gt/x_9_gt.png"
    dataset = build(tmp_path, *names)
    assert labels(dataset) == {
        "Au_ani_1.jpg": ("authentic", None),
        "Tp_D_a_00010.tif": ("splice", "Tp_D_a_00010_gt.png"),
        "Tp_S_b_00011.jpg": ("copy-move", None),
    }
    assert (dataset.layout, dataset.notes) == ("CASIA v2", {"mask_unused": 1})


def test_columbia(tmp_path):
    authentic = "4cam_auth/a.tif", "4cam_auth/edgemask/a_edgemask.jpg"
    forged = "4cam_splc/b.tif", "4cam_splc/edgemask/b_edgemask.jpg", "4cam_splc/edgemask/b_edgemask_3.jpg"
    dataset = build(tmp_path, *authentic, *forged)
    assert labels(dataset) == {"a.tif": ("authentic", None), "b.tif": ("splice", "b_edgemask.jpg")}
    assert not dataset.notes


def test_coverage(tmp_path):
    dataset = build(tmp_path, "image/1.tif", "image/1t.tif", "mask/1copy.tif", "mask/1forged.tif", "mask/1paste.tif")
    assert labels(dataset) == {"1.tif": ("authentic", None), "1t.tif": ("copy-move", "1forged.tif")}


def test_imd2020(tmp_path):
    dataset = build(tmp_path, "x/x_orig.jpg", "x/c1_0.jpg", "x/c1_0_mask.png", "y/c2_0.png")
    assert labels(dataset) == {
        "x_orig.jpg": ("authentic", None),
        "c1_0.jpg": ("multi", "c1_0_mask.png"),
        "c2_0.png": ("multi", None),
    }


def test_a_pair_of_folders(tmp_path):
    save(tmp_path / "masks/c.png", MASK & False)
    images = (f"images/{name}.jpg" for name in "abcd")
    dataset = build(tmp_path, *images, "masks/a.png", "masks/b_mask.png", "masks/stray.png")
    assert [mask for _, mask in labels(dataset).values()] == ["a.png", "b_mask.png", None, None]
    assert dataset.notes == {"authentic_blank_mask": 1, "authentic_no_mask": 1, "mask_unused": 1}


def test_an_imdlbenco_list(tmp_path):
    (tmp_path / "list.json").write_text(json.dumps([["a.jpg", "a.png"], [str(tmp_path / "b.jpg"), "Negative"]]))
    assert open_dataset(tmp_path / "list.json").examples == [
        Example(tmp_path / "a.jpg", "unknown", tmp_path / "a.png"),
        Example(tmp_path / "b.jpg", "authentic"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "image,mask,kind\ni/é.png,m/a.png,copy-move\ni/b.png,,authentic\n",
        "\ufeffImage;Mask;Kind\r\ni\\é.png;m\\a.png;Copy Move\r\ni\\b.png;;\r\n;;\r\n",
        'Our set\n\nkind\tnote\timage\tmask\ncopy_move\t"a, b"\t i/é.png \tm/a.png\nreal\t\ti/b.png\tN/A',
        "```csv\nimage,mask,kind\ni/é.png\0,m/a.png,\x1b[32mcopy-move\x1b[0m\ni/b.png,,\n```\n",
        'sep=,\n"image", "mask", "kind",\n"i/é.png", "m/a.png", "copy-move",\n"i/b.png"\n',
    ],
)
def test_a_manifest_as_spreadsheets_save_it(tmp_path, text):
    (tmp_path / "manifest.csv").write_bytes(text.encode())
    assert open_dataset(tmp_path).examples == [
        Example(tmp_path / "i/é.png", "copy-move", tmp_path / "m/a.png"),
        Example(tmp_path / "i/b.png", "authentic"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("manifest.csv", b"file,label\na.png,1", "columns image and mask"),
        ("manifest.csv", "image,mask\na.png,".encode("utf-16"), "UTF-8"),
        ("manifest.csv", b"image,mask,kind\na.png,,0", "line 2: kind '0'"),
        ("manifest.csv", b"image,mask\na.png,\na.png,", "line 3: a.png is listed twice"),
        ("manifest.csv", b"image,mask\na,b.png,m.png", "more cells"),
        ("manifest.csv", b"image,mask\n", "lists no images"),
        ("list.json", b'[["a.jpg"]]', "entry 1"),
        ("list.json", b"[[", "IMDLBenCo"),
    ],
)
def test_a_bad_list_names_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DatasetError, match=cause):
        open_dataset(tmp_path / name)


def test_an_unknown_layout_says_what_was_expected(tmp_path):
    with pytest.raises(DatasetError, match=r"expected a manifest.csv.*CASIA.*Columbia.*COVERAGE.*IMD2020"):
        build(tmp_path, "things/a.jpg")


def test_two_datasets_in_one_folder_are_not_mixed(tmp_path):
    with pytest.raises(DatasetError, match="Columbia and COVERAGE"):
        build(tmp_path, "a/4cam_splc/b.tif", "c/image/1t.tif")


def painted(inside, outside):
    return np.where(MASK[..., None], inside, outside).astype(np.uint8)


@pytest.mark.parametrize(
    ("stored", "notes"),
    [
        (MASK, []),
        (painted((255, 255, 255, 255), (255, 255, 255, 0)), []),
        (MASK.astype(np.uint8), ["mask_faint"]),
        (painted((0, 0, 255), (0, 0, 0)), ["mask_colour"]),
        (painted((0, 200, 0), (200, 0, 0)), ["mask_green"]),
        (MASK.repeat(2, 0).repeat(2, 1), ["mask_resized"]),
        (np.rot90(MASK), ["mask_rotated"]),
        (np.rot90(MASK, -1), ["mask_rotated"]),
    ],
)
def test_irregular_masks_give_the_same_region(tmp_path, stored, notes):
    example = Example(save(tmp_path / "a.png", PICTURE), "splice", save(tmp_path / "m.png", stored))
    _, mask, found = load_example(example)
    assert (mask == MASK).all()
    assert found == notes


@pytest.mark.parametrize("fault", ["missing", "empty", "unreadable"])
def test_unusable_masks_are_noted(tmp_path, fault):
    save(tmp_path / "empty.png", MASK & False)
    (tmp_path / "unreadable.png").write_text("no")
    example = Example(save(tmp_path / "a.png", PICTURE), "splice", tmp_path / f"{fault}.png")
    assert load_example(example)[1:] == (None, [f"mask_{fault}"])


@pytest.mark.parametrize("ending", ["", "_gt", "_mask"])
@pytest.mark.parametrize(("name", "kind"), [("Tp_D_a_00010", "splice"), ("1", "unknown")])
def test_tp_beside_gt(tmp_path, name, kind, ending):
    dataset = build(tmp_path, "Au/a.jpg", f"Tp/{name}.jpg", f"Tp/{name}7.jpg", f"Gt/{name}{ending}.png")
    assert labels(dataset) == {
        "a.jpg": ("authentic", None),
        f"{name}.jpg": (kind, f"{name}{ending}.png"),
        f"{name}7.jpg": (kind, None),
    }


def save_turned(path, upright, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return save(path, np.ascontiguousarray(as_stored(upright, orientation)), exif=exif.tobytes())


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("width", [40, 60])
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_a_mask_may_follow_exif_orientation_or_not(tmp_path, orientation, width, suffix):
    region = box((40, width), 3, 14, 9, 20)
    image = save_turned(tmp_path / f"a.{suffix}", np.dstack([region * np.uint8(150)] * 3), orientation)
    for file, notes in [
        (save(tmp_path / "upright.png", region), []),
        (save(tmp_path / "stored.png", as_stored(region, orientation)), ["mask_as_stored"]),
        (save_turned(tmp_path / "tagged.png", region, orientation), []),
    ]:
        _, mask, found = load_example(Example(image, "splice", file))
        assert (mask == region).all()
        assert found == notes


def test_a_mask_whose_direction_nothing_shows_is_not_scored(tmp_path):
    image = save_turned(tmp_path / "a.png", PICTURE * 0, 3)
    assert load_example(Example(image, "inpaint", save(tmp_path / "m.png", MASK)))[1:] == (
        None,
        ["mask_direction_unknown"],
    )


def saved_answer(root, heatmap, orientation=1):
    save_turned(root / "set/Tp/a.png", PICTURE, orientation)
    dataset = build(root / "set", "Gt/a.png")
    save(root / "maps/a.png", np.ascontiguousarray(heatmap))
    (example,) = dataset.examples
    return SavedPredictions(root / "maps", [dataset]).answer(load_example(example)[0], example.image)


@pytest.mark.parametrize("peak", [0.01, 0.06, 0.5, 1])
def test_16_bit_heatmaps_are_not_stretched(tmp_path, peak):
    assert saved_answer(tmp_path, (MASK * peak * 65535).astype(np.uint16)).score == pytest.approx(peak, abs=0.003)


@pytest.mark.parametrize("white", [np.uint8(1), np.uint16(255)])
def test_heatmaps_on_too_small_a_scale_are_not_scored_as_blank(tmp_path, white):
    with pytest.raises(DatasetError, match="all but black"):
        saved_answer(tmp_path, MASK * white)


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_a_heatmap_in_the_stored_direction_is_turned(tmp_path, orientation):
    answer = saved_answer(tmp_path, as_stored(MASK, orientation), orientation)
    assert ((answer.heatmap > 127) == MASK).all()


def test_a_heatmap_whose_direction_is_unknown_is_named(tmp_path):
    assert saved_answer(tmp_path, MASK, 3).notes == ("prediction_direction_unknown",)


def test_names_match_however_their_accents_are_spelled(tmp_path):
    image = save(tmp_path / "caf\u00e9 1.png", PICTURE)
    save(tmp_path / "maps/cafe\u0301 1.png", MASK)
    (tmp_path / "list.csv").write_text("image,mask\ncafe\u0301 1.png,", encoding="utf-8")
    (tmp_path / "maps/scores.csv").write_text("image,score\ncaf\u00e9\u00a01.png,0.25", encoding="utf-8")
    dataset = open_dataset(tmp_path / "list.csv")
    (example,) = dataset.examples
    assert example.image.samefile(image)
    assert SavedPredictions(tmp_path / "maps", [dataset]).answer(load_example(example)[0], example.image).score == 0.25
