"""Seeded degradations of a clip, named as `kind:level`. See docs/other-evaluations.md."""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import soxr
from numpy.random import Generator
from numpy.typing import NDArray

from kobench.audio.clip import Clip, Samples
from kobench.audio.files import UnreadableAudio, audio_seconds, read_audio
from kobench.core.errors import InputError
from kobench.core.hashing import file_digest, fingerprint, seeded

Signal = NDArray[np.float64]

_STEP = 2.0**-15
_CEILING = 0.99
_TOLERANCE_DB = 0.02
_SEARCH_STEPS = 40
_MOST_FOLDED = 0.05

_CUBIC_METRES = 100
_DISTANCE_RT60 = 0.4
_FIRST_REFLECTION = 0.003

_PACKET_SECONDS = 0.02
_FILTER_ORDER = 4
_LINE_RATE = 8_000
_LINE_BAND = (300, 3400)

# Makes a given number of samples at a given rate, on any scale.
Noise = Callable[[int, int, Generator], Signal]

# The rate at which voices and streets are synthesized.
_NOISE_RATE = 16_000
# Longer noise repeats.
_LONGEST_SECONDS = 30
_SCENE_RT60 = 1.0
# The first three formants of a man's vowels in Hz, after Peterson and Barney (1952).
_VOWELS = np.array(
    [
        (270, 2290, 3010),
        (530, 1840, 2480),
        (660, 1720, 2410),
        (730, 1090, 2440),
        (570, 840, 2410),
        (300, 870, 2240),
    ]
)

_RECORDING = re.compile(r"\.(wav|flac|mp3|m4a|aac|ogg|opus|webm|aiff?|sph|pcm)", re.IGNORECASE)
_MOST_DRAWS = 30

# An effect holds some twenty times its clip in working copies, so long clips take turns.
_LONG_SAMPLES = 1_000_000
_ONE_LONG_CLIP = threading.Lock()
# Raise this when any sample would change, so that cached replies to the old audio are not reused.
VERSION = 1

Effect = Callable[[Clip, float, Generator], Clip]


def power(signal: Signal | Samples) -> float:
    """Measure a signal's mean square."""
    return float(np.mean(np.square(signal, dtype=np.float64)))


def _power_of_change(before: Signal | Samples, after: Signal) -> float:
    """Measure the mean square of two signals' difference, with one working copy."""
    change = after - before
    return float(np.mean(np.square(change, out=change)))


def fitted(signal: Signal, rate: int) -> Clip:
    """Make a clip of a signal, turning it down only if it would clip."""
    peak = _peak(signal)
    return Clip((signal * (_CEILING / peak if peak > 1 else 1)).astype(np.float32), rate)


def at_level_of(clip: Clip, signal: Signal) -> Signal:
    """Scale a signal to the power of a clip."""
    return signal * float(np.sqrt(power(clip.samples) / (power(signal) or 1)))


def mix(clip: Clip, noise: Signal, snr: float, is_white: bool = False) -> Clip:
    """Add noise so that the ratio is the requested one once written as 16 bits.

    The speech keeps its scale unless the sum would clip, or rounding alone would be too much noise.
    """
    if not noise.any():
        return clip
    # It gets double precision only if it is scaled, since a copy of a long clip is large.
    speech: Signal | Samples = clip.samples
    ratio = 10 ** (snr / 10)
    noise = noise * np.sqrt(power(speech) / ratio / power(noise))
    if _power_of_change(speech, _round_in_place(speech.astype(np.float64))) > power(noise) / 2:
        gain = _STEP / np.sqrt(power(noise))
        speech, noise = speech.astype(np.float64) * gain, noise * gain
    peak = _peak(speech + noise)
    if peak >= 1 - _STEP:
        speech = speech.astype(np.float64)
        room = np.maximum(_CEILING - np.abs(speech), 1e-9)
        if is_white and _peak(speech) <= 1 and np.mean(np.abs(noise) > room) <= _MOST_FOLDED:
            # White noise stays white when its rare peaks are folded back, and the speech can stay as it is.
            mixed, exact = _calibrated(speech, ratio, lambda gain: _folded(gain * noise, room))
            if exact:
                return Clip(mixed.astype(np.float32), clip.rate)
        speech, noise = speech * _CEILING / peak, noise * _CEILING / peak
    return Clip(_calibrated(speech, ratio, lambda gain: gain * noise)[0].astype(np.float32), clip.rate)


