"""The layout of a WAV file, and mending the headers that programs write while they stream."""

import io
import struct
from dataclasses import dataclass
from typing import IO

HEAD_BYTES = 4096
# Tags that programs append without making a chunk of them, and chunks that may be cut off.
_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LIST", b"id3 ")
# Up to this many bytes after the samples are padding, and too few to hold a sound.
_PADDING_BYTES = 256


@dataclass(frozen=True)
class WavHeader:
    """What a WAV file says of itself."""

    # The first 16 bytes of its `fmt ` chunk: the codec, channels, rate and sample size.
    description: bytes
    # Where the samples start, counted from the start of the header, and their stated length in bytes.
    start: int
    length: int

    @property
    def rate(self) -> int:
        return int.from_bytes(self.description[4:8], "little")

    @property
    def length_is_placeholder(self) -> bool:
        """Whether the length is a huge round number, which a program writes before it knows the real one."""
        if self.length < 10**8:
            return False
        below_power_of_two = -self.length % 2**28 <= 2**16
        return below_power_of_two or -self.length % 10**7 <= self.start or self.length >= 2**31


def parse_header(head: bytes) -> WavHeader | None:
    """Read the header from a file's first bytes. Returns None if they are not those of a WAV file."""
    if head[:4] != b"RIFF" or head[8:12] != b"WAVE":
        return None
    description, position = b"", 12
    while position + 8 <= len(head):
        name, length = struct.unpack_from("<4sI", head, position)
        position += 8
        if name == b"data":
            return WavHeader(description, position, length)
        if name == b"fmt ":
            description = head[position : position + 16]
        position += length + length % 2
    return None


def mono_16_bit(rate: int) -> bytes:
    """Give the `description` of 16-bit mono samples at this rate."""
    return struct.pack("<HHIIHH", 1, 1, rate, rate * 2 % 2**32, 2, 16)


def wav_of_pcm(pcm: bytes, rate: int) -> bytes:
    """Put a header before 16-bit mono samples."""
    fields = (b"RIFF", 36 + len(pcm), b"WAVEfmt ", 16, mono_16_bit(rate), b"data", len(pcm))
    return struct.pack("<4sI8sI16s4sI", *fields) + pcm


def has_uncounted_samples(file: IO[bytes], header: WavHeader, size: int) -> bool:
    """Say whether sound follows the stated samples, as when a header counts only the first chunk."""
    end = header.start + header.length
    return size - end > _PADDING_BYTES and not _is_metadata(file, end, size)


def _is_metadata(file: IO[bytes], position: int, size: int) -> bool:
    """Say whether a tag, or a chunk other than sound, starts here or after one byte of padding."""
    file.seek(position)
    following = file.read(9)
    for start in (following[:8], following[1:]):
        name, length = start[:4], int.from_bytes(start[4:], "little")
        is_chunk = (
            name.isascii()
            and name.replace(b" ", b"").replace(b"_", b"").isalnum()
            and position + length <= size
        )
        if start.startswith(_TAGS) or (is_chunk and name != b"RIFF"):
            return True
    return False


def mended(file: IO[bytes], header: WavHeader, size: int) -> IO[bytes]:
    """Copy a streamed WAV file into memory, with all its samples under one header that counts them.

    A stream's later chunks may be bare samples, or each a whole WAV file of the same format.
    """
    file.seek(0)
    whole = io.BytesIO()
    whole.write(file.read(header.start + header.length))
    position = header.start + header.length
    while size - position > _PADDING_BYTES and not _is_metadata(file, position, size):
        file.seek(position)
        later = parse_header(file.read(HEAD_BYTES))
        if later and later.description != header.description:
            raise ValueError("joins WAV files of different formats")
        start = position + later.start if later else position
        file.seek(start)
        position = start + whole.write(file.read(min(later.length, size) if later else size))
    length = min(whole.tell(), 2**32 - 1)
    for place, value in ((4, length - 8), (header.start - 4, length - header.start)):
        whole.seek(place)
        whole.write(struct.pack("<I", value))
    whole.seek(0)
    return whole
