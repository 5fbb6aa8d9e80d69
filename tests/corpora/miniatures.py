"""Miniature corpora in the layouts of the real ones, with buzzing tones for voices."""

import io
import sys
import tarfile
import zipfile
from itertools import combinations, cycle
from pathlib import Path

import numpy as np
import soundfile

RATE = 8000
CALL_S = 12.0
# Each side has one utterance too short for S1 and R1, and the two overlap once.
SPEECH = {"A": [(0.5, 2.7), (5.6, 6.4), (7.2, 9.4)], "B": [(2.4, 4.9), (6.5, 7.1), (9.6, 11.5)]}
SHORTEN = b"sample_coding -s26 pcm,embedded-shorten-v2.00\n"
CALLHOME_SPEAKERS = dict(zip("abcdefghij", [2, 3, 2, 2, 2, 2, 3, 2, 2, 2], strict=True))
AMI_MEETINGS = {
    "train": ["EN2001a", "ES2002a", "IS1003b", "TS3005a"],
    "dev": ["ES2011a", "IB4001"],
    "test": ["EN2002a", "IS1009a"],
}


def voice(speaker, spans, rate=RATE, length_s=CALL_S):
    time_s = np.arange(round(length_s * rate)) / rate
    pitch = 100 + 23 * (speaker % 12)
    buzz = sum(np.sin(2 * np.pi * pitch * k * time_s) / k for k in range(1, 7))
    talking = sum((start <= time_s) & (time_s < end) for start, end in spans)
    return 0.1 * buzz * talking + np.random.default_rng(speaker).normal(0, 1e-4, len(time_s))


def call(first, second):
    return np.stack([voice(first, SPEECH["A"]), voice(second, SPEECH["B"])], axis=1)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_sound(path, samples, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)


def write_sphere(path, samples, shorten=False):
    """A "shorten" file has the real header, so that only the mock sph2pipe will read it."""
    write_sound(path, samples, format="NIST", subtype="PCM_16" if shorten else "ULAW")
    if shorten:
        content = path.read_bytes()
        header = content[:1024].replace(b"sample_coding -s3 pcm\n", SHORTEN)[:1024]
        assert SHORTEN in header
        path.write_bytes(header + content[1024:])


def write_sph2pipe(folder):
    """Stands in for sph2pipe on the files above, and notes each one in folder/decoded."""
    write(
        folder / "sph2pipe",
        f"""#!{sys.executable} -S
import re, sys, wave
assert sys.argv[1:-1] == ["-f", "wav", "-p"], sys.argv
content = open(sys.argv[-1], "rb").read()
print(sys.argv[-1], file=open({str(folder / "decoded")!r}, "a"))
channels = int(re.search(rb"channel_count -i (.)", content)[1])
with wave.open(sys.stdout.buffer, "wb") as out:
    out.setparams((channels, 2, {RATE}, 0, "NONE", ""))
    out.writeframes(content[1024:])
""",
    )
    (folder / "sph2pipe").chmod(0o755)


def write_switchboard(ldc):
    """Five releases of three calls, among six pairs of people and across some of them."""
    pairs = cycle([(1001 + 2 * k, 1002 + 2 * k) for k in range(6)] + [(1001, 1004)])
    tables = {}

    def add(table, line):
        tables[table] = tables.get(table, "") + line + "\n"

    for k in range(3):
        a, b = next(pairs)
        add("LDC98S75/doc/callstat.tbl", f"sw_1000{k}.sph,960101,{a},{b},0,M,F")
        write_sphere(ldc / f"LDC98S75/swb2_1/data/sw_1000{k}.sph", call(a, b))
        a, b = next(pairs)
        add("LDC99S79/DISC1/doc/callstat.tbl", f"7{k},970101,{a},{b},M,F")
        add("LDC99S79/DISC1/doc/callinfo.tbl", f"sw_2000{k},A,good\nsw_2000{k},B,good")
        write_sphere(ldc / f"LDC99S79/DISC{k + 1}/sw_2000{k}.sph", call(a, b), shorten=True)
        a, b = next(pairs)
        add("LDC2002S06/DISC1/DOCS/CALLSTAT.TBL", f"3000{k},980101,0,{a},{b},M,F")
        write_sphere(ldc / f"LDC2002S06/DISC1/DATA/SW_3000{k}.SPH", call(a, b))
        for release, docs, number in ("LDC2001S13", "doc", 4000), ("LDC2004S07", "docs", 4500):
            a, b = next(pairs)
            add(f"{release}/{docs}/swb_callstats.tbl", f"{number}{k},{a},{b},M,F")
            write_sphere(ldc / f"{release}/data/sw_{number}{k}.sph", call(a, b))
    add("LDC2001S13/doc/swb_callstats.tbl", "40019,1001,1002,M,F")
    write(ldc / "LDC2001S13/data/sw_40019.sph", "known to be bad")
    for table, text in tables.items():
        write(ldc / table, text)


def write_sre(ldc, key):
    """Every year has a file taaa. 2004 is mono; elsewhere one side or both are listed."""
    write_sphere(ldc / "LDC2006S44/train/data/taaa.sph", voice(7, SPEECH["A"]))
    lines = ["7 m sre2004 taaa A", "7 m sre2010 taaa A"]
    years = {
        "sre2005": ["LDC2011S01", "LDC2011S04"],
        "sre2006": ["LDC2011S09", "LDC2011S10", "LDC2012S01"],
        "sre2008": ["LDC2011S05", "LDC2011S08"],
    }
    pairs = combinations(range(7, 12), 2)
    for year, releases in years.items():
        for stem, release in zip(["taaa", "xaab", "xaac"], releases, strict=False):
            a, b = next(pairs)
            write_sphere(ldc / f"{release}/data/{stem}.sph", call(a, b), shorten=year == "sre2008")
            lines += [f"{b} m {year} {stem} B"] + [f"{a} m {year} {stem} A"] * (stem == "taaa")
    write(key / "speaker_list", "\n".join(lines) + "\n")