def _calibrated(
    speech: Signal | Samples, ratio: float, noise_at: Callable[[float], Signal]
) -> tuple[Signal, bool]:
    """Search for the gain at which the rounded sum differs from the speech by the wanted power."""
    wanted = power(speech) / ratio
    low, gain, high = 2.0**-6, 1.0, 2.0**6
    for _ in range(_SEARCH_STEPS):
        mixed = noise_at(gain)
        mixed += speech
        _round_in_place(mixed)
        excess = 10 * np.log10(max(_power_of_change(speech, mixed) / wanted, 1e-12))
        if abs(excess) <= _TOLERANCE_DB:
            return mixed, True
        low, high = (low, gain) if excess > 0 else (gain, high)
        guess = gain * 10 ** (-excess / 20)
        gain = guess if low < guess < high and abs(excess) < 1 else float(np.sqrt(low * high))
    return mixed, False


def _folded(noise: Signal, room: Signal) -> Signal:
    """Reflect each sample back into the headroom that the speech leaves it."""
    return np.asarray(np.abs((noise - room) % (4 * room) - 2 * room) - room)


def _round_in_place(signal: Signal) -> Signal:
    """Round a signal to the values that 16 bits can hold, and return it."""
    signal /= _STEP
    np.rint(signal, out=signal)
    signal *= _STEP
    return np.clip(signal, -1, 1 - _STEP, out=signal)


def _peak(signal: Signal) -> float:
    return float(max(signal.max(), -signal.min()))


def reverberate(clip: Clip, rt60_ms: float, random: Generator) -> Clip:
    """Add the echo of a room in which sound takes `rt60_ms` to fall by 60 dB. The level is kept."""
    heard = heard_in_room(clip.samples.astype(np.float64), clip.rate, rt60_ms / 1000, 1.0, random)
    return fitted(at_level_of(clip, heard), clip.rate)


def move_away(clip: Clip, metres: float, random: Generator) -> Clip:
    """Simulate a microphone this many metres away in a room, taking the clip as heard at one metre."""
    heard = heard_in_room(clip.samples.astype(np.float64), clip.rate, _DISTANCE_RT60, metres, random)
    return fitted(heard / float(np.sqrt(1 + _reflected_energy(_DISTANCE_RT60))), clip.rate)


def heard_in_room(signal: Signal, rate: int, rt60: float, metres: float, random: Generator) -> Signal:
    """Convolve a signal with a room's response: the direct sound, then fading noise (Polack's model)."""
    from scipy.signal import oaconvolve

    seconds = np.arange(round(rt60 * rate)) / rate
    response = random.standard_normal(len(seconds)) * 10 ** (-3 * seconds / rt60)
    response[seconds < _FIRST_REFLECTION] = 0
    response *= np.sqrt(_reflected_energy(rt60) / (power(response) * len(response)))
    response[0] = 1 / metres
    return np.asarray(oaconvolve(signal, response)[: len(signal)])


def _reflected_energy(rt60: float) -> float:
    """Give a room's reflected energy as a multiple of the direct sound's at one metre, after Sabine."""
    return rt60 / (0.057**2 * _CUBIC_METRES)


def clip_peaks(clip: Clip, share: float, _random: Generator) -> Clip:
    """Flatten the loudest share of the samples. Digital silence is not counted, and the level is restored."""
    samples = clip.samples.astype(np.float64)
    limit = np.quantile(np.abs(samples[samples != 0]), 1 - share)
    return fitted(at_level_of(clip, np.clip(samples, -limit, limit)), clip.rate)


def low_pass(clip: Clip, hertz: float, _random: Generator) -> Clip:
    """Filter out the frequencies above `hertz`."""
    return clip if hertz >= clip.rate / 2 else fitted(_filtered(clip, hertz, "lowpass"), clip.rate)


