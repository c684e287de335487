"""What counts as a declaration of AI, and where it may be stored."""

import gzip
import json
import time
from xml.sax.saxutils import escape

import numpy as np
import pytest
from helpers import EDITED, GENERATED, SOURCE_TYPE, provenance, xmp
from PIL import ExifTags, Image, PngImagePlugin

from forensic_cli.imaging.operations import encode

PIXELS = np.zeros((64, 64, 3), np.uint8)
PACKET = xmp(f'ext:DigitalSourceType="{GENERATED}"')
A1111 = "a cup\nNegative prompt: blur\nSteps: 20, Sampler: Euler a, CFG scale: 7, Seed: 1, Size: 512x512"
JOB = "Job ID: 0a1b2c3d-0000-4000-8000-0123456789ab"
SAMPLING = {"seed": 1, "steps": 20}
NOVELAI = {"Software": "NovelAI", "Comment": json.dumps(SAMPLING | {"uc": "blur"})}


def png(texts, packed=False):
    chunks = PngImagePlugin.PngInfo()
    for key, text in texts.items():
        chunks.add_text(key, text if isinstance(text, str) else json.dumps(text), zip=packed)
    return encode(PIXELS, "PNG", pnginfo=chunks)


def tagged(format_, main=(), comment=None):
    exif = Image.Exif()
    exif.update(main)
    if comment:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.UserComment] = comment
    return encode(PIXELS, format_, exif=exif.tobytes())


def with_segments(*bodies, marker=0xE1):
    plain = encode(PIXELS, "JPEG")
    return plain[:2] + b"".join(bytes([255, marker]) + (len(b) + 2).to_bytes(2) + b for b in bodies) + plain[2:]


def uses(content):
    return [each.use for each in provenance(content).declarations]


def extended_piece(start, end):
    head = b"http://ns.adobe.com/xmp/extension/\0" + b"0" * 32 + len(PACKET).to_bytes(4)
    return head + start.to_bytes(4) + PACKET[start:end]


def gif():
    block = b"!\xff\x0bXMP DataXMP" + PACKET + b"\1" + bytes(range(255, -1, -1)) + b"\0"
    return encode(PIXELS, "GIF")[:-1] + block + b";"


STANDARD = b"http://ns.adobe.com/xap/1.0/\0"
RESOURCE = b"Photoshop 3.0\x008BIM\x04\x24\0\0"
PLACES = {
    **{name: lambda name=name: encode(PIXELS, name, xmp=PACKET) for name in ("JPEG", "WEBP", "AVIF", "HEIF")},
    "TIFF": lambda: encode(PIXELS, "TIFF", tiffinfo={700: PACKET}),
    "GIF": gif,
    "tEXt": lambda: png({"XML:com.adobe.xmp": PACKET.decode()}),
    "zTXt": lambda: png({"XML:com.adobe.xmp": PACKET.decode()}, packed=True),
    "raw profile": lambda: png({"Raw profile type xmp": f"\nxmp\n  {len(PACKET)}\n{PACKET.hex(chr(10), -36)}\n"}),
    "EXIF": lambda: tagged("JPEG", {700: PACKET}),
    "first of two": lambda: with_segments(STANDARD + PACKET, STANDARD + xmp()),
    "extended": lambda: with_segments(STANDARD + xmp(), extended_piece(100, None), extended_piece(0, 100)),
    "Photoshop": lambda: with_segments(RESOURCE + len(PACKET).to_bytes(4) + PACKET, marker=0xED),
    "UTF-16": lambda: encode(PIXELS, "WEBP", xmp=PACKET.decode().encode("utf-16")),
}


@pytest.mark.parametrize("place", PLACES)
def test_xmp_is_read_wherever_it_is_stored(place):
    found = provenance(PLACES[place]())
    assert (found.declared_ai, found.metadata_damaged) == ("XMP: made by a generative model", False)


@pytest.mark.parametrize(
    ("elements", "expected"),
    [
        (f"<ext:DigitalSourceType>{EDITED}</ext:DigitalSourceType>", ["edited"]),
        ("<ext:DigitalSourceType>digsrctype:compositeSynthetic</ext:DigitalSourceType>", ["edited"]),
        (f"<e:DigitalSourceType><rdf:Bag><rdf:li>{GENERATED}</rdf:li></rdf:Bag></e:DigitalSourceType>", ["generated"]),
        (f'<xmpMM:Pantry><rdf:li ext:DigitalSourceType="{GENERATED}"/></xmpMM:Pantry>', ["edited"]),
        (f"<ext:DigitalSourceType>{SOURCE_TYPE}algorithmicallyEnhanced</ext:DigitalSourceType>", ["enhanced"]),
        ("<aux:EnhanceDenoiseAlreadyApplied>True</aux:EnhanceDenoiseAlreadyApplied>", ["enhanced"]),
        ("<ext:AISystemUsed>Sharpener</ext:AISystemUsed>", ["possible"]),
        (f"<ext:DigitalSourceType>{SOURCE_TYPE}algorithmicMedia</ext:DigitalSourceType>", []),
        (f"<ext:DigitalSourceType>{SOURCE_TYPE}compositeCapture</ext:DigitalSourceType>", []),
        (f"<dc:description>{GENERATED}</dc:description><!-- DigitalSourceType='{GENERATED}' -->", []),
        ("<t:Label>1</t:Label><t:ContentProducer>a</t:ContentProducer>", ["generated"]),
        ("<xmp:Label>1</xmp:Label>", []),
    ],
)
def test_xmp_declares_by_its_properties(elements, expected):
    assert uses(encode(PIXELS, "JPEG", xmp=xmp("", elements))) == expected


