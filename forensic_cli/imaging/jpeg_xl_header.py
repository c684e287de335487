"""The header of a JPEG XL codestream (ISO/IEC 18181-1). The decoder tells neither size nor colours in advance."""

from typing import NamedTuple

from forensic_cli.imaging.hdr import SRGB, ColourCodes

_HEADER_BYTES = 1 << 16
_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_GREY, _XYB, _CUSTOM, _LINEAR = 1, 2, 2, 8
_ALPHA, _SPOT_COLOUR, _BLACK, _FILTER_ARRAY = 0, 2, 4, 5


class Header(NamedTuple):
    width: int
    height: int
    orientation: int = 1
    animated: bool = False
    depth: int = 8
    depth_at: int = 0  # where that field starts, in bits
    alpha: bool = False
    cmyk: bool = False
    lossy: bool = True  # stored as XYB
    colour: ColourCodes | None = SRGB  # None if an ICC profile describes it

    @property
    def comes_linear(self) -> bool:
        """libjxl does not convert XYB to an ICC profile: it gives linear sRGB instead."""
        return self.colour.transfer == _LINEAR if self.colour else self.lossy


class _Bits:
    def __init__(self, data: bytes) -> None:
        self.rest = int.from_bytes(data, "little")
        self.taken = 0

    def take(self, count: int = 1) -> int:
        value, self.rest = self.rest & ((1 << count) - 1), self.rest >> count
        self.taken += count
        return value

    def one_of(self, *choices: tuple[int, int]) -> int:
        """Two bits choose an offset, and how many more bits are added to it."""
        offset, count = choices[self.take(2)]
        return offset + self.take(count)

    def enum(self) -> int:
        return self.one_of((0, 0), (1, 0), (2, 4), (18, 6))


def read_header(codestream: bytes) -> Header:
    bits = _Bits(codestream[:_HEADER_BYTES])
    bits.take(16)  # the signature
    width, height = _size(bits)
    if bits.take():  # all defaults
        return Header(width, height)
    orientation, animated = _presentation(bits) if bits.take() else (1, False)
    depth_at, depth = bits.taken, _depth(bits)
    bits.take()
    channels = [_extra_channel(bits) for _ in range(bits.one_of((0, 0), (1, 0), (2, 4), (1, 12)))]
    lossy, alpha = bool(bits.take()), channels[:1] == [_ALPHA]
    return Header(
        width, height, orientation, animated, depth, depth_at, alpha, _BLACK in channels, lossy, _colour(bits)
    )


def with_12_bits(codestream: bytes, header: Header) -> bytes:
    """For 8-bit XYB, where the field only says how finely to round the decoded picture."""
    patched, place = bytearray(codestream), header.depth_at + 2
    patched[place // 8] |= 1 << place % 8
    return bytes(patched)


def _size(bits: _Bits) -> tuple[int, int]:
    small = bits.take()

    def side() -> int:
        return 8 * (bits.take(5) + 1) if small else bits.one_of((1, 9), (1, 13), (1, 18), (1, 30))

    height, ratio = side(), bits.take(3)
    return height * _RATIOS[ratio - 1][0] // _RATIOS[ratio - 1][1] if ratio else side(), height


def _presentation(bits: _Bits) -> tuple[int, bool]:
    orientation = bits.take(3) + 1
    if bits.take():  # the size to show it at
        _size(bits)
    if bits.take():  # a preview's size
        side = ((16, 0), (32, 0), (1, 5), (33, 9)) if bits.take() else ((1, 6), (65, 8), (321, 10), (1345, 12))
        bits.one_of(*side)
        if not bits.take(3):
            bits.one_of(*side)
    if animated := bool(bits.take()):  # its tick rate, loops and timecodes
        bits.one_of((100, 0), (1000, 0), (1, 10), (1, 30))
        bits.one_of((1, 0), (1001, 0), (1, 8), (1, 10))
        bits.one_of((0, 0), (0, 3), (0, 16), (0, 32))
        bits.take()
    return orientation, animated


def _depth(bits: _Bits) -> int:
    if not bits.take():
        return bits.one_of((8, 0), (10, 0), (12, 0), (1, 6))
    depth = bits.one_of((32, 0), (16, 0), (24, 0), (1, 6))
    bits.take(4)  # of which the exponent's
    return depth


def _extra_channel(bits: _Bits) -> int:
    """Its kind."""
    if bits.take():
        return _ALPHA
    kind = bits.enum()
    _depth(bits)
    bits.one_of((0, 0), (3, 0), (4, 0), (1, 3))  # its subsampling
    bits.take(8 * bits.one_of((0, 0), (0, 4), (16, 5), (48, 10)))  # its name
    bits.take({_ALPHA: 1, _SPOT_COLOUR: 64}.get(kind, 0))
    if kind == _FILTER_ARRAY:
        bits.one_of((1, 0), (0, 2), (3, 4), (19, 8))
    return kind


def _colour(bits: _Bits) -> ColourCodes | None:
    def named(coordinates: int) -> int:
        if (code := bits.enum()) == _CUSTOM:
            for _ in range(coordinates):
                bits.one_of((0, 19), (0, 19), (0, 20), (0, 21))
        return code

    if bits.take():
        return SRGB
    if bits.take() or (space := bits.enum()) == _XYB:
        return None
    named(2)  # the white point
    primaries = SRGB.primaries if space == _GREY else named(6)
    return SRGB if bits.take() else ColourCodes(primaries, bits.enum())  # a plain gamma is shown as it is