def write_callhome(ldc, key):
    counts, turns = "", ""
    for number, (letter, count) in enumerate(CALLHOME_SPEAKERS.items()):
        name = f"iaa{letter}"
        samples = call(number, number + 5).sum(axis=1)
        write_sphere(ldc / f"LDC2001S97/r65_8_1/sid00sg1/data/{name}.sph", samples, number < 3)
        counts += f"{name} {count}\n"
        for who, spans in {**SPEECH, "B1": [(11.6, 11.9)] * (count - 2)}.items():
            for start, end in spans:
                turns += f"SPEAKER {name} 0 {start} {end - start:.2f} <NA> <NA> {who} <NA> <NA>\n"
    write(key / "sre2000-key/reco2num", counts)
    write(key / "sre2000-key/fullref.rttm", turns)


def write_librispeech(root, part="train-clean-100", readers=(19, 198, 26, 27, 32, 39)):
    for reader in readers:
        folder = root / f"LibriSpeech/{part}/{reader}/227"
        write(folder / f"{reader}-227.trans.txt", "WORDS")
        for k in range(2):
            samples = voice(reader, [(0, 9)], 16000, 2.0 + k)
            write_sound(folder / f"{reader}-227-000{k}.flac", samples, 16000)


def write_musan(root):
    folder = root / "musan/noise/free-sound"
    for k in range(3):
        noise = np.random.default_rng(k).normal(0, 0.05, 16000)
        write_sound(folder / f"noise-free-sound-000{k}.wav", noise, 16000)
    write(
        folder / "ANNOTATIONS", "Background noises:\nnoise-free-sound-0000\nnoise-free-sound-0002\n"
    )
    folder = root / "musan/music/fma"
    write(folder / "ANNOTATIONS", "music-fma-0000 rock,pop N Band\nmusic-fma-0001 pop Y Singer\n")
    for k in range(2):
        tune = 0.1 * np.sin(2 * np.pi * 440 * (k + 1) * np.arange(32000) / 16000)
        write_sound(folder / f"music-fma-000{k}.wav", tune, 16000)


def write_rirs(root):
    for seed, size in enumerate(["smallroom", "mediumroom", "largeroom"]):
        tail = np.random.default_rng(seed).normal(0, 0.05, 400) * np.exp(-np.arange(400) / 80)
        folder = root / f"simulated_rirs_8k/{size}"
        write_sound(folder / "Room001/Room001-00001.wav", np.r_[0.9, tail])
        write(folder / "rir_list", "--rir-id small-00001 --room-id small-001\n")


def conversation(name, speakers):
    """Three speakers at 16 kHz, and their RTTM."""
    spans = [SPEECH["A"], SPEECH["B"], [(4.7, 5.5)]]
    samples = sum(voice(len(name) + 4 * k, spans[k], 16000) for k in range(3))
    rttm = "".join(
        f"SPEAKER {name} 1 {start} {end - start:.2f} <NA> <NA> {who} <NA> <NA>\n"
        for who, turns in zip(speakers, spans, strict=True)
        for start, end in turns
    )
    return samples, rttm


def write_ami(root):
    """root/amicorpus and root/AMI-diarization-setup. IS1003b has no array, as in the real one."""
    setup = root / "AMI-diarization-setup"
    for split, names in AMI_MEETINGS.items():
        for name in names:
            samples, rttm = conversation(name, [f"MEE{name[3:6]}{k}" for k in range(3)])
            for microphone in ["Mix-Headset"] + ["Array1-01"] * (name != "IS1003b"):
                write_sound(
                    root / f"amicorpus/{name}/audio/{name}.{microphone}.wav", samples, 16000
                )
            write(setup / f"only_words/rttms/{split}/{name}.rttm", rttm)
            laugh = f"SPEAKER {name} 1 0 0.3 <NA> <NA> MEE{name[3:6]}0 <NA> <NA>\n"
            write(setup / f"word_and_vocalsounds/rttms/{split}/{name}.rttm", laugh + rttm)
            write(setup / f"uems/{split}/{name}.uem", f"{name} 1 0.000 {CALL_S:.6f}\n")


def write_voxconverse(root):
    """The two archives of audio, unpacked, and a clone of the references."""
    for split, folder, names in (
        ("dev", "audio", ["abjxc", "afjiv"]),
        ("test", "voxconverse_test_wav", ["aepyx", "aggyz"]),
    ):
        for name in names:
            samples, rttm = conversation(name, ["spk00", "spk01", "spk02"])
            write_sound(root / folder / f"{name}.wav", samples, 16000)
            write(root / "__MACOSX" / folder / f"._{name}.wav", "what macOS adds to an archive")
            write(root / f"voxconverse/{split}/{name}.rttm", rttm)


def write_everything(ldc, downloads):
    write_switchboard(ldc)
    write_sre(ldc, downloads)
    write_callhome(ldc, downloads)
    write_librispeech(downloads)
    write_musan(downloads)
    write_rirs(downloads)


def pack(root: Path, member: str, suffix=".tar.gz") -> bytes:
    packed = io.BytesIO()
    if suffix == ".zip":
        with zipfile.ZipFile(packed, "w") as archive:
            for path in sorted((root / member).rglob("*")):
                archive.write(path, path.relative_to(root))
    else:
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            archive.add(root / member, member)
    return packed.getvalue()