def lose_packets(clip: Clip, percent: float, random: Generator) -> Clip:
    """Silence a random `percent` of the clip's 20 ms packets."""
    size = round(_PACKET_SECONDS * clip.rate)
    packets = -(-len(clip.samples) // size)
    kept = random.permutation(packets) >= round(packets * percent / 100)
    return Clip(clip.samples * np.repeat(kept, size)[: len(clip.samples)], clip.rate)


def telephone(clip: Clip, _level: float, _random: Generator) -> Clip:
    """Filter a clip to the telephone band at 8 kHz, and encode and decode it as G.711 µ-law."""
    line = clip.resampled(_LINE_RATE)
    if not len(line.samples):
        return clip
    banded = fitted(_filtered(line, _LINE_BAND, "bandpass"), _LINE_RATE).samples
    decoded = _through_codec(np.rint(banded * 32767).astype(np.int16), "pcm_mulaw")
    back = Clip(decoded.astype(np.float32) / np.float32(32768), _LINE_RATE).resampled(clip.rate).samples
    size = len(clip.samples)
    return fitted(np.pad(back, (0, max(0, size - len(back))))[:size].astype(np.float64), clip.rate)


def _filtered(clip: Clip, hertz: float | tuple[int, int], shape: str) -> Signal:
    from scipy.signal import butter, sosfilt

    return np.asarray(sosfilt(butter(_FILTER_ORDER, hertz, shape, fs=clip.rate, output="sos"), clip.samples))


def _through_codec(pcm: Any, codec: str) -> Any:
    """Encode 16-bit samples at the telephone's rate with one of FFmpeg's codecs, and decode them again."""
    import av

    encoder: Any = av.CodecContext.create(codec, "w")
    decoder: Any = av.CodecContext.create(codec, "r")
    for context in (encoder, decoder):
        context.sample_rate, context.layout, context.format = _LINE_RATE, "mono", "s16"
    frame = av.AudioFrame.from_ndarray(pcm[np.newaxis], format="s16", layout="mono")
    frame.sample_rate = _LINE_RATE
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    return np.concatenate([part.to_ndarray()[0] for packet in packets for part in decoder.decode(packet)])


def white(size: int, rate: int, random: Generator) -> Signal:
    """Make white noise."""
    return random.standard_normal(size)


def talkers(count: int, size: int, rate: int, random: Generator) -> Signal:
    """Make the noise of `count` synthetic voices, which say no words."""
    length = _synthetic_length(size, rate)
    return _resized(np.sum([_voice(length, random) for _ in range(count)], axis=0), size, rate)


def scene(size: int, rate: int, random: Generator) -> Signal:
    """Make the noise of a synthetic street."""
    return _resized(_street(_synthetic_length(size, rate), random), size, rate)


def reverberant_scene(size: int, rate: int, random: Generator) -> Signal:
    """Make the noise of a synthetic street as it is heard in an echoing hall."""
    street = _street(_synthetic_length(size, rate), random)
    return _resized(heard_in_room(street, _NOISE_RATE, _SCENE_RT60, 3.0, random), size, rate)


def _synthetic_length(size: int, rate: int) -> int:
    return _NOISE_RATE * min(size // rate + 2, _LONGEST_SECONDS)


def _resized(noise: Signal, size: int, rate: int) -> Signal:
    # The first half second is left out: every source starts there at once.
    return np.resize(soxr.resample(noise[_NOISE_RATE // 2 :], _NOISE_RATE, rate), size)


def _at_unit_power(signal: Signal) -> Signal:
    return signal / float(np.sqrt(power(signal)))


def _voice(length: int, random: Generator) -> Signal:
    """Synthesize one voice: syllables of a hiss and a vowel, in phrases of falling pitch."""
    pitch = random.uniform(95, 230)
    # A breath under the pauses, so that no stretch is digital silence.
    voice = random.standard_normal(length) * 0.01
    position = 0
    while position < length:
        for fall in np.linspace(1.15, 0.85, random.integers(5, 14)):
            syllable = _syllable(pitch * fall, 1 + (pitch - 95) / 700, random)
            part = voice[position : position + len(syllable)]
            part += syllable[: len(part)]
            position += len(syllable)
        position += round(random.uniform(0.1, 0.35) * _NOISE_RATE)
    return _at_unit_power(voice)


def _syllable(pitch: float, formant_scale: float, random: Generator) -> Signal:
    """Synthesize a hiss followed by a random vowel at this pitch."""
    size = round(random.uniform(0.11, 0.24) * _NOISE_RATE)
    glide = np.linspace(random.uniform(0.93, 1.07), random.uniform(0.93, 1.07), size)
    cycles = np.cumsum(pitch * glide) / _NOISE_RATE
    pulses = np.diff(np.floor(cycles), prepend=0)
    hertz = np.fft.rfftfreq(4096, 1 / _NOISE_RATE)
    # The glottis and the lips together fall by 6 dB an octave, and each formant is a resonance.
    response = 1j * hertz / (100 + 1j * hertz) ** 2
    formants = np.r_[random.choice(_VOWELS), 3500, 4500] * formant_scale * random.uniform(0.93, 1.07, 5)
    for centre, width in zip(formants, (80, 100, 140, 200, 250), strict=True):
        response *= centre**2 / (centre**2 - hertz**2 + 1j * hertz * width)
    vowel = _at_unit_power(np.fft.irfft(np.fft.rfft(pulses, 4096) * response)[:size])
    hiss_size = round(random.uniform(0.01, 0.08) * _NOISE_RATE)
    hiss = 0.15 * _at_unit_power(np.diff(random.standard_normal(hiss_size)))
    parts = [part * np.sqrt(np.hanning(len(part))) for part in (hiss, vowel)]
    return np.asarray(np.concatenate(parts) * random.uniform(0.5, 1))


def _street(length: int, random: Generator) -> Signal:
    """Synthesize a street: passing traffic, a machine's hum, far voices, and some clatter and beeps."""
    seconds = np.arange(length) / _NOISE_RATE
    hertz = np.fft.rfftfreq(length, 1 / _NOISE_RATE)
    pink = np.fft.irfft(np.fft.rfft(random.standard_normal(length)) * np.sqrt(hertz) / (hertz + 80), length)
    traffic = pink * (1 + 0.6 * np.sin(2 * np.pi * (random.uniform(0.1, 0.3) * seconds + random.random())))
    motor = random.uniform(50, 130)
    hum = np.sum([np.sin(2 * np.pi * motor * order * seconds) / order for order in range(1, 7)], axis=0)
    voices = np.sum([_voice(length, random) for _ in range(3)], axis=0)
    events = np.zeros(length)
    for start in random.integers(length - _NOISE_RATE // 4, size=2 * length // _NOISE_RATE):
        time = seconds[: _NOISE_RATE // 4]
        tones = random.uniform(600, 4000, random.integers(1, 6))
        # One steady tone is a beep, and several that die away are something struck.
        envelope = 0.3 * np.hanning(len(time)) if len(tones) == 1 else np.exp(-time * random.uniform(20, 60))
        events[start : start + len(time)] += envelope * np.sin(2 * np.pi * np.outer(time, tones)).mean(axis=1)
    return (
        _at_unit_power(traffic)
        + 0.3 * _at_unit_power(hum)
        + 0.6 * _at_unit_power(voices)
        + 0.6 * _at_unit_power(events)
    )


def folder_kind(folder: Path) -> str:
    """Name a folder's noise, as in `noise-cafe-1f3a9c20`. The digest follows its recordings, not its path."""
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFC", folder.name))
    files = _recordings_in(folder)
    try:
        versions = tuple((path, path.stat().st_size, path.stat().st_ctime_ns) for path in files)
        return f"noise-{name}-{_checked_digest(versions)}"
    except UnreadableAudio as error:
        raise InputError(f"{error} Or move it out of the noise folder.") from None
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from None


def recorded_noise(folder: Path, kind: str, size: int, rate: int, random: Generator) -> Signal:
    """Take a random stretch of one of a folder's recordings, repeating one that is too short."""
    files = _listed_once(folder, kind)
    for _ in range(_MOST_DRAWS):
        samples = _decoded(files[random.integers(len(files))], kind, rate)
        if len(samples) > size:
            start = random.integers(len(samples) - size + 1)
            stretch = samples[start : start + size]
        else:
            stretch = np.resize(np.roll(samples, -random.integers(max(1, len(samples)))), size)
        # A constant offset is no sound, and would use up the noise's power.
        noise = stretch.astype(np.float64)
        if size == 1 or np.ptp(noise):
            return np.asarray(noise - noise.mean())
    raise UnreadableAudio(f"{folder} gave only silence in {_MOST_DRAWS} draws. Remove its silent recordings.")


def _recordings_in(folder: Path) -> tuple[Path, ...]:
    clips = (path for path in folder.rglob("*") if _RECORDING.fullmatch(path.suffix) and not path.is_dir())
    shown = (path for path in clips if not any(part[0] == "." for part in path.relative_to(folder).parts))
    files = tuple(sorted(shown))
    if not files:
        raise InputError(f"{folder} holds no audio file. Put WAV, FLAC, MP3, M4A or OGG noise in it.")
    return files


@lru_cache(maxsize=16)
def _checked_digest(versions: tuple[tuple[Path, int, int], ...]) -> str:
    """Check that the recordings can be read and are not all silent, and give a digest of them."""
    for path, *_ in versions:
        audio_seconds(path)
    if not any(len(samples := read_audio(path).samples) and np.ptp(samples) for path, *_ in versions):
        raise InputError(f"{versions[0][0]} and the rest of the noise folder are silent. Add real noise.")
    return fingerprint([file_digest(path) for path, *_ in versions])[:8]


# `kind` is in these two keys because it changes when the recordings do.
@lru_cache(maxsize=16)
def _listed_once(folder: Path, kind: str) -> tuple[Path, ...]:
    return _recordings_in(folder)


@lru_cache(maxsize=4)
def _decoded(path: Path, kind: str, rate: int) -> Samples:
    return read_audio(path).resampled(rate).samples


@dataclass(frozen=True)
class DegradationKind:
    """One way of degrading speech, and the levels at which it is applied."""

    effect: Effect
    unit: str = ""
    # From the mildest to the harshest. Empty where the kind takes no level.
    levels: tuple[float, ...] = ()
    allowed: tuple[float, float] = (0, 0)


def _added(noise: Noise, is_white: bool = False) -> DegradationKind:
    """Describe the degradation that adds a noise at a signal-to-noise ratio."""

    def effect(clip: Clip, snr: float, random: Generator) -> Clip:
        return mix(clip, noise(len(clip.samples), clip.rate, random), snr, is_white)

    return DegradationKind(effect, "an SNR in dB", (20, 15, 10, 5, 0, -5), (-40, 60))


TELEVAL = {
    "white": _added(white, is_white=True),
    "babble": _added(partial(talkers, 16)),
    "one_speaker": _added(partial(talkers, 1)),
    "several_speakers": _added(partial(talkers, 3)),
    "scene": _added(scene),
    "reverberant_scene": _added(reverberant_scene),
    "clipping": DegradationKind(
        clip_peaks, "a share of samples", (0.1, 0.2, 0.3, 0.4, 0.5, 0.6), (0.001, 0.99)
    ),
    "low_pass": DegradationKind(low_pass, "a cut-off in Hz", tuple(range(800, 0, -100)), (50, 24_000)),
    "packet_loss": DegradationKind(lose_packets, "a percentage", (10, 20, 30, 40, 50), (1, 100)),
    "reverb": DegradationKind(
        reverberate, "an RT60 in milliseconds", (100, 500, 1000, 2000, 3000), (50, 10_000)
    ),
    "distance": DegradationKind(move_away, "a distance in metres", (1, 2, 3, 4, 5), (0.1, 20)),
}
KINDS = TELEVAL | {"telephone": DegradationKind(telephone)}

_NAMES = ("clean", *KINDS, "televal", "noise")
# Levels and folder names hold commas too, so only a known name starts the next degradation.
_NEXT = re.compile(rf",(?=\s*(?:{'|'.join(_NAMES).replace('_', '[_-]')})\s*(?:[:,]|$))", re.IGNORECASE)
_NUMBER = re.compile(r"([-+]?\d*\.?\d+)\s*(db|hz|ms|m|%)?", re.IGNORECASE | re.ASCII)
_SUFFIXES = {"low_pass": "hz", "reverb": "ms", "distance": "m", "packet_loss": "%", "clipping": ""}


def harsher_when_higher(kind: str) -> bool:
    """Say whether a higher level of this kind is worse, as with distance and unlike an SNR."""
    levels = KINDS[kind].levels if kind in KINDS else ()
    return bool(levels) and levels[-1] > levels[0]


def degrade(clip: Clip, degradation: str, seed: str = "", noise_folder: Path | None = None) -> Clip:
    """Apply one degradation, such as `white:10`, keeping the clip's length and rate.

    A seed gives the same noise at every level, so that curves over levels are smooth.
    """
    name, _, level = degradation.partition(":")
    kind = _added(partial(recorded_noise, noise_folder, name)) if noise_folder else KINDS.get(name)
    if kind is None or bool(level) != bool(kind.levels):
        raise InputError(f"{degradation!r} is not one degradation at one level, such as white:10.")
    if not clip.samples.any():
        return clip
    random = np.random.default_rng(seeded("degrade", name, seed).getrandbits(128))
    with _ONE_LONG_CLIP if len(clip.samples) > _LONG_SAMPLES else nullcontext():
        return kind.effect(clip, float(level or 0), random)


def parse_degradations(specs: Sequence[str]) -> tuple[str, ...]:
    """List the degradations that `--degrade` names, each as `kind:level`. Clean audio is the empty string."""
    expanded = (degradation for name, rest in _parts(specs) for degradation in _expand(name, rest))
    return tuple(dict.fromkeys(expanded)) or ("",)


def noise_folders(specs: Sequence[str]) -> dict[str, str]:
    """Find the folder of each `noise:FOLDER`, by the name that `parse_degradations` gives its noise."""
    folders = [_folder_and_levels(rest)[0] for name, rest in _parts(specs) if name == "noise"]
    return {folder_kind(folder): str(folder) for folder in folders}


def _parts(specs: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Split what the user typed into each degradation's name and the text after its colon."""
    if isinstance(specs, str):
        specs = [specs]
    for spec in specs:
        for part in _NEXT.split(spec):
            name, colon, rest = part.partition(":")
            yield name.strip().lower().replace("-", "_"), rest.strip() if colon else None


def _expand(name: str, rest: str | None) -> list[str]:
    """List a named degradation at each level that `rest` gives, or at all its usual levels."""
    if name not in _NAMES:
        unknown = next((part for part in name.split(",") if part not in _NAMES), name)
        near = get_close_matches(unknown, _NAMES, n=1)
        hint = f"Did you mean {near[0]}? " if near else ""
        raise InputError(f"--degrade has no kind {unknown!r}. {hint}Choose from {', '.join(_NAMES)}:FOLDER.")
    if name == "noise":
        folder, levels = _folder_and_levels(rest)
        kind = folder_kind(folder)
        return [f"{kind}:{level:g}" for level in _levels("noise:FOLDER", KINDS["white"], levels)]
    if name in TELEVAL:
        return [f"{name}:{level:g}" for level in _levels(name, KINDS[name], rest)]
    if rest is not None:
        raise InputError(f"--degrade {name} takes no level. Leave out {':' + rest!r}.")
    if name == "televal":
        return [f"{label}:{kind.levels[-1]:g}" for label, kind in TELEVAL.items()]
    return ["" if name == "clean" else name]


def _levels(name: str, kind: DegradationKind, text: str | None) -> Iterator[float]:
    """Parse and check a list of levels. Without one, give the kind's usual levels."""
    if text is None:
        yield from kind.levels
        return
    low, high = kind.allowed
    for part in text.replace("−", "-").split(","):
        number = _NUMBER.fullmatch(part.strip())
        in_its_unit = number and (number[2] or "").lower() in ("", _SUFFIXES.get(name, "db"))
        if not (number and in_its_unit and low <= float(number[1]) <= high):
            raise InputError(
                f"--degrade {name} takes {kind.unit} from {low:g} to {high:g}, not {part.strip()!r}. "
                f"Write, for example, {name}:{kind.levels[2]:g}."
            )
        # Adding zero turns -0 into 0.
        yield round(float(number[1]), 3) + 0.0


def _folder_and_levels(rest: str | None) -> tuple[Path, str | None]:
    if not rest:
        raise InputError("--degrade noise needs a folder of recordings. Write noise:FOLDER:SNR_DB.")
    before, _, after = rest.rpartition(":")
    for name, levels in ((rest, None), (before, after)):
        if name and (folder := Path(name).expanduser()).is_dir():
            return folder.resolve(), levels
    raise InputError(f"{before or rest} is not a folder. Write --degrade noise:FOLDER:SNR_DB.")