@pytest.mark.parametrize(
    ("value", "expected"), [("1", ["generated"]), ("2", ["possible"]), (3, ["possible"]), ("0", [])]
)
def test_chinas_label_decides_only_where_it_is_sure(value, expected):
    label = {"Label": value, "ContentProducer": "001"}
    contents = (
        encode(PIXELS, "JPEG", xmp=xmp("", f"<TC260:AIGC>{escape(json.dumps(label))}</TC260:AIGC>")),
        png({"AIGC": label}),
        tagged("JPEG", comment=b"ASCII\0\0\0" + json.dumps({"AIGC": label}).encode()),
    )
    assert list(map(uses, contents)) == [expected] * 3


@pytest.mark.parametrize(
    ("texts", "use", "tool"),
    [
        ({"parameters": A1111}, "generated", "A1111 or alike"),
        ({"parameters": A1111 + ", Denoising strength: 0.4, Hires upscale: 2"}, "generated", "A1111 or alike"),
        ({"parameters": A1111 + ", Denoising strength: 0.7, Mask blur: 4"}, "edited", "A1111 or alike"),
        ({"parameters": A1111 + ", Denoising strength: 0.2, SD upscale overlap: 64"}, "enhanced", "A1111 or alike"),
        ({"extras": "Postprocess upscale by: 2"}, "enhanced", "A1111 or alike"),
        ({"parameters": SAMPLING | {"prompt": "a cup", "adm_guidance": ""}}, "generated", "Fooocus"),
        ({"parameters": {"sui_image_params": SAMPLING | {"prompt": "a cup"}}}, "generated", "SwarmUI"),
        ({"invokeai_metadata": SAMPLING | {"positive_prompt": "", "generation_mode": "inpaint"}}, "edited", "InvokeAI"),
        ({"invokeai_metadata": {"upscale_model": {}}}, "enhanced", "InvokeAI"),
        ({"sd-metadata": {"image": SAMPLING | {"prompt": []}}}, "generated", "InvokeAI"),
        ({"Dream": '"a cup" -s 50 -S 7 -W 512'}, "generated", "InvokeAI"),
        (NOVELAI, "generated", "NovelAI"),
        ({"Description": f"a cup --ar 4:3 {JOB}"}, "generated", "Midjourney"),
        ({"Description": f"a cup {JOB}", "Author": "a", "Creation Time": "b"}, "generated", "Midjourney"),
        ({"Comment": {"prompt": "a cup", "seed": 1, "model": "a", "width": 9, "height": 9}}, "generated", None),
        ({"prompt": "a cup", "seed": "1", "num_inference_steps": "9"}, "generated", None),
    ],
)
def test_a_generators_settings_declare_it(texts, use, tool):
    assert [(each.use, each.tool) for each in provenance(png(texts)).declarations] == [(use, tool)]


@pytest.mark.parametrize("format_", ["JPEG", "WEBP"])
@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-16-le", "utf-8"])
def test_settings_are_read_from_exif(format_, encoding):
    assert uses(tagged(format_, comment=b"UNICODE\0" + f"杯子 {A1111}".encode(encoding))) == ["generated"]


def test_settings_are_read_from_a_jpeg_comment():
    assert uses(encode(PIXELS, "JPEG", comment=A1111)) == ["generated"]


@pytest.mark.parametrize("format_", ["PNG", "WEBP"])
def test_settings_are_read_from_the_alpha_channel(format_):
    body = gzip.compress(json.dumps(NOVELAI).encode())
    bits = np.unpackbits(np.frombuffer(b"stealth_pngcomp" + (8 * len(body)).to_bytes(4) + body, np.uint8))
    alpha = np.pad(bits + 254, (0, 64 * 64 - len(bits)), constant_values=255).reshape(64, 64).T
    (found,) = provenance(encode(np.dstack([PIXELS, alpha]), format_, lossless=True)).declarations
    assert (found.use, found.tool) == ("generated", "NovelAI")


@pytest.mark.parametrize(
    "texts",
    [
        {"Title": "AI generated image", "Description": "Not made with Midjourney or Stable Diffusion"},
        {"Software": "NovelAI"},
        {"Description": A1111},
        {"Comment": 'My screen, showing Steps: 20, Sampler: Euler and "class_type": "KSampler"'},
        {"Description": f"Wedding, roll 3. {JOB}"},
        {"parameters": SAMPLING | {"sampler": "sobol", "scene": "kitchen"}},
        {"prompt": "Photograph something red", "Dream": "a house by the sea", "AIGC": "no"},
        {"Comment": {"Label": "1"}},
    ],
)
def test_talk_of_ai_declares_nothing(texts):
    assert uses(png(texts)) == []


def graph(**nodes):
    """Each node is its class and its inputs, of which a string names another node."""
    return {
        key: {"class_type": kind, "inputs": {k: [v, 0] if isinstance(v, str) else v for k, v in inputs.items()}}
        for key, (kind, inputs) in nodes.items()
    }


LOAD, DRAW = ("LoadImage", {}), ("KSampler", {})


def saving(node):
    return "SaveImage", {"images": node}


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        (graph(a=DRAW, b=("VAEDecode", {"samples": "a"}), s=saving("b")), ["generated"]),
        (graph(a=("HostedNode", {"seed": 1, "prompt": 0}), s=saving("a")), ["generated"]),
        (graph(a=LOAD, b=("KSampler", {"latent_image": "a"}), s=saving("b")), ["edited"]),
        (graph(a=LOAD, b=("KSampler", {"positive": "a"}), s=saving("b")), ["generated"]),
        (graph(a=LOAD, b=("UltimateSDUpscale", SAMPLING | {"image": "a"}), s=saving("b")), ["enhanced"]),
        (graph(a=LOAD, b=DRAW, s=saving("a"), t=saving("b")), ["possible"]),
        (graph(a=LOAD, b=("ImageCrop", {"image": "a"}), unused=DRAW, s=saving("b")), []),
        (graph(a=("ImageCrop", {"image": "a"}), s=saving("a")), []),
    ],
)
def test_a_comfyui_graph_declares_what_led_to_the_saved_picture(nodes, expected):
    assert uses(png({"prompt": nodes, "workflow": {"nodes": [{"type": "KSampler"}]}})) == expected


def test_a_comfyui_graph_in_exif_is_no_camera():
    layout = {ExifTags.Base.Make: 'workflow:{"nodes": [{"type": "KSampler"}]}'}
    found = provenance(tagged("WEBP", layout | {ExifTags.Base.Model: f"prompt:{json.dumps(graph(a=DRAW))}"}))
    assert (found.camera, found.declared_ai) == (None, "generator settings: made by a generative model (ComfyUI)")
    assert uses(tagged("WEBP", layout)) == ["possible"]


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
HOSTILE = {
    "bombs": lambda: {f"k{n}": "a" * 30_000_000 for n in range(5)},
    "huge JSON": lambda: {"prompt": '{"a": [' + "[]," * 5_000_000 + "1]}"},
    "deep JSON": lambda: {"prompt": '{"a":' * 200_000},
    "long number": lambda: {"prompt": '{"a":' + "1" * 1_000_000 + "}"},
    "near misses": lambda: {"Dream": '" -s 1 ' * 200_000, "Comment": "Steps: 1, " * 200_000},
    "many chunks": lambda: {f"k{n}": "{}" * 60 for n in range(20_000)},
    "entities": lambda: {"XML:com.adobe.xmp": f'<!DOCTYPE a [<!ENTITY e0 "a">{ENTITIES}]><a>&e12;</a>'},
    "deep XML": lambda: {"XML:com.adobe.xmp": "<a>" * 5_000_000},
    "text for EXIF": lambda: {"exif": "none"},
    "bad profile": lambda: {"Raw profile type xmp": "\nxmp\n9\nnot hexadecimal"},
}


@pytest.mark.parametrize("kind", HOSTILE)
def test_bad_metadata_is_quick_and_costs_only_itself(kind):
    content = png(HOSTILE[kind]() | {"parameters": A1111}, packed=True)
    start = time.process_time()
    assert uses(content) == ["generated"]
    assert time.process_time() - start < 2


def test_a_declaration_outlasts_photoshops_ancestors_and_a_later_fault():
    ancestors = f"<photoshop:DocumentAncestors>{'<rdf:li>a</rdf:li>' * 300_000}</photoshop:DocumentAncestors>"
    packet = xmp("", f'{ancestors}<ext:DigitalSourceType rdf:resource="{EDITED}"/><a>R&D</a>')
    found = provenance(png({"XML:com.adobe.xmp": packet.decode()}))
    assert (found.declared_ai, found.metadata_damaged) == ("XMP: edited with a generative model", True)
